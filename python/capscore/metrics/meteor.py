"""METEOR: version 1.5, the first version, and nltk's."""

import os
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from capscore import resources
from capscore._formatting import counted, listed, percentage
from capscore._native import (
    Corpus,
    Formula,
    MeteorReferences,
    Rows,
    StagedMeteor,
    StagedMeteorReferences,
)
from capscore.errors import InputError, checked_number, warn
from capscore.metrics._english import in_lexicon
from capscore.metrics.base import Lines, Metric
from capscore.resources import descriptions, wordnet

_Prepared = MeteorReferences | StagedMeteorReferences


@dataclass(frozen=True, kw_only=True)
class _Aligning(Metric):
    def check(self) -> None:
        resources.lexicon()

    def english_words(self) -> Callable[[str], bool]:
        return in_lexicon

    def statistics(
        self, prepared: _Prepared, candidates: Corpus, items: Sequence[int] | None, threads: int
    ) -> Rows:
        return prepared.statistics(candidates, items, threads)

    def explain(self, prepared: _Prepared, candidates: Corpus, item: int) -> dict[str, Any]:
        """The alignment with the best reference; `score` is `f_mean * (1 - penalty)`.

        `chunks` holds lists of matches. A match has its `module` and the half-open ranges of
        `candidate_words` and `reference_words` that it pairs.
        """
        return {"kind": "meteor", **prepared.explain(candidates, item)}

    def describe(self, part: dict[str, Any]) -> Lines:
        shares = (
            f"precision {percentage(part['precision'])} and recall {percentage(part['recall'])}"
        )
        summary = (
            f"Against reference {part['reference'] + 1}, {shares} have a "
            f"weighted mean of {percentage(part['f_mean'])}. It loses "
            f"{percentage(part['penalty'])} for being in {counted(len(part['chunks']), 'chunk')}."
        )
        yield "", summary

        def spelled(match: dict[str, Any]) -> str:
            ours, theirs = (
                " ".join(part[f"{side}_words"][slice(*match[side])])
                for side in ("candidate", "reference")
            )
            return ours if match["module"] == "exact" else f"({ours} = {theirs}: {match['module']})"

        for number, chunk in enumerate(part["chunks"], 1):
            yield f"chunk {number}", " ".join(map(spelled, chunk))
        matches = [match for chunk in part["chunks"] for match in chunk]
        for label, side in ("extra", "candidate"), ("missed", "reference"):
            used = {place for match in matches for place in range(*match[side])}
            words = enumerate(part[f"{side}_words"])
            yield from listed(label, (word for place, word in words if place not in used))


@dataclass(frozen=True, kw_only=True)
class Meteor(_Aligning):
    """METEOR 1.5 for English, with the numbers of pycocoevalcap's Java tool."""

    name: str = "METEOR"

    def settings(self) -> dict[str, object]:
        return {"version": "1.5"}

    def prepare(self, references: Corpus, threads: int) -> MeteorReferences:
        return MeteorReferences(resources.lexicon(), references)

    @property
    def formula(self) -> Formula:
        """A row is the Java tool's 23 counts, then 1 if one chunk covers both texts."""
        return MeteorReferences.formula()


@dataclass(frozen=True, kw_only=True)
class _Staged(_Aligning):
    alpha: float = 0.9
    beta: float = 3.0
    gamma: float = 0.5
    _version: ClassVar[Literal["2005", "nltk"]]

    def __post_init__(self) -> None:
        checked_number("beta", self.beta, positive=True)
        for option, value in ("alpha", self.alpha), ("gamma", self.gamma):
            if checked_number(option, value) > 1:
                raise InputError(f"{option} must be from 0 to 1, not {value!r}")

    @abstractmethod
    def _describer(self) -> descriptions.Describer: ...

    def _kernel(self) -> StagedMeteor:
        return StagedMeteor(self._version, self.alpha, self.beta, self.gamma)

    def prepare(self, references: Corpus, threads: int) -> StagedMeteorReferences:
        return self._kernel().prepare(references, *self._describer())

    @property
    def formula(self) -> Formula:
        return self._kernel().formula()


@dataclass(frozen=True, kw_only=True)
class Meteor2005(_Staged):
    """The METEOR of Banerjee and Lavie (2005): exact, then stem, then synonym matches.

    The score is `PR / (alpha P + (1 - alpha) R) * (1 - gamma (chunks / matches) ** beta)`.
    """

    name: str = "METEOR-2005"
    _version = "2005"

    def _describer(self) -> descriptions.Describer:
        return descriptions.as_meteor(resources.lexicon())

    def statistics(
        self, prepared: _Prepared, candidates: Corpus, items: Sequence[int] | None, threads: int
    ) -> Rows:
        rows = prepared.statistics(candidates, items, threads)
        if unproven := int(sum(rows.column(StagedMeteor.UNPROVEN))):
            warn(
                f"{self.name}: {unproven:,} of {len(rows):,} items have too many possible "
                "alignments to try them all. The best one found is used, which may not have the "
                "fewest crossings."
            )
        return rows


@dataclass(frozen=True, kw_only=True)
class MeteorNltk(_Staged):
    """The mean of nltk's `meteor_score` over the items, with the same parameters.

    `wordnet` is a folder of WordNet's database files, or nltk's `wordnet.zip`. By default it is
    looked for where nltk looks.
    """

    wordnet: str | os.PathLike[str] | None = None
    name: str = "METEOR-nltk"
    _version = "nltk"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.wordnet, str | os.PathLike | None):
            raise InputError(
                f"wordnet must be the path of a folder or zip file, not a "
                f"{type(self.wordnet).__name__}. Leave it out to use nltk's own."
            )

    def _place(self) -> str | None:
        return wordnet.find() if self.wordnet is None else os.fspath(self.wordnet)

    def _describer(self) -> descriptions.Describer:
        return descriptions.as_nltk(self._place())

    def settings(self) -> dict[str, object]:
        return {**super().settings(), "wordnet": wordnet.load(self._place()).edition}

    def check(self) -> None:
        self._describer()

    def english_words(self) -> Callable[[str], bool]:
        database = wordnet.load(self._place()).database
        return lambda word: bool(database.synsets(word))
