"""`capscore score`."""

import argparse
import json
import sys

from capscore._formatting import printable
from capscore.api import score
from capscore.cli import common
from capscore.cli.inputs import add_reading_arguments, read_options
from capscore.errors import InputError
from capscore.result import Result, item_records, item_values, shown_keys


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "candidates", help="a file of candidates, a quoted pattern, a folder, a URL, or - for stdin"
    )
    parser.add_argument(
        "references", nargs="*", help="files of references; none if the first file holds both"
    )
    common.add_scoring_arguments(parser)
    common.add_complete_argument(parser)
    common.add_df_argument(parser)
    parser.add_argument("--images", metavar="FOLDER", help="the pictures, for CLIPScore")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="score shards on this Dask cluster")
    parser.add_argument("--per-item", action="store_true", help="also print each item's scores")
    common.add_output_arguments(parser, "item")
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> int:
    if args.per_item and args.scheduler is not None and args.output is not None:
        raise InputError(
            "on a cluster, the items' scores go only to --output. Leave --per-item out."
        )
    result = score(
        args.candidates,
        common.as_files(args.references),
        common.chosen_metrics(args),
        **common.scoring_options(args),
        **common.output_options(args),
        read=read_options(args),
        complete=args.complete,
        scheduler=args.scheduler,
        per_item=args.per_item,
    )
    (_print_as_json if args.json else _print_for_people)(result, args.details, args.per_item)
    return 0


def _print_as_json(result: Result, details: bool, per_item: bool) -> None:
    encode = json.JSONEncoder(allow_nan=False, default=str).encode
    document = encode(result.to_dict(details=details))
    if not per_item:
        print(document)
        return
    separator = f'{document[:-1]}, "items": ['
    for record in item_records(result, [key.name for key in shown_keys(result, details)]):
        sys.stdout.write(separator + encode(record))
        separator = ", "
    print("]}")


def _print_for_people(result: Result, details: bool, per_item: bool) -> None:
    keys = shown_keys(result, details)
    if per_item:
        columns = [list(map(key.show, item_values(result, key.name))) for key in keys]
        ids = (printable(str(item)) for item in result.ids)
        common.print_table([["id", *(key.name for key in keys)], *zip(ids, *columns, strict=True)])
        print()
    common.print_scores(result, keys)
