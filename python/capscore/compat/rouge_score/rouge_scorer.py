"""`rouge_score.rouge_scorer`."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from typing import Protocol

from capscore import _native, tokenizers
from capscore._native import Corpus
from capscore.compat.rouge_score.scoring import BaseScorer, Score
from capscore.errors import InputError, ResourceError
from capscore.tokenizers import Tokenizer

__all__ = ["RougeScorer"]

_TYPES = (*(f"rouge{n}" for n in range(1, 10)), "rougeL", "rougeLsum")
_NUMBERED = Tokenizer("numbered", "lines")


class _Splitter(Protocol):
    def tokenize(self, text: str, /) -> Sequence[Hashable]: ...


@cache
def _kernel(rouge_type: str) -> _native.RougeN | _native.RougeL:
    if rouge_type[-1].isdigit():
        return _native.RougeN(int(rouge_type[-1]), 1.0, "best")
    return _native.RougeL(1.0, "best", "words" if rouge_type == "rougeL" else "lines")


class RougeScorer(BaseScorer):
    """ROUGE of one prediction at a time. For many, `capscore.score` is far faster.

    `rouge_types` are `rouge1` to `rouge9`, `rougeL` and `rougeLsum`. `rougeLsum` takes each line
    for a sentence, or with `split_summaries` has nltk find the sentences. `tokenizer` is an object
    with a `tokenize` method; with one, `use_stemmer` has no effect.
    """

    def __init__(
        self,
        rouge_types: Iterable[str],
        use_stemmer: bool = False,
        split_summaries: bool = False,
        tokenizer: _Splitter | None = None,
    ) -> None:
        if isinstance(rouge_types, str):
            raise InputError(f"rouge_types is one string, not a list. Write [{rouge_types!r}].")
        self.rouge_types = list(rouge_types)
        for rouge_type in self.rouge_types:
            if rouge_type not in _TYPES:
                raise InputError(f"unknown ROUGE type {rouge_type!r}; use {', '.join(_TYPES)}")
        if tokenizer is not None and not hasattr(tokenizer, "tokenize"):
            raise InputError(f"the tokenizer must have a `tokenize` method; {tokenizer!r} has none")
        self._split_summaries = split_summaries
        self._splitter = tokenizer
        self._rules = tokenizers.resolve("google:stem:lines" if use_stemmer else "google:lines")

    def score(self, target: str, prediction: str) -> dict[str, Score]:
        """Precision, recall and F-score of each type. The reference comes first."""
        return self.score_multi([target], prediction)

    def score_multi(self, targets: Sequence[str], prediction: str) -> dict[str, Score]:
        """For each type, the scores against the target with the best F-score."""
        scores, corpora = {}, {}
        lines_differ = self._split_summaries or self._splitter is not None
        for rouge_type in self.rouge_types:
            by_line = lines_differ and rouge_type == "rougeLsum"
            if by_line not in corpora:
                corpora[by_line] = self._encode(targets, prediction, by_line)
            references, candidate = corpora[by_line]
            rows = _kernel(rouge_type).statistics(references, candidate, None, 1)
            ((f_score, precision, recall),) = rows.tolist()
            scores[rouge_type] = Score(precision, recall, f_score)
        return scores

    def _encode(
        self, targets: Sequence[str], prediction: str, by_line: bool
    ) -> tuple[Corpus, Corpus]:
        rules = self._rules if self._splitter is None else _NUMBERED
        # A bare string goes on as it is, to be refused.
        if (by_line or self._splitter is not None) and not isinstance(targets, str):
            numbers: dict[Hashable, int] = {}
            prediction, *targets = [
                self._rewritten(text, by_line, numbers) for text in (prediction, *targets)
            ]
        references = Corpus.of_references([targets], rules, 1)
        return references, Corpus.of_candidates([prediction], references, rules, 1)

    def _rewritten(self, text: str, by_line: bool, numbers: dict[Hashable, int]) -> str:
        """`text` with a sentence on each line, and a number for each of the caller's tokens."""
        if not by_line:
            lines = [text]
        else:
            lines = _sentences(text) if self._split_summaries else text.split("\n")
            lines = [line for line in lines if line]
        if self._splitter is None:
            return "\n".join(line.replace("\n", " ") for line in lines)
        numbered = []
        for tokens in map(self._splitter.tokenize, lines):
            if isinstance(tokens, str):
                raise InputError(f"the tokenizer returned the string {tokens[:60]!r}, not a list")
            numbered.append(" ".join(str(numbers.setdefault(t, len(numbers))) for t in tokens))
        return "\n".join(numbered)


def _sentences(text: str) -> list[str]:
    try:
        import nltk

        return list(nltk.sent_tokenize(text))
    except (ImportError, LookupError) as error:
        raise ResourceError(
            "split_summaries=True needs nltk and its punkt_tab data. Install them, or put each "
            "sentence on a line of its own."
        ) from error
