"""Finding each item's picture in a folder."""

import os
import re
from base64 import b64encode
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from capscore.errors import InputError, warn
from capscore.readers.ids import canonical, examples
from capscore.readers.options import FilePath

# Pictures are put into the page if together they are no larger than this. Otherwise it links them.
EMBEDDED_BYTES = 8_000_000

_TYPES = {
    **{f".{name}": name for name in ("avif", "bmp", "gif", "jpeg", "png", "webp")},
    ".jpg": "jpeg",
    ".svg": "svg+xml",
}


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
        if os.path.splitext(name)[1].lower() in _TYPES:
            spellings = list(_spellings(name))
            return spellings[:4] + [number for number in spellings[4:] if number in names]
    return names[:1]


class Pictures:
    """The pictures under a folder. Ids are looked up in its listing, and never opened as paths."""

    def __init__(self, folder: FilePath) -> None:
        if not os.path.isdir(folder):
            raise InputError(f"{folder} is not a folder. Give the folder that holds the pictures.")
        self._folder = folder
        # For each spelling, the files that have it in the most exact way.
        self._named: dict[str, tuple[int, list[Path]]] = {}
        root = Path(os.path.abspath(folder))
        for parent, _, names in os.walk(root):
            for path in (Path(parent, name) for name in names):
                if path.suffix.lower() in _TYPES and path.is_file():
                    self._add(path, path.relative_to(root).as_posix())

    def _add(self, path: Path, name: str) -> None:
        for rank, spelling in enumerate(_spellings(name)):
            best, paths = self._named.setdefault(spelling, (rank, []))
            if rank < best:
                self._named[spelling] = (rank, [path])
            elif rank == best:
                paths.append(path)

    def _find(self, names: Sequence[Any]) -> Path | None:
        for spelling in _wanted(list(map(canonical, names))):
            _, paths = self._named.get(spelling, (0, []))
            # Of one picture in two formats either will do; of two pictures, neither.
            if len({path.with_suffix("") for path in paths}) == 1:
                return min(paths)
        return None

    def addresses(self, names: Sequence[Sequence[Any]], page: FilePath) -> list[str | None]:
        """For each item, given all its names, the address of its picture as seen from `page`."""
        paths = [self._find(own) for own in names]
        if missing := [own[0] for own, path in zip(names, paths, strict=True) if path is None]:
            warn(
                f"{len(missing):,} of {len(names):,} items have no picture, or several, in "
                f"{self._folder}: {examples(missing)}. Name each picture after its item's id."
            )
        try:
            if sum(path.stat().st_size for path in paths if path) > EMBEDDED_BYTES:
                return [_linked(path, page) if path else None for path in paths]
            return [_embedded(path) if path else None for path in paths]
        except OSError as error:
            raise InputError(f"cannot read {error.filename}: {error.strerror}") from error


def _embedded(path: Path) -> str:
    return (
        f"data:image/{_TYPES[path.suffix.lower()]};base64,{b64encode(path.read_bytes()).decode()}"
    )


def _linked(path: Path, page: FilePath) -> str:
    try:
        relative = os.path.relpath(os.path.realpath(path), Path(os.path.realpath(page)).parent)
    except ValueError:  # On another drive
        return path.as_uri()
    return quote(os.fsencode(Path(relative).as_posix()))
