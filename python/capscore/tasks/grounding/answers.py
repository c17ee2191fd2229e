"""The ways in which models write a box, and in which their evaluators test it."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from capscore.engine.arrays import Array
from capscore.errors import ItemError
from capscore.readers.ids import show
from capscore.tasks.boxes.coordinates import LARGEST_NUMBER, Convention, as_array, flat_numbers
from capscore.tasks.boxes.records import is_list, is_missing

_DECIMAL = r"(-?\d{1,99}(?:\.\d+)?)"
_NUMBER = r"([-+]?(?:\d{1,99}(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)"
_PAIR = rf"\(\s*{_DECIMAL}\s*,\s*{_DECIMAL}\s*\)"
_DECIMALS = r"\[\s*" + r",\s*".join([_DECIMAL] * 4) + r"\s*\]"
# A list as JSON, Python or NumPy prints it, two points, or a text that is only the four numbers.
_TWO_NUMBERS = rf"{_NUMBER}(?:\s*,\s*|\s+){_NUMBER}"
_BETWEEN = r"(?:\s*,\s*|\s+|\s*[\])]\s*(?:,\s*)?[\[(]\s*)"
_ANY_LIST = rf"(?:^|[\[(])\s*{_TWO_NUMBERS}{_BETWEEN}{_TWO_NUMBERS}\s*(?:[\])]|$)"


class Style(NamedTuple):
    """How a project's model answers, and how its evaluator tests the answer.

    Attributes:
        pattern: Finds the four numbers in a text. The first place counts.
        overlap: The native code's name for the measure.
        is_strict: Whether the overlap must exceed a threshold, and not just reach it.
        depths: For a model that ranks several boxes, how many of the first may count.
        takes_fractions: Whether numbers that add up to under 4 are fractions of the image.
    """

    convention: Convention
    pattern: str = _ANY_LIST
    overlap: str = "IoU"
    is_strict: bool = False
    depths: tuple[int, ...] = (1,)
    takes_fractions: bool = False

    @classmethod
    def named(cls, name: object) -> "Style":
        return STYLES.get(str(name)) or cls(Convention.named(name, "predicted", list(STYLES)))

    def parse(self, text: str) -> list[float] | None:
        if self.pattern == _ANY_LIST:
            # A box that a model only considers is no answer. The projects do not allow for that.
            text = text.rpartition("</think>")[2]
        found = re.search(self.pattern, text)
        numbers = list(map(float, found.groups())) if found else []
        return numbers if numbers and max(map(abs, numbers)) <= LARGEST_NUMBER else None

    def passes(self, overlaps: Array, threshold: float) -> Any:
        if self.overlap == "IoU-32":
            threshold = float(np.float32(threshold))
        return overlaps > threshold if self.is_strict else overlaps >= threshold


STYLES = {
    "lmms-eval": Style(Convention("xyxy", 1), _DECIMALS),
    "qwen-vl": Style(Convention("xyxy", 999), rf"{_PAIR}\s*,\s*{_PAIR}", "IoU-32"),
    "internvl": Style(Convention("xyxy", 1000), _DECIMALS, "IoU-32", takes_fractions=True),
    "minigpt-v2": Style(
        Convention("xyxy", 100), r"\{" + r"\s*<(\d{1,9})>" * 4 + r"\s*\}", is_strict=True
    ),
    "mdetr": Style(Convention("xyxy"), overlap="GIoU", depths=(1, 5, 10)),
    "mattnet": Style(Convention("xywh"), overlap="IoU-over-a-pixel"),
}


def unwrapped(answer: Any) -> Any:
    """lmms-eval keeps a text in a list of its own, or in two."""
    while isinstance(answer, list | tuple) and len(answer) == 1:
        answer = answer[0]
    return answer


def holds_a_box(value: Any) -> bool:
    """Whether a value is one or more boxes, or a text with one in any style."""
    value = unwrapped(value)
    if isinstance(value, str):
        return any(style.parse(value) for style in STYLES.values())
    numbers = flat_numbers(value)
    if numbers is None or not len(numbers):
        return False
    return len(numbers) == 4 or (is_list(value[0]) and len(value[0]) == 4)


def boxes_of(answer: Any, style: Style, position: int) -> list[Any]:
    """An answer's boxes, the best first. A miss has none."""
    answer = unwrapped(answer)
    if isinstance(answer, str):
        numbers = style.parse(answer)
        return [numbers] if numbers else []
    if is_missing(answer) or (is_list(answer) and not len(answer)):
        return []
    if not is_list(answer):
        raise ItemError(position, f"its answer is {show(answer)}. Give a box, a text or None.")
    boxes = list(answer) if is_list(answer[0]) else [answer]
    if len(boxes) > 1 and style.depths == (1,):
        raise ItemError(
            position,
            f"its answer lists {len(boxes)} boxes or points. Give one box of four numbers; only "
            "--predicted mdetr takes a ranked list.",
        )
    return boxes[: style.depths[-1]]


def read_answers(answers: list[Any], style: Style) -> tuple[Array, Any]:
    """The numbers of all the answers' boxes, and how many boxes each answer has."""
    lists = [boxes_of(answer, style, position) for position, answer in enumerate(answers)]
    counts = np.array(list(map(len, lists)), dtype=np.intp)
    try:
        numbers = as_array([box for own in lists for box in own], 4)
    except ItemError as error:
        position = int(np.searchsorted(np.cumsum(counts), error.index, side="right"))
        raise ItemError(position, error.problem) from None
    if style.takes_fractions:
        numbers[numbers.sum(axis=1) < 4] *= style.convention.span or 1
    return numbers, counts


def styles_that_parse(texts: list[str]) -> Iterator[str]:
    """The names of the styles that find a box in most of these texts."""
    for name, style in {"xyxy": Style(Convention("xyxy")), **STYLES}.items():
        is_own = name == "xyxy" or style.pattern != _ANY_LIST
        if is_own and 2 * sum(bool(style.parse(text)) for text in texts) > len(texts):
            yield name
