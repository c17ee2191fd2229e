"""A chunk of items after the first pass, and the steps from such pieces to a result."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from capscore import _native, tokenizers
from capscore._native import Corpus, Frequencies, FrequencyCounter, Rows
from capscore._progress import progress
from capscore.engine import Aggregator, NamingItems, Plan, Scored
from capscore.frequencies import PooledFrequencies
from capscore.metrics.base import Metric
from capscore.metrics.cider import ciders_in, with_frequencies
from capscore.streaming.spool import Spool

# Counting has a cost for each block, so the texts of small pieces are joined.
_BLOCK_BYTES = 1 << 23


class Chunk(NamedTuple):
    """Some items. `ids` is a range if the input has none. `source` names a shard."""

    ids: Sequence[Any]
    candidates: Sequence[str]
    references: Sequence[Sequence[str]]
    source: str = ""


class Piece(NamedTuple):
    """What is kept of a chunk, in place of its text.

    Attributes:
        candidates: Their text if the plan keeps it, or else none.
        statistics: Each metric's rows, or None if they depend on the other pieces.
        tokens: By the plan's view, the packed references and candidates. The first view is kept
            for warnings, and any other only if a metric has yet to read it.
    """

    ids: Sequence[Any]
    source: str
    candidates: Sequence[str]
    statistics: list[Rows | None]
    tokens: dict[int, bytes]

    def corpora(self, view: int = 0) -> list[Corpus]:
        """The references and the candidates."""
        return _native.unpack(self.tokens[view])

    def select(self, kept: Sequence[int]) -> "Piece":
        """The piece of only some of the items, without their text."""
        statistics = [None if rows is None else _select(rows, kept) for rows in self.statistics]
        tokens = {}
        verbatim = tokenizers.resolve("verbatim")
        for view in self.tokens:
            theirs, ours = self.corpora(view)
            references = Corpus.of_references(list(map(theirs.texts, kept)), verbatim, 1)
            texts = [ours.texts(item)[0] for item in kept]
            candidates = Corpus.of_candidates(texts, references, verbatim, 1)
            tokens[view] = _native.pack([references, candidates])
        return Piece([self.ids[item] for item in kept], self.source, (), statistics, tokens)


def _select(rows: Rows, kept: Sequence[int]) -> Rows:
    values = rows.tolist()
    return Rows(rows.width, [value for item in kept for value in values[item]])


def pooled_orders(plan: Plan) -> dict[int, int]:
    """For each view whose document frequencies must be counted, the longest n-grams needed."""
    orders: dict[int, int] = {}
    for metric, view in zip(plan.metrics, plan.views, strict=True):
        for cider in ciders_in(metric):
            if cider.pools_references:
                orders[view] = max(cider.n, orders.get(view, 0))
    return orders


def first_pass(plan: Plan, chunk: Chunk) -> tuple[Piece, list[Corpus]]:
    """The chunk's piece, and its references and candidates under the first view."""
    threads = plan.threads
    with NamingItems(chunk.ids, chunk.source):
        views = [
            [theirs, Corpus.of_candidates(chunk.candidates, theirs, tokenizer, threads)]
            for theirs, tokenizer in zip(
                plan.encode(chunk.references), plan.tokenizers, strict=True
            )
        ]
        statistics = [
            None if metric.pools_references else _measure(metric, views[view], threads)
            for metric, view in zip(plan.metrics, plan.views, strict=True)
        ]
    tokens = {view: _native.pack(views[view]) for view in {0, *pooled_orders(plan)}}
    texts = chunk.candidates if plan.keeps_candidates else ()
    return Piece(chunk.ids, chunk.source, texts, statistics, tokens), views[0]


def _measure(metric: Metric, corpora: list[Corpus], threads: int) -> Rows:
    references, candidates = corpora
    return metric.statistics(metric.prepare(references, threads), candidates, None, threads)


def count_frequencies(
    plan: Plan, pieces: Iterable[Piece], view: int, *, singletons: bool = False
) -> Frequencies:
    """The document frequencies of the pieces' references."""
    counter = FrequencyCounter()
    with Spool[bytes]() as blocks, progress("Counting n-grams", 100, "%") as advance:

        def texts(rounds: int) -> Iterator[bytes]:
            for block in blocks:
                yield block
                advance(100 / (rounds * len(blocks)))  # type: ignore[arg-type]

        pending = bytearray()
        for piece in pieces:
            pending += counter.add(piece.corpora(view)[0])
            if len(pending) >= _BLOCK_BYTES:
                blocks.append(bytes(pending))
                pending.clear()
        blocks.append(bytes(pending))
        return counter.finish(texts, pooled_orders(plan)[view], singletons, plan.threads)


def second_pass(plan: Plan, piece: Piece, tables: dict[int, Frequencies]) -> list[Rows]:
    """Every metric's rows, given the document frequencies of each view."""
    corpora = {view: piece.corpora(view) for view in tables}
    statistics = []
    with NamingItems(piece.ids, piece.source):
        for metric, view, rows in zip(plan.metrics, plan.views, piece.statistics, strict=True):
            if rows is None:
                fixed = with_frequencies(metric, PooledFrequencies(tables[view], None))
                rows = _measure(fixed, corpora[view], plan.threads)
            statistics.append(rows)
    return statistics


def finish(plan: Plan, pieces: "Sequence[Piece] | Spool[Piece]", items: int) -> Scored:
    """The result of all the pieces, which hold `items` items together."""
    tables = {view: count_frequencies(plan, pieces, view) for view in pooled_orders(plan)}
    aggregator, ids = Aggregator(plan), []
    candidates: list[str] = []
    with progress("Scoring", items, " items") as advance:
        for piece in pieces:
            aggregator.add(second_pass(plan, piece, tables))
            ids.append(piece.ids)
            candidates += piece.candidates
            advance(len(piece.ids))
    del tables
    return Scored(aggregator.result(join_ids(ids)), candidates)


def join_ids(parts: Sequence[Sequence[Any]]) -> Sequence[Any]:
    """The ids of pieces, in one sequence. Items that have none are numbered throughout."""
    if isinstance(parts[0], range):
        return range(sum(map(len, parts)))
    return tuple(chain.from_iterable(parts))
