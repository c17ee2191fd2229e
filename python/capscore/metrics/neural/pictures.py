"""Each item's picture, from a folder or from whatever a column holds."""

import hashlib
import io
import os
import posixpath
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from capscore._pictures import PictureFolder, without_type
from capscore.errors import InputError
from capscore.metrics.neural.loading import need

# The ways in which a picture can have a name, from the most exact.
_PATH, _END, _BARE_PATH, _BARE_END, _NUMBER = range(5)
_NUMBERED = re.compile(r"(?:COCO_[a-z]+\d{4}_)?0*(\d+)")


def _ends(path: str) -> list[str]:
    """The path without its first folder, without its first two, and so on."""
    return [path[slash.end() :] for slash in re.finditer("/", path)]


class StrictFolder(PictureFolder):
    """Gives no picture whose path contradicts the name, since a wrong one is a wrong score."""

    def _spellings(self, name: str) -> Iterator[tuple[int, str]]:
        bare = without_type(name)
        yield from ((_PATH, name), (_BARE_PATH, bare))
        yield from ((_END, end) for end in _ends(name))
        yield from ((_BARE_END, end) for end in _ends(bare))
        if number := _NUMBERED.fullmatch(posixpath.basename(bare)):
            yield _NUMBER, number[1]

    def find(self, name: str) -> list[Path]:
        """The pictures that fit a name best."""
        name = posixpath.normpath(name.replace("\\", "/"))
        # A file's name may start with folders above this one. An id such as scene/1 may not.
        for end in [name, *(_ends(name) if without_type(name) != name else ())]:
            for spelling in end, without_type(end):
                rank, paths = self._named.get(spelling, (_PATH, []))
                if paths and (end == name or rank in (_PATH, _BARE_PATH)):
                    return paths
        return []


class Picture:
    """A path, a file's bytes or a PIL image. Of a file, only the header is read before `open`.

    Attributes:
        key: The same for one picture, and small enough to keep.
    """

    key: Hashable

    def __init__(self, item: Any, source: Any) -> None:
        self._item, self._source = item, source
        with self._opened():
            if isinstance(source, str):
                status = os.stat(source)
                self.key = (os.path.realpath(source), status.st_size, status.st_mtime_ns)
            elif isinstance(source, bytes):
                self.key = hashlib.sha256(source).digest()
            else:
                image = self.open()
                self.key = (image.size, hashlib.sha256(image.tobytes()).digest())

    def open(self) -> Any:
        """It in RGB, turned upright as viewers and `datasets` do."""
        with self._opened() as image:
            return need("PIL.ImageOps").exif_transpose(image).convert("RGB")

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        pil, source = need("PIL.Image"), self._source
        if not isinstance(source, str | bytes | pil.Image):
            raise InputError(
                f"the picture of item {self._item!r} is of type {type(source).__name__}. "
                "Give a path, a file's bytes or a PIL image."
            )
        try:
            if isinstance(source, pil.Image):
                yield source
            else:
                with pil.open(io.BytesIO(source) if isinstance(source, bytes) else source) as image:
                    yield image
        except (OSError, SyntaxError, ValueError, pil.DecompressionBombError) as error:
            where = f" ({source})" if isinstance(source, str) else ""
            raise InputError(
                f"cannot read the picture of item {self._item!r}{where}: {error}. "
                "Replace it with a whole JPEG or PNG."
            ) from error


def find_sources(
    ids: Sequence[Any], values: Sequence[Any], folder: StrictFolder | None
) -> list[Any]:
    """The items' pictures, unread. Names are looked up in any `folder`, or else are paths."""
    sources = [_source(item, value, folder) for item, value in zip(ids, values, strict=True)]
    if missing := [position for position, source in enumerate(sources) if source is None]:
        first = missing[0]
        given = f" ({values[first]!r})" if values[first] != str(ids[first]) else ""
        remedy = (
            f" in {folder.path}. Name each after its item's id, or give column= a field of file "
            "names"
            if folder
            else ". Give paths of files on this machine, or their folder with --images or images="
        )
        raise InputError(
            f"{len(missing):,} of {len(ids):,} items, the first being {ids[first]!r}{given}, "
            f"have no picture{remedy}."
        )
    return sources


def _source(item: Any, value: Any, folder: StrictFolder | None) -> Any:
    if isinstance(value, Mapping):  # As `datasets` stores an image
        value = value.get("bytes") or value.get("path")
    if isinstance(value, bytearray | memoryview):
        return bytes(value)
    if folder and isinstance(value, str | os.PathLike | int):
        paths = sorted(map(str, folder.find(str(value))))
        if len(paths) > 1:
            raise InputError(
                f"item {item!r} could have the picture {paths[0]} or {paths[1]}. Give a folder "
                "that holds only one, or give column= a field of paths in the folder."
            )
        return paths[0] if paths else None
    if isinstance(value, str | os.PathLike):
        return str(value) if os.path.isfile(value) else None
    return value
