"""Scoring a corpus that comes in any number of batches, on one machine or several.

The first pass tokenizes each batch, takes evidence of it and sets it aside. The doubts are then
decided, before anything is scored or written. Metrics that pool the corpus count on all the pieces,
and the second pass measures each piece and adds it up.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from capscore._progress import progress
from capscore._spool import Held, Spilled, Spool
from capscore.batch import Batch, Given
from capscore.engine import doubts
from capscore.engine.encoded import Encoded, encode_candidates, encode_references
from capscore.engine.evidence import Survey, join_surveys, survey, survey_of_text
from capscore.engine.groups import Grouping, group_results, join_into, review_surveys
from capscore.engine.paired import Paired, with_costly_rows
from capscore.engine.plan import Plan
from capscore.engine.samples import Found
from capscore.engine.sums import Sums
from capscore.errors import NamingItems
from capscore.metrics.base import Metric, Pool
from capscore.result import Result
from capscore.writers import Columns, Output, Types

# What some metrics read, as in `Plan.readings`, and what they count in it.
PoolKey: TypeAlias = tuple[int | None, Any]
# Takes the number of a shard, and the fields and the scores of some of its items.
Write: TypeAlias = Callable[[int, Columns, Columns], None]

# Among a piece's columns, the one that names each item's group.
_GROUP = "(group)"
_BYTES_FOR_A_STRING = 150


class Job(NamedTuple):
    """A plan, and what is wanted of it besides corpus scores.

    Attributes:
        per_item: Whether the result holds each item's id and scores.
        keep: The other fields to write beside the items' scores, or None if none are written.
        details: Whether secondary values are written too.
        keeps_text: Whether pieces keep their text, so that items can be compared and dropped.
    """

    plan: Plan
    grouping: Grouping | None = None
    per_item: bool = True
    keep: tuple[str, ...] | None = None
    details: bool = False
    keeps_text: bool = False

    @property
    def reading(self) -> dict[str, Any]:
        """What to ask of the readers."""
        grouped = self.grouping.columns if self.grouping else ()
        columns = tuple(dict.fromkeys((*self.plan.columns, *(self.keep or ()), *grouped)))
        return {"columns": columns, "need_references": self.plan.references_to_read}

    @property
    def pools(self) -> dict[PoolKey, Pool]:
        pools = zip(self.plan.readings, (metric.pool for metric in self.plan.metrics), strict=True)
        return {(reading, pool.key): pool for reading, pool in pools if pool is not None}


class Piece(NamedTuple):
    """What a run keeps of a batch. `ids`, `source` and `shard` are as in `Batch`."""

    ids: Sequence[Any]
    source: str
    shard: int
    paired: Held[Paired] | Spilled[Paired]
    survey: Held[Survey] | Spilled[Survey] | None

    def load(self) -> Paired:
        """Its items, under the ids that it has now."""
        references, candidates, _, rows = self.paired.get()
        return Paired(_with_ids(references, self.ids), _with_ids(candidates, self.ids), None, rows)


class Run:
    """Takes batches, and gives the result of all their items. Without a spool, it pickles.

    Attributes:
        first: How many items of the corpus come before these, in other shards.
    """

    def __init__(self, job: Job, spool: Spool | None = None) -> None:
        self.job = job
        self.pieces: list[Piece] = []
        self.size = self.first = 0
        self._spool = spool
        self._places: dict[tuple[int, int], int] = {}

    def add(self, batch: Batch) -> None:
        """The first pass. A batch takes the place of any earlier one with its `place`."""
        number = self._places.setdefault(batch.place, len(self.pieces))
        piece = self.make_piece(batch)
        self.size += len(batch) - sum(len(old.ids) for old in self.pieces[number : number + 1])
        self.pieces[number : number + 1] = [piece]

    def append(self, piece: Piece) -> None:
        self.pieces.append(piece)
        self.size += len(piece.ids)

    def make_piece(self, batch: Batch) -> Piece:
        """Tokenize a batch, and keep no more of it than the second pass needs."""
        job, plan = self.job, self.job.plan
        with NamingItems(batch.ids, batch.source):
            references = encode_references(plan, batch.references, batch.ids)
            paired = Paired.of(plan, references, encode_candidates(plan, batch, references))
        surveyed = survey(plan, paired)

        # Copies, since the caller may change its lists afterwards.
        columns = {name: list(batch.columns[name]) for name in (*plan.columns, *(job.keep or ()))}
        if job.grouping:
            columns[_GROUP] = list(job.grouping.column(batch))
        is_shown = plan.reads_text or job.keep is not None
        groups = list(map(list, references.given.captions)) if plan.reads_text else ()
        kept = Paired(
            self._lighter(references, Given((), groups, {})),
            self._lighter(
                paired.candidates, Given((), list(batch.candidates) if is_shown else (), columns)
            ),
            None,
            paired.rows,
        )
        return Piece(
            batch.ids, batch.source, batch.place[0], self._keep(kept), self._keep(surveyed)
        )

    def _lighter(self, side: Encoded, given: Given) -> Encoded:
        keeps_text = self.job.keeps_text or self.job.grouping is not None
        return Encoded(side.tokens, side.text if keeps_text else None, given)

    def _keep(self, value: Any) -> Any:
        return self._spool.keep(value, weight(value)) if self._spool else Held(value)

    def numbered(self) -> Iterator[Piece]:
        """The pieces that have items. Those without ids are numbered throughout the corpus."""
        first = self.first
        for piece in self.pieces:
            size = len(piece.ids)
            if size and isinstance(piece.ids, range) and piece.ids.start != first:
                yield piece._replace(ids=range(first, first + size))
            elif size:
                yield piece
            first += size

    def survey(self) -> Survey:
        return join_surveys(piece.survey.get() for piece in self.numbered() if piece.survey)

    def group_surveys(self) -> dict[Any, Survey]:
        grouping, plan = self.job.grouping, self.job.plan
        surveys: dict[Any, Survey] = {}
        for piece in self.numbered() if grouping else ():
            paired = piece.load()
            for label, items in self._groups_of(piece, paired).items():
                join_into(surveys, label, survey_of_text(plan, paired, items))
        return surveys

    def _groups_of(self, piece: Piece, paired: Paired) -> dict[Any, list[int]]:
        assert self.job.grouping is not None
        return self.job.grouping.divide(piece.ids, paired.candidates.given.columns[_GROUP])

    def check_items(self) -> None:
        if self.job.plan.reads_text:
            for piece in self.numbered():
                with NamingItems(piece.ids, piece.source):
                    piece.load().check_items(self.job.plan)

    def written(self, output: Output) -> tuple[set[int], list[Types]]:
        """What `Output.expect` must know: the shards that have items, and their fields' types."""
        pieces = list(self.numbered())
        types = [output.types_of(self._fields(piece.load())) for piece in pieces if output.is_typed]
        return {piece.shard for piece in pieces}, types

    def _fields(self, paired: Paired) -> Columns:
        ids, captions, columns = paired.candidates.given
        kept = {name: columns[name] for name in self.job.keep or ()}
        return {"id": list(ids), "candidate": captions, **kept}

    def measured_ahead(self, piece: Piece) -> Piece:
        """The piece with the rows of the metrics that need no other item, and cost nothing."""
        plan = self.job.plan
        metrics = [None if one.pools_references or one.is_costly else one for one in plan.metrics]
        rows = piece.load().scored(plan, metrics, piece.source).rows
        return piece._replace(paired=self._keep(piece.paired.get()._replace(rows=rows)))

    def measure_costly(self) -> None:
        """Once the doubts are decided, take the costly metrics' rows of all the pieces together."""
        if self.job.plan.costly:
            pieces = [self.measured_ahead(piece) for piece in self.numbered()]
            parts = with_costly_rows(self.job.plan, [(one.load(), one.source) for one in pieces])
            pairs = zip(pieces, parts, strict=True)
            self.pieces = [piece._replace(paired=self._keep(paired)) for piece, paired in pairs]

    def part_of(self, piece: Piece, paired: Paired, items: Sequence[int]) -> Piece:
        """A piece of some of the items of another, which has loaded as `paired`."""
        selected = paired.select(self.job.plan, items)
        ids = selected.candidates.given.ids
        return Piece(ids, piece.source, piece.shard, self._keep(selected), None)

    def divide(self) -> dict[Any, "Run"]:
        """A run for each group. What needs no other item is measured first, once for all."""
        groups: dict[Any, Run] = {}
        if self.job.grouping is None:
            return groups
        self.pieces = [self.measured_ahead(piece) for piece in self.numbered()]
        for piece in self.pieces:
            paired = piece.load().without_text()
            for label, items in self._groups_of(piece, paired).items():
                if label not in groups:
                    groups[label] = Run(self.job, self._spool)
                groups[label].append(self.part_of(piece, paired, items))
        return groups

    def sides(self, reading: int | None) -> Iterator[tuple[Any, Any]]:
        """Each piece's references and candidates, for a pool to count."""
        for piece in self.numbered():
            references, candidates, *_ = piece.load()
            yield references.for_metric(reading), candidates.for_metric(reading)

    def add_up(
        self,
        write: Write | None = None,
        counts: Mapping[PoolKey, Any] | None = None,
        documents: int | None = None,
    ) -> Sums:
        """The second pass.

        If this run is only a part of its corpus, `counts` and the number of `documents` are those
        of the whole.
        """
        job, plan = self.job, self.job.plan
        pieces = list(self.numbered())
        if counts is None and len(pieces) > 1:  # A metric counts on a single piece by itself.
            pools = job.pools.items()
            counts = {key: pool.count(self.sides(key[0]), plan.threads) for key, pool in pools}
        metrics = _with_counts(plan, counts) if counts else plan.metrics
        sums = Sums(per_item=job.per_item, threads=plan.threads)
        with progress("Scoring", self.size, " items", len(pieces) > 1) as advance:
            for piece in pieces:
                paired = piece.load().scored(plan, metrics, piece.source)
                measured = paired.measured(plan, documents or self.size)
                sums.add(measured)
                if write is not None:
                    write(piece.shard, self._fields(paired), measured.item_scores(job.details))
                advance(len(piece.ids))
        return sums

    def finish(
        self,
        remarks: Sequence[str],
        unused: Found,
        sources: tuple[Any, Any] = (None, None),
        output: Output | None = None,
    ) -> Result:
        """Decide the doubts, and score all the items. `remarks` is the list that is recording."""
        plan = self.job.plan
        doubts.review(plan, self.survey(), unused, sources)
        if self.job.grouping:
            self.job.grouping.check_size(self.size)
            review_surveys(plan, self.group_surveys())
        self.check_items()
        if output is not None:
            output.expect(*self.written(output))
        self.measure_costly()
        groups = {label: run.add_up() for label, run in self.divide().items()}
        whole = self.add_up(output.write if output else None)
        results = group_results(groups, plan.pooled, plan.signature, remarks)
        return whole.result(plan.signature, remarks, unused.times, results)


def _with_counts(plan: Plan, counts: Mapping[PoolKey, Any]) -> list[Metric]:
    return [
        metric.with_counts(counts[reading, metric.pool.key]) if metric.pool else metric
        for metric, reading in zip(plan.metrics, plan.readings, strict=True)
    ]


def _with_ids(side: Encoded, ids: Sequence[Any]) -> Encoded:
    return Encoded(side.tokens, side.text, Given(ids, side.given.captions, side.given.columns))


def weight(value: Paired | Survey) -> int:
    """About how many bytes it takes in memory."""
    if isinstance(value, Survey):
        sides = [side for side in value if side is not None]
        samples = [one for side in sides for one in (side.sample, *side.suspects.values())]
        return sum(one.text.byte_count + _BYTES_FOR_A_STRING * len(one.ids) for one in samples)
    references, candidates, _, rows = value
    corpora = (*references.tokens, *candidates.tokens)
    strings = 5 * len(references.given.captions) + len(candidates.given.captions)
    strings += sum(map(len, candidates.given.columns.values()))
    return (
        sum(8 * len(own) * own.width for own in rows if own is not None)
        + sum(4 * corpus.token_count + 16 * corpus.sentence_count for corpus in corpora)
        + sum(side.text.byte_count for side in (references, candidates) if side.text is not None)
        + _BYTES_FOR_A_STRING * strings
    )
