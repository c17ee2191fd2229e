"""A diagnosis in sentences and tables, which a terminal and the report both show."""

import math
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from capscore._formatting import UNDEFINED, counted, hundredfold, percentage, printable
from capscore.analysis.habits import Habit, is_telling, stands_out
from capscore.analysis.profiles import Band, Captions, Penalty, Profile
from capscore.result import Key, scale_note

_WIDTH = 100

# What the summary mentions: a ratio of lengths, a share of the score, and how many more of the
# captions than of the references repeat themselves.
_LENGTH_RATIO = 1.2
_PENALTY_SHARE = 0.15
_REPEAT_EXCESS = 0.02

NOTHING_STANDS_OUT = "Nothing stands out in its lengths, openings or repeats."


class Row(NamedTuple):
    """Cells as they are printed, of which the first names the row, and the ids of some items."""

    cells: Sequence[str]
    examples: Sequence[Any] = ()


class Panel(NamedTuple):
    """A small table. The first of its headings says what the rows are.

    Attributes:
        scores: The columns that hold a score for each key.
    """

    headings: Sequence[str]
    rows: Sequence[Row]
    scores: range = range(0)


class Panels:
    """The parts of a diagnosis. `keys` are the scores to show."""

    def __init__(
        self, profiles: Mapping[str, Profile], references: Captions, keys: Sequence[Key]
    ) -> None:
        self._profiles, self._references, self._keys = profiles, references, keys
        penalties = next(iter(profiles.values())).penalties
        self._penalized = [key for key in keys if key.name in list(penalties)]

    def overview(self) -> Panel:
        """A row for each system, and then one for the references."""
        headings = ["System", *(key.name for key in self._keys), "Tokens", "Middle 90%", "Repeat"]
        rows = [
            Row([name, *self._scores(profile.scores), *_figures(profile.captions)])
            for name, profile in self._profiles.items()
        ]
        if self._references.count:
            rows.append(Row(["references", *[""] * len(self._keys), *_figures(self._references)]))
        return Panel(headings, rows, range(1, 1 + len(self._keys)))

    def summary(self, profile: Profile) -> list[str]:
        """A sentence for each way in which a system's captions are far from the references."""
        return [
            *self._about_length(profile),
            *_about_openings(profile),
            *self._about_repeats(profile),
        ]

    def _about_repeats(self, profile: Profile) -> Iterator[str]:
        share, usual = profile.captions.repeating, self._references.repeating
        if not profile.repeats:
            return
        first = profile.repeats[0]
        if stands_out(share, usual, _REPEAT_EXCESS) or stands_out(
            first.share, first.reference_share, _REPEAT_EXCESS
        ):
            yield (
                f"{percentage(share)} of its captions repeat a phrase{_against(usual)}: "
                f'"{first.text}" in {counted(first.count, "caption")}.'
            )

    def _about_length(self, profile: Profile) -> Iterator[str]:
        length, usual = profile.captions.mean_length, self._references.mean_length
        if usual > 0 and not 1 / _LENGTH_RATIO < length / usual < _LENGTH_RATIO:
            yield (
                f"Its captions are {length / usual:.2f} times as long as the references: "
                f"{length:.1f} tokens against {usual:.1f}."
            )
        for key in self._penalized:
            penalty = profile.penalties[key.name]
            if penalty.cost > _PENALTY_SHARE * penalty.without:
                yield (
                    f"{key.name}'s length penalty costs it {_score(key, penalty.cost)}: it would "
                    f"score {_score(key, penalty.without)} without."
                )

    def details(self, profile: Profile) -> list[Panel]:
        """The tables about one system. One that has nothing to list has no rows."""
        penalties = [_penalty(key, profile.penalties[key.name]) for key in self._penalized]
        bands = [
            Row([_span(band.shortest, band.longest), *self._band(band)], band.examples)
            for band in profile.bands
        ]
        shares = ["Captions", "Share", "References"]
        rates = ["Uses", "Share", "References"]
        by_length = ["Tokens", *shares, *(key.name for key in self._keys)]
        return [
            Panel(["Opens with", *shares], _habits(profile.openings, 1)),
            Panel(["Repeats", *shares], _habits(profile.repeats, 1)),
            Panel(["Uses more", *rates], _habits(profile.overused, 2)),
            Panel(["Uses less", *rates], _habits(profile.underused, 2)),
            Panel(by_length, bands, range(1 + len(shares), len(by_length))),
            Panel(["Length penalty", "Costs", "Without"], penalties),
        ]

    def _band(self, band: Band) -> list[str]:
        return [*_counts(band, 1), *self._scores(band.scores)]

    def _scores(self, scores: Mapping[str, float]) -> list[str]:
        return [_score(key, scores[key.name]) for key in self._keys]

    def note(self) -> str:
        """How to read the tables."""
        items = next(iter(self._profiles.values())).captions.count
        return (
            f"Scores {scale_note(self._keys)} on {counted(items, 'item')}; by length, they keep "
            "the whole set's weights. A caption repeats if it has three tokens twice, or one or "
            "two twice in a row. A word's share is of all tokens."
        )

    def to_text(self) -> str:
        """First what can be seen at a glance of all the systems, and then each one's tables."""
        lines = _lines([self.overview()])
        for name, profile in self._profiles.items():
            sentences = self.summary(profile) or [NOTHING_STANDS_OUT]
            lines += ["", printable(name), *(_sentence(one) for one in sentences)]
        for name, profile in self._profiles.items():
            panels = [panel for panel in self.details(profile) if panel.rows]
            lines += ["", f"{printable(name)}, in detail"]
            lines += (f"  {line}".rstrip() for line in _lines(panels))
        return "\n".join([*lines, "", textwrap.fill(self.note(), _WIDTH)])


def _score(key: Key, value: float) -> str:
    return key.show(value, 1 if key.factor > 1 else 2)


def _share(share: float, digits: int) -> str:
    return UNDEFINED if math.isnan(share) else f"{hundredfold(share, digits)}%"


def _span(least: float, most: float) -> str:
    return f"{least:,.0f}" if least == most else f"{least:,.0f} to {most:,.0f}"


def _figures(captions: Captions) -> list[str]:
    lengths = _span(captions.short_length, captions.long_length)
    return [f"{captions.mean_length:.1f}", lengths, percentage(captions.repeating)]


def _counts(one: Habit | Band, digits: int) -> list[str]:
    return [f"{one.count:,}", _share(one.share, digits), _share(one.reference_share, digits)]


def _penalty(key: Key, penalty: Penalty) -> Row:
    scores = _score(key, penalty.cost), _score(key, penalty.without)
    return Row([key.name, *scores], penalty.examples)


def _habits(habits: Sequence[Habit], digits: int) -> list[Row]:
    return [Row([one.text, *_counts(one, digits)], one.examples) for one in habits]


def _against(reference_share: float) -> str:
    if math.isnan(reference_share):
        return ""
    return f", against {percentage(reference_share)} of the references"


def _about_openings(profile: Profile) -> Iterator[str]:
    for one in profile.openings:
        if is_telling(one):
            against = _against(one.reference_share)
            yield f'{percentage(one.share)} of its captions open with "{one.text}"{against}.'


def _sentence(text: str) -> str:
    return textwrap.fill(printable(text), _WIDTH, initial_indent="  ", subsequent_indent="    ")


def _lines(panels: Sequence[Panel]) -> list[str]:
    """Tables one below another, whose columns line up."""
    tables = []
    for headings, rows, _ in panels:
        title = "Examples" if any(row.examples for row in rows) else ""
        tables.append(
            [
                (list(map(printable, cells)), printable(", ".join(map(str, examples))))
                for cells, examples in (Row(headings, [title]), *rows)
            ]
        )
    widths: dict[int, int] = {}
    for table in tables:
        for cells, _ in table:
            for column, cell in enumerate(cells):
                widths[column] = max(widths.get(column, 0), len(cell))
    lines = []
    for table in tables:
        for (first, *others), ids in table:
            numbers = (cell.rjust(widths[column]) for column, cell in enumerate(others, 1))
            lines.append("  ".join([first.ljust(widths[0]), *numbers, ids]).rstrip())
        lines.append("")
    return lines[:-1]
