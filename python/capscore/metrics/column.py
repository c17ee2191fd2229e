"""Scores that another tool wrote beside each candidate."""

import math
from numbers import Real
from typing import Any

from capscore.errors import InputError, warn
from capscore.metrics.text import TextBatch, TextMetric


class Column(TextMetric):
    """The numbers in `field`, under its name or `name`. An empty value is undefined, like NaN.

    Tables show them as they are, or with `percent` multiplied by 100. The field is read beside the
    candidates, and never from the references' file.
    """

    needs_references = False

    def __init__(self, field: str, *, name: str | None = None, percent: bool = False) -> None:
        if not isinstance(field, str) or not field.strip():
            raise InputError(f"Column takes the name of a field, as in column:clip, not {field!r}")
        self.field, self.columns = field, (field,)
        self.name, self.percent = name or field, percent

    def settings(self) -> dict[str, object]:
        return {"column": self.field}

    def score_batch(self, batch: TextBatch) -> list[float]:
        values = batch.columns[self.field]
        if any(_is_empty(value) for value in values):
            warn(
                f"some items have no value in {self.field!r}, and are left out of its mean. If "
                "they should count, fill them in."
            )
        return list(map(self._number, batch.ids, values))

    def _number(self, item: Any, value: Any) -> float:
        try:
            if isinstance(value, str | Real) or hasattr(value, "__float__") or value is None:
                return math.nan if _is_empty(value) else float(value)
        except (TypeError, ValueError, OverflowError):
            pass
        raise InputError(
            f"item {item!r}: {self.field!r} is {value!r:.60}, not a number, so {self.name} cannot "
            "be scored. Write one number with a decimal point, or leave it empty."
        )


def _is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())
