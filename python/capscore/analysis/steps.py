"""Systems whose names differ only in numbers, as those of checkpoints do."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_COUNTER = re.compile(r"(step|epoch|iteration|iter|checkpoint|ckpt)s?[\W_]?$", re.IGNORECASE)


class Step(NamedTuple):
    """A system's place on a curve.

    Attributes:
        series: The curve's name, with `…` for the numbers that vary along it.
        counter: The word before the number, if it says that the number counts steps or epochs.
    """

    series: str
    number: float
    counter: str


def in_order_of_steps(names: Sequence[str]) -> list[str]:
    """Names that differ only in their numbers change places, so `step-500` precedes `step-1000`."""
    queues = _by_shape(sorted(names, key=_numbers))
    return [queues[_shape(name)].pop(0) for name in names]


def steps_of(names: Iterable[str]) -> dict[str, Step]:
    """The step of each name that has others like it.

    Of the numbers that vary, it is the last one after a word such as `step`, or else the last. The
    others tell curves apart, as seeds do, unless each step stands once, as beside a loss.
    """
    steps = {}
    for shape, alike in _by_shape(names).items():
        columns = list(zip(*map(_numbers, alike), strict=True))
        varying = [place for place, numbers in enumerate(columns) if len(set(numbers)) > 1]
        if not varying:
            continue
        place = max(varying, key=lambda place: (bool(_COUNTER.search(shape[place])), place))
        counter = _COUNTER.search(shape[place])
        hidden = varying if len(set(columns[place])) == len(alike) else [place]
        for name, number in zip(alike, columns[place], strict=True):
            spelled = ["…" if n in hidden else one for n, one in enumerate(_NUMBER.findall(name))]
            series = "".join(map("".join, zip(shape, [*spelled, ""], strict=True)))
            steps[name] = Step(series, number, counter[1] if counter else "")
    return steps


def _by_shape(names: Iterable[str]) -> dict[tuple[str, ...], list[str]]:
    alike: dict[tuple[str, ...], list[str]] = {}
    for name in names:
        alike.setdefault(_shape(name), []).append(name)
    return alike


def _shape(name: str) -> tuple[str, ...]:
    """The text around a name's numbers."""
    return tuple(_NUMBER.split(name))


def _numbers(name: str) -> list[float]:
    return list(map(float, _NUMBER.findall(name)))
