"""`capscore report`."""

import argparse
import sys

from capscore.analysis.page import report
from capscore.cli.compare import (
    add_design_arguments,
    add_system_arguments,
    design_options,
    system_options,
)
from capscore.errors import without_secrets


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_system_arguments(parser)
    add_design_arguments(parser)
    parser.add_argument(
        "--output", default="report.html", metavar="FILE", help="default: %(default)s"
    )
    parser.add_argument(
        "--images", metavar="DIR", help="a folder of pictures named after the items' ids"
    )
    parser.add_argument("--title", help="default: the systems' names")


def run(args: argparse.Namespace) -> int:
    options = system_options(args, shows_images=True) | design_options(args)
    report(**options, output=args.output, images=args.images, title=args.title)
    print(f"capscore: wrote {without_secrets(args.output)}", file=sys.stderr)
    return 0
