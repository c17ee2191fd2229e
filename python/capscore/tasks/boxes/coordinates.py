"""What a box's numbers mean, and the boxes of one side."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from capscore._native import Boxes
from capscore.engine.arrays import Array
from capscore.errors import InputError, ItemError
from capscore.readers.ids import examples
from capscore.readers.values import unspelled
from capscore.tasks.boxes.records import Row, find_field, is_list, is_missing

ORDERS = {
    "xywh": "x, y, width and height",
    "xyxy": "two corners",
    "cxcywh": "a centre and a size",
    "yxyx": "two corners with y first",
}
# Fields that each hold one number of a box, and the order that their names state.
_COLUMNS = {
    ("x", "y", "width", "height"): "xywh",
    ("x", "y", "w", "h"): "xywh",
    ("x1", "y1", "x2", "y2"): "xyxy",
    ("xmin", "ymin", "xmax", "ymax"): "xyxy",
}
_SIZES = (("image_width", "image_height"), ("img_width", "img_height"), ("width", "height"))
# No volume of such lengths overflows, even in 32 bits.
LARGEST_NUMBER = 1e12
# Fractions of an image may run a little past its edge.
LARGEST_FRACTION = 2.0


class Convention(NamedTuple):
    """The order of a box's numbers and, unless they are pixels, the number that spans the image."""

    order: str
    span: float | None = None

    @classmethod
    def named(cls, name: object, option: str, others: Sequence[str] = ()) -> "Convention":
        """Such as `xyxy` or `xyxy/1000`. `others` are the option's other values."""
        found = re.fullmatch(rf"({'|'.join(ORDERS)})(?:/([1-9][0-9]{{0,5}}))?", str(name))
        if not found:
            fault = "must be named" if name is None else f"cannot be {name!r:.60}"
            raise InputError(
                f"--{option} (in Python, {option}=) says how the boxes are written, and {fault}. "
                f"Choose from {', '.join([*ORDERS, *others])}. The first {len(ORDERS)} are in "
                "pixels; if the numbers run from 0 to N across the image, add /N, as in xyxy/1000."
            )
        return cls(found[1], float(found[2]) if found[2] else None)


def box_columns(fields: Sequence[Any]) -> tuple[list[Any], str] | None:
    """The fields that each hold one number of a box, if there are such, and their order."""
    for names, order in _COLUMNS.items():
        found = [find_field(fields, [name]) for name in names]
        if None not in found:
            return found, order
    return None


def check_stated(stated: str, named: Convention, name: str) -> None:
    """Refuse a convention that goes against the order that the fields' names state."""
    if stated != named.order:
        raise InputError(
            f"the fields of {name} give a box as {ORDERS[stated]}, not as {ORDERS[named.order]}. "
            f"Name its convention {stated}."
        )


def as_array(values: Sequence[Any], width: int) -> Array:
    """A row of 4 or 6 numbers for each box. A 3D box's eight corners become its centre and size."""
    numbers: Array
    try:
        if set(map(type, values)) == {list} and set(map(len, values)) == {width}:
            numbers = np.fromiter(chain.from_iterable(values), np.float64).reshape(-1, width)
        else:  # This takes any nesting, and twice the time.
            numbers = np.array(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError, RuntimeError):
        numbers = np.empty(0)
    if width == 6 and numbers.shape[1:] == (8, 3):
        numbers = _centres_and_sizes(numbers)
    if numbers.shape[1:] != (width,):
        rows = [_numbers(position, value, width) for position, value in enumerate(values)]
        numbers = np.array(rows, dtype=np.float64).reshape(-1, width)
    for position in np.flatnonzero(~(np.abs(numbers) <= LARGEST_NUMBER).all(axis=1))[:1].tolist():
        raise ItemError(
            position,
            f"its box {numbers[position].tolist()} holds NaN, or a number past "
            f"{LARGEST_NUMBER:.0e}. Correct it or leave it out.",
        )
    return numbers


def _centres_and_sizes(corners: Array) -> Array:
    low, high = corners.min(axis=-2), corners.max(axis=-2)
    with np.errstate(invalid="ignore", over="ignore"):
        return np.concatenate([(low + high) / 2, high - low], axis=-1)


def flat_numbers(value: Any) -> Array | None:
    """All the numbers of a list, which may be written as text. None if it has anything else."""
    if isinstance(value, str):
        value = [part for part in re.split(r"[\s,;\[\]()]+", value) if part]
    elif not is_list(value):
        return None
    try:
        return np.array(value.tolist() if hasattr(value, "tolist") else value, np.float64).ravel()
    except (TypeError, ValueError, OverflowError, RuntimeError):
        return None


def _numbers(position: int, value: Any, width: int) -> Array:
    numbers = flat_numbers(value)
    if numbers is not None and len(numbers) == width:
        return numbers
    if numbers is not None and (width, len(numbers)) == (6, 24):
        # Some programs list the corners' x, then their y, then their z.
        is_by_axis = len(unspelled(value)) == 3
        return _centres_and_sizes(numbers.reshape(3, 8).T if is_by_axis else numbers.reshape(8, 3))
    if is_missing(value):
        fault = "it has no box"
    elif numbers is None:
        fault = f"its box, {repr(value)[:80]}, is not made of numbers such as 12.5"
    else:
        fault = f"its box has {len(numbers)} numbers"
    wanted = "four numbers" if width == 4 else "a centre and a size, or eight corners"
    raise ItemError(position, f'{fault}. Give {wanted} as "bbox" or "box".')


def size_of(row: Row) -> tuple[float, float]:
    """An image's width and height, or NaNs, from the fields of the image or of one of its rows."""
    sizes = [flat_numbers([row[one] for one in pair]) for pair in _size_fields(tuple(row))]
    turned = flat_numbers(row.get("hw"))
    for size in *sizes, None if turned is None else turned[::-1]:
        if size is not None and len(size) == 2 and all(0 < x <= LARGEST_NUMBER for x in size):
            return size[0], size[1]
    return math.nan, math.nan


@lru_cache(maxsize=64)
def _size_fields(fields: tuple[Any, ...]) -> list[list[Any]]:
    # Beside an x and a y, a plain width and height are the box's.
    names = _SIZES[:-1] if find_field(fields, ["x"]) else _SIZES
    pairs = [[find_field(fields, [name]) for name in pair] for pair in names]
    return [pair for pair in pairs if None not in pair]


class Side(NamedTuple):
    """The boxes of some items, one item after another.

    Attributes:
        name: What messages call their input.
        numbers: A row for each box, in the given `order`. A 3D box has three of each kind.
        counts: How many boxes each item has.
    """

    name: str
    numbers: Array
    order: str
    counts: Any

    @property
    def dimensions(self) -> int:
        return int(self.numbers.shape[1]) // 2

    @property
    def owners(self) -> Any:
        """Each box's item."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    def corners(self) -> tuple[Array, Array]:
        """The boxes' low corners, and their high ones."""
        first, second = np.hsplit(self.numbers, 2)
        if self.order == "xywh":
            return first, first + second
        if self.order == "cxcywh":
            return first - second / 2, first + second / 2
        if self.order == "yxyx":
            return first[:, ::-1], second[:, ::-1]
        return first, second

    def with_corners(self, low: Array, high: Array) -> "Side":
        return self._replace(numbers=np.hstack([low, high]), order="xyxy")

    def native(self) -> Boxes:
        return Boxes(np.hstack(self.corners()).ravel(), self.dimensions, self.counts.tolist())

    def positions(self, items: Sequence[int]) -> Any:
        """Those of the boxes of these items."""
        chosen = np.array(items, dtype=np.intp)
        counts, ends = self.counts[chosen], np.cumsum(self.counts)[chosen]
        return np.arange(counts.sum()) + np.repeat(ends - np.cumsum(counts), counts)

    def of_items(self, values: list[Any], items: Sequence[int]) -> list[Any]:
        """Of a value for each box, those of these items."""
        starts = [0, *np.cumsum(self.counts).tolist()]
        return list(chain.from_iterable(values[starts[n] : starts[n + 1]] for n in items))

    def select(self, items: Sequence[int]) -> "Side":
        counts = self.counts[np.array(items, dtype=np.intp)]
        return self._replace(numbers=self.numbers[self.positions(items)], counts=counts)

    def scaled(self, factors: Array, divisor: float = 1) -> "Side":
        """Each item's boxes times its row of `factors`, which has one for each axis."""
        own = factors[self.owners]
        if self.order == "yxyx":
            own = own[:, ::-1]
        return self._replace(numbers=self.numbers / divisor * np.tile(own, 2))

    def are_fractions(self) -> bool:
        """Whether nearly all the boxes lie where fractions of an image would."""
        within: Any = (np.abs(self.numbers) <= LARGEST_FRACTION).all(axis=1)
        if not len(within) or within.mean() < 0.9:
            return False
        # A weak model may give one box, such as four zeros, whenever it finds nothing.
        return len(np.unique(self.numbers[within], axis=0)) >= 9 * int((~within).sum())


def in_one_frame(
    predictions: Side,
    references: Side,
    spans: tuple[float | None, float | None],
    sizes: Array,
    ids: Sequence[Any],
) -> tuple[Side, Side, Array]:
    """Both sides in pixels, or else both in fractions, and the images' sizes in that unit.

    `spans` are those of the two sides' conventions. `sizes` is NaN where it is not known.
    """
    if spans == (None, None):
        return predictions, references, sizes
    are_tiny = (sizes <= 5 * LARGEST_FRACTION).all()  # Then pixels look like fractions.
    if spans[1] is None and not are_tiny and references.are_fractions():
        spans = spans[0], 1.0
    if None not in spans:
        sizes = np.ones_like(sizes)
    lacking = np.flatnonzero(np.isnan(sizes[:, 0]) & (predictions.counts > 0)).tolist()
    if lacking:
        raise InputError(
            f"only one side's boxes are in pixels, and in {references.name} there is no image size "
            f"for {len(lacking):,} items ({examples(ids[n] for n in lacking)}). Add "
            '"image_width" and "image_height", or give both sides as fractions of the image.'
        )
    factors = np.nan_to_num(sizes, nan=1.0)
    first, second = (
        side if span is None else side.scaled(factors, span)
        for side, span in zip((predictions, references), spans, strict=True)
    )
    return first, second, sizes
