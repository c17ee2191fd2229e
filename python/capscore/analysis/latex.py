"""A table in LaTeX that compiles, whatever the names, with booktabs alone."""

import re
import unicodedata
from itertools import groupby

from capscore._formatting import printable
from capscore.analysis.tables import ABSENT, Cell, Grid, Symbols
from capscore.errors import warn

# Each small letter, then its capital. Those that look Latin have no command.
_LETTERS = "".join(chr(code) + chr(code).upper() for code in range(0x3B1, 0x3CA) if code != 0x3C2)
_GREEK = r"""
    \alpha A \beta B \gamma \Gamma \delta \Delta \varepsilon E \zeta Z \eta H \theta \Theta \iota I
    \kappa K \lambda \Lambda \mu M \nu N \xi \Xi o O \pi \Pi \rho P \sigma \Sigma \tau T
    \upsilon \Upsilon \phi \Phi \chi X \psi \Psi \omega \Omega
"""
_MATHEMATICS = {
    **dict(zip(_LETTERS, _GREEK.split(), strict=True)),
    "\N{GREEK SMALL LETTER FINAL SIGMA}": r"\varsigma",
    "\N{MICRO SIGN}": r"\mu",
    "\N{MULTIPLICATION SIGN}": r"\times",
    "\N{MINUS SIGN}": "-",
    "±": r"\pm",
    "→": r"\to",
    "≤": r"\leq",
    "≥": r"\geq",
}
_SPELLINGS = {
    **{char: f"\\{char}" for char in "#$%&_{}"},
    # At the start of a row these would be read as arguments of the \\ before it.
    **{char: f"{{{char}}}" for char in "[]*"},
    **{
        char: f"${name}$" if "\\" in name or name == "-" else name
        for char, name in _MATHEMATICS.items()
    },
    # Every engine and font encoding has these.
    **{char: char for char in "ßæÆœŒøØłŁ†‡\u2013\u2014\u2018\u2019\u201c\u201d"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': "''",
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_NEEDS = (
    "some names have characters that pdfLaTeX lacks, and it prints their codes instead. To see "
    "them, compile with XeLaTeX or LuaLaTeX and a font that has them (for Chinese, the package "
    "ctex)."
)
_UNICODE_ENGINE = r"\ifdefined\Umathcode"
_WIDE = 6
_NARROWER = r"\footnotesize\setlength{\tabcolsep}{3.5pt}"
# Where the paper loads graphicx, this shrinks a table that is wider than its line.
_FITTING = (
    r"\providecommand{\resizebox}[3]{#3}%",
    r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
)


def _character(char: str) -> str:
    """Its spelling, or itself if it is ASCII or has none."""
    base, *accents = list(unicodedata.normalize("NFD", char))
    if base.isascii() and base.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENTS[accents[0]]}{{{base}}}"
    return _SPELLINGS.get(char, char)


def _text(text: str) -> str:
    def either(found: re.Match[str]) -> str:
        codes = " ".join(f"U+{ord(char):04X}" for char in found[0])
        return rf"{{{_UNICODE_ENGINE}{{}}{found[0]}\else{{}}[{codes}]\fi}}"

    spelled = "".join(map(_character, unicodedata.normalize("NFC", printable(text))))
    spelled = re.sub(
        f"[^ -~{''.join(filter(str.isprintable, map(re.escape, _SPELLINGS)))}]+", either, spelled
    )
    return re.sub("-(?=-)", "-{}", spelled)


_SYMBOLS = Symbols(
    _text, r"$\times 100$", r"$\pm$", "$^{*}$", r"$\uparrow$, $\downarrow$: ", "$p < {:g}$"
)


def _score(cell: Cell, compact: bool) -> str:
    score = "--" if cell.score == ABSENT else cell.score.replace("-", "$-$")
    if cell.best and compact:
        score = rf"\textbf{{{score}}}"
    if cell.deviation:
        score += rf"{{\scriptsize$\pm${cell.deviation}}}"
    mark = ("", r"\uparrow", r"\downarrow")[cell.shift] if compact else "*"
    return rf"{score}\rlap{{$^{{{mark}}}$}}" if cell.shift else score


def _row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _header(shown: Grid) -> list[str]:
    keys = _row(["System", *(_text(column.key) for column in shown.columns)])
    if not shown.is_grouped:
        return [keys]
    titles, rules, start = [""], [], 2
    for _, alike in groupby(shown.columns, lambda column: column.group):
        columns = list(alike)
        titles.append(rf"\multicolumn{{{len(columns)}}}{{c}}{{{_text(columns[0].title)}}}")
        rules.append(rf"\cmidrule(lr){{{start}-{start + len(columns) - 1}}}")
        start += len(columns)
    return [_row(titles), " ".join(rules), keys]


def _tabular(shown: Grid) -> list[str]:
    lines = [r"\toprule", *_header(shown)]
    for row, (name, cells) in enumerate(shown.by_system()):
        measured = row >= len(shown.published)
        if row in (0, len(shown.published)) or (measured and name in shown.untested):
            lines.append(r"\midrule")
        lines.append(_row([_text(name), *(_score(cell, shown.compact) for cell in cells)]))
        if measured and not shown.compact:
            lines.append(_row(["", *(rf"{{\scriptsize {cell.interval}}}" for cell in cells)]))
    start = rf"\begin{{tabular}}{{l{'c' * len(shown.columns)}}}"
    body = [f"  {line}" for line in [*lines, r"\bottomrule"]]
    if shown.shrinks:
        return [*_FITTING, start, *body, r"\end{tabular}}"]
    return [start, *body, r"\end{tabular}"]


def table(shown: Grid) -> str:
    source = "\n".join(
        [
            *(f"% {printable(signature)}" for signature in shown.signatures),
            *(f"% Note: {printable(remark)}" for remark in shown.remarks),
            r"\begin{table*}",
            r"\centering",
            *([_NARROWER] if len(shown.columns) > _WIDE else []),
            *_tabular(shown),
            rf"\caption{{{' '.join(shown.notes(_SYMBOLS))}}}",
            *([rf"\label{{{shown.label}}}"] if shown.label else []),
            r"\end{table*}",
        ]
    )
    if _UNICODE_ENGINE in source:
        warn(_NEEDS)
        return f"% Note: {_NEEDS}\n{source}"
    return source
