"""Flags and output that several commands share."""

import argparse
import json
import os
import sys
from collections.abc import Sequence

from capscore import tokenizers
from capscore._formatting import counted, printable
from capscore.errors import InputError
from capscore.metrics.base import Metric
from capscore.metrics.registry import DEFAULT, NAMED, resolve
from capscore.result import Result, item_count, shown, unscaled


def add_scoring_arguments(
    parser: argparse.ArgumentParser, default: Sequence[str] = DEFAULT
) -> None:
    """Add `--metrics`, `--tokenizer` and `--threads`."""
    parser.add_argument(
        "--metrics",
        metavar="NAMES",
        help=f"separated by commas, from: {', '.join(NAMED)}, column:FIELD, "
        f"package.module:Name; NAME@TOKENIZER gives one its own tokenizer "
        f"(default: {','.join(default)})",
    )
    parser.add_argument(
        "--tokenizer",
        default="ptb",
        metavar="NAME",
        help=f"one of: {', '.join(tokenizers.NAMES)}, spacy:LANG (default: ptb)",
    )
    parser.add_argument("--threads", type=int, metavar="N", help="default: one for each core")


def add_df_argument(parser: argparse.ArgumentParser) -> None:
    """Add `--df`, which `chosen_metrics` reads."""
    parser.add_argument(
        "--df", metavar="FILE", help="fixed document frequencies for CIDEr: saved, or a pickle"
    )


def chosen_metrics(args: argparse.Namespace) -> Sequence[Metric]:
    """The metrics that `--metrics` stands for, with any `--df` and `--images`."""
    # As under `python -m`, a module in the working folder can be named. It hides no package.
    if ":" in (args.metrics or "") and os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    metrics = resolve(args.metrics, getattr(args, "images", None))
    if getattr(args, "df", None) is None:
        return metrics
    from capscore.frequencies import DocumentFrequencies
    from capscore.metrics.frequencies import NgramPool

    if not any(isinstance(metric.pool, NgramPool) for metric in metrics):
        raise InputError("--df is for CIDEr. Add cider to --metrics, or leave --df out.")
    table = DocumentFrequencies.load(args.df)
    return [one.with_counts(table) if isinstance(one.pool, NgramPool) else one for one in metrics]


def print_scores(result: Result, keys: Sequence[str], noun: str = "item") -> None:
    """Print a result for people. `noun` is what its items are."""
    columns = [result, *result.groups.values()]
    heads = ["All x100", *map(str, result.groups)] if result.groups else ["Score x100"]
    rows = [[key, *(shown(one, key, one[key]) for one in columns)] for key in keys]
    if result.groups:
        rows.append([f"{noun}s", *(f"{item_count(one):,}" for one in columns)])
    print_table([["Metric", *map(printable, heads)], *rows])
    if note := unscaled(result, keys):
        print(f"x100{note}")
    print(f"\n{counted(item_count(result), noun)}", end="")
    if result.unused_references:
        print(f"; {result.unused_references:,} more had references but no candidate", end="")
    print(f"\n{result.signature}")


def print_json(document: object) -> None:
    print(json.dumps(document, allow_nan=False, default=str))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """Print aligned columns: the first to the left, the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for first, *others in rows:
        cells = (cell.rjust(width) for cell, width in zip(others, widths[1:], strict=True))
        print("  ".join([first.ljust(widths[0]), *cells]).rstrip())
