"""Scoring a corpus that comes in any number of batches, on one machine or several.

The first pass tokenizes a batch, and scores it by every metric that needs no other item. Metrics
that pool the corpus then count on all the pieces, and score them in a second pass.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

from capscore._native import Rows
from capscore._progress import progress
from capscore._spool import Held, Spool
from capscore.batch import Batch
from capscore.engine import checks
from capscore.engine.groups import Grouping, in_order
from capscore.engine.kernel import Aggregator, NamingItems, measure
from capscore.engine.piece import Content, Piece, Tokens
from capscore.engine.plan import RAW, Plan
from capscore.engine.summary import Summary, summarise
from capscore.errors import InputError
from capscore.metrics.base import Pool
from capscore.readers import join_ids
from capscore.result import Result

# A view, and what some metrics count in it.
PoolKey: TypeAlias = tuple[int, Any]
# Takes the number of a shard, and columns by name for some of its items.
Write: TypeAlias = Callable[[int, dict[str, Sequence[Any]]], None]
# Stands for all the items, beside the groups' names.
WHOLE = None


@dataclass(frozen=True)
class Job:
    """A plan, and what is wanted of it besides corpus scores.

    Attributes:
        items: Whether the result holds each item's id and scores.
        keep: The other fields to write beside the items' scores, or None if none are written.
        details: Whether secondary values are written too.
        comparable: Whether to keep enough to tell if two items are the same.
    """

    plan: Plan
    grouping: Grouping | None = None
    items: bool = True
    keep: tuple[str, ...] | None = None
    details: bool = False
    comparable: bool = False

    @property
    def own_columns(self) -> tuple[str, ...]:
        return (*(self.keep or ()), *(self.grouping.columns if self.grouping else ()))

    @property
    def reading(self) -> dict[str, Any]:
        """What to ask of the readers."""
        columns = tuple(dict.fromkeys((*self.plan.columns, *self.own_columns)))
        return {"columns": columns, "need_references": self.plan.needs_references}

    @property
    def pools(self) -> dict[PoolKey, Pool]:
        pools = zip(self.plan.views, (metric.pool for metric in self.plan.metrics), strict=True)
        return {(view, pool.key): pool for view, pool in pools if pool is not None}


class Tally(NamedTuple):
    """Scored items: all that `conclude` needs of them. Each of `ids` is one piece's."""

    aggregator: Aggregator
    ids: list[Sequence[Any]]
    summaries: list[Summary]


class Run:
    """Takes batches, and gives the result of all their items. Without a spool, it pickles.

    A run that starts `midway` in a corpus learns its items' positions only for the second pass.
    """

    def __init__(self, job: Job, spool: Spool | None = None, *, midway: bool = False) -> None:
        self.job = job
        self.pieces: list[Piece] = []
        self.size = 0
        self._spool, self._midway = spool, midway
        self._places: dict[tuple[int, int], int] = {}

    def add(self, batch: Batch, *, replacing: bool = True) -> None:
        """The first pass. With `replacing`, a batch takes the place of any with its `place`."""
        number = len(self.pieces)
        if replacing:
            number = self._places.setdefault(batch.place, number)
        self.size -= sum(len(piece.ids) for piece in self.pieces[number : number + 1])
        with NamingItems(batch.ids, batch.source):
            summary, content = self._first_pass(batch)
        piece = Piece(batch.ids, batch.source, batch.place[0], summary, self._keep(content))
        self.pieces[number : number + 1] = [piece]
        self.size += len(batch)

    def _first_pass(self, batch: Batch) -> tuple[Summary | None, Content]:
        job, plan = self.job, self.job.plan
        if not len(batch):
            return None, Content([], {}, batch)
        if by_position := RAW in plan.views and isinstance(batch.ids, range):
            batch = replace(batch, ids=range(self.size, self.size + len(batch)))
        theirs = plan.encode(batch.references, batch.ids)
        ours = plan.encode_candidates(batch, theirs)
        if not (unnumbered := by_position and self._midway):
            plan.check_items(ours)
        summary = summarise(plan, theirs, ours, seen=self.size)
        statistics: list[Rows | None] = [
            None
            if metric.pools_references or (unnumbered and view == RAW)
            else measure(metric, theirs[view], ours[view], plan.threads)
            for metric, view in zip(plan.metrics, plan.views, strict=True)
        ]
        pooled = {view for view, rows in zip(plan.views, statistics, strict=True) if rows is None}
        views = set(plan.views) if job.comparable else pooled
        names = (*job.own_columns, *(plan.columns if RAW in pooled else ()))
        text = Batch(
            (),
            list(batch.candidates) if RAW in views or job.keep is not None else (),
            list(map(list, theirs[RAW].references)) if RAW in views else (),
            {name: list(batch.columns[name]) for name in names},
        )
        tokens = {view: Tokens(theirs[view], ours[view]) for view in views - {RAW}}
        return summary, Content(statistics, tokens, text)

    def _keep(self, content: Content) -> Any:
        return self._spool.keep(content, content.__sizeof__()) if self._spool else Held(content)

    def merge(self, other: "Run") -> None:
        """Add another's items after these."""
        self.job.plan.adopt(other.job.plan.found)
        self.pieces += other.pieces
        self.size += other.size

    def numbered(self, first: int = 0) -> Iterator[Piece]:
        """The pieces that have items. Those without ids are numbered throughout, from `first`."""
        for piece in self.pieces:
            if size := len(piece.ids):
                numbered = isinstance(piece.ids, range)
                yield piece._replace(ids=range(first, first + size)) if numbered else piece
                first += size

    def take(self, piece: Piece, items: Sequence[int], content: Content | None = None) -> None:
        """Add some of the items of another run's piece."""
        if len(items) < len(piece.ids):
            summary = piece.summary and piece.summary.select(items)
            kept = self._keep((content or piece.content.get()).select(items))
            piece = piece._replace(summary=summary, content=kept)
        self.pieces.append(piece._replace(ids=[piece.ids[item] for item in items]))
        self.size += len(items)

    def scopes(self, first: int = 0) -> dict[Any, "Run"]:
        """This run under `WHOLE`, and a run for each group. `first` items come before these."""
        runs: dict[Any, Run] = {WHOLE: self}
        if self.job.grouping:
            for piece in self.numbered(first):
                content = piece.content.get()
                for label, items in self.job.grouping.divide(
                    piece.ids, content.text.columns
                ).items():
                    if label not in runs:
                        runs[label] = Run(self.job, self._spool)
                    runs[label].take(piece._replace(summary=None), items, content)
        return runs

    def sides(self, view: int, first: int = 0) -> Iterator[tuple[Any, Any]]:
        """Each piece's references and candidates, for a pool to count."""
        return (piece.content.get().sides(view, piece.ids) for piece in self.numbered(first))

    def tally(
        self,
        counts: Mapping[PoolKey, Any] | None = None,
        write: Write | None = None,
        first: int = 0,
    ) -> Tally:
        """The second pass. Without `counts`, this run is the whole corpus."""
        job, plan = self.job, self.job.plan
        pieces, metrics = list(self.numbered(first)), plan.metrics
        if counts is None and len(pieces) > 1:  # A metric counts on a single piece by itself.
            pools = job.pools.items()
            counts = {key: pool.count(self.sides(key[0]), plan.threads) for key, pool in pools}
        if counts and pieces:
            metrics = tuple(
                metric.with_counts(counts[view, metric.pool.key]) if metric.pool else metric
                for metric, view in zip(metrics, plan.views, strict=True)
            )
        aggregator = Aggregator(plan, items=job.items)
        with progress("Scoring", self.size, " items", len(pieces) > 1) as advance:
            for piece in pieces:
                content = piece.content.get()
                with NamingItems(piece.ids, piece.source):
                    statistics = [
                        rows or measure(metric, *content.sides(view, piece.ids), plan.threads)
                        for metric, view, rows in zip(
                            metrics, plan.views, content.statistics, strict=True
                        )
                    ]
                aggregator.add(statistics)
                if write is not None:
                    write(piece.shard, _table(job, piece.ids, content.text, statistics))
                advance(len(piece.ids))
        ids = [piece.ids if job.items else range(len(piece.ids)) for piece in pieces]
        return Tally(aggregator, ids, [piece.summary for piece in pieces if piece.summary])

    def finish(self, unused: checks.Unused = checks.NONE, write: Write | None = None) -> Result:
        """The result of the items so far, after any warnings about them."""
        tallies = {
            scope: run.tally(write=write if scope is WHOLE else None)
            for scope, run in self.scopes().items()
        }
        return conclude(self.job, tallies, unused)


def _table(
    job: Job, ids: Sequence[Any], text: Batch, statistics: Sequence[Rows]
) -> dict[str, Sequence[Any]]:
    """What an output holds of some items."""
    table: dict[str, Sequence[Any]] = {"id": list(ids), "candidate": text.candidates}
    main: dict[str, Sequence[Any]] = {}
    secondary: dict[str, Sequence[Any]] = {}
    for metric, rows in zip(job.plan.metrics, statistics, strict=True):
        scores = metric.formula.items(rows, job.plan.threads)
        main.update((key, scores.column(n)) for n, key in enumerate(metric.keys))
        if job.details:
            details = enumerate(metric.details, len(metric.keys))
            secondary.update((key, scores.column(n)) for n, key in details)
    if taken := table.keys() & (main | secondary):
        raise InputError(f"the output has a column {min(taken)!r} already. Rename the metric.")
    for name in job.keep or ():
        if name in table or name in main or name in secondary:
            raise InputError(f"the output has a column {name!r} already. Leave it out of --keep.")
        table[name] = text.columns[name]
    return table | main | secondary


def conclude(job: Job, tallies: Mapping[Any, Tally], unused: checks.Unused = checks.NONE) -> Result:
    """The result of the tallies of `WHOLE` and of each group, after any warnings."""
    whole = tallies[WHOLE]
    if job.grouping:
        job.grouping.check_size(sum(map(len, whole.ids)))
    groups = {
        label: tallies[label].aggregator.result(join_ids(tallies[label].ids))
        for label in in_order(tallies.keys() - {WHOLE})
    }
    checks.review_corpus(job.plan, Summary.join(whole.summaries), unused)
    checks.review_groups(job.plan, groups)
    return whole.aggregator.result(join_ids(whole.ids), unused.size, groups=groups)
