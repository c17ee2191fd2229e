"""Files without ids, whose lines pair up in order, as chunks."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, repeat
from typing import Any, NoReturn

from capscore.errors import InputError
from capscore.readers import ReadOptions, ReferenceSet
from capscore.readers.assembly import join_references, listed, within_limit
from capscore.readers.items import check_applied
from capscore.readers.matching import locate
from capscore.readers.rows import Rows, read_rows
from capscore.readers.table import Side
from capscore.streaming import shards
from capscore.streaming.pieces import Chunk

_CHUNK_CHARACTERS = 1 << 23


class Column:
    """One file's captions. Blank lines at its end are held back, as they may be padding."""

    def __init__(self, path: str, side: Side, options: ReadOptions) -> None:
        self._options = options
        parts = read_rows(path, side, options)
        self.first = next(parts)
        self.captions = chain.from_iterable(self._runs(chain([self.first], parts)))
        self.count = self.padding = 0

    def _runs(self, parts: Iterator[Rows]) -> Iterator[Any]:
        for rows in parts:
            captions = rows.references or shards.one_candidate_each(rows, self._options)
            size = len(captions)
            while rows.table.lines and size and not captions[size - 1]:
                size -= 1
            if size:
                self.count += self.padding + size
                yield repeat("", self.padding)
                yield captions[:size]
                self.padding = 0
            self.padding += len(captions) - size

    def described(self, captions: Sequence[Any]) -> ReferenceSet:
        """The file as the readers describe it, with these captions."""
        ids = self.first.ids[0] if self.first.ids else None
        source = ReferenceSet(self.first.table.name, ids, captions)
        source.from_file, source.padding = True, self.padding
        source.options_used = self.first.layout.options_used
        return source


def chunks(candidates: Column, references: list[Column], options: ReadOptions) -> Iterator[Chunk]:
    """The items of files that have no ids."""
    columns, done = [candidates, *references], 0
    if candidates.first.ids:
        _refuse(candidates, references)
    firsts = [one.first.references or one.first.candidates for one in columns]
    width = sum(sum(map(len, map(str, first))) / len(first) for first in firsts)
    size = max(1, min(shards.CHUNK_ITEMS, int(_CHUNK_CHARACTERS / (width + 1))))
    while any(runs := [list(islice(column.captions, size)) for column in columns]):
        count = max(map(len, runs[1:]))
        lacking = (len(run) < count and column.count + column.padding < done + count
                   for column, run in zip(columns, runs, strict=True))  # fmt: skip
        if len(runs[0]) > count or any(lacking):
            _refuse(candidates, references)
        ours, *theirs = (run + [""] * (count - len(run)) for run in runs)
        parts = [
            column.described(list(map(listed, run)))
            for column, run in zip(references, theirs, strict=True)
        ]
        joined = _join(parts)
        joined.ids = ids = range(done, done + count)
        check_applied(options, candidates.described(ours), within_limit(joined))
        yield Chunk(ids, ours, joined.captions)
        done += count
    if not done:
        _refuse(candidates, references)


def _join(parts: list[ReferenceSet]) -> ReferenceSet:
    return parts[0] if len(parts) == 1 else join_references(parts)


def _refuse(candidates: Column, references: list[Column]) -> NoReturn:
    """Have the readers explain why the files do not pair up, from their lengths alone."""
    stand_ins = []
    for column in (candidates, *references):
        for _ in column.captions:
            pass
        stand_ins.append(column.described([()] * column.count))
    locate(stand_ins[0], _join(stand_ins[1:]), repeats=False)
    raise InputError(f"{stand_ins[0].name} does not pair up with its references, line for line.")
