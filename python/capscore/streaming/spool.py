"""A list that is kept on disk."""

import pickle
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Generic, TypeVar

from capscore.errors import ResourceError

Value = TypeVar("Value")

_KEPT_IN_MEMORY = 1 << 23


class Spool(Generic[Value]):
    """Values in a temporary file that has no name, so nothing is left however the process ends."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_KEPT_IN_MEMORY)  # noqa: SIM115
        self._starts: list[int] = []

    def __enter__(self) -> "Spool[Value]":
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):  # Closing writes what is buffered, which nobody will read.
            self._file.close()

    def __len__(self) -> int:
        return len(self._starts)

    def __iter__(self) -> Iterator[Value]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, place: int) -> Value:
        with _explained():
            self._file.seek(self._starts[place])
            value: Value = pickle.load(self._file)
        return value

    def __setitem__(self, place: int, value: Value) -> None:
        with _explained():
            self._file.seek(0, 2)
            self._starts[place] = self._file.tell()
            pickle.dump(value, self._file, pickle.HIGHEST_PROTOCOL)

    def append(self, value: Value) -> None:
        self._starts.append(0)
        self[-1] = value


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ResourceError(
            f"cannot keep temporary data in {tempfile.tempdir or 'any folder'}: "
            f"{error.strerror or error}. Set TMPDIR to a folder with room for as much as the input."
        ) from error
