"""Tables for notebooks, which take their look from the notebook's theme."""

from collections.abc import Sequence
from html import escape

from capscore.analysis.formatting import counted, hundredfold
from capscore.result import Result, item_count


def result_table(result: Result) -> str:
    """A result as one row of scores."""
    rows = [list(result), [hundredfold(value) for value in result.values()]]
    notes = [f"Scores x100 on {counted(item_count(result), 'item')}.", result.signature]
    return html_table(rows, notes, 0)


def html_table(rows: Sequence[Sequence[str]], notes: Sequence[str], labels: int) -> str:
    """The first row is the header; the first `labels` columns are text, the others numbers."""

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
