"""A comparison as a table, and its forms for a terminal and in Markdown."""

import math
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from capscore._formatting import UNDEFINED, counted, printable
from capscore.analysis.findings import Findings
from capscore.analysis.published import Published, read_published
from capscore.errors import InputError

OVERALL = "Overall"
_MOST_DECIMALS = 10


class Column(NamedTuple):
    """A key in one group, or in the whole set if `group` is None."""

    group: str | None
    key: str
    found: Findings

    @property
    def title(self) -> str:
        return OVERALL if self.group is None else self.group


class Cell(NamedTuple):
    """A system's score as it is printed. `shift` is as in `Findings.shift`."""

    score: str
    deviation: str = ""
    interval: str = ""
    shift: int = 0
    best: bool = False


class Table:
    """The part of a comparison to show. The groups come first, and then the whole set."""

    def __init__(
        self,
        found: Findings,
        details: bool = False,
        compact: bool = False,
        decimals: int | None = None,
        published: Published | None = None,
    ) -> None:
        self.found, self.compact = found, compact
        if decimals is None:
            decimals = 1 if compact else 2
        self.decimals = decimals
        if type(self.decimals) is not int or not 0 <= self.decimals <= _MOST_DECIMALS:
            raise InputError(f"decimals must be from 0 to {_MOST_DECIMALS}, not {decimals!r}")
        self.keys = found.keys + found.details if details else found.keys
        parts = [*((str(name), own) for name, own in found.groups.items()), (None, found)]
        self.columns = [Column(group, key, own) for group, own in parts for key in self.keys]
        self.published = read_published(published, [column[:2] for column in self.columns])
        self.level = f"{100 * found.confidence:g}%"
        # How many columns hold text and not numbers.
        self.labels = 1 if compact else 3 if found.groups else 2

    def number(self, value: float, key: str, *, signed: bool = False) -> str:
        return self.found.scales[key].show(value, self.decimals, signed=signed)

    def interval(self, low: float, high: float, key: str, *, signed: bool = False) -> str:
        ends = (self.number(end, key, signed=signed) for end in (low, high))
        return UNDEFINED if math.isnan(low) else f"[{', '.join(ends)}]"

    @property
    def names(self) -> list[str]:
        """The published rows, and then the measured ones."""
        return [*self.published, *self.found.estimates]

    def cells(self, column: Column) -> list[Cell]:
        """A cell for each of `names`. All that show the best number are marked as best."""
        _, key, found = column
        given = [own.get(column[:2]) for own in self.published.values()]
        cells = [Cell("-" if one is None else f"{one:.{self.decimals}f}") for one in given]
        rivals = [row for row, one in enumerate(given) if one is not None]
        for name, estimates in found.estimates.items():
            one = estimates[key]
            if name not in found.untested and math.isfinite(one.score):
                rivals.append(len(cells))
            deviation = "" if math.isnan(one.deviation) else self.number(one.deviation, key)
            interval = self.interval(one.low, one.high, key)
            cells.append(
                Cell(self.number(one.score, key), deviation, interval, found.shift(name, key))
            )
        better = found.scales[key].better
        if better and len(rivals) > 1:
            best = max(better * float(cells[row].score) for row in rivals)
            for row in rivals:
                cells[row] = cells[row]._replace(best=better * float(cells[row].score) == best)
        return cells

    def by_system(self) -> list[tuple[str, tuple[Cell, ...]]]:
        rows = zip(*map(self.cells, self.columns), strict=True)
        return list(zip(self.names, rows, strict=True))


class Symbols(NamedTuple):
    """How a form writes users' text and the signs in its notes."""

    text: Callable[[str], str] = printable
    times: str = "x100"
    deviation: str = "±"
    star: str = "* "
    arrows: str = "↑, ↓: "
    bound: str = "p < {:g}"


def notes(table: Table, symbols: Symbols = Symbols()) -> list[str]:  # noqa: B008
    """How to read the table."""
    found, text = table.found, symbols.text

    def listed(names: Iterable[str]) -> str:
        return ", ".join(map(text, names))

    plain = [key for key in table.keys if found.scales[key].factor == 1]
    scale = "" if plain == table.keys else f" {symbols.times}"
    if scale and plain:
        scale += f" (except {listed(plain)})"
    intervals = "" if table.compact else f", with {text(table.level)} bootstrap intervals"
    lines = [f"Scores{scale} on {counted(found.items, found.noun)}{intervals}."]
    if found.groups:
        sizes = listed(f"{name} {own.items:,}" for name, own in found.groups.items())
        lines.append(f"Each group is scored as a corpus of its own ({found.noun}s: {sizes}).")
    if found.units:
        lines.append(
            f"Related {found.noun}s are resampled together, as {counted(found.units, 'unit')}."
        )
    if found.runs:
        runs = listed(f"{count} runs of {name}" for name, count in found.runs.items())
        lines.append(f"{symbols.deviation} is the standard deviation over {runs}.")
    if found.untested:
        lines.append(
            f"{listed(found.untested)}: each reference against the item's others; not tested."
        )
    if table.published:
        lines.append(f"As published, and not tested: {listed(table.published)}.")
    return lines + _notes_on_tests(table, symbols)


def _notes_on_tests(table: Table, symbols: Symbols) -> list[str]:
    """What the marks mean, and how the baseline was chosen."""
    found, text = table.found, symbols.text
    if not found.tested:
        return []
    claim = f"{symbols.arrows}above or below" if table.compact else f"{symbols.star}Differs from"
    over = f" over the {found.noun}s" if found.runs else ""
    lines = [
        f"{claim} {text(found.baseline)}{',' if table.compact else ':'} "
        f"{symbols.bound.format(found.alpha)} in a paired permutation test"
        f"{over}, after Holm's correction."
    ]
    if found.best_by:
        tied = [text(name) for name in found.tied(found.best_by) if name != found.baseline]
        lines.append(
            f"{text(found.baseline)} is the best by {text(found.best_by)}, and the correction "
            f"allows for that choice. Not significantly worse by it: {', '.join(tied) or 'none'}."
        )
    return lines


def _p(value: float) -> str:
    if math.isnan(value):
        return UNDEFINED
    return f"{value:.4f}" if value >= 0.00005 else f"{value:.0e}"


def _spread(cell: Cell) -> str:
    return f" ± {cell.deviation}" if cell.deviation else ""


def long_rows(table: Table, text: Callable[[str], str] = printable) -> list[list[str]]:
    """The header, then a row for each key and system."""
    interval = f"{table.level} interval"
    tests = ["Difference", interval, "p", "Holm p", ""] if table.found.tested else []
    lines = [["Group", "Metric", "System", "Score", interval, *tests]]
    for column in table.columns:
        _, key, found = column
        for row, (name, cell) in enumerate(zip(table.names, table.cells(column), strict=True)):
            starts_key = row == 0
            group = column.title if starts_key and key == table.keys[0] else ""
            line = [text(group), text(key) if starts_key else "", text(name)]
            line += [cell.score + _spread(cell), cell.interval]
            if row >= len(table.published) and name in found.tested:
                one = found.estimates[name][key]
                line += [
                    table.number(one.difference, key, signed=True),
                    table.interval(one.difference_low, one.difference_high, key, signed=True),
                    _p(one.p),
                    _p(one.p_adjusted),
                    "*" if cell.shift else "",
                ]
            lines.append(line + [""] * (len(lines[0]) - len(line)))
    return lines if table.found.groups else [line[1:] for line in lines]


def _rows(table: Table, text: Callable[[str], str], bold: str, blank: str) -> list[list[str]]:
    if not table.compact:
        return long_rows(table, text)

    def spelled(cell: Cell) -> str:
        stress = bold if cell.best else ""
        return f"{stress}{cell.score}{stress}{_spread(cell)}{(blank, '↑', '↓')[cell.shift]}"

    header = [f"{one.title} {one.key}" if table.found.groups else one.key for one in table.columns]
    body = [[text(name), *map(spelled, cells)] for name, cells in table.by_system()]
    return [["System", *(text(title) + blank for title in header)], *body]


def text(table: Table) -> str:
    cells = _rows(table, printable, bold="", blank=" ")
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = [
        "  ".join(
            cell.ljust(width) if column < table.labels else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in cells
    ]
    return "\n".join([*lines, "", *notes(table), table.found.signature])


def _markdown_text(text: str) -> str:
    text = re.sub(r"[\\`*_\[\]|~$]", r"\\\g<0>", printable(text))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def markdown(table: Table) -> str:
    header, *body = _rows(table, _markdown_text, bold="**", blank="")
    sides = [":--"] * table.labels + ["--:"] * (len(header) - table.labels)
    lines = (f"| {' | '.join(line)} |" for line in (header, sides, *body))
    said = notes(table, Symbols(_markdown_text, star=r"\* ", bound="p &lt; {:g}"))
    remarks = [f"Note: {_markdown_text(one)}" for one in dict.fromkeys(table.found.remarks)]
    signature = f"    {printable(table.found.signature)}"
    return "\n\n".join(["\n".join(lines), " ".join(said), *remarks, signature])
