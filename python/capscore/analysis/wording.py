"""An explanation laid out for a terminal. Each metric words its own part."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from capscore._formatting import hundredfold, printable
from capscore.metrics.base import Metric

Part = dict[str, Any]

_WIDTH = 100
_LABEL = 14
_NO_FREQUENCIES = (
    "CIDEr weighs n-grams by how rare they are in a corpus, so it is 0 for one caption alone. "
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
    share = 1 if metric.percent else 0.01
    return "   ".join(f"{key} {hundredfold(share * own)}" for key, own in part["scores"].items())


def account(
    candidate: str, references: Sequence[str], parts: Iterable[tuple[Metric, Part]], signature: str
) -> str:
    lines = ["Captions", _paragraph(candidate, "candidate")]
    plain: list[str] = []
    for number, reference in enumerate(references, 1):
        lines.append(_paragraph(reference, f"reference {number}"))
    for metric, part in parts:
        lines += ["", _scores(metric, part)]
        shown = part.get("unweighted", part)
        if shown is not part:
            lines += [_paragraph(_NO_FREQUENCIES), _paragraph(_scores(metric, shown), "unweighted")]
        lines += (_paragraph(text, label) for label, text in metric.describe(shown))
        plain += [] if metric.percent else metric.keys
    note = f" (not {', '.join(plain)})" * bool(plain)
    return "\n".join([*lines, "", f"Scores x100{note}.", signature])
