"""Flags and output that several commands share."""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from typing import Any, get_args

from capscore import tokenizers
from capscore._formatting import counted, printable
from capscore.errors import Allow, InputError
from capscore.metrics.base import Metric
from capscore.metrics.registry import DEFAULT, FROM_FILES, NAMED, resolve
from capscore.result import Key, Result, fold, item_count, scale_note
from capscore.writers import check_not_an_input


def add_scoring_arguments(
    parser: argparse.ArgumentParser, default: Sequence[str] = DEFAULT
) -> None:
    """Add the flags that `scoring_options` and `chosen_metrics` read."""
    parser.add_argument(
        "--metrics",
        metavar="NAMES",
        help=f"separated by commas, from: {', '.join([*NAMED, *FROM_FILES])}, column:FIELD, "
        f"package.module:Name; NAME@TOKENIZER gives one its own tokenizer "
        f"(default: {','.join(default)})",
    )
    parser.add_argument(
        "--objects",
        action="append",
        metavar="FILE",
        help="for chair: COCO's instances, or JSON that lists each id's categories (repeatable)",
    )
    parser.add_argument(
        "--judge",
        action="append",
        metavar="FILE",
        help="for judge: TOML or JSON with the prompt, model, base_url and other arguments of "
        "capscore.metrics.Judge (repeatable)",
    )
    parser.add_argument(
        "--tokenizer",
        default="ptb",
        metavar="NAME",
        help=f"one of: {', '.join(tokenizers.NAMES)}, spacy:LANG (default: ptb)",
    )
    parser.add_argument("--threads", type=int, metavar="N", help="default: one for each core")
    parser.add_argument(
        "--allow",
        action="append",
        metavar="KIND",
        help="score text that would stop the command as it is, as pycocoevalcap would: "
        f"{', '.join(get_args(Allow))} (repeatable)",
    )


def scoring_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords that every public function takes."""
    allow = ",".join(args.allow) if args.allow else None
    return {"tokenizer": args.tokenizer, "threads": args.threads, "allow": allow}


def add_complete_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--complete", action="store_true", help="demand exactly one candidate for every item"
    )


def add_output_arguments(parser: argparse.ArgumentParser, noun: str) -> None:
    """Add the flags that `output_options` reads. `noun` is what the command's items are."""
    parser.add_argument("--by", metavar="FIELD", help="also score each group as its own corpus")
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    parser.add_argument("--details", action="store_true", help="also give the secondary scores")
    parser.add_argument(
        "--output",
        metavar="FILE",
        help=f"write each {noun}'s scores to a .jsonl, .csv, .tsv or .parquet file; with a * in "
        "the name, to one for each shard",
    )
    parser.add_argument(
        "--keep",
        action="append",
        default=[],
        metavar="FIELD",
        help="another field of the input to write to the output (repeatable)",
    )


def output_options(args: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in ("by", "output", "keep", "details")}


def as_files(names: Sequence[str]) -> Any:
    """One file, a list of several, or None. In a list, a plain string could pass for a caption."""
    if len(names) <= 1:
        return next(iter(names), None)
    from pathlib import Path

    return [name if "://" in name or name == "-" else Path(name) for name in names]


def add_df_argument(parser: argparse.ArgumentParser) -> None:
    """Add `--df`, which `chosen_metrics` reads."""
    parser.add_argument(
        "--df", metavar="FILE", help="fixed document frequencies for CIDEr: saved, or a pickle"
    )


def chosen_metrics(
    args: argparse.Namespace, *, shows_images: bool = False
) -> Sequence[Metric] | None:
    """What `--metrics` stands for, with the files of other flags, or None for the default."""
    images, df = getattr(args, "images", None), getattr(args, "df", None)
    if images is not None and not shows_images and "clipscore" not in fold(args.metrics or ""):
        raise InputError("--images is for CLIPScore. Add it to --metrics, or leave --images out.")
    wanted = _with_files(args)
    if wanted is None and df is None:
        return None
    # As under `python -m`, a module in the working folder can be named. It hides no package.
    if ":" in (args.metrics or "") and os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    metrics = resolve(wanted, images)
    if df is None:
        return metrics
    from capscore.frequencies import DocumentFrequencies
    from capscore.metrics.frequencies import NgramPool

    if not any(isinstance(metric.pool, NgramPool) for metric in metrics):
        raise InputError("--df is for CIDEr. Add cider to --metrics, or leave --df out.")
    if getattr(args, "output", None):
        check_not_an_input([args.output], [df])
    table = DocumentFrequencies.load(df)
    return [one.with_counts(table) if isinstance(one.pool, NgramPool) else one for one in metrics]


def _with_files(args: argparse.Namespace) -> list[str | Metric] | None:
    """The names in `--metrics`, with an object for each that needs a file and has been given it."""
    names = [name.strip() for name in (args.metrics or "").split(",") if name.strip()]
    made: dict[str, list[Metric]] = {}
    for name, (flag, _) in FROM_FILES.items():
        files = getattr(args, flag.removeprefix("--"))
        if not files:
            continue
        if name not in map(str.lower, names):
            raise InputError(f"{flag} is for {name}. Add that to --metrics, or leave {flag} out.")
        if getattr(args, "output", None):
            check_not_an_input([args.output], files)
        made[name] = _of_files(name, files)
    if args.metrics is None:
        return None
    return [one for name in names for one in made.get(name.lower(), [name])]


def _of_files(name: str, files: list[str]) -> list[Metric]:
    if name == "chair":
        from capscore.metrics.chair import Chair

        return [Chair(files)]
    from capscore.metrics.judge.settings import read_judge

    return list(map(read_judge, files))


def print_scores(result: Result, keys: Sequence[Key], noun: str = "item") -> None:
    """Print a result for people. `noun` is what its items are."""
    columns = [result, *result.groups.values()]
    heads = ["All x100", *map(str, result.groups)] if result.groups else ["Score x100"]
    rows = [[key.name, *(key.show(one[key.name]) for one in columns)] for key in keys]
    if result.groups:
        rows.append([f"{noun}s", *(f"{item_count(one):,}" for one in columns)])
    print_table([["Metric", *map(printable, heads)], *rows])
    if any(key.factor == 1 for key in keys):
        print(scale_note(keys))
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
