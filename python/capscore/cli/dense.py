"""`capscore dense`."""

import argparse
from typing import Any, get_args

from capscore.cli.common import add_scoring_arguments, chosen_metrics, print_json, print_scores
from capscore.dense.scoring import METRICS, THRESHOLDS, Protocol, score_dense
from capscore.dense.soda import Soda
from capscore.readers import ReadOptions
from capscore.result import item_values, shown_keys
from capscore.writers import check_output, item_writer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("predictions", help="a submission in ActivityNet's layout, or - for stdin")
    parser.add_argument("references", nargs="+", help="one file for each set of annotations")
    add_scoring_arguments(parser, METRICS)
    add_protocol_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    parser.add_argument("--details", action="store_true", help="also print each threshold's scores")
    parser.add_argument(
        "--output", metavar="FILE", help="write each video's scores to a .jsonl, .csv or .tsv file"
    )
    parser.add_argument("--encoding", metavar="NAME", help="of files that are not Unicode")
    parser.add_argument("--split", metavar="NAME", help="use only the references of this subset")


def add_protocol_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags that `protocol_options` reads."""
    group = parser.add_argument_group("dense video")
    group.add_argument(
        "--protocol", choices=get_args(Protocol), help="the challenge's script (default: 2018)"
    )
    group.add_argument(
        "--soda",
        choices=get_args(Soda),
        help="what SODA_c makes of several reference files (default: best)",
    )
    group.add_argument(
        "--thresholds",
        type=_numbers,
        metavar="NUMBERS",
        help=f"of temporal IoU, separated by commas (default: {','.join(map(str, THRESHOLDS))})",
    )


def protocol_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords of `score_dense` that were given as flags."""
    given = {name: getattr(args, name) for name in ("protocol", "soda", "thresholds")}
    return {name: value for name, value in given.items() if value is not None}


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"expected numbers such as 0.3,0.5, not {text!r}"
        ) from None


def run(args: argparse.Namespace) -> int:
    if args.output:
        check_output(args.output, [args.predictions, *args.references])
    result = score_dense(
        args.predictions,
        args.references,
        chosen_metrics(args) if args.metrics is not None else None,
        **protocol_options(args),
        tokenizer=args.tokenizer,
        threads=args.threads,
        read=ReadOptions(encoding=args.encoding, split=args.split),
    )
    keys = shown_keys(result, args.details)
    if args.output:
        with item_writer(args.output, ["id", *keys]) as write:
            write(zip(result.ids, *(item_values(result, key) for key in keys), strict=True))
    if args.json:
        print_json(result.to_dict(details=args.details))
    else:
        print_scores(result, keys, "video")
    return 0
