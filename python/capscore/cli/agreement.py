"""`capscore agreement`."""

import argparse
from typing import get_args

from capscore.analysis.agreeing import agreement
from capscore.analysis.agreement_table import Pool
from capscore.analysis.correlation import RESAMPLES, Statistic
from capscore.cli import common
from capscore.cli.compare import RESAMPLING, add_resampling_arguments
from capscore.cli.inputs import add_reading_arguments, read_options

_PASSED_ON = ("statistic", "pool", "baseline", "rating_field", "pair_fields", *RESAMPLING)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("candidates", help="a file of the candidates that people judged")
    parser.add_argument(
        "references", nargs="*", help="files of references; none if the first file holds both"
    )
    parser.add_argument(
        "--ratings", metavar="FILE", help="a number or a list for each id, or a row for each rating"
    )
    parser.add_argument(
        "--rating-field",
        action="append",
        metavar="NAME",
        help="the field of the ratings, in that file or else in the candidates' (repeatable)",
    )
    parser.add_argument(
        "--statistic",
        choices=get_args(Statistic),
        default="kendall-c",
        help="accuracy is for items of two candidates, labelled 0 or 1 for the one that people "
        "prefer (default: %(default)s)",
    )
    parser.add_argument(
        "--pair-fields", nargs=2, metavar="NAME", help="the two candidates, if they are in no list"
    )
    parser.add_argument(
        "--pool",
        choices=get_args(Pool),
        default="each",
        help="count each of an item's ratings, or their mean (default: %(default)s)",
    )
    parser.add_argument(
        "--baseline",
        metavar="KEY",
        default="Length",
        help="the score to test the others against (default: %(default)s)",
    )
    common.add_scoring_arguments(parser)
    common.add_df_argument(parser)
    parser.add_argument("--images", metavar="DIR", help="the pictures, for CLIPScore")
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    add_resampling_arguments(parser, RESAMPLES)
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> int:
    found = agreement(
        args.candidates,
        common.as_files(args.references),
        args.ratings,
        common.chosen_metrics(args),
        read=read_options(args),
        **common.scoring_options(args),
        **{name: getattr(args, name) for name in _PASSED_ON},
    )
    if args.json:
        common.print_json(found.to_dict())
    else:
        print(found.to_text())
    return 0
