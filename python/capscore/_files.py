"""Whole files, here or at an fsspec URL: replacing one atomically, fetching one, knowing one."""

import os
import posixpath
import re
import sys
import time
from collections.abc import Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import TYPE_CHECKING, Any

from capscore.errors import InputError, ResourceError

if TYPE_CHECKING:
    from pathlib import Path

_SECONDS_UNTIL_ABANDONED = 24 * 3600
_GLANCE_BYTES = 64


def replacing(path: str | os.PathLike[str]) -> AbstractContextManager["Path"]:
    """Yield a temporary file, which takes the place of `path` if the block succeeds.

    Readers see the old file or the new one, never a part, and a mapped file is never changed.
    """
    return _uploading(path) if isinstance(path, str) and "://" in path else _renaming(path)


def remote(url: str) -> tuple[Any, str]:
    """A URL's file system, and its path there."""
    import fsspec

    try:
        return fsspec.core.url_to_fs(url)  # type: ignore[no-any-return]
    except (ImportError, ValueError) as error:
        raise ResourceError(f"cannot use {url}: {error}") from None


def identity(file: Any) -> Hashable:
    """What all spellings of one file share, or None if it is no file that could be replaced.

    `file` is a path, a URL, `-` for standard input, or an open file.
    """
    if isinstance(file, str) and "://" in file:
        # In a chain such as `zip://a.json::s3://bucket/b.zip`, the last link is the file itself.
        system, file = remote(file.rpartition("::")[2])
        protocols = (system.protocol,) if isinstance(system.protocol, str) else system.protocol
        if "file" not in protocols:
            return (
                protocols[0],
                getattr(system, "host", None),
                posixpath.normpath(f"/{file.lstrip('/')}"),
            )
    try:
        opened = sys.stdin if file == "-" else file
        status = os.fstat(opened.fileno()) if hasattr(opened, "fileno") else os.stat(file)
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def first_bytes(path: str) -> bytes:
    """The first bytes of the file at a path or URL, or none if there is no such file to read."""
    system, there = remote(path) if "://" in path else (None, path)
    with suppress(OSError):
        if system is not None:
            return bytes(system.cat_file(there, 0, _GLANCE_BYTES))
        if os.path.isfile(there):
            with open(there, "rb") as file:
                return file.read(_GLANCE_BYTES)
    return b""


@contextmanager
def fetched(path: str) -> Iterator[str]:
    """Yield `path` itself or, for a URL, a temporary copy."""
    if "://" not in path:
        yield path
        return
    from tempfile import TemporaryDirectory

    system, there = remote(path)
    with TemporaryDirectory() as folder:
        try:
            system.get_file(there, here := os.path.join(folder, "input"))
        except Exception as error:  # Each store has errors of its own.
            raise InputError(f"cannot read {path}: {error}. Check its name and access.") from None
        yield here


@contextmanager
def _uploading(url: str) -> Iterator["Path"]:
    """Object stores show a file only once all of it has arrived."""
    from pathlib import Path
    from tempfile import TemporaryDirectory

    system, path = remote(url)
    with TemporaryDirectory() as folder:
        yield (temporary := Path(folder, "output"))
        try:
            system.put_file(str(temporary), path)
        except Exception as error:  # Each store has errors of its own.
            raise InputError(f"cannot write {url}: {error}. Check its name and access.") from None


@contextmanager
def _renaming(path: str | os.PathLike[str]) -> Iterator["Path"]:
    """The new file has the old one's permissions. What killed writers left is removed a day on."""
    from pathlib import Path

    target = Path(os.path.realpath(path))
    stem = f".{target.name[:50]}."
    temporary = target.with_name(f"{stem}{os.urandom(8).hex()}.tmp")
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"cannot write {path}: it is not a regular file. Give a file name.")
        _sweep(target.parent, stem)
        mode = target.stat().st_mode & 0o777 if target.exists() else None
        temporary.touch(0o666 if mode is None else mode | 0o600)
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        if mode is not None:
            with suppress(OSError):  # Some drives have no permissions.
                temporary.chmod(mode)
        os.replace(temporary, target)
    except OSError as error:
        raise InputError(
            f"cannot write {path}: {error.strerror or error}. "
            "Choose a folder that exists, is writable and has room."
        ) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def _sweep(folder: "Path", stem: str) -> None:
    pattern = re.compile(re.escape(stem) + r"[0-9a-f]{16}\.tmp")
    with suppress(OSError):
        for name in filter(pattern.fullmatch, os.listdir(folder)):
            with suppress(OSError):
                if time.time() - (folder / name).stat().st_mtime > _SECONDS_UNTIL_ABANDONED:
                    (folder / name).unlink()
