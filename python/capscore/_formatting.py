"""Numbers and users' text, as people read them."""

import math
from collections.abc import Iterable, Iterator, Sequence

UNDEFINED = "n/a"


def finite(value: float) -> float | None:
    """The value for JSON, which has no NaN."""
    return value if math.isfinite(value) else None


def hundredfold(value: float, digits: int = 2) -> str:
    """A score as tables show it."""
    if not math.isfinite(value):
        return UNDEFINED
    return f"{100 * value:.{digits}f}"


def percentage(share: float) -> str:
    return f"{hundredfold(share, 1)}%"


def listed(label: str, entries: Iterable[str]) -> Iterator[tuple[str, str]]:
    """A labelled line of the entries, if there are any."""
    if joined := ", ".join(entries):
        yield label, joined


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with a number after those that repeat."""
    taken: list[str] = []
    for name in names:
        spelled, number = name, 1
        while spelled in taken:
            number += 1
            spelled = f"{name} ({number})"
        taken.append(spelled)
    return taken


def printable(text: str) -> str:
    """The text with escapes for line breaks and control characters, which a terminal obeys."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def html_table(rows: Sequence[Sequence[str]], notes: Sequence[str], labels: int) -> str:
    """The first row is the header; the first `labels` columns are text, the others numbers."""
    from html import escape

    def line(tag: str, cells: Sequence[str]) -> str:
        sides = ["left"] * labels + ["right"] * (len(cells) - labels)
        joined = "".join(
            f'<{tag} style="text-align:{side}">{escape(cell)}</{tag}>'
            for side, cell in zip(sides, cells, strict=True)
        )
        return f"<tr>{joined}</tr>"

    body = "".join(line("td", row) for row in rows[1:])
    # The classes keep Jupyter from reading dollar signs in names as mathematics.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<table><thead>{line('th', rows[0])}</thead><tbody>{body}</tbody></table>"
        f"<small>{'<br>'.join(map(escape, notes))}</small></div>"
    )
