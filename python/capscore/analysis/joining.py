"""One table of several data sets."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from capscore.analysis import latex, tables
from capscore.analysis.design import Keys, listed_keys
from capscore.analysis.published import Published
from capscore.analysis.sets import DataSet, read_sets
from capscore.analysis.tables import Column, Grid, Symbols
from capscore.errors import InputError, warn
from capscore.result import fold


def table(
    sets: Any,
    *,
    keys: Keys = None,
    caption: str | None = None,
    label: str | None = None,
    published: Published | None = None,
    decimals: int | None = None,
) -> "JoinedTable":
    """Join data sets in one table, with a row for each system and a column group for each set.

    `sets` maps each set's name to a `Comparison`, a `Result`, or a mapping from systems' names to
    results. What `to_dict()` gave or `--json` saved will do for either, and a list of such files is
    named after them. Sets may differ in systems and keys. A comparison's groups are left out, but
    `comparison.groups` can be the sets.

    `keys` chooses the scores, in each set that has them. `caption` is plain text, which precedes
    the notes on how to read the table, and `label` is for LaTeX's `\\ref`. `published` adds rows as
    papers print them: `{name: {set: {key: number}}}`, or a file with columns such as `COCO CIDEr`.
    """
    if label is not None and not re.fullmatch(r"[\w:./+-]+", str(label), re.ASCII):
        raise InputError(f"the label {label!r} would not compile. Give one such as tab:results.")
    read = read_sets(sets)
    grid = _Joined(read, _columns(read, listed_keys(keys)), decimals, published, caption, label)
    # What was said while scoring is long gone from the screen, and the table is for a paper.
    for remark in grid.remarks:
        warn(remark)
    return JoinedTable(grid)


def _columns(sets: Mapping[str, DataSet], wanted: Sequence[str]) -> list[Column]:
    main = ", ".join(dict.fromkeys(key for one in sets.values() for key in one.found.keys))
    columns = []
    for name, one in sets.items():
        spellings = {fold(key): key for key in one.found.shown(details=True)}
        chosen = [spellings[fold(key)] for key in wanted if fold(key) in spellings]
        if wanted and not chosen:
            raise InputError(
                f"the set {name!r} has none of the keys. Add one of {', '.join(one.found.keys)}."
            )
        columns += [Column(name, key, one.found) for key in dict.fromkeys(chosen or one.found.keys)]
    shown = {fold(column.key) for column in columns}
    for key in wanted:
        if fold(key) not in shown:
            raise InputError(f"no set has the key {key!r}. Choose from {main}.")
    return columns


class _Joined(Grid):
    shrinks = True

    def __init__(
        self,
        sets: Mapping[str, DataSet],
        columns: Sequence[Column],
        decimals: int | None,
        published: Published | None,
        caption: str | None,
        label: str | None,
    ) -> None:
        super().__init__(columns, True, decimals, published)
        self._sets, self._caption = sets, " ".join(str(caption or "").split())
        self.label = label or ""
        self.signatures = [
            f"{name}, {system}: {signature}" if system else f"{name}: {signature}"
            for name, one in sets.items()
            for system, signature in one.signatures.items()
        ]
        self.remarks = [
            f"{name}: {remark}"
            for name, one in sets.items()
            for remark in dict.fromkeys(one.found.remarks)
        ]

    def notes(self, symbols: Symbols) -> list[str]:
        lines = []
        if self._caption:
            ending = "" if self._caption[-1] in ".!?:。" else "."
            lines.append(symbols.text(self._caption) + ending)
        lines.append(f"{self.scale_note(symbols)}.")
        lines += (" ".join(_about(name, one, symbols)) for name, one in self._sets.items())
        lines += self.notes_on_untested_rows(symbols)
        if any(one.is_compared and one.found.tested for one in self._sets.values()):
            lines.append(
                f"{symbols.arrows}above or below the set's baseline in a paired permutation test, "
                "after Holm's correction within the set."
            )
        return lines


def _about(name: str, one: DataSet, symbols: Symbols) -> Iterator[str]:
    found, text = one.found, symbols.text
    tests = "not tested"
    if one.is_compared and found.tested:
        tests = f"baseline {text(found.baseline)}, {symbols.bound.format(found.alpha)}"
    yield f"{text(name)}: {text(one.size)}; {tests}."
    yield from tables.notes_on_design(found, symbols)
    yield from tables.notes_on_best(found, symbols)


class JoinedTable:
    """Several data sets side by side. The best score of a column is bold. Printing gives text."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid

    def to_text(self) -> str:
        """A table for a terminal."""
        return tables.text(self._grid)

    def to_markdown(self) -> str:
        """A table in GitHub's Markdown."""
        return tables.markdown(self._grid)

    def to_latex(self) -> str:
        """A table for a paper. It needs booktabs, and with graphicx a wide one shrinks to fit."""
        return latex.table(self._grid)

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return tables.html(self._grid)
