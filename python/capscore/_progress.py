"""Progress bars: on a terminal's stderr, for work that lasts over a second."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress(
    label: str, total: int | None, unit: str, shown: bool = True
) -> Iterator[Callable[[float], object]]:
    """Yield a function to call with each amount of work done."""
    if not shown or not getattr(sys.stderr, "isatty", bool)():
        yield lambda _: None
        return
    from tqdm import tqdm

    with tqdm(desc=label, total=total, unit=unit, unit_scale=True, delay=1, leave=False) as bar:
        yield bar.update
