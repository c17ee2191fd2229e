"""Findings as a table, and its forms for a terminal and in Markdown."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from capscore._formatting import UNDEFINED, counted, html_table, printable
from capscore.analysis.findings import Estimate, Findings
from capscore.analysis.published import Published, read_published
from capscore.errors import InputError
from capscore.result import Key

OVERALL = "Overall"
ABSENT = "-"
_MOST_DECIMALS = 10


class Column(NamedTuple):
    """A key in one group or data set, or in the whole of a comparison if `group` is None."""

    group: str | None
    key: str
    found: Findings

    @property
    def title(self) -> str:
        return OVERALL if self.group is None else self.group

    @property
    def scale(self) -> Key:
        return self.found.scales[self.key]


class Cell(NamedTuple):
    """A system's score as it is printed. `shift` is as in `Findings.shift`."""

    score: str
    deviation: str = ""
    interval: str = ""
    shift: int = 0
    best: bool = False


class Symbols(NamedTuple):
    """How a form writes users' text and the signs in its notes."""

    text: Callable[[str], str] = printable
    times: str = "x100"
    deviation: str = "±"
    star: str = "* "
    arrows: str = "↑, ↓: "
    bound: str = "p < {:g}"

    def listed(self, names: Iterable[str]) -> str:
        return ", ".join(map(self.text, names))


def check_decimals(decimals: object) -> None:
    if type(decimals) is not int or not 0 <= decimals <= _MOST_DECIMALS:
        raise InputError(f"decimals must be from 0 to {_MOST_DECIMALS}, not {decimals!r}")


class Grid(ABC):
    """Columns of scores, with a row for each system that any of them has.

    Attributes:
        systems: The measured rows, with the `untested` ones last.
        is_grouped: Whether the columns have titles above their keys.
        label: What a paper refers to the table by, if anything.
        shrinks: Whether LaTeX is asked to fit it to the line.
    """

    signatures: Sequence[str]
    remarks: Sequence[str]
    label = ""
    shrinks = False

    def __init__(
        self,
        columns: Sequence[Column],
        compact: bool,
        decimals: int | None,
        published: Published | None,
    ) -> None:
        self.columns, self.compact = columns, compact
        if decimals is None:
            decimals = 1 if compact else 2
        check_decimals(decimals)
        self.decimals = decimals
        self.published = read_published(published, [column[:2] for column in columns])
        self.untested = {name for column in columns for name in column.found.untested}
        systems = dict.fromkeys(name for column in columns for name in column.found.estimates)
        self.systems = sorted(systems, key=self.untested.__contains__)
        self.is_grouped = any(column.group is not None for column in columns)

    @abstractmethod
    def notes(self, symbols: Symbols) -> list[str]:
        """How to read the table."""

    @property
    def names(self) -> list[str]:
        """The published rows, and then the measured ones."""
        return [*self.published, *self.systems]

    def cells(self, column: Column) -> list[Cell]:
        """A cell for each of `names`. All that show the best number are marked as best."""
        (_, key, found), scale, decimals = column, column.scale, self.decimals
        given = [own.get(column[:2]) for own in self.published.values()]
        cells = [Cell(ABSENT if one is None else f"{one:.{decimals}f}") for one in given]
        rivals = [row for row, one in enumerate(given) if one is not None]
        for name in self.systems:
            one = found.estimates.get(name, {}).get(key)
            if one is None:
                cells.append(Cell(ABSENT))
                continue
            if name not in found.untested and math.isfinite(one.score):
                rivals.append(len(cells))
            deviation = "" if math.isnan(one.deviation) else scale.show(one.deviation, decimals)
            ends = interval(scale, one.low, one.high, decimals)
            cells.append(
                Cell(scale.show(one.score, decimals), deviation, ends, found.shift(name, key))
            )
        if scale.better and len(rivals) > 1:
            merits = {row: scale.better * float(cells[row].score) for row in rivals}
            best = max(merits.values())
            for row in rivals:
                cells[row] = cells[row]._replace(best=merits[row] == best)
        return cells

    def by_system(self) -> list[tuple[str, tuple[Cell, ...]]]:
        rows = zip(*map(self.cells, self.columns), strict=True)
        return list(zip(self.names, rows, strict=True))

    def scale_note(self, symbols: Symbols) -> str:
        """The start of a sentence that says which scores are multiplied by 100."""
        plain = [column.key for column in self.columns if column.scale.factor == 1]
        if len(plain) == len(self.columns):
            return "Scores"
        exceptions = f" (except {symbols.listed(dict.fromkeys(plain))})" if plain else ""
        return f"Scores {symbols.times}{exceptions}"

    def notes_on_untested_rows(self, symbols: Symbols) -> Iterator[str]:
        if self.untested:
            people = symbols.listed(sorted(self.untested))
            yield f"{people}: each reference against the item's others; not tested."
        if self.published:
            yield f"As published, and not tested: {symbols.listed(self.published)}."


class Table(Grid):
    """The part of one comparison to show. The groups come first, and then the whole set."""

    def __init__(
        self,
        found: Findings,
        details: bool = False,
        compact: bool = False,
        decimals: int | None = None,
        published: Published | None = None,
    ) -> None:
        self.found = found
        self.keys = found.shown(details)
        parts = [*((str(name), own) for name, own in found.groups.items()), (None, found)]
        columns = [Column(group, key, own) for group, own in parts for key in self.keys]
        super().__init__(columns, compact, decimals, published)
        self.signatures, self.remarks = [found.signature], list(dict.fromkeys(found.remarks))
        self.level = f"{100 * found.confidence:g}%"
        # How many columns of the long form hold text and not numbers.
        self.labels = 3 if found.groups else 2

    def notes(self, symbols: Symbols) -> list[str]:
        found, text = self.found, symbols.text
        intervals = "" if self.compact else f", with {text(self.level)} bootstrap intervals"
        lines = [f"{self.scale_note(symbols)} on {counted(found.items, found.noun)}{intervals}."]
        if found.groups:
            sizes = symbols.listed(f"{name} {own.items:,}" for name, own in found.groups.items())
            lines.append(f"Each group is scored as a corpus of its own ({found.noun}s: {sizes}).")
        lines += [*notes_on_design(found, symbols), *self.notes_on_untested_rows(symbols)]
        if found.tested:
            claim = f"{symbols.star}Differs from {text(found.baseline)}:"
            if self.compact:
                claim = f"{symbols.arrows}above or below {text(found.baseline)},"
            over = f" over the {found.noun}s" if found.runs else ""
            lines.append(
                f"{claim} {symbols.bound.format(found.alpha)} in a paired permutation test{over}, "
                "after Holm's correction."
            )
        return [*lines, *notes_on_best(found, symbols)]


def notes_on_design(found: Findings, symbols: Symbols) -> Iterator[str]:
    if found.units:
        yield f"Related {found.noun}s are resampled together, as {counted(found.units, 'unit')}."
    if found.runs:
        runs = symbols.listed(f"{count} runs of {name}" for name, count in found.runs.items())
        yield f"{symbols.deviation} is the standard deviation over {runs}."


def notes_on_best(found: Findings, symbols: Symbols) -> Iterator[str]:
    if found.tested and found.best_by:
        tied = symbols.listed(name for name in found.tied(found.best_by) if name != found.baseline)
        yield (
            f"{symbols.text(found.baseline)} is the best by {symbols.text(found.best_by)}, and the "
            f"correction allows for that choice. Not significantly worse by it: {tied or 'none'}."
        )


def interval(scale: Key, low: float, high: float, decimals: int, *, signed: bool = False) -> str:
    ends = (scale.show(end, decimals, signed=signed) for end in (low, high))
    return UNDEFINED if math.isnan(low) else f"[{', '.join(ends)}]"


def difference_headings(of_intervals: str) -> list[str]:
    return ["Difference", of_intervals, "p", "Holm p", ""]


def difference_cells(scale: Key, one: Estimate, decimals: int, is_marked: bool) -> list[str]:
    return [
        scale.show(one.difference, decimals, signed=True),
        interval(scale, one.difference_low, one.difference_high, decimals, signed=True),
        _p(one.p),
        _p(one.p_adjusted),
        "*" if is_marked else "",
    ]


def _p(value: float) -> str:
    if math.isnan(value):
        return UNDEFINED
    return f"{value:.4f}" if value >= 0.00005 else f"{value:.0e}"


def _spread(cell: Cell) -> str:
    return f" ± {cell.deviation}" if cell.deviation else ""


def long_rows(table: Table, text: Callable[[str], str] = printable) -> list[list[str]]:
    """The header, then a row for each key and system."""
    of_intervals = f"{table.level} interval"
    tests = difference_headings(of_intervals) if table.found.tested else []
    lines = [["Group", "Metric", "System", "Score", of_intervals, *tests]]
    for column in table.columns:
        _, key, found = column
        for row, (name, cell) in enumerate(zip(table.names, table.cells(column), strict=True)):
            starts_key = row == 0
            group = column.title if starts_key and key == table.keys[0] else ""
            line = [text(group), text(key) if starts_key else "", text(name)]
            line += [cell.score + _spread(cell), cell.interval]
            if row >= len(table.published) and name in found.tested:
                one = found.estimates[name][key]
                line += difference_cells(column.scale, one, table.decimals, bool(cell.shift))
            lines.append(line + [""] * (len(lines[0]) - len(line)))
    return lines if table.found.groups else [line[1:] for line in lines]


def rows(
    grid: Grid, text: Callable[[str], str], bold: str = "", blank: str = ""
) -> tuple[list[list[str]], int]:
    """The header and the rows, and how many of their columns hold text and not numbers."""
    if isinstance(grid, Table) and not grid.compact:
        return long_rows(grid, text), grid.labels

    def spelled(cell: Cell) -> str:
        stress = bold if cell.best else ""
        return f"{stress}{cell.score}{stress}{_spread(cell)}{(blank, '↑', '↓')[cell.shift]}"

    header = [f"{one.title} {one.key}" if grid.is_grouped else one.key for one in grid.columns]
    body = [[text(name), *map(spelled, cells)] for name, cells in grid.by_system()]
    return [["System", *(text(title) + blank for title in header)], *body], 1


def aligned(cells: Sequence[Sequence[str]], labels: int) -> list[str]:
    """Lines in which the first `labels` columns stand to the left, and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [
        "  ".join(
            cell.ljust(width) if column < labels else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in cells
    ]


def text(grid: Grid) -> str:
    lines = aligned(*rows(grid, printable, blank=" "))
    return "\n".join([*lines, "", *grid.notes(Symbols()), *map(printable, grid.signatures)])


def html(grid: Grid) -> str:
    cells, labels = rows(grid, printable)
    return html_table(cells, [*grid.notes(Symbols()), *grid.remarks, *grid.signatures], labels)


def _markdown_text(text: str) -> str:
    text = re.sub(r"[\\`*_\[\]|~$]", r"\\\g<0>", printable(text))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def markdown(grid: Grid) -> str:
    (header, *body), labels = rows(grid, _markdown_text, bold="**")
    sides = [":--"] * labels + ["--:"] * (len(header) - labels)
    lines = (f"| {' | '.join(line)} |" for line in (header, sides, *body))
    said = " ".join(grid.notes(Symbols(_markdown_text, star=r"\* ", bound="p &lt; {:g}")))
    # A caption may start as a heading or a list does.
    said = re.sub(r"^(\d*)([#+.)-])", r"\1\\\2", said.lstrip())
    remarks = [f"Note: {_markdown_text(one)}" for one in grid.remarks]
    signatures = "\n".join(f"    {printable(one)}" for one in grid.signatures)
    return "\n\n".join(["\n".join(lines), said, *remarks, signatures])
