"""Whole files, here or at an fsspec URL: replacing one atomically, and fetching one."""

import os
import re
import time
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

from capscore.errors import InputError, ResourceError

_SECONDS_UNTIL_ABANDONED = 24 * 3600


def replacing(path: str | os.PathLike[str]) -> AbstractContextManager[Path]:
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
        raise ResourceError(f"cannot use {url}: {error}") from error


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
            raise InputError(f"cannot read {path}: {error}. Check its name and access.") from error
        yield here


@contextmanager
def _uploading(url: str) -> Iterator[Path]:
    """Object stores show a file only once all of it has arrived."""
    from tempfile import TemporaryDirectory

    system, path = remote(url)
    with TemporaryDirectory() as folder:
        yield (temporary := Path(folder, "output"))
        try:
            system.put_file(str(temporary), path)
        except Exception as error:  # Each store has errors of its own.
            raise InputError(f"cannot write {url}: {error}. Check its name and access.") from error


@contextmanager
def _renaming(path: str | os.PathLike[str]) -> Iterator[Path]:
    """The new file has the old one's permissions. What killed writers left behind is removed."""
    target = Path(os.path.realpath(path))
    stem = f".{target.name[:50]}."
    temporary = target.with_name(f"{stem}{_host()}-{os.getpid()}-{os.urandom(4).hex()}.tmp")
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


def _host() -> str:
    """A name for the machine and the container in which a process id means something."""
    if os.name != "posix":
        return "0"
    space = os.path.realpath("/proc/self/ns/pid").rpartition("/")[2]
    return f"{zlib.crc32(os.fsencode(os.uname().nodename + space)):x}"


def _sweep(folder: Path, stem: str) -> None:
    pattern = re.compile(re.escape(stem) + r"(\w+)-(\d{1,9})-[0-9a-f]{8}\.tmp")
    with suppress(OSError):
        for found in filter(None, map(pattern.fullmatch, os.listdir(folder))):
            with suppress(OSError):
                age = time.time() - (folder / found[0]).stat().st_mtime
                if age > _SECONDS_UNTIL_ABANDONED or _has_ended(found[1], int(found[2])):
                    (folder / found[0]).unlink()


def _has_ended(host: str, process: int) -> bool:
    try:
        if os.name == "posix" and host == _host():
            os.kill(process, 0)
    except ProcessLookupError:
        return True
    return False
