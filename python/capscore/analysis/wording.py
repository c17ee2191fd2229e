"""An explanation laid out for a terminal. Each metric words its own part."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from capscore._formatting import printable
from capscore.metrics.base import Metric
from capscore.result import Key, scale_note

Part = dict[str, Any]

_WIDTH = 100
_LABEL = 14
_NO_FREQUENCIES = (
    "CIDEr weighs n-grams by how rare they are in a corpus, so it is undefined for one caption. "
    "For the real score give --corpus and --id, or --df (in Python: item=, or Cider(df=...)). "
    "What follows weighs all n-grams alike, and is not comparable with published scores."
)


def _paragraph(text: str, label: str = "") -> str:
    first = f"  {label:<{_LABEL - 1}} " if label else "  "
    wrapped = textwrap.fill(
        printable(text),
        _WIDTH,
        initial_indent=first,
        subsequent_indent=" " * len(first),
        break_on_hyphens=False,
    )
    return wrapped or first.rstrip()


def _scores(metric: Metric, part: Part) -> str:
    keys = (key for key in metric.outputs if not key.detail)
    return "   ".join(f"{key.name} {key.show(part['scores'][key.name])}" for key in keys)


def _marks(candidate: str, part: Part) -> Iterator[str]:
    """The candidate with its marked words in brackets, and then each one's note."""
    marks = sorted(part.get("marks", ()), key=lambda mark: (mark["start"], mark["end"]))
    if not marks:
        return
    starts, ends = (Counter(mark[edge] for mark in marks) for edge in ("start", "end"))
    pieces = (
        "[[" * starts[place] + letter + "]]" * ends[place + 1]
        for place, letter in enumerate(candidate)
    )
    yield _paragraph("".join(pieces), "marked")
    notes = (f"[[{candidate[mark['start'] : mark['end']]}]] {mark['note']}" for mark in marks)
    yield from (_paragraph(note, " ") for note in dict.fromkeys(notes))


def account(
    candidate: str, references: Sequence[str], parts: Iterable[tuple[Metric, Part]], signature: str
) -> str:
    lines = ["Captions", _paragraph(candidate, "candidate")]
    keys: list[Key] = []
    for number, reference in enumerate(references, 1):
        lines.append(_paragraph(reference, f"reference {number}"))
    for metric, part in parts:
        lines += ["", _scores(metric, part)]
        shown = part.get("unweighted", part)
        if shown is not part:
            lines += [_paragraph(_NO_FREQUENCIES), _paragraph(_scores(metric, shown), "unweighted")]
        lines += (_paragraph(text, label) for label, text in metric.describe(shown))
        lines += _marks(candidate, part)
        keys += (key for key in metric.outputs if not key.detail)
    return "\n".join([*lines, "", f"Scores {scale_note(keys)}.", signature])
