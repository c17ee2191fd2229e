"""`capscore grounding`."""

import argparse
from typing import Any

from capscore.cli import common
from capscore.cli.dense import numbers
from capscore.readers import ReadOptions
from capscore.result import Result, shown_keys
from capscore.tasks.boxes.coordinates import ORDERS
from capscore.tasks.grounding import ALLOWED, THRESHOLDS, score_grounding
from capscore.tasks.grounding.answers import STYLES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("predictions", help="a box or a text for each expression, or - for stdin")
    parser.add_argument("references", nargs="+", help="each expression's box")
    add_convention_arguments(parser, required=True)
    parser.add_argument(
        "--thresholds",
        type=numbers,
        default=THRESHOLDS,
        metavar="NUMBERS",
        help="of IoU, separated by commas (default: 0.5)",
    )
    parser.add_argument("--threads", type=int, metavar="N", help="default: one for each core")
    parser.add_argument(
        "--allow",
        action="append",
        choices=ALLOWED,
        help="score boxes that would stop the command as they are (repeatable)",
    )
    common.add_complete_argument(parser)
    common.add_output_arguments(parser, "expression")
    add_field_arguments(parser, "an expression; A+B joins two", "answers", "reference boxes")


def add_convention_arguments(parser: argparse.ArgumentParser, *, required: bool = False) -> None:
    group = parser.add_argument_group(
        "boxes",
        f"A convention is {', '.join(ORDERS)}. Those are in pixels; xyxy/1000 and the like run "
        "from 0 to that number across the image.",
    )
    group.add_argument(
        "--predicted",
        required=required,
        metavar="CONVENTION",
        help=f"of the predicted boxes; for referring expressions also {', '.join(STYLES)}",
    )
    group.add_argument(
        "--reference", required=required, metavar="CONVENTION", help="of the reference boxes"
    )


def add_field_arguments(
    parser: argparse.ArgumentParser, item: str, predictions: str, references: str
) -> None:
    """Add the flags that `field_options` reads. The other arguments say what the fields hold."""
    group = parser.add_argument_group("reading files")
    for flag, meaning in (
        ("--id-field", f"the field that identifies {item}"),
        ("--caption-field", f"the field that holds the {predictions}"),
        ("--reference-field", f"the field that holds the {references}"),
        ("--encoding", "of files that are not Unicode"),
    ):
        group.add_argument(flag, metavar="NAME", help=meaning)


def field_options(args: argparse.Namespace) -> ReadOptions:
    names = ("id_field", "caption_field", "reference_field", "encoding")
    return ReadOptions(**{name: getattr(args, name) for name in names})


def box_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords that `score_grounding` and `score_regions` share."""
    names = ("predicted", "reference", "thresholds", "complete")
    given = {name: getattr(args, name) for name in names}
    return {**given, **common.output_options(args), "read": field_options(args)}


def show(result: Result, args: argparse.Namespace, noun: str) -> None:
    if args.json:
        common.print_json(result.to_dict(details=args.details))
    else:
        common.print_scores(result, shown_keys(result, args.details), noun)


def run(args: argparse.Namespace) -> int:
    references = common.as_files(args.references)
    result = score_grounding(
        args.predictions, references, threads=args.threads, allow=args.allow, **box_options(args)
    )
    show(result, args, "expression")
    return 0
