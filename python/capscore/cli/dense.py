"""`capscore dense`."""

import argparse
from collections.abc import Sequence
from typing import Any, get_args

from capscore.cli import common
from capscore.readers import ReadOptions
from capscore.result import shown_keys
from capscore.tasks.dense import score_dense
from capscore.tasks.dense.scoring import METRICS, THRESHOLDS, Protocol
from capscore.tasks.dense.soda import Soda


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("predictions", help="a submission in ActivityNet's layout, or - for stdin")
    parser.add_argument("references", nargs="+", help="one file for each set of annotations")
    common.add_scoring_arguments(parser, METRICS)
    common.add_complete_argument(parser)
    add_protocol_arguments(parser)
    common.add_output_arguments(parser, "video")
    parser.add_argument("--encoding", metavar="NAME", help="of files that are not Unicode")
    parser.add_argument("--split", metavar="NAME", help="use only the references of this subset")


def add_protocol_arguments(parser: argparse.ArgumentParser, others: Sequence[str] = ()) -> None:
    """Add the flags that `protocol_options` reads. `others` are other tasks' protocols."""
    group = parser.add_argument_group("dense video")
    group.add_argument(
        "--protocol",
        choices=(*get_args(Protocol), *others),
        help="the challenge's script (default: 2018)" + (", or that of regions" if others else ""),
    )
    group.add_argument(
        "--soda",
        choices=get_args(Soda),
        help="what SODA_c makes of several reference files (default: best)",
    )
    group.add_argument(
        "--thresholds",
        type=numbers,
        metavar="NUMBERS",
        help=f"of temporal IoU, separated by commas (default: {','.join(map(str, THRESHOLDS))})",
    )


def protocol_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords of `score_dense` that were given as flags."""
    given = {name: getattr(args, name) for name in ("protocol", "soda", "thresholds")}
    return {name: value for name, value in given.items() if value is not None}


def numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"expected numbers such as 0.3,0.5, not {text!r}"
        ) from None


def run(args: argparse.Namespace) -> int:
    result = score_dense(
        args.predictions,
        common.as_files(args.references),
        common.chosen_metrics(args),
        **protocol_options(args),
        **common.scoring_options(args),
        **common.output_options(args),
        read=ReadOptions(encoding=args.encoding, split=args.split),
        complete=args.complete,
    )
    if args.json:
        common.print_json(result.to_dict(details=args.details))
    else:
        common.print_scores(result, shown_keys(result, args.details), "video")
    return 0
