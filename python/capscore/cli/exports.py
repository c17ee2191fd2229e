"""The files that `capscore compare` writes beside its table."""

import argparse
import io
import os
from pathlib import Path
from typing import Any, get_args

from capscore._files import first_bytes
from capscore.analysis import plots
from capscore.analysis.comparison import COLUMNS, Comparison, as_columns
from capscore.analysis.steps import steps_of
from capscore.errors import InputError
from capscore.writers import Output, check_not_an_input, delimited_writer

STDOUT = "-"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("taking it away")
    group.add_argument(
        "--csv",
        nargs="?",
        const=STDOUT,
        metavar="FILE",
        help="write a row for each system, key and group; without a file, in place of the table",
    )
    group.add_argument(
        "--plot",
        metavar="FILE",
        help="draw the scores and differences in a .pdf, .png or .svg file",
    )
    group.add_argument(
        "--plot-by",
        choices=get_args(plots.PlotBy),
        help="default: the groups of --by, or steps if the names are such as step-500",
    )


class Exports:
    """Making it refuses, before any work, what could not be written or would replace `inputs`."""

    def __init__(self, args: argparse.Namespace, inputs: list[Any], systems: list[str]) -> None:
        self._args = args
        self._csv = None if args.csv in (None, STDOUT) else _csv_output(args.csv, inputs)
        if args.plot is None:
            if args.plot_by:
                raise InputError("--plot-by is for --plot. Add that, or leave it out.")
            return
        plots.format_of(args.plot)
        _check_place(args.plot)
        is_picture = (
            args.images and Path(args.images).resolve() in Path(args.plot).resolve().parents
        )
        check_not_an_input([args.plot], [*inputs, args.plot] if is_picture else inputs)
        if args.plot_by:
            has_steps = bool(steps_of(systems))
            plots.check_layout(args.plot_by, has_groups=args.by is not None, has_steps=has_steps)
        plots.drawing()

    def write(self, comparison: Comparison) -> None:
        args = self._args
        if args.csv is not None:
            columns = as_columns(comparison, args.details)
            if self._csv is None:
                rows = io.StringIO(newline=None)  # Standard output ends lines in its own way.
                delimited_writer(rows, COLUMNS, ",")(columns)
                print(rows.getvalue(), end="")
            else:
                self._csv.write_whole(columns, {})
        if args.plot is not None:
            plots.save(comparison.plot(by=args.plot_by), args.plot)


def _csv_output(path: str, inputs: list[Any]) -> Output:
    """If `--csv` lacks its name it takes the next file's, which is then no input."""
    check_not_an_input([path], inputs)
    remedy = "To print the rows, put --csv last."
    if not path.lower().endswith(".csv") or "*" in path:
        raise InputError(f"--csv takes one file whose name ends in .csv, not {path}. {remedy}")
    _check_place(path)
    start = first_bytes(path)
    if start and b",".join(map(str.encode, COLUMNS[:3])) not in start:
        raise InputError(
            f"{path} exists and holds no comparison, so --csv does not replace it. Choose another "
            f"name. {remedy}"
        )
    return Output(path, inputs)


def _check_place(path: str) -> None:
    if os.path.isdir(path):
        raise InputError(f"cannot write {path}: it is a folder. Give a file name.")
    if "://" not in path and not os.path.isdir(os.path.dirname(path) or "."):
        raise InputError(f"cannot write {path}: its folder does not exist. Create it first.")
