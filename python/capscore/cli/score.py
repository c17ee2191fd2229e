"""`capscore score`."""

import argparse
from collections.abc import Iterator, Sequence
from typing import Any

from capscore.cli.common import add_scoring_arguments, finite, print_json, print_table
from capscore.cli.inputs import add_reading_arguments, read_options
from capscore.result import Result, item_count, item_values
from capscore.scoring import score


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("candidates", help="a file of candidates, or - for stdin")
    parser.add_argument(
        "references", nargs="*", help="files of references; none if the first file holds both"
    )
    add_scoring_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    parser.add_argument("--per-item", action="store_true", help="also print each item's scores")
    parser.add_argument(
        "--details", action="store_true", help="also print precisions, recalls and categories"
    )
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from pathlib import Path

    references = [Path(name) for name in args.references]
    result = score(
        args.candidates,
        references[0] if len(references) == 1 else references or None,
        args.metrics,
        tokenizer=args.tokenizer,
        threads=args.threads,
        read=read_options(args),
    )
    keys = [*result, *result.details] if args.details else list(result)
    (_print_as_json if args.json else _print_for_people)(result, keys, args.per_item)
    return 0


def _items(result: Result, keys: Sequence[str]) -> Iterator[tuple[Any, ...]]:
    return zip(result.ids, *(item_values(result, key) for key in keys), strict=True)


def _print_as_json(result: Result, keys: Sequence[str], per_item: bool) -> None:
    document: dict[str, object] = {
        "scores": {key: finite(result[key]) for key in keys},
        "signature": result.signature,
    }
    if per_item:
        document["items"] = [
            {"id": item, **dict(zip(keys, map(finite, values), strict=True))}
            for item, *values in _items(result, keys)
        ]
    print_json(document)


def _print_for_people(result: Result, keys: Sequence[str], per_item: bool) -> None:
    if per_item:
        rows = [
            [_printable(str(item)), *(f"{100 * value:.2f}" for value in values)]
            for item, *values in _items(result, keys)
        ]
        print_table([["id", *keys], *rows])
        print()
    print_table([["Metric", "Score x100"], *([key, f"{100 * result[key]:.2f}"] for key in keys)])
    count = item_count(result)
    print(f"\n{count:,} item{'s' * (count != 1)}", end="")
    if result.unused_references:
        print(f"; {result.unused_references:,} more had references but no candidate", end="")
    print(f"\n{result.signature}")


def _printable(text: str) -> str:
    return text if text.isprintable() else repr(text)
