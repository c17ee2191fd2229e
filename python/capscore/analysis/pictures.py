"""Putting the items' pictures into a page."""

import os
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from capscore._pictures import TYPES, PictureFolder, without_type
from capscore.errors import InputError, warn
from capscore.readers.ids import canonical, examples
from capscore.readers.options import FilePath

# Pictures are put into the page if together they are no larger than this. Otherwise it links them.
EMBEDDED_BYTES = 8_000_000


def _spellings(name: str) -> Iterator[str]:
    """What a picture may be called, from the most exact: its path, down to its last number."""
    path = name.replace("\\", "/")
    base = path.rpartition("/")[2]
    yield from (path, base, os.path.splitext(path)[0], stem := os.path.splitext(base)[0])
    if number := re.search(r"(?:^|_)0*(\d+)$", stem):
        yield number[1]


def _wanted(names: list[str]) -> list[str]:
    """The spellings to look up for an item with these names, of which the first is its id.

    A file name outranks the id, which may be a row number that some other picture's name ends in.
    """
    for name in names:
        if without_type(name) != name:
            spellings = list(_spellings(name))
            return spellings[:4] + [number for number in spellings[4:] if number in names]
    return names[:1]


class Pictures(PictureFolder):
    """Matches names loosely, since a reader sees a wrong picture and no score depends on it."""

    def _spellings(self, name: str) -> Iterable[tuple[int, str]]:
        return enumerate(_spellings(name))

    def _find(self, names: list[str]) -> Path | None:
        """The picture of an item with these names, unless it has none or several."""
        for spelling in _wanted(names):
            _, paths = self._named.get(spelling, (0, []))
            # Of one picture in two formats either will do; of two pictures, neither.
            if len({path.with_suffix("") for path in paths}) == 1:
                return min(paths)
        return None

    def addresses(self, names: Sequence[Sequence[Any]], page: FilePath) -> list[str | None]:
        """For each item, given all its names, the address of its picture as seen from `page`."""
        paths = [self._find(list(map(canonical, own))) for own in names]
        if missing := [own[0] for own, path in zip(names, paths, strict=True) if path is None]:
            warn(
                f"{len(missing):,} of {len(names):,} items have no picture, or several, in "
                f"{self.path}: {examples(missing)}. Name each picture after its item's id."
            )
        try:
            if sum(path.stat().st_size for path in paths if path) > EMBEDDED_BYTES:
                return [_linked(path, page) if path else None for path in paths]
            return [_embedded(path) if path else None for path in paths]
        except OSError as error:
            raise InputError(f"cannot read {error.filename}: {error.strerror}") from error


def _embedded(path: Path) -> str:
    return f"data:image/{TYPES[path.suffix.lower()]};base64,{b64encode(path.read_bytes()).decode()}"


def _linked(path: Path, page: FilePath) -> str:
    try:
        relative = os.path.relpath(os.path.realpath(path), Path(os.path.realpath(page)).parent)
    except ValueError:  # On another drive
        return path.as_uri()
    return quote(os.fsencode(Path(relative).as_posix()))
