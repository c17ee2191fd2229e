"""METEOR 1.5's jar: a conversation on the standard streams, or a report on two files."""

import io
import math
import sys

from capscore._native import Rows
from capscore.compat import _meteor, _notice
from capscore.compat._errors import CaptionsError
from capscore.compat._java import data, jars, streams
from capscore.compat._java.calls import Call
from capscore.compat._scoring import totals

_HEADER = """\
Meteor version: 1.5

Eval ID:        meteor-1.5-wo-en-norm-0.85_0.2_0.6_0.75-ex_st_sy_pa-1.0_0.6_0.8_0.6

Language:       English
Format:         plaintext
Task:           Ranking
Modules:        exact stem synonym paraphrase
Weights:        1.0 0.6 0.8 0.6
Parameters:     0.85 0.2 0.6 0.75

"""
_TABLE_HEAD = """
System level statistics:


           Test Matches                  Reference Matches
Stage      Content  Function    Total    Content  Function    Total
"""
_WEIGHTS = (1.0, 0.6, 0.8, 0.6)
_ALPHA, _BETA, _GAMMA, _DELTA = 0.85, 0.2, 0.6, 0.75


def run(call: Call) -> None:
    data.load(call)
    _notice.note("tool", "METEOR")
    if "-stdio" in call.options:
        _converse(one_line=call.jar == jars.ONE_LINE_METEOR)
    else:
        _score_files(call)


def _converse(one_line: bool) -> None:
    for number, line in enumerate(streams.questions(), 1):
        question = line.removesuffix("\n")
        try:
            answers = _meteor.answer(question, one_line=one_line, ids=[number])
        except CaptionsError as error:
            raise streams.UnansweredError(f"METEOR cannot score {error}", question) from None
        streams.write(sys.stdout, "\n".join(answers) + "\n")


def _lines(path: str) -> list[str]:
    return [line.removesuffix("\n") for line in io.StringIO(streams.read(path), newline=None)]


def _score_files(call: Call) -> None:
    candidates, references = map(_lines, call.files)
    each, is_quiet = int(call.options.get("-r", 1)), "-q" in call.options
    if len(references) != each * len(candidates):
        streams.write(sys.stdout, "" if is_quiet else _HEADER)
        streams.write(sys.stderr, "Error: test and reference not same length\n")
        return
    groups = [references[start : start + each] for start in range(0, len(references), each)]
    rows = _meteor.count(candidates, groups, range(1, len(candidates) + 1))
    pooled, items = _meteor.scores(rows)
    final, segments = _meteor.spelled(pooled), map(_meteor.spelled, items)
    if is_quiet:
        streams.write(sys.stderr, "".join(f"{score}\n" for score in segments))
        streams.write(sys.stdout, f"{final}\n")
        return
    listed = "".join(f"Segment {n} score:\t{score}\n" for n, score in enumerate(segments, 1))
    streams.write(sys.stdout, f"{_HEADER}{listed}{_summary(rows)}\n{'Final score:':24}{final}\n")


def _summary(rows: Rows) -> str:
    """The table of matches, and the steps from the pooled counts to the score."""
    sums = list(map(int, totals(rows).sums()))
    # Each stage has the candidate's and the reference's content words, then their function words.
    stages = [sums[start : start + 4] for start in range(4, 20, 4)]
    table = [*enumerate(stages, 1), ("Total", [*map(sum, zip(*stages, strict=True))])]
    lines = [
        f"{label:<7}{_cells(*counts[::2])}{_cells(*counts[1::2])}\n" for label, counts in table
    ]

    precision, recall = (_matched_share(sums, stages, side) for side in (0, 1))
    chunks, matched = sums[20] - sums[23], (sums[21] + sums[22]) / 2
    f1, f_mean, penalty = math.nan, 0.0, math.nan
    if matched:
        f1 = 2 * precision * recall / (precision + recall)
        f_mean = 1 / ((1 - _ALPHA) / precision + _ALPHA / recall)
        penalty = _GAMMA * (chunks / matched) ** _BETA
    steps = {
        "Test words:": sums[0],
        "Reference words:": sums[1],
        "Chunks:": chunks,
        "Precision:": precision,
        "Recall:": recall,
        "f1:": f1,
        "fMean:": f_mean,
        "Fragmentation penalty:": penalty,
    }
    lines += ["\n", *(f"{label:24}{_meteor.spelled(value)}\n" for label, value in steps.items())]
    return _TABLE_HEAD + "".join(lines)


def _cells(content: int, function: int) -> str:
    return f"{content:11}{function:10}{content + function:9}"


def _matched_share(sums: list[int], stages: list[list[int]], side: int) -> float:
    """Precision for side 0 and recall for side 1, added up in the Java tool's order."""
    matched = 0.0
    for column, share in (side, _DELTA), (side + 2, 1 - _DELTA):
        for counts, weight in zip(stages, _WEIGHTS, strict=True):
            matched += counts[column] * weight * share
    words, function_words = sums[side], sums[side + 2]
    length = _DELTA * (words - function_words) + (1 - _DELTA) * function_words
    return matched / length if length else math.nan
