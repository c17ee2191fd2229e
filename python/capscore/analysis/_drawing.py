"""Drawing with matplotlib, without pyplot: no window opens, and the caller owns the figure.

Each key has two panels: the scores, and below them the differences from the baseline. Two scores'
intervals may overlap where the interval of their difference is far from 0.
"""

import io
import math
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from capscore._formatting import counted, printable
from capscore.analysis.findings import Findings
from capscore.analysis.steps import steps_of
from capscore.analysis.tables import OVERALL

_KEYS_ABREAST = 4
_NAME_CHARACTERS = 28
# Sizes are in inches.
_PANEL_WIDTH = 3.1
_ROW_HEIGHT = 0.24
_TALLEST_PANEL = 16
_CHARACTER_WIDTH = 0.068
_LINE_HEIGHT = 0.19
_COLOURS = [f"C{number}" for number in range(10)]
_MARKERS = "osD^v"
_GREY = "0.45"
# Names are text, whatever the caller's settings make of TeX and of dollar signs.
_SETTINGS: Any = {
    "text.usetex": False,
    "text.parse_math": True,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "0.92",
}


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows a plain figure only once pyplot has been imported."""
        self.savefig(picture := io.BytesIO(), format="png")
        return picture.getvalue()


class _Point(NamedTuple):
    """A score or a difference, as tables scale it. Only a difference within chance is hollow."""

    value: float
    low: float
    high: float
    is_hollow: bool


class _Panel(NamedTuple):
    axes: Axes
    key: str
    of_differences: bool

    def point(self, found: Findings, name: str) -> _Point:
        one, factor = found.estimates[name][self.key], found.scales[self.key].factor
        if not self.of_differences:
            return _Point(factor * one.score, factor * one.low, factor * one.high, False)
        ends = factor * one.difference_low, factor * one.difference_high
        return _Point(factor * one.difference, *ends, not found.shift(name, self.key))


def figure(found: Findings, keys: Sequence[str], by: str) -> Figure:
    layout = _ByStep(found) if by == "step" else _ByRow(found, in_groups=by == "group")
    kinds = [False, True] if found.tested else [False]
    bands = math.ceil(len(keys) / _KEYS_ABREAST)
    abreast = math.ceil(len(keys) / bands)
    width = max(5.5, layout.margin + abreast * _PANEL_WIDTH)
    notes = textwrap.wrap(_notes(found), int(width / _CHARACTER_WIDTH))
    longest = max((len(name.partition("\n")[0]) for name in layout.legend), default=0)
    legend_columns = max(1, int(width / (0.7 + longest * _CHARACTER_WIDTH)))
    lines = len(notes) + math.ceil(len(layout.legend) / legend_columns)
    height = bands * len(kinds) * layout.height + lines * _LINE_HEIGHT
    with matplotlib.rc_context(_SETTINGS):
        whole = _Figure(figsize=(width, height), layout="constrained")
        grid = whole.add_gridspec(bands * len(kinds), abreast)
        for number, key in enumerate(keys):
            band, column = divmod(number, abreast)
            for row, of_differences in enumerate(kinds):
                axes = whole.add_subplot(grid[band * len(kinds) + row, column])
                axes.set_title(_title(found, key, of_differences), fontsize=10, loc="left")
                layout.draw(_Panel(axes, key, of_differences), is_first=column == 0)
        whole.supxlabel(_text("\n".join(notes)), fontsize=8, color="0.3")
        if layout.legend:
            legend = whole.legend(
                list(layout.legend.values()),
                ["name"] * len(layout.legend),
                loc="outside upper center",
                ncols=legend_columns,
                frameon=False,
            )
            # Given as a label, a name that starts with an underscore would be left out.
            for entry, name in zip(legend.get_texts(), layout.legend, strict=True):
                entry.set_text(_text(name))
    return whole


def _text(text: str) -> str:
    return text.replace("$", r"\$")


def _name(name: object) -> str:
    return textwrap.fill(printable(str(name)), _NAME_CHARACTERS)


def _title(found: Findings, key: str, of_differences: bool) -> str:
    scale = found.scales[key]
    if of_differences:
        return _text(f"{_name(key)}, difference")
    unit = "" if scale.factor == 1 else f" ×{scale.factor}"
    return _text(_name(key)) + unit + (" (less is better)" if scale.better < 0 else "")


def _notes(found: Findings) -> str:
    notes = f"{100 * found.confidence:g}% intervals on {counted(found.items, found.noun)}."
    if found.tested:
        chosen = f", the best by {found.best_by}" if found.best_by else ""
        notes += (
            f" Differences are from {found.baseline}{chosen}. Filled ones are significant at "
            f"{found.alpha:g} after correction, and hollow ones could be chance."
        )
    return printable(notes)


def _style(number: int) -> dict[str, Any]:
    """The colour and marker of a system or series."""
    turn, colour = divmod(number, len(_COLOURS))
    return {"color": _COLOURS[colour], "marker": _MARKERS[turn % len(_MARKERS)], "markersize": 5}


def _mark(axes: Axes, x: float, y: float, style: dict[str, Any], is_hollow: bool) -> None:
    face = "white" if is_hollow else style["color"]
    axes.plot([x], [y], linestyle="", markerfacecolor=face, zorder=3, **style)


class _ByRow:
    """A row for each system, or for each group with its systems close together."""

    def __init__(self, found: Findings, in_groups: bool) -> None:
        self._found, self.legend = found, {}
        names = list(found.estimates)
        # Each mark's findings, system, place from the top and style.
        self._marks: list[tuple[Findings, str, float, dict[str, Any]]] = []
        if in_groups:
            parts = [*found.groups.items(), (OVERALL, found)]
            self._labels = [_name(label) for label, _ in parts]
            for number, name in enumerate(names):
                offset = 0.8 * ((number + 0.5) / len(names) - 0.5)
                style = _style(number)
                self._marks += [(own, name, n + offset, style) for n, (_, own) in enumerate(parts)]
                self.legend[_name(name)] = Line2D([], [], **style)
            row_height = max(_ROW_HEIGHT, 0.13 * (len(names) + 1))
        else:
            self._labels = list(map(_name, names))
            for row, name in enumerate(names):
                is_aside = name == found.baseline or name in found.untested
                colour = _GREY if is_aside and found.tested else _COLOURS[0]
                self._marks.append((found, name, row, {**_style(0), "color": colour}))
            row_height = _ROW_HEIGHT
        most_lines = max(label.count("\n") + 1 for label in self._labels)
        row_height = max(row_height, most_lines * 0.16)
        self.height = min(0.75 + len(self._labels) * row_height, _TALLEST_PANEL)
        longest = max(len(line) for label in self._labels for line in label.split("\n"))
        self.margin = 0.3 + longest * _CHARACTER_WIDTH
        self._in_groups = in_groups

    def draw(self, panel: _Panel, is_first: bool) -> None:
        axes = panel.axes
        for found, name, place, style in self._marks:
            if panel.of_differences and name not in found.tested:
                if not self._in_groups:
                    self._say(axes, place, "baseline" if name == found.baseline else "not tested")
                continue
            point = panel.point(found, name)
            axes.plot([point.low, point.high], [place] * 2, color=style["color"], linewidth=1.5)
            _mark(axes, point.value, place, style, point.is_hollow)
            if math.isnan(point.value) and not self._in_groups:
                self._say(axes, place, "undefined")
        if panel.of_differences:
            axes.axvline(0, color=_GREY, linewidth=0.8)
        rows = range(len(self._labels))
        for row in rows[1::2] if self._in_groups else ():
            axes.axhspan(row - 0.5, row + 0.5, color="0.96", linewidth=0, zorder=0)
        axes.set_yticks(rows, [_text(label) if is_first else "" for label in self._labels])
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.tick_params(axis="y", length=0)
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.grid(axis="x" if self._in_groups else "both")

    @staticmethod
    def _say(axes: Axes, place: float, words: str) -> None:
        across = axes.get_yaxis_transform()
        box = {"facecolor": "white", "linewidth": 0, "pad": 1}
        axes.text(
            0.5, place, words, transform=across, ha="center", va="center", color=_GREY, bbox=box
        )


class _ByStep:
    """A curve for each series of steps, and a level line for each system that is in none."""

    height, margin = 2.3, 0.3

    def __init__(self, found: Findings) -> None:
        self._found, self._steps = found, steps_of(found.estimates)
        self._series: dict[str, list[str]] = {}
        for name in sorted(self._steps, key=lambda name: self._steps[name].number):
            self._series.setdefault(self._steps[name].series, []).append(name)
        self._levels = [name for name in found.estimates if name not in self._steps]
        self._styles = {name: _style(n) for n, name in enumerate([*self._series, *self._levels])}
        self.legend = {_name(name): Line2D([], [], **self._styles[name]) for name in self._series}
        for name in self._levels:
            colour = self._styles[name]["color"]
            self.legend[_name(name)] = Line2D([], [], color=colour, linestyle="--")
        counters = {step.counter.lower() for step in self._steps.values()}
        self._axis = " or ".join(sorted(counters - {""})) or "the number in the name"
        if len(self.legend) == 1:
            self.legend = {}

    def draw(self, panel: _Panel, is_first: bool) -> None:
        axes, found = panel.axes, self._found
        for series, names in self._series.items():
            style, steps = self._styles[series], [self._steps[name].number for name in names]
            points = [panel.point(found, name) for name in names]
            values, lows, highs, _ = zip(*points, strict=True)
            axes.fill_between(steps, lows, highs, color=style["color"], alpha=0.18, linewidth=0)
            axes.plot(steps, values, color=style["color"], linewidth=1.2)
            for name, step, point in zip(names, steps, points, strict=True):
                if name == found.baseline and found.tested:
                    starred = {**style, "marker": "*", "markersize": 12}
                    _mark(axes, step, point.value, starred, is_hollow=False)
                else:
                    _mark(axes, step, point.value, style, point.is_hollow)
        for name in self._levels:
            point, colour = panel.point(found, name), self._styles[name]["color"]
            if math.isfinite(point.low):
                axes.axhspan(point.low, point.high, color=colour, alpha=0.1, linewidth=0)
                axes.axhline(point.value, color=colour, linestyle="--", linewidth=1.2)
        if panel.of_differences and found.baseline in self._steps:
            axes.axhline(0, color=_GREY, linewidth=0.8)
        are_whole = all(step.number.is_integer() for step in self._steps.values())
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=are_whole))
        axes.grid()
        if panel.of_differences or not found.tested:
            axes.set_xlabel(self._axis)
