"""Boxes that cannot be meant as they are given.

A poor system must still be scored, so little overlap proves nothing. Two sides are in different
frames if another way to read their numbers makes far more of the boxes fit, and neither chance nor
a steady error of the system explains that.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from capscore.engine.arrays import Array
from capscore.errors import Doubt
from capscore.readers.ids import canonical, examples
from capscore.tasks.boxes.coordinates import LARGEST_FRACTION, ORDERS, Side

# Where sizes are read as corners, about two thirds of the boxes are reversed.
_WIDESPREAD = 0.25
# Other readings are tried on a sample of so many items, or of so many pairs of boxes if fewer.
_SAMPLED_ITEMS, _SAMPLED_PAIRS = 512, 500_000
# By dimensions, the IoU at which a box fits closely, which boxes seldom do by chance, and the IoU
# at which it fits loosely. A weak system has too few close boxes to judge it by those alone.
_FITS = {2: (0.7, 0.5), 3: (0.5, 0.3)}
CLOSE, LOOSE = 0, 1
# A reading is telling if it makes at least so many different boxes fit closely, and that share.
_TELLING = ((4, 0.6), (20, 0.08))
# With fewer, the gain must be so many standard deviations of the counts.
_DEVIATIONS = 3.5
# With so many boxes, an image's outermost ones show roughly where it ends.
_FILLING = 5
_MANY_BOXES = 20
# GRiT and DenseCap scale an image so that its longer side has this many pixels.
LONGER_SIDE = 720


class Sides(NamedTuple):
    """Both sides of some items. `sizes` has each image's width and height, or NaNs."""

    predictions: Side
    references: Side
    ids: Sequence[Any]
    sizes: Array

    def select(self, items: Sequence[int]) -> "Sides":
        sizes = self.sizes[np.array(items, dtype=np.intp)]
        ids = [self.ids[item] for item in items]
        return Sides(self.predictions.select(items), self.references.select(items), ids, sizes)

    def sample(self) -> "Sides":
        """Items with boxes on both sides. They are chosen by hash, so their order has no say."""
        pairs = self.predictions.counts * self.references.counts
        items = np.flatnonzero(pairs).tolist()
        items.sort(key=lambda item: crc32(canonical(self.ids[item]).encode(errors="replace")))
        within = int(np.searchsorted(np.cumsum(pairs[items]), _SAMPLED_PAIRS))
        return self.select(items[: min(within + 1, _SAMPLED_ITEMS)])

    def closest(self) -> tuple[Any, Array]:
        """For each reference, the prediction that overlaps it most, and their IoU."""
        return self.references.native().closest(self.predictions.native(), "IoU", 1)

    def fitting(self) -> list[int]:
        """How many different reference boxes a prediction fits closely, and how many loosely."""
        overlaps, boxes = self.closest()[1], self.references.numbers
        return [_different(boxes[overlaps >= least]) for least in _FITS[self.references.dimensions]]

    def could_fit(self) -> int:
        return int(np.minimum(self.predictions.counts, self.references.counts).sum())

    def blinded(self) -> Iterator["Sides"]:
        """The predictions moved to other items, and mirrored. Blind guesses still fit as well."""
        predictions = self.predictions
        others = np.roll(np.arange(len(self.ids)), 1).tolist()
        yield self._replace(predictions=predictions.select(others))
        widths = np.fmax(self.sizes[:, 0], reach(self.references)[:, 0])[predictions.owners]
        low, high = map(np.copy, predictions.corners())
        low[:, 0], high[:, 0] = widths - high[:, 0], widths - low[:, 0]
        yield self._replace(predictions=predictions.with_corners(low, high))

    def fit_far_better(self, other: "Sides", level: int) -> bool:
        """Whether far more boxes fit than in another reading of the same items, or by chance."""
        found, given = self.fitting()[level], other.fitting()[level]
        is_telling = any(found >= max(least, part * self.could_fit()) for least, part in _TELLING)
        if level == CLOSE and is_telling and found >= 2 * given:
            return True
        if found < 1.5 * given or not exceeds(found, given):
            return False
        return all(exceeds(found, blind.fitting()[level]) for blind in self.blinded())


def exceeds(count: int, other: int) -> bool:
    """Whether one count is above another by more than luck explains."""
    return count - other > _DEVIATIONS * math.sqrt(count + other)


def _different(numbers: Array) -> int:
    return len(np.unique(numbers, axis=0))


def _items(side: Side, ids: Sequence[Any], boxes: Any) -> str:
    """The first items that have any of the `boxes`, which is a mask."""
    return examples(ids[item] for item in np.unique(side.owners[boxes]).tolist())


def _remedy(side: Side, option: str, convention: str) -> str:
    if side.dimensions == 3:
        return "Give each as its centre and size, or as its eight corners."
    return f"If so, add --{option} {convention}."


def about_reversed(side: Side, ids: Sequence[Any], option: str) -> Iterator[Doubt]:
    """Boxes with a negative size. `option` is the one that names this side's convention."""
    low, high = side.corners()
    reversed_ = (high < low).any(axis=1)
    count = int(reversed_.sum())
    if not count:
        return
    fault = (
        f"{side.name}: {count:,} of {len(low):,} boxes have a negative size (items "
        f"{_items(side, ids, reversed_)})"
    )
    # A weak model gives some such boxes, so of a few, most must be so.
    is_telling = count >= _MANY_BOXES / 2 or (count > 1 and 2 * count > len(low))
    if is_telling and count >= _WIDESPREAD * len(low):
        other = "xywh" if side.order in ("xyxy", "yxyx") else "xyxy"
        cause = f"They were read as {ORDERS[side.order]}, but may be {ORDERS[other]}."
        message = f"{fault}. {cause} {_remedy(side, option, other)}"
        yield Doubt(f"reversed {option}", message, "boxes")
    else:
        yield Doubt(f"reversed {option}", f"{fault}, and so match nothing.")


def about_frames(sides: Sides) -> Iterator[Doubt]:
    """Whether the two sides place their boxes differently."""
    sample = sides.sample()
    if not sample.ids:
        return
    cause = _fractions(sample) or _corners(sample) or _other_reading(sample) or _outside(sample)
    name, items = sides.predictions.name, examples(sample.ids)
    if cause:
        message = f"{name}: the boxes do not fit the references as given (items {items}). {cause}"
        yield Doubt("frames", message, "boxes")
    elif sample.could_fit() >= _MANY_BOXES and 50 * (sample.closest()[1] >= 0.25).mean() < 1:
        yield Doubt(
            "frames",
            f"{name}: hardly any reference is overlapped by a predicted box (items {items}). "
            "Check that both sides have the same origin, axes and unit.",
        )


def _fractions(sides: Sides) -> str:
    predictions, references = sides.predictions, sides.references
    if predictions.dimensions == 3:
        return ""

    def are_pixels(side: Side) -> bool:
        return bool(np.median(np.abs(side.numbers).max(axis=1)) > 5 * LARGEST_FRACTION)

    # A system may answer [0, 0, 1, 1] whenever it finds nothing.
    is_varied = _different(predictions.numbers) >= 3
    are_decimal = bool((predictions.numbers % 1).any(axis=1).mean() > 0.5)
    if predictions.are_fractions() and are_pixels(references) and (is_varied or are_decimal):
        return (
            "They look like fractions of the image, and the references like pixels. If so, add "
            f"--predicted {predictions.order}/1, and give the images' sizes."
        )
    if references.are_fractions() and are_pixels(predictions) and is_varied:
        return (
            "The references look like fractions of the image, and these do not. Name each side's "
            "convention, as in --predicted xyxy/1000 --reference xyxy/1."
        )
    return ""


def _other_reading(sides: Sides) -> str:
    """How else the boxes could be meant, if that makes far more of them fit."""
    readings = [(cause, reading, reading.fitting()) for cause, reading in _readings(sides)]
    for level in CLOSE, LOOSE:
        cause, best, most = "", sides, 0
        for own_cause, reading, found in readings:
            # The simpler readings come first, and give way only to one that is clearly better.
            if found[level] > 1.2 * most:
                cause, best, most = own_cause, reading, found[level]
        if best.fit_far_better(sides, level) and all(
            most > 1.2 * mended.fitting()[level] for mended in _without_bias(sides, best, level)
        ):
            given = sides.fitting()[level]
            return f"{most:,} of a sample would fit instead of {given:,} if {cause}"
    return ""


def _without_bias(sides: Sides, reading: Sides, level: int) -> Iterator[Sides]:
    """The predictions, all moved or all resized as the boxes that fit under a reading suggest.

    A system that is always a little off, too small or too large is just poor, though another
    reading would mend some of its boxes.
    """
    partners, overlaps = reading.closest()
    fits = overlaps >= _FITS[sides.references.dimensions][level]
    low, high = sides.predictions.corners()
    wanted = np.add(*sides.references.corners())[fits]
    step = np.median(wanted - (low + high)[partners[fits]], axis=0) / 2
    changes = [(step, step)]
    for growth in -0.5, -0.3, 0.4, 1:
        extra = growth * (high - low)
        changes += [(-extra / 2, extra / 2), (np.zeros_like(extra), extra)]
    for to_low, to_high in changes:
        changed = sides.predictions.with_corners(low + to_low, high + to_high)
        yield sides._replace(predictions=changed)


def _readings(sides: Sides) -> Iterator[tuple[str, Sides]]:
    """Each other way to read the boxes, after the words for it and its remedy."""
    predictions, references = sides.predictions, sides.references
    is_flat = predictions.dimensions == 2
    orders = [one for one in (ORDERS if is_flat else ("xyxy", "xywh")) if one != predictions.order]
    reordered = {one: sides._replace(predictions=predictions._replace(order=one)) for one in orders}
    for order, reading in reordered.items():
        yield f"they were {ORDERS[order]}. {_remedy(predictions, 'predicted', order)}", reading
    for order in (one for one in ("xywh", "xyxy", "cxcywh") if one != references.order):
        cause = f"the references were {ORDERS[order]}. {_remedy(references, 'reference', order)}"
        yield cause, sides._replace(references=references._replace(order=order))
    if not is_flat:
        low, high = (corner[:, [0, 2, 1]] for corner in predictions.corners())
        for signs in (1, 1, 1), (1, -1, 1), (1, 1, -1):
            ends = low * signs, high * signs
            turned = predictions.with_corners(np.minimum(*ends), np.maximum(*ends))
            cause = "their y and z changed places. Give both sides the same axes."
            yield cause, sides._replace(predictions=turned)
    for reading in sides, *reordered.values():
        for cause, factors in _scalings(reading):
            yield cause, reading._replace(predictions=reading.predictions.scaled(factors))


def _scalings(sides: Sides) -> Iterator[tuple[str, Array]]:
    """Factors for each item and axis that may bring the predictions into the references' frame."""
    predictions, sizes = sides.predictions, sides.sizes
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        ratios = reach(sides.references) / reach(predictions)
    ratios[~((ratios > 1e-9) & (ratios < 1e9))] = 1
    units = [np.ones_like(ratios)]
    remedy = "Give both sides in one frame, such as the pixels of the original image."
    if predictions.dimensions == 3:
        remedy = "Give both sides in one unit."
    elif not np.isnan(sizes).any():
        longer = np.tile(sizes.max(axis=1, keepdims=True), 2)
        units += [sizes, longer]
        for span in 100, 1000:
            convention = f"{predictions.order}/{span}"
            cause = f"they ran from 0 to {span}. {_remedy(predictions, 'predicted', convention)}"
            yield cause, sizes / span
        yield f"their image's longer side were {LONGER_SIDE}. {remedy}", longer / LONGER_SIDE
    cause = f"they were scaled by about {np.median(ratios):.3g}. {remedy}"
    for unit in units:
        yield cause, unit * np.median(ratios / unit, axis=0)
    is_filled = np.minimum(predictions.counts, sides.references.counts) >= _FILLING
    yield cause, np.where(is_filled[:, None], ratios, 1)


def reach(side: Side) -> Array:
    """For each item and axis, how far from the origin its boxes go."""
    far = np.maximum(*map(np.abs, side.corners()))
    farthest = np.zeros((len(side.counts), side.dimensions))
    np.maximum.at(farthest, side.owners, far)
    return farthest


def _outside(sides: Sides) -> str:
    """A box may run over its image's edge, but it does not start beyond it."""
    if sides.predictions.dimensions == 3:
        return ""
    for subject, side in ("them", sides.predictions), ("the references", sides.references):
        is_outside = (side.corners()[0] >= sides.sizes[side.owners]).any(axis=1)
        count = _different(side.numbers[is_outside])
        is_widespread = count >= max(_MANY_BOXES / 2, len(is_outside) / 3)
        # If many fit all the same, it is the sizes that are of another frame.
        if is_widespread and 10 * sides.fitting()[CLOSE] < sides.could_fit():
            return (
                f"Of a sample of {subject}, {is_outside.mean():.0%} lie wholly outside their "
                "image. Give both sides in the pixels of the original image, or name their "
                "convention, as in --predicted xyxy/1000."
            )
    return ""


def _corners(sides: Sides) -> str:
    """Corners that are read as sizes show it themselves, however few of them would fit."""
    suspects = {
        option: side._replace(order="xyxy")
        for option, side in (("predicted", sides.predictions), ("reference", sides.references))
        if _look_like_corners(side)
    }
    if len(suspects) == 2:
        where = "On both sides"
    elif suspects:
        predictions = suspects.get("predicted", sides.predictions)
        references = suspects.get("reference", sides.references)
        reading = sides._replace(predictions=predictions, references=references)
        # Large boxes in images of many sizes look the same.
        if reading.closest()[1].mean() <= sides.closest()[1].mean():
            return ""
        where = "In them" if "predicted" in suspects else "In the references"
    else:
        return ""
    flags = " ".join(f"--{option} xyxy" for option in suspects)
    return (
        f"{where}, the last two numbers of a box exceed the first two, as corners do. If so, add "
        f"{flags}."
    )


def _look_like_corners(side: Side) -> bool:
    if side.order != "xywh":
        return False
    first, second = np.hsplit(np.unique(side.numbers, axis=0), 2)
    # That proves nothing unless a size could well have been less than its box's x or y.
    others = np.roll(second, math.ceil(len(second) / 2), axis=0)
    found, expected = (int((one < first).any(axis=1).sum()) for one in (second, others))
    return expected >= max(10 * found, _WIDESPREAD * len(first)) and exceeds(expected, found)
