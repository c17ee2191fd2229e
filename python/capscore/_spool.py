"""Setting values aside: in memory while there is room, and then on disk."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Generic, TypeVar

from capscore.errors import ResourceError

Value = TypeVar("Value")

ROOM = 80 << 20


class Held(Generic[Value]):
    """A value in memory."""

    def __init__(self, value: Value) -> None:
        self.value = value

    def get(self) -> Value:
        return self.value


class Spilled(Generic[Value]):
    """A value in a spool's file."""

    def __init__(self, file: IO[bytes], start: int) -> None:
        self.file, self.start = file, start

    def get(self) -> Value:
        import pickle

        with _explained():
            self.file.seek(self.start)
            value: Value = pickle.load(self.file)
        return value


class Spool:
    """Its temporary file has no name, so nothing is left however the process ends."""

    def __init__(self) -> None:
        self._room = ROOM
        self._file: IO[bytes] | None = None

    def __enter__(self) -> "Spool":
        return self

    def __exit__(self, *_: object) -> None:
        if self._file is not None:
            with suppress(OSError):  # Closing writes what is buffered, which nobody will read.
                self._file.close()

    def keep(self, value: Value, size: int) -> Held[Value] | Spilled[Value]:
        """Set aside a value that takes about `size` bytes of memory. The first stays there."""
        first, self._room = self._room == ROOM, self._room - size - 1
        if first or self._room >= 0:
            return Held(value)
        import pickle
        import tempfile

        with _explained():
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
            start = self._file.seek(0, 2)
            pickle.dump(value, self._file, pickle.HIGHEST_PROTOCOL)
        return Spilled(self._file, start)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        import tempfile

        raise ResourceError(
            f"cannot keep temporary data in {tempfile.tempdir or 'any folder'}: "
            f"{error.strerror or error}. Set TMPDIR to a folder with room for as much as the input."
        ) from error
