"""A folder of pictures, indexed by the names that they answer to."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path

from capscore.errors import InputError

TYPES = {
    **{f".{name}": name for name in ("avif", "bmp", "gif", "jpeg", "png", "webp")},
    ".jpg": "jpeg",
    ".svg": "svg+xml",
}


def without_type(name: str) -> str:
    """A name without a picture's extension. Any other dot is part of the name."""
    stem, extension = os.path.splitext(name)
    return stem if extension.lower() in TYPES else name


class PictureFolder(ABC):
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

    @abstractmethod
    def _spellings(self, name: str) -> Iterable[tuple[int, str]]:
        """What the picture at this relative path answers to. The lowest rank is the most exact."""

    def _add(self, path: Path, name: str) -> None:
        for rank, spelling in self._spellings(name):
            best, paths = self._named.setdefault(spelling, (rank, []))
            if rank < best:
                self._named[spelling] = (rank, [path])
            elif rank == best:
                paths.append(path)
