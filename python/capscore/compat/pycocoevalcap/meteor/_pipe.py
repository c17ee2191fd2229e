"""METEOR's statistics, and the line protocol of the Java process for callers that speak it."""

from collections import deque
from collections.abc import Sequence
from typing import Any

from capscore import resources
from capscore._native import Corpus, MeteorReferences, Rows
from capscore.compat import _scoring
from capscore.compat._errors import MissingAttributeError
from capscore.errors import InputError
from capscore.metrics.meteor import Meteor

SEPARATOR = "|||"
_COUNTS = 23


class _InAnyLanguage(Meteor):
    """The original does not ask whether captions are English, and asking slows small calls."""

    def prepare(self, references: Corpus, threads: int) -> MeteorReferences:
        return MeteorReferences(resources.lexicon(), references)


METRIC = _InAnyLanguage()
_FORMULA = METRIC.formula


def scores(rows: Rows) -> tuple[float, list[float]]:
    """The score of the pooled statistics, and each item's."""
    if not len(rows):
        raise InputError("METEOR needs at least one item")
    return _FORMULA.corpus(_scoring.totals(rows))[0], _scoring.item_scores(_FORMULA, rows).column(0)


def statistics_line(candidate: str, references: Sequence[str]) -> str:
    (row,) = _scoring.statistics(METRIC, [candidate], [references]).tolist()
    return " ".join(map(str, row[:_COUNTS]))


def evaluate(lines: Sequence[str]) -> tuple[float, list[float]]:
    """`scores` of statistics written as text."""
    values: list[float] = []
    for line in lines:
        counts = line.split()
        if len(counts) != _COUNTS or not all(one.replace(".", "", 1).isdecimal() for one in counts):
            raise InputError(f"METEOR's statistics are {_COUNTS} counts, not {line.strip()!r:.80}")
        row = [float(count) for count in counts]
        chunks, *matched = row[-3:]
        values += [*row, float(chunks == 1 and matched == row[:2])]
    return scores(Rows(_COUNTS + 1, values))


def _answer(line: str) -> list[str]:
    command, *fields = (field.strip(" \r") for field in line.split(SEPARATOR))
    if command == "SCORE" and len(fields) > 1:
        return [statistics_line(fields[-1], fields[:-1])]
    if command == "EVAL":
        corpus, per_item = evaluate(fields)
        return [*map(str, per_item), str(corpus)]
    raise InputError(
        "METEOR takes the lines 'SCORE ||| reference ||| ... ||| candidate' and "
        f"'EVAL ||| statistics ||| ...', not {line!r:.80}. Remove line breaks from captions."
    )


class Pipe:
    """Stands in for the Java process and for both its streams. It answers as it is written to."""

    def __init__(self) -> None:
        self.stdin = self.stdout = self
        self._unfinished: list[bytes] = []
        self._answers: deque[str] = deque()
        self._is_text = False

    def write(self, data: bytes | str) -> int:
        self._is_text = isinstance(data, str)
        encoded = data.encode(errors="replace") if isinstance(data, str) else data
        self._unfinished.append(encoded)
        if b"\n" in encoded:
            *lines, rest = b"".join(self._unfinished).split(b"\n")
            self._unfinished = [rest]
            for line in lines:
                self._answers += _answer(line.decode(errors="replace"))
        return len(data)

    def readline(self) -> bytes | str:
        """The next answer: bytes, unless text was written."""
        if not self._answers:
            raise InputError(
                "METEOR has no answer left to read, and the Java process would wait for ever. "
                "SCORE gives one line; EVAL gives one for each item, then one for the corpus."
            )
        line = f"{self._answers.popleft()}\n"
        return line if self._is_text else line.encode()

    def flush(self) -> None:
        """There is nothing to flush, close or stop."""

    close = kill = terminate = poll = flush

    def wait(self, timeout: float | None = None) -> int:
        return 0

    def __getattr__(self, name: str) -> Any:
        raise MissingAttributeError(f"{name} of METEOR's Java process, since it runs no Java")
