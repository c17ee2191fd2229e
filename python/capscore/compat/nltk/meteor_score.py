"""`nltk.translate.meteor_score`, with the same numbers."""

from collections.abc import Callable, Iterable
from typing import Any

from capscore._native import StagedMeteor
from capscore.errors import InputError, ItemError, warn
from capscore.resources import descriptions
from capscore.resources.descriptions import Describer, Description
from capscore.resources.wordnet import find as find_wordnet
from capscore.tokenizers import porter

__all__ = ["meteor_score", "single_meteor_score"]


class _NotTokensError(InputError, TypeError):
    """nltk raises `TypeError` for these inputs, and its callers may catch that."""


def meteor_score(
    references: Iterable[Iterable[str]],
    hypothesis: Iterable[str],
    preprocess: Callable[[str], str] = str.lower,
    stemmer: Any = None,
    wordnet: Any = None,
    alpha: float = 0.9,
    beta: float = 3.0,
    gamma: float = 0.5,
) -> float:
    """The best METEOR of a list of tokens against several such lists.

    `stemmer` and `wordnet` take nltk's objects. The defaults act as nltk's do, without nltk.
    """
    describer = _describer(preprocess, stemmer, wordnet)
    candidate = _described(hypothesis, describer.candidate_word, "hypothesis")
    others = [_described(one, describer.reference_word, "each reference") for one in references]
    if not others:
        raise InputError("references is empty. Give at least one list of tokens.")
    try:
        return max(StagedMeteor("nltk", alpha, beta, gamma).scores(candidate, others))
    except ItemError as error:
        raise InputError(error.problem) from None


def single_meteor_score(
    reference: Iterable[str],
    hypothesis: Iterable[str],
    preprocess: Callable[[str], str] = str.lower,
    stemmer: Any = None,
    wordnet: Any = None,
    alpha: float = 0.9,
    beta: float = 3.0,
    gamma: float = 0.5,
) -> float:
    """The METEOR of a list of tokens against one other."""
    return meteor_score([reference], hypothesis, preprocess, stemmer, wordnet, alpha, beta, gamma)


def _described(
    tokens: Iterable[str], describe: Callable[[str], Description], what: str
) -> list[Description]:
    if isinstance(tokens, str | bytes):
        raise _NotTokensError(
            f"{what} must be a list of tokens, not the string {tokens[:60]!r}. "
            "Split it first, as with text.split()."
        )
    listed = list(tokens)
    try:
        described = list(map(describe, listed))
    except (TypeError, UnicodeEncodeError) as error:
        raise _NotTokensError(
            f"{what} must be a list of strings, not {listed!r:.60} ({error})."
        ) from error
    if len(listed) == 1 and isinstance(listed[0], str) and " " in listed[0].strip():
        warn(
            "METEOR was given a whole sentence as one token, so it did not compare words. "
            "Give each sentence as a list of tokens, as from text.split()."
        )
    return described


def _describer(preprocess: Callable[[str], str], stemmer: Any, wordnet: Any) -> Describer:
    if preprocess is str.lower and stemmer is None and wordnet is None:
        return descriptions.as_nltk(find_wordnet())
    thesaurus = descriptions.nltk_thesaurus(find_wordnet()) if wordnet is None else _Reader(wordnet)
    return descriptions.by_stems(
        thesaurus, preprocess, porter.stem if stemmer is None else stemmer.stem
    )


class _Reader:
    """A caller's nltk corpus reader as a thesaurus, in which each name is a sense of its own."""

    def __init__(self, reader: Any) -> None:
        self._reader = reader
        self._numbers: dict[str, int] = {}

    def own_synsets(self, word: str) -> list[int]:
        return [self._numbers.setdefault(word, len(self._numbers))]

    def synsets(self, word: str) -> list[int]:
        lemmas = (lemma for synset in self._reader.synsets(word) for lemma in synset.lemmas())
        return [self.own_synsets(lemma.name())[0] for lemma in lemmas]
