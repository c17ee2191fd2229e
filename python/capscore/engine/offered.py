"""The references that come with an accumulator's batches, which may be the whole set's."""

import os
from collections.abc import Iterable, Iterator, Sized
from dataclasses import replace
from itertools import islice
from typing import Any

from capscore.batch import Batch
from capscore.engine.files import input_files
from capscore.engine.samples import Found
from capscore.errors import collecting
from capscore.readers import (
    Candidates,
    ReadOptions,
    ReferenceSet,
    load_items,
    load_references,
    match_candidates,
)
from capscore.readers.ids import canonical

_ROWS_COMPARED = 8


class Offered:
    """Pairs each batch with its references, at a cost that does not grow with the whole set.

    The readers find a batch's references in a plain dict by their keys. Any other form is read once
    and kept, for as long as the same one comes again and shows no sign of change.

    Attributes:
        ids: By canonical spelling, the ids of all references that were more than their batch's.
        sources: The two sides of the last batch in which both were paths.
    """

    def __init__(self, read: ReadOptions | None, reading: dict[str, Any]) -> None:
        self._read, self._reading = read, reading
        has_options = read is not None and replace(read, duplicates="error") != ReadOptions()
        self._finds_by_key = not has_options and not reading["columns"]
        self.ids: dict[str, Any] = {}
        self.sources: tuple[Any, Any] = (None, None)
        self._last_dict: tuple[Any, int] = (None, 0)
        self._kept: tuple[Any, Any, ReferenceSet] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_last_dict": (None, 0), "_kept": None}

    def pair(self, candidates: Candidates, references: Any) -> Batch:
        if isinstance(candidates, str | os.PathLike) and isinstance(references, str | os.PathLike):
            self.sources = candidates, references
        if self._kept is not None:
            source, version, known = self._kept
            is_same = references is source or bool(input_files(references))
            if is_same and _version(references) == version:
                columns = self._reading["columns"]
                return match_candidates(candidates, known, self._read, columns=columns)[0]
        if isinstance(references, Iterator) and not hasattr(references, "read"):
            references = list(references)
        batch, unused = load_items(candidates, references, self._read, **self._reading)
        if unused and self._finds_by_key and _is_plain_dict(references):
            self._note_keys(references)
        elif unused and not hasattr(references, "read"):
            self._keep(references, batch)
        return batch

    def _note_keys(self, references: dict[Any, Any]) -> None:
        """Of a dict that came before, only the keys that were added since are new."""
        last, size = self._last_dict
        added = len(references)
        if references is last and size <= added:
            added -= size
        self._note(reversed(list(islice(reversed(references), added))))
        self._last_dict = references, len(references)

    def _keep(self, references: Any, batch: Batch) -> None:
        with collecting():  # The first reading gave the remarks.
            known = load_references(references, self._read, columns=self._reading["columns"])
        self._kept = references, _version(references), known
        # Items may have several names, and those that count are the ones the candidates use.
        wanted = set(map(canonical, batch.ids))
        names = (ids for ids in known.other_ids.values() if wanted <= set(map(canonical, ids)))
        self._note(next(names, known.ids))

    def _note(self, ids: Iterable[Any]) -> None:
        self.ids.update((canonical(id_), id_) for id_ in ids)

    def unused(self, scored: Iterable[Any]) -> Found:
        """The items that were offered, and are not among those `scored`."""
        taken = set(map(canonical, scored)) if self.ids else set()
        ids = [id_ for spelling, id_ in self.ids.items() if spelling not in taken]
        return Found(len(ids), ids[:4])


def _is_plain_dict(references: Any) -> bool:
    if type(references) is not dict:
        return False
    first = next(iter(references.values()))
    return isinstance(first, list | tuple) and bool(first) and isinstance(first[0], str)


def _version(references: Any) -> Any:
    """What shows, at a glance, that references have changed since they were read."""
    if files := input_files(references):
        found = (os.stat(name) for name in files if isinstance(name, str) and os.path.isfile(name))
        return files, [(status.st_ino, status.st_mtime_ns, status.st_size) for status in found]
    document = getattr(references, "dataset", references)  # pycocotools' COCO
    parts = islice(document.values(), 10) if isinstance(document, dict) else ()
    return [_glance(one) for one in (document, *parts) if isinstance(one, Sized)]


def _glance(rows: Any) -> Any:
    """The number of rows, and a few of them as they read now."""
    few = slice(None, None, len(rows) // _ROWS_COMPARED + 1)
    if hasattr(rows, "iloc"):
        return len(rows), repr(rows.iloc[few].to_numpy().tolist())
    return len(rows), repr(rows[few]) if isinstance(rows, list | tuple) else ""
