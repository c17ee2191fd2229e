"""Rows of numbers copied from papers."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from capscore.errors import InputError, warn
from capscore.readers.files import read_json
from capscore.readers.ids import examples, show
from capscore.readers.options import DEFAULTS, FilePath
from capscore.result import fold

Published: TypeAlias = FilePath | Mapping[str, Mapping[str, float | None]]

# A table's column: its group, or None for the whole set, and its key.
_Place = tuple[str | None, str]

_BLANKS = (None, "", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "n/a")


def read_published(
    given: Published | None, places: Sequence[_Place]
) -> dict[str, dict[_Place, float]]:
    """Each row's numbers by their place. A group's column is headed `GROUP KEY`."""
    if given is None:
        return {}
    source = "the published rows" if isinstance(given, Mapping) else str(given)
    rows = given if isinstance(given, Mapping) else read_json(given, DEFAULTS)
    if not isinstance(rows, Mapping) or not all(isinstance(row, Mapping) for row in rows.values()):
        raise InputError(f'{source}: expected {{"a system": {{"CIDEr": 113.5}}, ...}}.')
    headings = {
        f"{'overall' if group is None else group} {key}": (group, key) for group, key in places
    }
    headings |= {key: (group, key) for group, key in places if group is None}
    known = {fold(heading): place for heading, place in headings.items()} | headings
    found: dict[str, dict[_Place, float]] = {str(name): {} for name in rows}
    unused = {}
    for name, row in rows.items():
        for heading, value in row.items():
            if not (place := known.get(heading) or known.get(fold(str(heading).strip()))):
                unused[heading] = True
            elif value not in _BLANKS:
                found[str(name)][place] = _number(
                    value, f"{source}, {show(heading)} of {show(name)}"
                )
    if unused:
        warn(
            f"{source}: the table has no column for {examples(unused)}. Head a column with a key, "
            f"or with a group, a space and a key, such as {next(iter(headings))!r}."
        )
    return found


def _number(value: Any, where: str) -> float:
    try:
        # No score reaches 1,000 with a separator, so a comma is a spreadsheet's decimal one.
        number = float(str(value).replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{where}: {show(value)} is not a number. Give one, or leave it empty.")
    return number
