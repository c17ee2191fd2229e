"""ROUGE-N and ROUGE-L."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, Literal

from capscore import _native, tokenizers
from capscore._formatting import percentage
from capscore._native import Corpus, Formula, Rows
from capscore.errors import InputError, checked_count, checked_number
from capscore.metrics.base import Lines, Metric

References = Literal["separate", "best", "pooled"]


class _Rouge(Metric):
    """A row holds an item's score, precision and recall, and the corpus takes their means."""

    @abstractmethod
    def _kernel(self) -> _native.RougeN | _native.RougeL: ...

    @property
    def details(self) -> tuple[str, ...]:
        return (f"{self.keys[0]}-P", f"{self.keys[0]}-R")

    def prepare(self, references: Corpus, threads: int) -> Corpus:
        return references

    def statistics(
        self, prepared: Corpus, candidates: Corpus, items: Sequence[int] | None, threads: int
    ) -> Rows:
        return self._kernel().statistics(prepared, candidates, items, threads)

    @cached_property
    def signature(self) -> str:
        return super().signature

    @property
    def formula(self) -> Formula:
        return Formula.mean(3)


@dataclass(frozen=True)
class RougeN(_Rouge):
    """The overlap of n-grams. By default their recall, pooled over an item's references.

    With `beta` the score is an F-score; that and `references` are as in `RougeL`. In the keys,
    `n` takes the place of `-N` in `name`. It is at most 32.
    """

    n: int = 1
    _: KW_ONLY
    beta: float | None = None
    references: References = "pooled"
    name: str = "ROUGE-N"

    def __post_init__(self) -> None:
        checked_count("n", self.n)
        if self.beta is not None:
            checked_number("beta", self.beta)
        self._kernel()

    def _kernel(self) -> _native.RougeN:
        beta = math.inf if self.beta is None else self.beta
        return _native.RougeN(self.n, beta, str(self.references))

    @property
    def keys(self) -> tuple[str, ...]:
        parts = (str(self.n) if part == "N" else part for part in self.name.split("-"))
        return ("-".join(parts),)

    def explain(self, prepared: Corpus, candidates: Corpus, item: int) -> dict[str, Any]:
        counts = self._kernel().explain(prepared, candidates, item)
        references = [{"matched": matched, "total": total} for matched, total in counts]
        return {"kind": "rouge-n", "n": self.n, "references": references}

    def describe(self, part: dict[str, Any]) -> Lines:
        yield "", f"The overlap of {part['n']}-grams with the references."
        for number, one in enumerate(part["references"], 1):
            yield f"reference {number}", f"{one['matched']} of its {one['total']} are matched"


@dataclass(frozen=True, kw_only=True)
class RougeL(_Rouge):
    """The F-score of the longest common subsequence. The defaults are pycocoevalcap's.

    `beta` weighs recall against precision. With `references="separate"` the best precision and
    the best recall may come from different references; `"best"` takes both from the one with the
    best F-score, and `"pooled"` from the counts of all.

    `units="tokens"` splits at each space, as pycocoevalcap does, and `"words"` at any whitespace.
    `"lines"` gives ROUGE-Lsum, which matches line by line and needs a tokenizer that keeps lines:
    `google:lines` or `google:stem:lines`.
    """

    beta: float = 1.2
    references: References = "separate"
    units: Literal["tokens", "words", "lines"] = "tokens"
    name: str = "ROUGE-L"

    matches_empty = True

    def __post_init__(self) -> None:
        checked_number("beta", self.beta)
        self._kernel()
        keeps_lines = tokenizers.resolve(self.tokenizer or "verbatim").split == "lines"
        if self.units == "lines" and not keeps_lines:
            raise InputError("units='lines' needs tokenizer='google:lines' or 'google:stem:lines'")
        if self.units == "tokens" and keeps_lines:
            raise InputError("this tokenizer keeps line ends, so set units to 'lines' or 'words'")

    def _kernel(self) -> _native.RougeL:
        return _native.RougeL(self.beta, str(self.references), str(self.units))

    def settings(self) -> dict[str, object]:
        return {key: value for key, value in super().settings().items() if value != "tokens"}

    def _spelled(self, tokens: list[str]) -> list[str]:
        """The sequence that the kernel's positions refer to."""
        if self.units == "words":
            return " ".join(tokens).split()
        return tokens or ([""] if self.units == "tokens" else [])

    def explain(self, prepared: Corpus, candidates: Corpus, item: int) -> dict[str, Any]:
        ((_, precision, recall),) = self.statistics(prepared, candidates, [item], 1).tolist()
        subsequences = self._kernel().explain(prepared, candidates, item)
        return {
            "kind": "rouge-l",
            "candidate": self._spelled(candidates.tokens()[0]),
            "references": [
                {"tokens": self._spelled(tokens), "pairs": [list(pair) for pair in pairs]}
                for tokens, pairs in zip(prepared.tokens(item), subsequences, strict=True)
            ],
            "precision": precision,
            "recall": recall,
            "beta": self.beta,
        }

    def describe(self, part: dict[str, Any]) -> Lines:
        shares = (
            f"precision {percentage(part['precision'])} and recall {percentage(part['recall'])}"
        )
        summary = (
            f"The F-score (beta {part['beta']:g}) of {shares}, from the "
            "longest common subsequences."
        )
        yield "", summary
        for number, one in enumerate(part["references"], 1):
            tokens, pairs = one["tokens"], one["pairs"]
            marked = _bracketed(tokens, {theirs for _, theirs in pairs})
            yield f"reference {number}", f"{marked} ({len(pairs)} of {len(tokens)})"


def _bracketed(tokens: Sequence[str], places: set[int]) -> str:
    return " ".join(
        "[" * (place - 1 not in places) + token + "]" * (place + 1 not in places)
        if place in places
        else token
        for place, token in enumerate(tokens)
    )
