"""`capscore explain`."""

import argparse

from capscore.analysis.explanation import explain
from capscore.cli import common
from capscore.cli.inputs import add_reading_arguments, read_options
from capscore.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("candidate", help="the caption to explain")
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--reference", action="append", metavar="TEXT", help="a reference caption (repeatable)"
    )
    source.add_argument(
        "--corpus", metavar="FILE", help="a whole set's references, which give CIDEr its weights"
    )
    parser.add_argument(
        "--id", help="the candidate's item in --corpus, or alone its image for CHAIR"
    )
    common.add_df_argument(parser)
    parser.add_argument("--images", metavar="DIR", help="the pictures, for CLIPScore")
    common.add_scoring_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print JSON instead of text")
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> int:
    if (args.corpus and args.id is None) or (args.reference and args.id is not None):
        raise InputError("--corpus and --id go together: a file of references and an item in it")
    explanation = explain(
        args.candidate,
        args.reference or args.corpus or [],
        common.chosen_metrics(args),
        item=args.id,
        **common.scoring_options(args),
        read=read_options(args),
    )
    if args.json:
        common.print_json(explanation.to_dict())
    else:
        print(explanation)
    return 0
