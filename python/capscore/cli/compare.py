"""`capscore compare`."""

import argparse
from pathlib import Path
from typing import Any

from capscore.analysis.significance import CONFIDENCE, RESAMPLES, compare
from capscore.analysis.systems import distinct
from capscore.cli.common import add_df_argument, add_scoring_arguments, chosen_metrics, print_json
from capscore.cli.inputs import add_reading_arguments, read_options
from capscore.errors import InputError, warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_system_arguments(parser)
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument("--json", action="store_true", help="print JSON instead of a table")
    formats.add_argument("--markdown", action="store_true", help="print the table in Markdown")
    formats.add_argument("--latex", action="store_true", help="print a table for a paper")
    parser.add_argument(
        "--details", action="store_true", help="also compare precisions, recalls and categories"
    )


def add_system_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments that `system_options` reads."""
    parser.add_argument(
        "systems", nargs="*", metavar="SYSTEM", help="files of candidates, the baseline first"
    )
    parser.add_argument(
        "--references",
        nargs="+",
        action="extend",
        required=True,
        metavar="FILE",
        help="files of references",
    )
    parser.add_argument(
        "--name", action="append", help="what to call a system (once for each, in order)"
    )
    parser.add_argument(
        "--common", action="store_true", help="use only the items that every system has"
    )
    add_scoring_arguments(parser)
    add_df_argument(parser)
    group = parser.add_argument_group("resampling")
    group.add_argument(
        "--resamples", type=int, default=RESAMPLES, metavar="N", help="default: %(default)s"
    )
    group.add_argument(
        "--confidence", type=float, default=CONFIDENCE, metavar="LEVEL", help="default: %(default)s"
    )
    group.add_argument("--seed", type=int, default=0, metavar="N", help="default: %(default)s")
    add_reading_arguments(parser)


def system_options(args: argparse.Namespace) -> dict[str, Any]:
    """The arguments that `capscore.compare` and `capscore.report` share."""
    systems, references = args.systems, args.references
    if len(systems) == 1 and len(references) > 1:
        warn(
            f"{systems[0]} is the only system, and all {len(references)} files after --references "
            "are read as references. If one of them is a system, put it before --references."
        )
    if not systems:  # In "--references FILE SYSTEM...", the flag has taken the systems too.
        references, systems = references[:1], references[1:]
    if not systems:
        raise InputError("no system was given. Name a file of candidates before --references.")
    if args.name and len(args.name) != len(systems):
        raise InputError(
            f"there are {len(systems)} systems and {len(args.name)} names. Give --name once for "
            "each system, in the same order."
        )
    return {
        "systems": dict(zip(distinct(args.name), systems, strict=True)) if args.name else systems,
        "references": references[0] if len(references) == 1 else list(map(Path, references)),
        "metrics": chosen_metrics(args),
        "resamples": args.resamples,
        "confidence": args.confidence,
        "seed": args.seed,
        "common": args.common,
        "tokenizer": args.tokenizer,
        "threads": args.threads,
        "read": read_options(args),
    }


def run(args: argparse.Namespace) -> int:
    comparison = compare(**system_options(args))
    if args.json:
        print_json(comparison.to_dict(details=args.details))
    elif args.markdown:
        print(comparison.to_markdown(details=args.details))
    elif args.latex:
        print(comparison.to_latex(details=args.details))
    else:
        print(comparison.to_text(details=args.details))
    return 0
