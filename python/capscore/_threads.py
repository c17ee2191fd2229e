"""How many threads a call uses."""

import os
from functools import cache

from capscore import _native
from capscore.errors import checked_count

_MOST_THREADS = 1024
_available_threads = cache(_native.available_threads)


def count_threads(threads: int | None) -> int:
    """The threads to use: as asked, or `CAPSCORE_THREADS`, or one for each available core."""
    if threads is not None:
        return min(checked_count("threads", threads), _MOST_THREADS)
    setting = os.environ.get("CAPSCORE_THREADS")
    if not setting:
        return _available_threads()
    number = int(setting) if setting.strip().isdecimal() else setting
    return min(checked_count("CAPSCORE_THREADS", number), _MOST_THREADS)
