"""`capscore regions`."""

import argparse
from typing import get_args

from capscore.cli import common
from capscore.cli.dense import numbers
from capscore.cli.grounding import add_convention_arguments, add_field_arguments, box_options, show
from capscore.tasks.regions import IMAGES, SCENES, Protocol, score_regions
from capscore.tasks.regions.scenes import METRICS
from capscore.tasks.task import UNNAMED_TOKENIZER


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "--metrics and --thresholds are for 3D scenes, and conventions for images, where xywh is "
        "the default. The protocols tokenize nothing, unless --tokenizer is given."
    )
    parser.add_argument("predictions", help="boxes with captions, or - for stdin")
    parser.add_argument("references", nargs="+", help="one or more files of them")
    parser.add_argument(
        "--protocol",
        choices=get_args(Protocol),
        default="densecap",
        help="the first two are for images, the others for 3D scenes (default: densecap)",
    )
    parser.add_argument(
        "--thresholds",
        type=numbers,
        metavar="NUMBERS",
        help="of IoU, separated by commas (default: 0.25,0.5)",
    )
    common.add_scoring_arguments(parser, METRICS)
    parser.set_defaults(tokenizer=UNNAMED_TOKENIZER)
    common.add_complete_argument(parser)
    common.add_output_arguments(parser, "image or scene")
    add_convention_arguments(parser)
    add_field_arguments(parser, "an image or a scene", "predicted captions", "references")


def run(args: argparse.Namespace) -> int:
    result = score_regions(
        args.predictions,
        common.as_files(args.references),
        common.chosen_metrics(args),
        protocol=args.protocol,
        **common.scoring_options(args),
        **box_options(args),
    )
    show(result, args, (IMAGES if args.protocol in IMAGES.protocols else SCENES).noun)
    return 0
