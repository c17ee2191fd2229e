"""`sacrebleu.metrics.bleu`."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, ClassVar, NoReturn

from capscore import _native, tokenizers
from capscore._native import Corpus, Rows
from capscore._threads import count_threads
from capscore.compat._scoring import measured_totals
from capscore.compat.sacrebleu.results import BLEUScore, BLEUSignature
from capscore.errors import CapscoreError, InputError, warn
from capscore.metrics.bleu import SMOOTHING_VALUES, Bleu

__all__ = ["BLEU", "BLEUScore", "BLEUSignature", "out_of_scope"]

Streams = Sequence[Sequence[str | None]]

_TOKENIZERS = {"13a": "13a", "intl": "intl", "zh": "zh", "char": "sacre-char", "none": "sacre-none"}
_LANGUAGE_DEFAULTS = {"zh": "zh", "ja": "ja-mecab", "ko": "ko-mecab"}
_SMOOTHING = ("exp", "floor", "add-k", "none")
_TOKENIZED_ENDINGS = 100


class _OutOfScopeError(CapscoreError, NotImplementedError):
    """Something of sacreBLEU's that capscore does not do."""


def out_of_scope(*args: Any, **kwargs: Any) -> NoReturn:
    raise _OutOfScopeError(
        "chrF and TER are out of scope: of sacreBLEU, capscore replaces only BLEU. "
        "Import them from sacrebleu itself."
    )


def _rules(name: str, lowercase: bool = False) -> tokenizers.Tokenizer:
    if name not in _TOKENIZERS:
        raise InputError(f"capscore lacks the tokenizer {name!r}; use {', '.join(_TOKENIZERS)}")
    return tokenizers.resolve(_TOKENIZERS[name] + ":lower" * bool(lowercase))


@dataclass(frozen=True)
class _LineTokenizer:
    """From a line to its tokens, with spaces between them."""

    name: str

    def __call__(self, line: str) -> str:
        # The originals of these two leave white space as it is.
        if self.name in ("char", "none"):
            return " ".join(line) if self.name == "char" else line
        return Corpus.of_candidates([line], None, _rules(self.name), 1).texts()[0]

    def signature(self) -> str:
        return self.name


def _get_tokenizer(name: str) -> Callable[[], _LineTokenizer]:
    """What makes the tokenizer of that name. evaluate's SARI calls this."""
    _rules(name)
    return partial(_LineTokenizer, name)


@lru_cache(maxsize=64)
def _metric(orders: int, method: Any, value: float | None, effective_order: bool) -> Bleu:
    if method not in _SMOOTHING:
        raise InputError(f"unknown smooth_method {method!r}; choose from {', '.join(_SMOOTHING)}")
    return Bleu(
        orders,
        smoothing=method,
        smoothing_value=value if method in SMOOTHING_VALUES else None,
        missing_orders="skip" if effective_order else "keep",
    )


def _score(metric: Bleu, sums: Sequence[float]) -> BLEUScore:
    # Scored as one item, because only there can orders be skipped.
    values = metric.formula.items(Rows(len(sums), sums), 1).tolist()[0]
    sys_len, ref_len, *both = list[Any](map(int, sums))
    counts, guesses = both[: metric.n], both[metric.n :]
    if metric.smoothing == "add-k" and counts[0]:
        k = metric.smoothing_value or 0.0
        for smoothed in (counts, guesses):
            smoothed[1:] = [count + (int(k) if k.is_integer() else k) for count in smoothed[1:]]
    score, *precisions = [100 * value for value in values[metric.n - 1 : -1]]
    return BLEUScore(score, counts, guesses, precisions, values[-1], sys_len, ref_len)


def _listed(values: Iterable[Any], role: str) -> list[Any]:
    if isinstance(values, str | bytes | Mapping | Set) or not isinstance(values, Iterable):
        raise InputError(f"{role} must be a list, not {type(values).__name__}: {values!r:.60}")
    return list(values)


def _by_item(references: Streams) -> list[list[str]]:
    """From a list for each reference set to a list for each item."""
    streams = [_listed(one, "each set of references") for one in _listed(references, "references")]
    if len({len(stream) for stream in streams}) != 1:
        raise InputError(
            "references must be one or more lists of the same length, each with one reference "
            "for every hypothesis. Fill gaps with None."
        )
    if any(None in stream for stream in streams):
        return [[text for text in item if text is not None] for item in zip(*streams, strict=True)]
    return list(map(list, zip(*streams, strict=True)))


class BLEU:
    """sacreBLEU's BLEU. `references` given here are tokenized once, for any number of calls."""

    SMOOTH_DEFAULTS: ClassVar[dict[str, float | None]] = {
        "none": None,
        "floor": 0.1,
        "add-k": 1,
        "exp": None,
    }
    TOKENIZER_DEFAULT = "13a"
    TOKENIZERS = _TOKENIZERS.keys()

    def __init__(
        self,
        lowercase: bool = False,
        force: bool = False,
        tokenize: str | None = None,
        smooth_method: str = "exp",
        smooth_value: float | None = None,
        max_ngram_order: int = 4,
        effective_order: bool = False,
        trg_lang: str = "",
        references: Streams | None = None,
    ) -> None:
        tokenize = tokenize or _LANGUAGE_DEFAULTS.get(trg_lang, self.TOKENIZER_DEFAULT)
        self.tokenizer: Callable[[str], str] = _get_tokenizer(tokenize)()
        self.lowercase = lowercase
        self.tokenizer_signature = tokenize
        self.smooth_method = smooth_method
        self.smooth_value = smooth_value
        self.max_ngram_order = max_ngram_order
        self.effective_order = effective_order
        self._metric()
        self._force = force
        self._items = None if references is None else _by_item(references)
        self._encoded: Corpus | None = None
        self._sizes = set(map(len, self._items or ()))

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_encoded": None}

    @property
    def _tokenizer(self) -> tokenizers.Tokenizer:
        if isinstance(self.tokenizer, _LineTokenizer):
            return _rules(self.tokenizer.name, self.lowercase)
        return tokenizers.resolve(self._tokens_by_caller)

    def _tokens_by_caller(self, line: str) -> list[str]:
        """For a caller who has put a function of their own in `tokenizer`."""
        return self.tokenizer((line.lower() if self.lowercase else line).rstrip()).split()

    def _metric(self) -> Bleu:
        value = self.smooth_value
        if value is None:
            value = self.SMOOTH_DEFAULTS.get(self.smooth_method)
        return _metric(self.max_ngram_order, self.smooth_method, value, self.effective_order)

    def corpus_score(
        self, hypotheses: Sequence[str], references: Streams | None, n_bootstrap: int = 1
    ) -> BLEUScore:
        """`references[k][i]` is the k-th reference of hypothesis i, or None."""
        if n_bootstrap > 1:
            raise _OutOfScopeError("for intervals, use capscore.compare with the metric bleu-sacre")
        hypotheses = _listed(hypotheses, "hypotheses")
        items = self._items if references is None else _by_item(references)
        if items is None:
            raise InputError("there are no references; give them here or to BLEU()")
        if len(items) != len(hypotheses) or not items:
            raise InputError(
                f"there are {len(hypotheses)} hypotheses, but each list of references has "
                f"{len(items)}. sacreBLEU takes a list of all first references, one of all second "
                "references and so on. From a list for each hypothesis, make those with "
                "list(itertools.zip_longest(*references))."
            )
        threads = count_threads(None)
        encoded = self._encoded if references is None else None
        if encoded is None:
            encoded = Corpus.of_references(items, self._tokenizer, threads)
        if references is None:
            self._encoded = encoded
        self._sizes = set(map(len, items))
        score = self._against(encoded, hypotheses, threads)
        if not self._force and sum([h.endswith(" .") for h in hypotheses]) >= _TOKENIZED_ENDINGS:
            warn(
                "many hypotheses end in ' .', so they seem to be tokenized already, which can "
                "change the score. Give raw text, or pass force=True."
            )
        return score

    def sentence_score(self, hypothesis: str, references: Sequence[str]) -> BLEUScore:
        """The score of one hypothesis against the list of its references."""
        texts = [text for text in _listed(references, "references") if text is not None]
        self._sizes = {len(texts)}
        return self._against(Corpus.of_references([texts], self._tokenizer, 1), [hypothesis], 1)

    def _against(self, references: Corpus, hypotheses: list[str], threads: int) -> BLEUScore:
        metric = self._metric()
        candidates = Corpus.of_candidates(hypotheses, references, self._tokenizer, threads)
        return _score(metric, measured_totals(metric, references, candidates, threads).sums())

    @staticmethod
    def compute_bleu(
        correct: Sequence[int],
        total: Sequence[int],
        sys_len: int,
        ref_len: int,
        smooth_method: str = "none",
        smooth_value: float | None = None,
        effective_order: bool = False,
        max_ngram_order: int = 4,
    ) -> BLEUScore:
        """The score of counts that the caller has added up."""
        metric = _metric(max_ngram_order, smooth_method, smooth_value, effective_order)
        if min(len(correct), len(total)) < metric.n:
            raise InputError(
                f"correct and total need a count for each of {metric.n} orders. "
                "For fewer, set max_ngram_order."
            )
        return _score(metric, [sys_len, ref_len, *correct[: metric.n], *total[: metric.n]])

    def get_signature(self) -> BLEUSignature:
        """The settings of the last score. The version is capscore's."""
        if not self._sizes:
            raise InputError("the signature holds the number of references, so score first")
        value = self._metric().smoothing_value
        return BLEUSignature(
            {
                "nrefs": min(self._sizes) if len(self._sizes) == 1 else "var",
                "case": "lc" if self.lowercase else "mixed",
                "eff": "yes" if self.effective_order else "no",
                "tok": self.tokenizer_signature,
                "smooth": self.smooth_method + ("" if value is None else f"[{value:.2f}]"),
                "version": f"capscore-{_native.__version__}",
            }
        )
