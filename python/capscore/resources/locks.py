"""Keeping processes from making the same file of the cache at the same time."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import filelock


@contextmanager
def locked(path: Path, seconds: float) -> Iterator[None]:
    """Hold the lock of `path`, if it can be had within `seconds`. Negative means no limit.

    Without the lock work is repeated, but each file is whole. So a drive that has no flock gets
    none: a marker file in its place would outlive a killed process, and stop other hosts for ever.
    """
    with ExitStack() as held:
        with suppress(OSError, NotImplementedError):
            path.parent.mkdir(parents=True, exist_ok=True)
            lock = filelock.FileLock(path.with_suffix(".lock"), seconds, fallback_to_soft=False)
            held.enter_context(lock)
        yield
