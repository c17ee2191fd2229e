"""`capscore score`."""

import argparse
import json
import re
import sys
from pathlib import Path

from capscore._formatting import printable
from capscore.api import make_job, score_job
from capscore.cli.common import (
    add_df_argument,
    add_scoring_arguments,
    chosen_metrics,
    print_scores,
    print_table,
)
from capscore.cli.inputs import add_reading_arguments, read_options
from capscore.engine import Plan
from capscore.errors import warn
from capscore.result import Result, item_records, item_values, shown, shown_keys


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "candidates", help="a file of candidates, a quoted pattern, a folder, a URL, or - for stdin"
    )
    parser.add_argument(
        "references", nargs="*", help="files of references; none if the first file holds both"
    )
    add_scoring_arguments(parser)
    add_df_argument(parser)
    parser.add_argument("--images", metavar="FOLDER", help="the pictures, for CLIPScore")
    parser.add_argument("--by", metavar="FIELD", help="also score each group as its own corpus")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="score shards on this Dask cluster")
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    parser.add_argument("--per-item", action="store_true", help="also print each item's scores")
    parser.add_argument(
        "--details", action="store_true", help="also print precisions, recalls and categories"
    )
    parser.add_argument(
        "--output",
        metavar="FILE",
        help="write each item's scores to a .jsonl, .csv, .tsv or .parquet file; with a * in the "
        "name, to one for each shard",
    )
    parser.add_argument(
        "--keep",
        action="append",
        default=[],
        metavar="FIELD",
        help="another field of the input to write to the output (repeatable)",
    )
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> int:
    threads = 1 if args.threads is None and args.scheduler is not None else args.threads
    plan = Plan(chosen_metrics(args), args.tokenizer, threads, args.split)
    job = make_job(plan, args.by, args.output, args.keep, items=args.per_item, details=args.details)
    _warn_of_shards(args.candidates, args.references)
    # A list of strings could be taken for captions.
    files = [name if "://" in name else Path(name) for name in args.references]
    references = files[0] if len(files) == 1 else files or None
    result = score_job(
        job, args.candidates, references, read_options(args), args.scheduler, args.output
    )
    (_print_as_json if args.json else _print_for_people)(result, args.details, args.per_item)
    return 0


def _warn_of_shards(candidates: str, references: list[str]) -> None:
    """Shards without ids pair by position, so a pattern that the shell expands can give a score."""
    numbers = re.compile(r"[0-9a-f]{8,}|\d+")
    shape = numbers.sub("0", candidates)
    if alike := [one for one in references if one != candidates and numbers.sub("0", one) == shape]:
        warn(
            f"{alike[0]} is read as references for {candidates}. If both are shards of the "
            "candidates, give one pattern for them in quotes, such as 'part-*.jsonl'."
        )


def _print_as_json(result: Result, details: bool, per_item: bool) -> None:
    encode = json.JSONEncoder(allow_nan=False, default=str).encode
    document = encode(result.to_dict(details=details))
    if not per_item:
        print(document)
        return
    separator = f'{document[:-1]}, "items": ['
    for record in item_records(result, shown_keys(result, details)):
        sys.stdout.write(separator + encode(record))
        separator = ", "
    print("]}")


def _print_for_people(result: Result, details: bool, per_item: bool) -> None:
    keys = shown_keys(result, details)
    if per_item:
        columns = [[shown(result, key, x) for x in item_values(result, key)] for key in keys]
        ids = (printable(str(item)) for item in result.ids)
        print_table([["id", *keys], *zip(ids, *columns, strict=True)])
        print()
    print_scores(result, keys)
