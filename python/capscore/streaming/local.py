"""Streaming files through one machine."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain

from capscore._progress import progress
from capscore.engine import Plan, Scored
from capscore.readers import Items, ReadOptions
from capscore.readers.rows import Rows
from capscore.readers.streams import STDIN
from capscore.streaming import parallel, shards
from capscore.streaming.outline import Outline, conclude, outline
from capscore.streaming.pieces import Chunk, Piece, first_pass
from capscore.streaming.spool import Spool


def _take(plan: Plan, chunks: Iterable[Chunk], pieces: Spool[Piece]) -> list[Outline]:
    outlines = []
    with progress("Reading", None, " items") as advance:
        for chunk in chunks:
            piece, corpora = first_pass(plan, chunk)
            pieces.append(piece)
            outlines.append(outline(corpora))
            advance(len(chunk.ids))
    return outlines


def score_parallel(
    plan: Plan, candidates: str, references: list[str], options: ReadOptions
) -> Scored | None:
    """Score files line against line, or give None if they are paired by ids."""
    theirs = [parallel.Column(path, "references", options) for path in references]
    if any(column.first.ids for column in theirs):
        return None
    ours = parallel.Column(candidates, "candidates", options)
    with Spool[Piece]() as pieces:
        return conclude(plan, pieces, _take(plan, parallel.chunks(ours, theirs, options), pieces))


class _Shards:
    """The rows of files as `shards.read` gives them, as often as needed. A pipe's are copied."""

    def __init__(
        self, paths: list[str], options: ReadOptions, copy: Spool[tuple[int, Rows]]
    ) -> None:
        self._paths, self._options, self._copy = paths, options, copy
        self._piped = paths == [STDIN] or not os.path.isfile(paths[0])

    def __iter__(self) -> Iterator[tuple[int, Rows]]:
        if len(self._copy):
            yield from self._copy
            return
        for path in self._paths:
            for part in shards.read(path, self._options):
                if self._piped:
                    self._copy.append(part)
                yield part


def score_shards(plan: Plan, name: str, paths: list[str], options: ReadOptions) -> Scored | Items:
    """Score files that hold both sides, or give their items if an item takes several rows."""
    sharded = len(paths) > 1
    with Spool[tuple[int, Rows]]() as copy, Spool[Piece]() as pieces:
        files = _Shards(paths, options, copy)
        reading = iter(files)
        head = next(reading)
        if head[1].ids and 2 * len(set(head[1].ids[0])) <= len(head[1].places):
            return shards.judge(name, [rows for _, rows in chain([head], reading)], options)

        repeats = shards.Repeats()

        def chunks() -> Iterator[Chunk]:
            for first, rows in chain([head], reading):
                repeats.add(shards.census(rows))
                yield shards.to_chunk(rows, first, options, {}, sharded=sharded)

        outlines = _take(plan, chunks(), pieces)
        if len(doubtful := repeats.doubtful()):
            parts, start = [], 0
            for _, rows in files:
                parts.append(shards.taken(rows, shards.among(doubtful, start, len(rows.places))))
                start += len(rows.places)
            shards.expect_rows(name, start, repeats.rows)
            parts = [part for part in parts if part.places]
            corrections = shards.corrections_for(name, doubtful.tolist(), parts, options)
            start = 0
            for place, (first, rows) in enumerate(files):
                if own := shards.within(corrections, start, len(rows.places), first):
                    chunk = shards.to_chunk(rows, first, options, own, sharded=sharded)
                    pieces[place], corpora = first_pass(plan, chunk)
                    outlines[place] = outline(corpora)
                start += len(rows.places)
        return conclude(plan, pieces, outlines)
