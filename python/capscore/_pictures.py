"""Finding each item's picture in a folder."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from capscore.errors import InputError

TYPES = {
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
        if os.path.splitext(name)[1].lower() in TYPES:
            spellings = list(_spellings(name))
            return spellings[:4] + [number for number in spellings[4:] if number in names]
    return names[:1]


class PictureFolder:
    """The pictures under a folder. Ids are looked up in its listing, and never opened as paths."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        if not os.path.isdir(folder):
            raise InputError(f"{folder} is not a folder. Give the folder that holds the pictures.")
        self.path = folder
        # For each spelling, the files that have it in the most exact way.
        self._named: dict[str, tuple[int, list[Path]]] = {}
        root = Path(os.path.abspath(folder))
        for parent, _, names in os.walk(root):
            for path in (Path(parent, name) for name in names):
                if path.suffix.lower() in TYPES and path.is_file():
                    self._add(path, path.relative_to(root).as_posix())

    def _add(self, path: Path, name: str) -> None:
        for rank, spelling in enumerate(_spellings(name)):
            best, paths = self._named.setdefault(spelling, (rank, []))
            if rank < best:
                self._named[spelling] = (rank, [path])
            elif rank == best:
                paths.append(path)

    def find(self, names: list[str]) -> Path | None:
        """The picture of an item with these names, unless it has none or several."""
        for spelling in _wanted(names):
            _, paths = self._named.get(spelling, (0, []))
            # Of one picture in two formats either will do; of two pictures, neither.
            if len({path.with_suffix("") for path in paths}) == 1:
                return min(paths)
        return None
