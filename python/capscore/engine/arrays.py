"""Rows as NumPy arrays, for comparisons. Plain scoring never imports this."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from capscore._native import Rows
from capscore.errors import InputError

Array: TypeAlias = NDArray[np.float64]

_MOST_NUMBERS = 1 << 28


def to_array(rows: Rows) -> Array:
    width, data = rows.__getnewargs__()
    return np.frombuffer(data, "<f8").reshape(-1, width)


def to_rows(array: Array) -> Rows:
    return Rows(array.shape[1], array.astype("<f8").tobytes())


def check_width(items: int, width: int) -> None:
    """Refuse to lay more corpora side by side than fit in 2 GB."""
    if items * width > _MOST_NUMBERS:
        raise InputError(
            f"averaging these runs and candidates takes {items * width:,} numbers, over the limit "
            f"of {_MOST_NUMBERS:,}. Give every system the same number of runs, and every item the "
            "same number of candidates, or fewer of them."
        )
