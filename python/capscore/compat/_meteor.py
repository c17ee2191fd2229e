"""METEOR as its Java tool gives it: 23 counts for each item, and a protocol of lines."""

import math
from collections.abc import Sequence
from typing import Any

from capscore import resources
from capscore._native import Corpus, MeteorReferences, Rows
from capscore.compat._scoring import Groups, statistics, threads_for, totals
from capscore.errors import InputError
from capscore.metrics.meteor import Meteor

COUNTS = 23
# Java trims every character up to the space.
_BLANKS = "".join(map(chr, range(ord(" ") + 1)))


class _InAnyLanguage(Meteor):
    """The original does not ask whether captions are English, and asking slows small calls."""

    def prepare(self, references: Corpus, threads: int) -> MeteorReferences:
        return MeteorReferences(resources.lexicon(), references)


_METRIC = _InAnyLanguage()
_FORMULA = _METRIC.formula


def count(candidates: list[str], references: Groups, ids: Any = None) -> Rows:
    """For each item the Java tool's counts, and then 1 if one chunk covers both texts."""
    return statistics(_METRIC, candidates, references, ids)


def scores(rows: Rows) -> tuple[float, list[float]]:
    """The score of the pooled counts, and each item's."""
    if not len(rows):
        raise InputError("METEOR needs at least one item")
    return _FORMULA.corpus(totals(rows))[0], _FORMULA.items(rows, threads_for(len(rows))).column(0)


def counts_line(candidate: str, references: Sequence[str], ids: Any = None) -> str:
    (row,) = count([candidate], [references], ids).tolist()
    return " ".join(map(repr, row[:COUNTS]))


def evaluate(lines: Sequence[str]) -> tuple[float, list[float]]:
    """`scores` for counts as `counts_line` writes them."""
    values: list[float] = []
    for line in lines:
        row = _read_counts(line)
        is_full_match = row[-3] == 1 and row[-2:] == row[:2]
        values += [*row, is_full_match]
    return scores(Rows(COUNTS + 1, values))


def _read_counts(line: str) -> list[float]:
    try:
        row = list(map(float, line.split()))
    except ValueError:
        row = []
    if len(row) != COUNTS or min(row) < 0 or not math.isfinite(sum(row)):
        raise InputError(f"METEOR's statistics are {COUNTS} counts, not {line.strip()!r:.80}")
    return row


def spelled(number: float) -> str:
    """A score as Java prints it: below 0.001 it looks like `4.0E-4`."""
    if not 0 < number < 0.001:
        return "NaN" if math.isnan(number) else repr(number)
    from decimal import Decimal

    digits, exponent = f"{Decimal(repr(number)):E}".split("E")
    return f"{digits}E{exponent}" if "." in digits else f"{digits}.0E{exponent}"


def answer(line: str, *, one_line: bool = False, ids: Any = None) -> list[str]:
    """What the Java tool prints for a line without its end, its `Error:` lines included.

    `one_line` is for the build whose EVAL scores only the first counts.
    """
    _, *fields = line.split("|||")
    # Java drops empty fields at the end before it trims: a final "||| " is an empty candidate,
    # while after a final "|||" the last reference is the candidate.
    while fields and not fields[-1]:
        fields.pop()
    command = line[:5].upper()
    if command == "SCORE":
        if len(fields) < 2:
            return ["Error: specify hypothesis and at least one reference"]
        *references, candidate = (field.strip(_BLANKS) for field in fields)
        return [counts_line(candidate, references, ids)]
    if not command.startswith(("EVAL", "SING")):
        return ["Error: specify SCORE or EVAL or SING"]
    is_single = command.startswith("SING")
    if not fields or (is_single and len(fields) > 1):
        return ["Error: specify Meteor stats"]
    if is_single or one_line:
        return [spelled(evaluate(fields[:1])[0])]
    pooled, items = evaluate(fields)
    return [*map(spelled, items), spelled(pooled)]
