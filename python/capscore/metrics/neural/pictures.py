"""Each item's picture, from a folder or from whatever a column holds."""

import hashlib
import io
import os
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from capscore._pictures import PictureFolder
from capscore.errors import InputError
from capscore.metrics.neural.loading import need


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


def find_pictures(
    ids: Sequence[Any], values: Sequence[Any], folder: PictureFolder | None
) -> list[Picture]:
    """The items' pictures. Names are looked up in `folder` if there is one, or else are paths."""
    sources = [_source(value, folder) for value in values]
    if missing := [position for position, source in enumerate(sources) if source is None]:
        first = missing[0]
        given = f" ({values[first]!r})" if values[first] != str(ids[first]) else ""
        remedy = (
            f" in {folder.path}, or several. Name each after its item's id, or give column= a "
            "field of file names"
            if folder
            else ". Give paths of files on this machine, or their folder with --images or images="
        )
        raise InputError(
            f"{len(missing):,} of {len(ids):,} items, the first being {ids[first]!r}{given}, "
            f"have no picture{remedy}."
        )
    return [Picture(item, source) for item, source in zip(ids, sources, strict=True)]


def _source(value: Any, folder: PictureFolder | None) -> Any:
    if isinstance(value, Mapping):  # As `datasets` stores an image
        value = value.get("bytes") or value.get("path")
    if isinstance(value, bytearray | memoryview):
        return bytes(value)
    if folder and isinstance(value, str | os.PathLike | int):
        path = folder.find([str(value)])
        return path and str(path)
    if isinstance(value, str | os.PathLike):
        return str(value) if os.path.isfile(value) else None
    return value
