"""`capscore score`."""

import argparse
import gc
import json
import sys
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from capscore.analysis.formatting import finite, hundredfold, printable
from capscore.cli.common import (
    add_df_argument,
    add_scoring_arguments,
    chosen_metrics,
    print_scores,
    print_table,
    scores_document,
)
from capscore.cli.inputs import add_reading_arguments, read_options
from capscore.engine import Plan
from capscore.result import Result, item_count, item_values
from capscore.scoring import run as run_plan

# More items than this are turned into Python's numbers a block at a time.
_BLOCK = 50_000
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "candidates", help="a file of candidates, a quoted pattern of shards, or - for stdin"
    )
    parser.add_argument(
        "references", nargs="*", help="files of references; none if the first file holds both"
    )
    add_scoring_arguments(parser)
    add_df_argument(parser)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="score shards on this Dask cluster")
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    parser.add_argument("--per-item", action="store_true", help="also print each item's scores")
    parser.add_argument(
        "--details", action="store_true", help="also print precisions, recalls and categories"
    )
    parser.add_argument(
        "--output", metavar="FILE", help="write each item's scores to a .jsonl, .csv or .tsv file"
    )
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> int:
    if args.output is not None:
        _check_output(args)
    one_thread = args.threads is None and args.scheduler is not None
    plan = Plan(chosen_metrics(args), args.tokenizer, 1 if one_thread else args.threads)
    plan.keeps_candidates = args.output is not None
    files = [Path(name) for name in args.references]
    references = files[0] if len(files) == 1 else files or None
    options, usual = read_options(args), gc.get_threshold()
    # Records hold no cycles, and searching them for some takes an eighth of a large run.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        result, texts = run_plan(plan, args.candidates, references, options, args.scheduler)
    finally:
        gc.set_threshold(*usual)
    keys = [*result, *result.details] if args.details else list(result)
    if args.output is not None:
        from capscore.writers import item_writer

        with item_writer(args.output, ["id", "candidate", *keys]) as write:
            write(zip(result.ids, texts, *_columns(result, keys), strict=True))
    (_print_as_json if args.json else _print_for_people)(result, keys, args.per_item)
    return 0


def _check_output(args: argparse.Namespace) -> None:
    from capscore.streaming import find_shards
    from capscore.writers import check_output

    sharded = not args.references and args.scheduler is None
    inputs = find_shards(args.candidates) if sharded else [args.candidates, *args.references]
    check_output(args.output, inputs)


def _columns(result: Result, keys: Sequence[str]) -> list[Iterator[float]]:
    def blocks(key: str) -> Iterator[list[float]]:
        if item_count(result) <= _BLOCK:
            yield item_values(result, key)
            return
        values = result.per_item[key]
        for start in range(0, len(values), _BLOCK):
            yield values[start : start + _BLOCK].tolist()

    return [chain.from_iterable(blocks(key)) for key in keys]


def _items(result: Result, keys: Sequence[str]) -> Iterator[tuple[Any, ...]]:
    return zip(result.ids, *_columns(result, keys), strict=True)


def _print_as_json(result: Result, keys: Sequence[str], per_item: bool) -> None:
    encode = json.JSONEncoder(allow_nan=False, default=str).encode
    document = encode(scores_document(result, keys))
    if not per_item:
        print(document)
        return
    separator = f'{document[:-1]}, "items": ['
    for item, *values in _items(result, keys):
        entry = {"id": item, **dict(zip(keys, map(finite, values), strict=True))}
        sys.stdout.write(separator + encode(entry))
        separator = ", "
    print("]}")


def _print_for_people(result: Result, keys: Sequence[str], per_item: bool) -> None:
    if per_item:
        rows = [
            [printable(str(item)), *map(hundredfold, values)]
            for item, *values in _items(result, keys)
        ]
        print_table([["id", *keys], *rows])
        print()
    print_scores(result, keys)
