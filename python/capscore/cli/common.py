"""Flags and output that several commands share."""

import argparse
import json
import math
from collections.abc import Sequence

from capscore import tokenizers
from capscore.metrics.registry import DEFAULT, NAMED


def add_scoring_arguments(parser: argparse.ArgumentParser) -> None:
    """Add `--metrics`, `--tokenizer` and `--threads`."""
    parser.add_argument(
        "--metrics",
        metavar="NAMES",
        help=f"separated by commas, from: {', '.join(NAMED)} (default: {','.join(DEFAULT)})",
    )
    parser.add_argument(
        "--tokenizer",
        default="ptb",
        metavar="NAME",
        help=f"one of: {', '.join(tokenizers.NAMES)}, spacy:LANG (default: ptb)",
    )
    parser.add_argument("--threads", type=int, metavar="N", help="default: one for each core")


def finite(value: float) -> float | None:
    """The value for JSON, which has no NaN."""
    return value if math.isfinite(value) else None


def print_json(document: object) -> None:
    print(json.dumps(document, allow_nan=False, default=str))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """Print aligned columns: the first to the left, the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for first, *others in rows:
        cells = (cell.rjust(width) for cell, width in zip(others, widths[1:], strict=True))
        print("  ".join([first.ljust(widths[0]), *cells]).rstrip())
