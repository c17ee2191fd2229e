"""Matching events by their times."""

from collections.abc import Sequence

from capscore.tasks.dense.events import Event

# A row for each predicted event and a column for each reference event.
Matrix = list[list[float]]


def overlaps(predicted: Sequence[Event], references: Sequence[Event]) -> Matrix:
    """Temporal intersection over union.

    The 1e-8 is the challenge's: because of it, an overlap of exactly a half stays under 0.5.
    """
    matrix = []
    for start, end, _ in predicted:
        row = []
        for other_start, other_end, _ in references:
            shared = (end if end < other_end else other_end) - (
                start if start > other_start else other_start
            )
            if shared > 0:
                span = max(end, other_end) - min(start, other_start)
                row.append(shared / (min(span, other_end - other_start + end - start) + 1e-8))
            else:
                row.append(0.0)
        matrix.append(row)
    return matrix


def detection(matrices: Sequence[Matrix], thresholds: Sequence[float]) -> list[list[float]]:
    """At each threshold, precision and recall, each from the reference file that suits it best."""
    best = [[0.0, 0.0] for _ in thresholds]
    for matrix in matrices:
        if matrix and matrix[0]:
            for side, lines in enumerate((matrix, zip(*matrix, strict=True))):
                closest = list(map(max, lines))
                for shares, threshold in zip(best, thresholds, strict=True):
                    share = sum(map(threshold.__lt__, closest)) / len(closest)
                    if share > shares[side]:
                        shares[side] = share
    return best
