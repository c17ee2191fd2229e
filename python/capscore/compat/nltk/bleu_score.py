"""`nltk.translate.bleu_score`, with capscore counting the n-grams.

The smoothing methods are those of Chen and Cherry (2014), "A Systematic Comparison of Smoothing
Techniques for Sentence-Level BLEU". They stay in Python because callers pass their own.
"""

import fractions
import math
import sys
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from capscore import _native
from capscore._threads import count_threads
from capscore.compat._errors import CaptionsError
from capscore.errors import InputError, warn

__all__ = [
    "SmoothingFunction",
    "brevity_penalty",
    "closest_ref_length",
    "corpus_bleu",
    "modified_precision",
    "sentence_bleu",
]

Tokens = Sequence[Hashable]
Smoothing = Callable[..., Sequence[Any]]

_UNIFORM = (0.25, 0.25, 0.25, 0.25)


class Fraction(fractions.Fraction):
    """A precision that remembers its counts: 2/4 has the numerator 2."""

    __slots__ = ("_counts",)
    _counts: tuple[int, int]

    def __new__(cls, numerator: int, denominator: int) -> "Fraction":
        self = super().__new__(cls, numerator, denominator)
        self._counts = (numerator, denominator)
        return self

    numerator = property(lambda self: self._counts[0])
    denominator = property(lambda self: self._counts[1])

    def __reduce__(self) -> tuple[type["Fraction"], tuple[int, int]]:
        return type(self), self._counts

    def __eq__(self, other: object) -> bool:
        return other == fractions.Fraction(*self._counts)

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(fractions.Fraction(*self._counts))


def _counts(
    references: Sequence[Sequence[Tokens]], hypotheses: Sequence[Tokens], orders: int
) -> tuple[int, int, list[Fraction]]:
    """The hypotheses' length, the references' length, and the precision of each order."""
    kernel = _native.Bleu(orders, None, "closest", "none", 0.0, "count-one")
    sums, unsplit = kernel.sums_of_token_lists(references, hypotheses, count_threads(None))
    if unsplit:
        warn(
            "BLEU was given a sentence as one string, where a list of tokens belongs, so it did "
            "not compare words. Split each sentence, and put even a single reference in a list. "
            "To compare characters, pass list(sentence)."
        )
    return sums[0], sums[1], list(map(Fraction, sums[2 : 2 + orders], sums[2 + orders :]))


def modified_precision(references: Sequence[Tokens], hypothesis: Tokens, n: int) -> Fraction:
    """The share of the hypothesis's n-grams that a reference has."""
    return _counts([references], [hypothesis], n)[2][-1]


def closest_ref_length(references: Sequence[Tokens], hyp_len: int) -> int:
    """The reference length nearest to `hyp_len`; of two, the shorter."""
    return min((abs(len(tokens) - hyp_len), len(tokens)) for tokens in references)[1]


def brevity_penalty(closest_ref_len: int, hyp_len: int) -> float:
    """The factor by which a hypothesis pays for being shorter than its reference."""
    return math.exp(min(0.0, 1 - closest_ref_len / hyp_len)) if hyp_len else 0


def sentence_bleu(
    references: Sequence[Tokens],
    hypothesis: Tokens,
    weights: Any = _UNIFORM,
    smoothing_function: Smoothing | None = None,
    auto_reweigh: bool = False,
) -> Any:
    """The BLEU of one tokenized hypothesis. Several tuples of weights give a list of scores."""
    return corpus_bleu([references], [hypothesis], weights, smoothing_function, auto_reweigh)


def corpus_bleu(
    list_of_references: Sequence[Sequence[Tokens]],
    hypotheses: Sequence[Tokens],
    weights: Any = _UNIFORM,
    smoothing_function: Smoothing | None = None,
    auto_reweigh: bool = False,
) -> Any:
    """The BLEU of tokenized hypotheses. Several tuples of weights give a list of scores."""
    if len(list_of_references) != len(hypotheses) or len(hypotheses) == 0:
        raise InputError(
            f"there are {len(hypotheses)} hypotheses and {len(list_of_references)} lists of "
            "references. Give at least one hypothesis, and for each the list of its references."
        )
    if not hasattr(weights, "__len__") or len(weights) == 0:
        raise InputError(f"weights must be a number for each order, not {weights!r}")
    weightings = weights if hasattr(weights[0], "__len__") else [weights]
    orders = max(map(len, weightings))
    length, reference_length, precisions = _counts(list_of_references, hypotheses, orders)
    scores: list[float] = [0] * len(weightings)
    if precisions[0].numerator:
        smoothed = (smoothing_function or SmoothingFunction().method0)(
            precisions,
            references=_last(list_of_references),
            hypothesis=_last(hypotheses),
            hyp_len=length,
        )
        logs = [math.log(value) if (value := float(p)) > 0 else 0.0 for p in smoothed]
        penalty = brevity_penalty(reference_length, length)
        for place, own in enumerate(weightings):
            if auto_reweigh and length < 4 and isinstance(own, tuple) and own == _UNIFORM:
                own = (1 / length,) * length
            terms = [weight * log for weight, log in zip(own, logs, strict=False)]
            scores[place] = penalty * math.exp(math.fsum(terms))
    return scores if len(scores) > 1 else scores[0]


def _last(items: Sequence[Any]) -> Any:
    """The last in order of iteration, which an index does not give for a pandas column."""
    return items[-1] if isinstance(items, list | tuple) else list(items)[-1]


class SmoothingFunction:
    """Ways to keep an order without a match from making the score 0.

    As in nltk, methods 5 to 7 look at the last hypothesis alone, even in a corpus.
    """

    def __init__(self, epsilon: float = 0.1, alpha: float = 5, k: float = 5) -> None:
        self.epsilon = epsilon
        self.alpha = alpha
        self.k = k

    def method0(self, p_n: list[Any], *_: Any, **__: Any) -> list[Any]:
        """No smoothing: the smallest float stands for 0."""
        if all(p.numerator for p in p_n):
            return p_n
        warn(
            "some n-gram order has no match, so BLEU is all but 0. "
            "Pass a smoothing_function, or weights for fewer orders."
        )
        return [p if p.numerator else sys.float_info.min for p in p_n]

    def method1(self, p_n: list[Any], *_: Any, **__: Any) -> list[Any]:
        """`epsilon` stands for a count of 0."""
        return [p if p.numerator else self.epsilon / p.denominator for p in p_n]

    def method2(self, p_n: list[Any], *_: Any, **__: Any) -> list[Any]:
        """From bigrams up, one is added to both counts."""
        return p_n[:1] + [Fraction(p.numerator + 1, p.denominator + 1) for p in p_n[1:]]

    def method3(self, p_n: list[Any], *_: Any, **__: Any) -> list[Any]:
        """1/2, 1/4 and so on stand for the counts of 0."""
        return _halving(p_n, 1.0)

    def method4(
        self, p_n: Any, references: Any, hypothesis: Any, hyp_len: Any = None, *_: Any, **__: Any
    ) -> list[Any]:
        """As method 3, scaled by the logarithm of the length over `k`."""
        length = hyp_len or len(hypothesis)
        return _halving(p_n, math.log(length) / self.k) if length > 1 else list(p_n)

    def method5(
        self, p_n: Any, references: Any, hypothesis: Any, hyp_len: Any = None, *_: Any, **__: Any
    ) -> list[Any]:
        """Each precision is averaged with its neighbours. The last one's is that of 5-grams."""
        raw = [*map(float, p_n), float(modified_precision(references, hypothesis, 5))]
        smoothed = [raw[0] + 1]
        for order in range(len(p_n)):
            smoothed.append((smoothed[-1] + raw[order] + raw[order + 1]) / 3)
        return smoothed[1:]

    def method6(
        self, p_n: Any, references: Any, hypothesis: Any, hyp_len: Any = None, *_: Any, **__: Any
    ) -> list[Any]:
        """From trigrams up, each precision is mixed with one predicted from the two before."""
        if len(p_n) < 3 or not p_n[2]:
            raise CaptionsError("smoothing method 6 needs a matching trigram; choose another")
        smoothed = [float(p) for p in p_n[:2]]
        for order, precision in enumerate(p_n[2:], 2):
            prior = smoothed[-2] and smoothed[-1] ** 2 / smoothed[-2]
            ngrams = max(0, len(hypothesis) - order)
            smoothed.append((precision.numerator + self.alpha * prior) / (ngrams + self.alpha))
        return smoothed

    def method7(
        self, p_n: Any, references: Any, hypothesis: Any, hyp_len: Any = None, *_: Any, **__: Any
    ) -> list[Any]:
        """Method 4, then method 5."""
        halved = self.method4(p_n, references, hypothesis, hyp_len)
        return self.method5(halved, references, hypothesis)


def _halving(precisions: list[Any], count: float) -> list[Any]:
    smoothed = list(precisions)
    for order, precision in enumerate(precisions):
        if not precision.numerator:
            count /= 2
            smoothed[order] = count / precision.denominator
    return smoothed
