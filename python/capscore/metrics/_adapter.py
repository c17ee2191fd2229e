"""A `TextMetric` as the engine drives any metric, with everything that it returns checked."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from numbers import Real
from typing import Any, NoReturn, cast

from capscore._native import Formula, Rows
from capscore.batch import Given
from capscore.errors import CapscoreError, InputError, ItemError, NamingItems
from capscore.metrics.base import Pool, RawTextMetric
from capscore.metrics.column import Column
from capscore.metrics.text import TextBatch, TextMetric
from capscore.result import Key

# Sums of larger scores could overflow.
_LARGEST = 1e290


@dataclass(frozen=True, kw_only=True, eq=False)
class Adapted(RawTextMetric):
    """`known` holds the keys, once they are known. Copies made for counts share it."""

    metric: TextMetric
    counts: Counter[Any] | None = None
    known: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, metric: TextMetric) -> "Adapted":
        for option in ("keys", "details", "columns"):
            names = getattr(metric, option)
            if not isinstance(names, tuple | list) or not all(isinstance(n, str) for n in names):
                raise InputError(
                    f"{metric.name}.{option} must be a tuple of names, such as ('image',), not "
                    f"{names!r}"
                )
        return cls(name=metric.name, metric=metric, known=list(metric.keys))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Adapted) and other.metric is self.metric

    def __hash__(self) -> int:
        return id(self.metric)

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(self.known) or (self.name,)

    @property
    def details(self) -> tuple[str, ...]:
        return tuple(self.metric.details)

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.metric.columns)

    @property
    def needs_references(self) -> bool:
        return self.metric.needs_references

    @property
    def system_columns(self) -> tuple[str, ...]:
        return self.columns if isinstance(self.metric, Column) else ()

    @property
    def outputs(self) -> tuple[Key, ...]:
        factor = 100 if self.metric.percent else 1
        better = {True: 1, False: -1, None: 0}[self.metric.higher_is_better]
        main = (Key(name, factor, better) for name in self.keys)
        return (*main, *(Key(name, factor, better, detail=True) for name in self.details))

    @property
    def pool(self) -> Pool | None:
        return _CounterPool(self) if self.counts is None and self.metric.counts_corpus else None

    def with_counts(self, counts: Counter[Any]) -> "Adapted":
        return replace(self, counts=counts)

    def settings(self) -> dict[str, object]:
        return self.metric.settings()

    def check(self) -> None:
        self.metric.check()

    def check_items(self, candidates: Given) -> None:
        columns = {name: list(candidates.columns[name]) for name in self.columns}
        self.metric.check_items(list(candidates.ids), columns)

    @property
    def found(self) -> tuple[str, ...]:
        return tuple(self.known)

    def adopt(self, found: tuple[str, ...]) -> None:
        self.known[:] = self.known or found
        if found and found != self.found:
            raise InputError(
                f"{self.name} gave the keys {self.known} for some items and {list(found)} for "
                "others. Return the same keys, in the same order, for every batch."
            )

    def _expect(self, outputs: Sequence[Any]) -> None:
        if not self.known:
            self.known[:] = [key for key in outputs if key not in self.details]
        named = all(isinstance(key, str) and key and key.isprintable() for key in outputs)
        if not named or not self.known or set(outputs) != {*self.known, *self.details}:
            wanted = f"{[*self.known, *self.details]}" if named and self.known else "names"
            raise InputError(
                f"{self.name} gave the keys {list(outputs)!r:.200} where {wanted} were expected. "
                "Return a list of scores, or the same keys for every batch, each with its list."
            )

    def prepare(self, references: Any, threads: int) -> "_References":
        return _References(references.ids, list(map(list, references.captions)))

    def statistics(
        self, prepared: "_References", candidates: Any, items: Sequence[int] | None, threads: int
    ) -> Rows:
        theirs = prepared.captions
        batch = _text_batch(candidates, theirs if items is None else [theirs[n] for n in items])
        counts = self.counts
        if self.pool and (items is None or len(items) == len(set(items)) == len(theirs)):
            counts = self.counted(batch)
        elif self.pool:
            if prepared.counts is None:
                unknown = _Unknown(self.name)
                columns = dict.fromkeys(self.columns, unknown)
                whole = TextBatch(prepared.ids, unknown, theirs, columns, Counter())
                prepared.counts = self.counted(whole)
            counts = prepared.counts
        return self._rows(replace(batch, counts=counts or Counter()))

    def counted(self, batch: TextBatch) -> Counter[Any]:
        counts = self._call("count", batch)
        if not isinstance(counts, Mapping) or not all(isinstance(n, Real) for n in counts.values()):
            raise InputError(f"{self.name}.count must return numbers by key, such as a Counter")
        return Counter(counts)

    def _call(self, method: str, batch: TextBatch) -> Any:
        def attempt(start: int, end: int) -> Any:
            answer = getattr(self.metric, method)(_cut(batch, start, end))
            if isinstance(answer, Mapping) and method == "score_batch":
                return {key: _listed(values) for key, values in answer.items()}
            return _listed(answer)

        start, end = 0, len(batch)
        try:
            return attempt(start, end)
        except (CapscoreError, MemoryError):
            raise
        except Exception as error:
            failure = error
        # Halving finds the first item that fails, at no more than the cost of the whole batch.
        while end - start > 1:
            middle = (start + end) // 2
            for half in (start, middle), (middle, end):
                try:
                    attempt(*half)
                except Exception as error:
                    (start, end), failure = half, error
                    break
            else:
                break
        where = f" on the {end - start:,} items from this one" if end - start > 1 else ""
        problem = f"{self.name}.{method} raised {type(failure).__name__}{where}: {failure}"
        raise ItemError(start, problem) from failure

    def _rows(self, batch: TextBatch) -> Rows:
        answer = self._call("score_batch", batch)
        by_key = answer if isinstance(answer, dict) else {self.keys[0]: answer}
        self._expect(list(by_key))
        columns = [self._numbers(key, by_key[key], len(batch)) for key in self.keys + self.details]
        scores = [[x if x == x else 0.0 for x in column] for column in columns]
        defined = [[float(x == x) for x in column] for column in columns]
        return Rows(
            2 * len(columns), [x for row in zip(*scores, *defined, strict=True) for x in row]
        )

    def _numbers(self, key: str, values: Any, size: int) -> list[float]:
        what = self.name if key == self.name else f"{self.name}, for {key!r},"
        if not isinstance(values, list) or len(values) != size:
            given = f"{len(values):,} scores" if isinstance(values, list) else f"{values!r:.60}"
            problem = f"{what} gave {given} for the {size:,} items from this one"
            raise ItemError(0, f"{problem}. Return a number for each item.")
        numbers = []
        for index, given in enumerate(values):
            value = given.item() if getattr(given, "ndim", None) == 0 else given
            if not isinstance(value, Real) or abs(cast(float, value)) > _LARGEST:
                problem = f"{what} gave {given!r:.60}, not a finite number up to {_LARGEST:g}"
                raise ItemError(index, f"{problem}. Return NaN where a score is undefined.")
            numbers.append(float(value))
        return numbers

    @property
    def formula(self) -> Formula:
        return Formula.defined_mean(len(self.keys) + len(self.details))

    def explain(self, prepared: "_References", candidates: Any, item: int) -> dict[str, Any]:
        return {"kind": "text"}


@dataclass
class _References:
    """`counts` are those of all the references, made when a subset is first scored."""

    ids: Sequence[Any]
    captions: list[list[str]]
    counts: Counter[Any] | None = None


@dataclass
class _Unknown(Sequence[Any]):
    """A column that cannot be counted, because only some of the items have a candidate."""

    name: str

    def __len__(self) -> NoReturn:
        raise InputError(
            f"{self.name}.count reads more than references, so it needs one candidate for each "
            "item. Score the whole set in one call."
        )

    def __getitem__(self, index: Any) -> Any:
        return len(self)


@dataclass
class _CounterPool:
    metric: Adapted

    @property
    def key(self) -> str:
        return self.metric.name

    def count(self, parts: Iterable[tuple[Given, Given]], threads: int) -> Counter[Any]:
        def each() -> Iterator[Counter[Any]]:
            for references, candidates in parts:
                with NamingItems(candidates.ids):
                    yield self.metric.counted(_text_batch(candidates, references.captions))

        return self.add(each())

    def share(self, parts: Iterable[Any], shares: int, threads: int) -> list[Counter[Any]]:
        return [self.count(parts, threads), *(Counter() for _ in range(1, shares))]

    def add(self, shares: Iterable[Counter[Any]]) -> Counter[Any]:
        total: Counter[Any] = Counter()
        for share in shares:
            total.update(share)
        return total

    def join(self, sums: Sequence[Counter[Any]]) -> Counter[Any]:
        return self.add(sums)


def _text_batch(candidates: Given, references: Sequence[Sequence[str]]) -> TextBatch:
    return TextBatch(candidates.ids, candidates.captions, references, candidates.columns, Counter())


def _cut(batch: TextBatch, start: int, end: int) -> TextBatch:
    """A copy of some items, so that a metric which changes its lists harms nothing."""

    def some(column: Sequence[Any]) -> Sequence[Any]:
        return column if isinstance(column, _Unknown) else list(islice(column, start, end))

    references = list(map(list, some(batch.references)))
    columns = {name: some(column) for name, column in batch.columns.items()}
    return TextBatch(some(batch.ids), some(batch.candidates), references, columns, batch.counts)


def _listed(values: Any) -> Any:
    """Arrays, tensors and iterators as lists. Anything else is left as it is."""
    if hasattr(values, "tolist"):
        return values.tolist()
    return list(values) if isinstance(values, Iterator | tuple | range) else values
