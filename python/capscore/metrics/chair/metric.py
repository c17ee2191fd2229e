"""CHAIR (Rohrbach, Hendricks, Burns, Darrell and Saenko, 2018)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from capscore._formatting import counted, listed
from capscore._native import Formula, Rows
from capscore._progress import progress
from capscore.batch import Given
from capscore.errors import InputError, warn
from capscore.metrics.base import Lines, RawTextMetric
from capscore.metrics.chair.mentions import Reading, finder
from capscore.metrics.chair.objects import Objects
from capscore.metrics.chair.words import spans
from capscore.readers.ids import examples
from capscore.result import Key

# Stands for a denominator of 0, whose numerator is 0 too, so that the ratio is 0 as in the
# published scripts. It is lost in any sum that holds a real count.
_NEARLY_ZERO = 1e-100


@dataclass(frozen=True, kw_only=True, eq=False)
class Chair(RawTextMetric):
    """How often captions name one of COCO's 80 objects that is not in the image. Lower is better.

    `objects` is COCO's instances, as one or more files or parsed, or `{id: [category]}`. Whatever
    an item's references mention is true as well. `CHAIRs` is the share of captions with a false
    mention, and `CHAIRi` the share of mentions that are false. An id that `objects` lacks is an
    error, and a share of nothing is 0.

    The details `CHAIR-Recall`, `CHAIR-Precision` and `CHAIR-F1` count each caption's distinct
    objects. `CHAIR-Length` counts its words and punctuation marks.
    """

    objects: Any = field(kw_only=False)
    name: str = "CHAIR"

    def __post_init__(self) -> None:
        if not isinstance(self.objects, Objects):
            object.__setattr__(self, "objects", Objects(self.objects))

    @property
    def keys(self) -> tuple[str, ...]:
        return f"{self.name}s", f"{self.name}i"

    @property
    def details(self) -> tuple[str, ...]:
        return tuple(f"{self.name}-{one}" for one in ("Recall", "Precision", "F1", "Length"))

    @cached_property
    def outputs(self) -> tuple[Key, ...]:
        *shares, length = self.details
        return (
            *(Key(name, better=-1) for name in self.keys),
            *(Key(name, detail=True) for name in shares),
            Key(length, factor=1, better=0, detail=True),
        )

    @property
    def needs_references(self) -> bool:
        return False

    @property
    def takes_references(self) -> bool:
        return True

    def settings(self) -> dict[str, object]:
        return {"version": "lemma", "nltk": finder().words.version, "objects": self.objects.digest}

    def check(self) -> None:
        if unknown := self.objects.distinct_names.difference(finder().categories):
            raise InputError(
                f"CHAIR knows only COCO's 80 categories, which lack {examples(sorted(unknown))} "
                f"in {self.objects.name}. Use COCO's names, and leave other objects out."
            )

    def check_items(self, candidates: Given) -> None:
        self.objects.of(candidates.ids)

    def english_words(self) -> Callable[[str], bool] | None:
        return finder().words.is_english

    def prepare(self, references: Any, threads: int) -> "_Mentioned":
        return _Mentioned(list(map(list, references.captions)))

    def statistics(
        self, prepared: "_Mentioned", candidates: Any, items: Sequence[int] | None, threads: int
    ) -> Rows:
        if self.objects.has_instances and not any(prepared.references):
            warn(
                f"without references, {self.name} takes only the annotated instances for true. "
                "Published scores also accept what the references mention, so they are lower. To "
                "compare with those, give COCO's captions as references."
            )
        owners = range(len(candidates.ids)) if items is None else items
        annotated = self.objects.of(candidates.ids)
        values: list[float] = []
        with progress(self.name, len(owners), " items") as advance:
            for caption, names, item in zip(candidates.captions, annotated, owners, strict=True):
                values += _row(finder().read(caption), prepared.truth(item, names))
                advance(1)
        return Rows(2 * len(self.outputs), values)

    @property
    def formula(self) -> Formula:
        """Each score is one sum over another, as a mean with weights is."""
        return Formula.defined_mean(len(self.outputs))

    def explain(self, prepared: "_Mentioned", candidates: Any, item: int) -> dict[str, Any]:
        (caption,), (names,) = candidates.captions, self.objects.of(candidates.ids)
        reading, truth = finder().read(caption), prepared.truth(item, names)
        places = spans(caption, reading.tokens)
        false = [one for one in reading.mentions if one.category not in truth]
        return {
            "kind": "chair",
            "mentioned": [one.category for one in reading.mentions],
            "hallucinated": [one.category for one in false],
            "truth": sorted(truth),
            "marks": [
                {
                    "start": places[one.first][0],
                    "end": places[one.last][1],
                    "note": f"no {one.category} in the image",
                }
                for one in false
            ],
        }

    def describe(self, part: dict[str, Any]) -> Lines:
        mentions = counted(len(part["mentioned"]), "mention")
        yield "", f"Hallucinated: {len(part['hallucinated'])} of {mentions} of COCO's objects."
        yield from listed("found", (one for one in part["truth"] if one in part["mentioned"]))
        yield from listed("missed", (one for one in part["truth"] if one not in part["mentioned"]))


class _Mentioned:
    """What each item's references mention. It is found when first asked for, since a `Scorer` may
    hold all of COCO to score 500 images."""

    def __init__(self, references: Sequence[Sequence[str]]) -> None:
        self.references = references
        self._categories: dict[int, set[str]] = {}

    def truth(self, item: int, annotated: frozenset[str]) -> set[str]:
        """The categories of the `annotated` names, and those that the item's references mention."""
        if item not in self._categories:
            captions = self.references[item] if self.references else ()
            readings = map(finder().read, captions)
            self._categories[item] = {one.category for own in readings for one in own.mentions}
        return self._categories[item].union(finder().categories[name] for name in annotated)


def _row(reading: Reading, truth: set[str]) -> list[float]:
    """The numerator of each output, and then each one's denominator."""
    named = [one.category for one in reading.mentions]
    false = sum(category not in truth for category in named)
    distinct, found = len(set(named)), len(truth.intersection(named))
    ratios = [
        (min(false, 1), 1),
        (false, len(named)),
        (found, len(truth)),
        (found, distinct),
        (2 * found, len(truth) + distinct),  # The harmonic mean of the two before it
        (reading.length, 1),
    ]
    return [*(above for above, _ in ratios), *(below or _NEARLY_ZERO for _, below in ratios)]
