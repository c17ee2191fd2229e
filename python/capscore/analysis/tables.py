"""A comparison as a table: for a terminal, in Markdown and in LaTeX."""

import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from capscore._formatting import UNDEFINED, counted, hundredfold, printable

if TYPE_CHECKING:
    from capscore.analysis.comparison import Comparison, Estimate

_LATEX = str.maketrans(
    {
        **{char: f"\\{char}" for char in "#$%&_{}"},
        # At the start of a row these would be read as arguments of the \\ before it.
        **{char: f"{{{char}}}" for char in "[]*"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
    }
)


class Table(NamedTuple):
    """The part of a comparison to show."""

    comparison: "Comparison"
    keys: Sequence[str]
    items: int

    @property
    def level(self) -> str:
        return f"{100 * self.comparison.confidence:g}%"

    @property
    def alpha(self) -> float:
        return round(1 - self.comparison.confidence, 12)

    def differs(self, estimate: "Estimate") -> bool:
        return estimate.p_adjusted < self.alpha


def _interval(low: float, high: float, digits: int = 2, *, signed: bool = False) -> str:
    ends = (hundredfold(end, digits, signed=signed) for end in (low, high))
    return UNDEFINED if math.isnan(low) else f"[{', '.join(ends)}]"


def _p(value: float) -> str:
    if math.isnan(value):
        return UNDEFINED
    return f"{value:.4f}" if value >= 0.00005 else f"{value:.0e}"


def rows(table: Table) -> list[list[str]]:
    """The header, then a row for each key and system."""
    interval = f"{table.level} interval"
    tests = ["Difference", interval, "p", "Holm p", ""] if len(table.comparison) > 1 else []
    lines = [["Metric", "System", "Score", interval, *tests]]
    for key in table.keys:
        for place, (name, estimates) in enumerate(table.comparison.items()):
            one = estimates[key]
            line = [
                "" if place else key,
                name,
                hundredfold(one.score),
                _interval(one.low, one.high),
            ]
            if place:
                line += [
                    hundredfold(one.difference, signed=True),
                    _interval(one.difference_low, one.difference_high, signed=True),
                    _p(one.p),
                    _p(one.p_adjusted),
                    "*" * table.differs(one),
                ]
            lines.append([*map(printable, line), *[""] * (len(lines[0]) - len(line))])
    return lines


def notes(table: Table) -> list[str]:
    """How to read `rows`."""
    lines = [f"Scores x100 on {counted(table.items, 'item')}, with bootstrap intervals."]
    baseline, *others = table.comparison
    if others:
        lines.append(
            f"* Differs from {printable(baseline)}: p < {table.alpha:g} in a paired permutation "
            "test, after Holm's correction."
        )
    return lines


def text(table: Table) -> str:
    cells = rows(table)
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = [
        "  ".join(
            cell.ljust(width) if column < 2 else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in cells
    ]
    return "\n".join([*lines, "", *notes(table), table.comparison.signature])


def _markdown_text(text: str) -> str:
    text = re.sub(r"[\\`*_\[\]|~$]", r"\\\g<0>", text)
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def markdown(table: Table) -> str:
    header, *body = rows(table)
    lines = [
        header,
        [":--"] * 2 + ["--:"] * (len(header) - 2),
        *([*map(_markdown_text, row[:2]), *row[2:]] for row in body),
    ]
    signature = printable(table.comparison.signature)
    return "\n".join(
        [
            *(f"| {' | '.join(line)} |" for line in lines),
            "",
            " ".join(map(_markdown_text, notes(table))),
            "",
            f"    {signature}",
        ]
    )


def _latex_text(text: str) -> str:
    return re.sub("-(?=-)", "-{}", printable(text).translate(_LATEX))


def _latex_score(table: Table, estimate: "Estimate") -> str:
    if math.isnan(estimate.score):
        return UNDEFINED
    return hundredfold(estimate.score, 1) + r"\rlap{$^{*}$}" * table.differs(estimate)


def latex(table: Table) -> str:
    body = []
    for name, estimates in table.comparison.items():
        own = [estimates[key] for key in table.keys]
        intervals = (rf"{{\scriptsize {_interval(one.low, one.high, 1)}}}" for one in own)
        body.append([_latex_text(name), *(_latex_score(table, one) for one in own)])
        body.append(["", *intervals])
    lines = [["System", *map(_latex_text, table.keys)], *body]
    header, *others = ("  " + " & ".join(line) + r" \\" for line in lines)
    caption = (
        rf"Scores $\times 100$ on {counted(table.items, 'item')}, with "
        f"{_latex_text(table.level)} bootstrap intervals."
    )
    baseline, *compared = table.comparison
    if compared:
        caption += (
            rf" $^{{*}}$Differs from {_latex_text(baseline)}: $p < {table.alpha:g}$ in a paired "
            "permutation test, after Holm's correction."
        )
    return "\n".join(
        [
            f"% {printable(table.comparison.signature)}",
            r"\begin{table*}",
            r"\centering",
            rf"\begin{{tabular}}{{l{'c' * len(table.keys)}}}",
            r"  \toprule",
            header,
            r"  \midrule",
            *others,
            r"  \bottomrule",
            r"\end{tabular}",
            rf"\caption{{{caption}}}",
            r"\end{table*}",
        ]
    )
