"""Measuring systems' captions, and the references' own, on all the items and in groups."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from capscore._native import Rows
from capscore.analysis.aligning import Aligned, Entry
from capscore.analysis.measured import Lineup, Measured, Series, measure, scales, to_array, to_rows
from capscore.batch import Batch
from capscore.engine import NamingItems, Plan, Prepared, Views, checks
from capscore.engine.subset import Subset, take
from capscore.errors import InputError
from capscore.metrics.base import Metric
from capscore.readers.ids import examples

Several: TypeAlias = Literal["mean", "best"]


class _Scored(NamedTuple):
    """Some of a run's candidates, the item that each is for, and each metric's rows."""

    candidates: Views
    owners: list[int]
    statistics: list[Rows]


# A set of references, and what was scored against it, by system and run.
_Round: TypeAlias = tuple[Views, dict[tuple[str, int], _Scored]]


class Captions:
    """Scores every system against references that are prepared once.

    `human` names a row in which each reference is scored against its item's others.
    """

    def __init__(
        self, plan: Plan, aligned: Aligned, several: Several | None = None, human: str | None = None
    ) -> None:
        self._plan, self._aligned, self._several, self._human = plan, aligned, several, human
        items, runs = aligned.items, {}
        folds = _folds(plan, aligned) if human else ()
        with NamingItems(items.ids, "the references"):
            self.prepared = Prepared.of(plan, items.references, items.ids)
        unclaimed = checks.Unused(len(aligned.unclaimed), aligned.unclaimed[:4])
        for name, entries in aligned.systems.items():
            for number, (batch, owners) in enumerate(entries):
                uneven = owners if len(owners) > len(items) else None
                with NamingItems(batch.ids, source := f"system {name!r}"):
                    views = plan.encode_candidates(batch, self.prepared.references)
                    checks.review(self.prepared, views, uneven, unclaimed, source)
                    statistics = self.prepared.statistics(views, uneven)
                runs[name, number] = _Scored(views, owners, statistics)
        self._rounds: list[_Round] = [(self.prepared.references, runs)]
        for others, (batch, owners) in folds:
            with NamingItems(items.ids, "the references"):
                prepared = Prepared.of(plan, others, items.ids)
            with NamingItems(batch.ids, "the references"):
                views = plan.encode_candidates(batch, prepared.references)
                scored = _Scored(views, owners, prepared.statistics(views, owners))
            self._rounds.append((prepared.references, {(str(human), 0): scored}))
        plan.check_keys()  # Some are known only now.

    def encoded(self, name: str) -> Views:
        """The candidates of a system's first run."""
        return self._rounds[0][1][name, 0].candidates

    def lineup(self, items: Sequence[int] | None = None) -> Lineup:
        """The systems on all the items, or on some as a corpus of their own."""
        ids, unused = self._aligned.items.ids, self._aligned.unused
        parts: dict[tuple[str, int], list[_Scored]] = {}
        for references, runs in self._rounds:
            for run, scored in (
                runs.items() if items is None else self._narrow(references, runs, items)
            ):
                parts.setdefault(run, []).append(scored)
        if items is not None:
            ids, unused = [ids[item] for item in items], 0
        systems: dict[str, list[Measured]] = {}
        for (name, _), own in parts.items():
            several = "mean" if name == self._human else self._several
            systems.setdefault(name, []).append(self._fold(own, ids, unused, several))
        untested = frozenset([self._human] if self._human else [])
        return Lineup(systems, scales(self._plan), untested=untested)

    def _narrow(
        self, references: Views, runs: dict[tuple[str, int], _Scored], items: Sequence[int]
    ) -> Iterator[tuple[tuple[str, int], _Scored]]:
        subset = Subset(self._plan, references, items)
        numbers = {item: number for number, item in enumerate(items)}
        for run, (views, owners, statistics) in runs.items():
            if rows := [row for row, owner in enumerate(owners) if owner in numbers]:
                own = [numbers[owners[row]] for row in rows]
                yield run, _Scored([], own, subset.statistics(views, statistics, rows, own))

    def _fold(
        self, parts: list[_Scored], ids: Sequence[Any], unused: int, several: Several | None
    ) -> Measured:
        """One row for each item, from those of its candidates."""
        plan = self._plan
        owners = np.concatenate([part.owners for part in parts])
        series: list[Series] = []
        for n, (metric, keys) in enumerate(zip(plan.metrics, plan.outputs, strict=True)):
            rows = Rows.concatenate(metric.formula.width, [part.statistics[n] for part in parts])
            if several == "best":
                series += _best(metric, rows, owners, plan.threads)
            elif several == "mean":
                scores = _mean(metric.formula.items(rows, plan.threads), owners)
                series.append(Series(keys, metric.formula, _mean(rows, owners), scores))
            else:
                series.append(Series(keys, metric.formula, rows))
        signature = plan.signature + f"|several:{self._several}" * bool(self._several)
        return measure(series, plan.keys, scales(plan), ids, signature, plan.threads, unused)


def _mean(rows: Rows, owners: Any) -> Rows:
    """For each item, the means of those of its candidates' numbers that are defined."""
    means = []
    for column in to_array(rows).T:
        defined = ~np.isnan(column)
        sums = np.bincount(owners, np.where(defined, column, 0))
        with np.errstate(invalid="ignore"):
            means.append(sums / np.bincount(owners, defined))
    return to_rows(np.transpose(means))


def _best(metric: Metric, rows: Rows, owners: Any, threads: int) -> Iterator[Series]:
    """Each main key takes the candidates that are best by it. The details follow the last."""
    scores = metric.formula.items(rows, threads)
    sign = -1 if metric.higher_is_better is False else 1
    for column, key in enumerate(metric.keys):
        order = np.lexsort((-sign * scores.array(column), owners))
        firsts = order[np.unique(owners[order], return_index=True)[1]]
        wanted = {key, *(metric.details if key == metric.keys[-1] else ())}
        names = [name if name in wanted else None for name in (*metric.keys, *metric.details)]
        yield Series(names, metric.formula, rows.select(firsts.tolist()))


def _folds(plan: Plan, aligned: Aligned) -> list[tuple[list[list[str]], Entry]]:
    """For each n, the items without their nth reference, and those references as candidates."""
    items = aligned.items
    groups = [list(group) for group in items.references]
    if lone := [id_ for id_, group in zip(items.ids, groups, strict=True) if len(group) < 2]:
        raise InputError(
            f"the human score needs two references for each item, and {len(lone):,} have fewer: "
            f"{examples(lone)}. Remove those items, or leave --human out."
        )
    fields: Mapping[str, Sequence[Any]] = aligned.known.columns if aligned.known else {}
    if lacking := [name for name in plan.columns if name not in fields]:
        raise InputError(
            f"the human score needs the field {lacking[0]!r} in a file of references. Leave out "
            "--human, or the metric that reads it."
        )
    columns = {name: [fields[name][at] for at in aligned.positions] for name in plan.columns}
    folds = []
    for n in range(max(map(len, groups))):
        others = [group[:n] + group[n + 1 :] for group in groups]
        held = [group[min(n, len(group) - 1)] for group in groups]
        owners = [item for item, group in enumerate(groups) if n < len(group)]
        batch = take(Batch(items.ids, held, others, columns), owners)
        folds.append((others, Entry(batch, owners)))
    return folds
