"""`capscore diagnose`."""

import argparse

from capscore.analysis.diagnosing import METRICS, diagnose
from capscore.cli import common
from capscore.cli.compare import add_system_arguments, system_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_system_arguments(parser, METRICS)
    parser.add_argument("--images", metavar="DIR", help="the pictures, for CLIPScore")
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")
    parser.set_defaults(metrics=",".join(METRICS))


def run(args: argparse.Namespace) -> int:
    diagnosis = diagnose(**system_options(args))
    if args.json:
        common.print_json(diagnosis.to_dict())
    else:
        print(diagnosis)
    return 0
