"""Metrics of your own, which see raw text."""

import inspect
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class TextBatch:
    """Some items, as columns of one length.

    Attributes:
        ids: The items' ids, or else their positions in the call or `Accumulator`.
        candidates: One string for each item, as it was given.
        references: A list of strings for each item.
        columns: The values of each field that the metric names in its `columns`.
        counts: What the metric's `count` gave, added up over the whole corpus.
    """

    ids: Sequence[Any]
    candidates: Sequence[str]
    references: Sequence[Sequence[str]]
    columns: Mapping[str, Sequence[Any]]
    counts: Counter[Any]

    def __len__(self) -> int:
        return len(self.ids)


class TextMetric(ABC):
    """Subclass this and write `score_batch`. The corpus score is the mean of the items' scores.

    NaN means that a score is undefined for an item, which is then left out of the mean. For a
    cluster, the object must pickle. `score_batch` gets a batch with `ids`, the raw `candidates` and
    `references`, `columns` and `counts`.

    Attributes:
        name: The key of its score. It is the class's name unless set, or given as `name=`.
        keys: The keys that `score_batch` gives, if there are several. Found out if not set.
        details: Those of its keys that are secondary, and only shown on request.
        columns: Other fields of the input to carry in `batch.columns`.
        needs_references: If false, candidates may be scored without references.
        percent: Whether tables multiply the score by 100.
        higher_is_better: For marking the best. None if neither end is better.
        counts_corpus: Whether `count` is called. Writing `count` sets it.
    """

    name: str
    keys: tuple[str, ...] = ()
    details: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    needs_references: bool = True
    percent: bool = True
    higher_is_better: bool | None = True
    counts_corpus: bool = False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "name" not in vars(cls):
            cls.name = cls.__name__
        if cls.count is not TextMetric.count and "counts_corpus" not in vars(cls):
            cls.counts_corpus = True

    def __init__(self, *, name: str | None = None) -> None:
        if name is not None:
            self.name = name

    @abstractmethod
    def score_batch(self, batch: TextBatch) -> Iterable[float] | Mapping[str, Iterable[float]]:
        """A number for each item, or `{key: numbers}`. It must not depend on the other items."""

    def count(self, batch: TextBatch) -> Mapping[Any, int]:
        """Write this to count anything, in a `Counter`. `score_batch` gets the corpus's totals.

        They are in `batch.counts`. To score a subset, a `Scorer` can count only the references.
        """
        return {}

    def settings(self) -> dict[str, object]:
        """What goes in the signature: by default, plain attributes named like arguments."""
        names = inspect.signature(type(self).__init__).parameters
        values = {name: getattr(self, name, None) for name in names if name != "name"}
        return {name: to for name, to in values.items() if isinstance(to, str | float | int)}

    def check(self) -> None:  # noqa: B027
        """Write this to raise `ResourceError`, before any work, if something is missing."""

    def check_items(  # noqa: B027
        self, ids: Sequence[Any], columns: Mapping[str, Sequence[Any]]
    ) -> None:
        """Write this to raise `InputError` about a batch before any metric scores it."""
