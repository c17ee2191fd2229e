"""Putting the items' pictures into a page."""

import os
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from capscore._pictures import TYPES, PictureFolder
from capscore.errors import InputError, warn
from capscore.readers.ids import canonical, examples
from capscore.readers.options import FilePath

# Pictures are put into the page if together they are no larger than this. Otherwise it links them.
EMBEDDED_BYTES = 8_000_000


class Pictures(PictureFolder):
    def addresses(self, names: Sequence[Sequence[Any]], page: FilePath) -> list[str | None]:
        """For each item, given all its names, the address of its picture as seen from `page`."""
        paths = [self.find(list(map(canonical, own))) for own in names]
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
