"""`capscore compare`."""

import argparse
from collections.abc import Sequence
from typing import Any, get_args

from capscore._formatting import distinct
from capscore.analysis.comparing import compare
from capscore.analysis.published import read_published
from capscore.analysis.significance import CONFIDENCE, RESAMPLES
from capscore.analysis.systems import name_runs
from capscore.analysis.tables import check_decimals
from capscore.cli import common, exports
from capscore.cli.dense import add_protocol_arguments, protocol_options
from capscore.cli.grounding import add_convention_arguments
from capscore.cli.inputs import add_reading_arguments, read_options
from capscore.cli.sides import tell_apart
from capscore.engine.files import input_files
from capscore.errors import InputError, collecting
from capscore.metrics.base import Metric
from capscore.metrics.registry import DEFAULT
from capscore.readers.files import File
from capscore.tasks.captions.several import Several
from capscore.tasks.regions import Protocol as RegionProtocol
from capscore.tasks.task import UNNAMED_TOKENIZER

RESAMPLING = ("resample_by", "resamples", "confidence", "seed")
_DESIGN = ("baseline", "best_by", "keys", "by", *RESAMPLING)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_system_arguments(parser)
    add_design_arguments(parser)
    parser.add_argument("--images", metavar="DIR", help="the pictures, for CLIPScore")
    parser.add_argument(
        "--runs",
        action="store_true",
        help="average the files of one pattern, folder or --name, as runs of one system",
    )
    parser.add_argument(
        "--several", choices=get_args(Several), help="how to score an item's several candidates"
    )
    parser.add_argument(
        "--human", action="store_true", help="also score each reference against the others"
    )
    add_protocol_arguments(parser, get_args(RegionProtocol))
    add_convention_arguments(parser)
    parser.set_defaults(tokenizer=UNNAMED_TOKENIZER)
    group = parser.add_argument_group("the table")
    forms = group.add_mutually_exclusive_group()
    forms.add_argument("--json", action="store_true", help="print JSON instead of a table")
    forms.add_argument("--markdown", action="store_true", help="print the table in Markdown")
    forms.add_argument("--latex", action="store_true", help="print the table in LaTeX")
    group.add_argument(
        "--compact", action="store_true", help="one row for each system, as in a paper"
    )
    group.add_argument("--decimals", type=int, metavar="N", help="of each score")
    group.add_argument(
        "--published",
        metavar="FILE",
        help="add untested rows, as papers print them: a sheet whose first column has the names, "
        'or JSON such as {"Theirs": {"CIDEr": 113.5}}',
    )
    group.add_argument(
        "--details", action="store_true", help="also compare precisions, recalls and categories"
    )
    exports.add_arguments(parser)


def add_system_arguments(parser: argparse.ArgumentParser, metrics: Sequence[str] = DEFAULT) -> None:
    """Add the arguments that `system_options` reads."""
    parser.add_argument("systems", nargs="*", metavar="SYSTEM", help="files of candidates")
    parser.add_argument(
        "--references",
        nargs="+",
        action="append",
        default=[],
        metavar="FILE",
        help="files of references, unless the systems' files hold them",
    )
    parser.add_argument(
        "--name",
        action="append",
        help="what to call a system (once for each, in order; default: its file's name)",
    )
    parser.add_argument(
        "--common", action="store_true", help="use only the items that every system has"
    )
    common.add_scoring_arguments(parser, metrics)
    common.add_complete_argument(parser)
    common.add_df_argument(parser)
    add_reading_arguments(parser)


def add_design_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments that `design_options` reads."""
    parser.add_argument(
        "--baseline",
        metavar="NAME",
        help="the system to test the others against, in groups too, or best (default: the first)",
    )
    parser.add_argument(
        "--best-by", metavar="KEY", help="what makes a system best (default: CIDEr, or the first)"
    )
    parser.add_argument(
        "--keys", metavar="KEYS", help="the scores to show and test, such as BLEU-4,CIDEr"
    )
    parser.add_argument("--by", metavar="FIELD", help="also compare in each group of items")
    add_resampling_arguments(parser)


def add_resampling_arguments(parser: argparse.ArgumentParser, resamples: int = RESAMPLES) -> None:
    """Add the flags that `RESAMPLING` names."""
    group = parser.add_argument_group("resampling")
    group.add_argument(
        "--resample-by", metavar="FIELD", help="keep together the items that share this field"
    )
    group.add_argument(
        "--resamples", type=int, default=resamples, metavar="N", help="default: %(default)s"
    )
    group.add_argument(
        "--confidence",
        type=float,
        default=CONFIDENCE,
        metavar="LEVEL",
        help="of the intervals; a mark needs a corrected p under 1 - LEVEL (default: %(default)s)",
    )
    group.add_argument("--seed", type=int, default=0, metavar="N", help="default: %(default)s")


def design_options(args: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in _DESIGN}


def system_options(
    args: argparse.Namespace, *, runs: bool = False, human: bool = False, shows_images: bool = False
) -> dict[str, Any]:
    """The arguments that the functions on several systems share."""
    read = read_options(args)
    systems: Any
    systems, references = tell_apart(args.systems, args.references, read, human=human)
    if args.name and len(args.name) != len(systems):
        raise InputError(
            f"there are {len(systems)} systems and {len(args.name)} names. Give --name once for "
            "each system, in the same order."
        )
    if args.name and runs:
        pairs = list(zip(args.name, systems, strict=True))
        files = {name: [path for own, path in pairs if own == name] for name in args.name}
        systems = {name: common.as_files(paths) for name, paths in files.items()}
    elif args.name:
        systems = dict(zip(distinct(args.name), systems, strict=True))
    return {
        "systems": systems,
        "references": common.as_files(references),
        "metrics": common.chosen_metrics(args, shows_images=shows_images),
        "read": read,
        **common.scoring_options(args),
        "common": args.common,
        "complete": args.complete,
    }


def run(args: argparse.Namespace) -> int:
    layout = {name: getattr(args, name) for name in ("compact", "decimals", "published")}
    prints_rows = args.csv == exports.STDOUT
    if prints_rows and (args.json or args.markdown or args.latex):
        raise InputError("--csv and the table cannot both be printed. Give --csv a file's name.")
    if (args.json or prints_rows) and (args.compact or args.published or args.decimals is not None):
        flag = "--json" if args.json else "--csv"
        raise InputError(f"--compact, --decimals and --published are for tables. Leave {flag} out.")
    options = system_options(args, runs=args.runs, human=args.human)
    _check_table(args, options["metrics"] or ())
    files = _exports(args, options)
    comparison = compare(
        **options,
        **design_options(args),
        runs=args.runs,
        several=args.several,
        human=args.human,
        predicted=args.predicted,
        reference=args.reference,
        **protocol_options(args),
    )
    if args.json:
        common.print_json(comparison.to_dict(details=args.details))
    elif not prints_rows:
        form = "markdown" if args.markdown else "latex" if args.latex else "text"
        print(getattr(comparison, f"to_{form}")(details=args.details, **layout))
    files.write(comparison)
    return 0


def _check_table(args: argparse.Namespace, metrics: Sequence[Metric]) -> None:
    """Refuse what would keep the table from printing, before any work is done or paid for."""
    if args.decimals is not None:
        check_decimals(args.decimals)
    if not args.published:
        return
    with File(args.published).open():
        pass
    # A sheet's header is found by the table's columns, of which the groups' are not known yet.
    if args.judge and args.by is None:
        with collecting():
            places = [(None, key.name) for metric in metrics for key in metric.outputs]
            read_published(args.published, places)


def _exports(args: argparse.Namespace, options: dict[str, Any]) -> exports.Exports:
    inputs, names = [], []
    if args.plot is not None or args.csv not in (None, exports.STDOUT):
        references = (name for names in args.references for name in names)
        others = [args.published, args.df, *(args.objects or ()), *(args.judge or ())]
        inputs = input_files(*args.systems, *references, *others)
    if args.plot_by and options["systems"]:
        names = list(name_runs(options["systems"], args.runs, apart=args.baseline is not None))
    return exports.Exports(args, inputs, names)
