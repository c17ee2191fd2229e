"""`capscore run`: a program, with capscore standing in for pycocoevalcap and its Java."""

import argparse
import os
import re

import lazy_loader

from capscore import compat
from capscore.compat import _notice
from capscore.compat._java import launcher
from capscore.compat._options import checked_names
from capscore.compat._process import hand_over
from capscore.errors import InputError, ResourceError, warn

_OPTIONS = {
    "keep": "run this package's own Python, such as mylib.pycocoevalcap or pycocoevalcap.cider",
    "replace": "compute the standard metrics in place of this edited copy, such as evalcap",
}
_STARTUP = os.path.join(os.path.dirname(os.path.abspath(compat.__file__)), "_startup")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = (
        "capscore run [-h] [--keep PACKAGE] [--replace PACKAGE] -- COMMAND [ARGUMENT ...]"
    )
    for option, effect in _OPTIONS.items():
        text = f"{effect}; may be repeated"
        parser.add_argument(
            f"--{option}", action="append", default=[], metavar="PACKAGE", help=text
        )
    parser.add_argument(
        "command", nargs=argparse.REMAINDER, metavar="COMMAND", help="such as: python eval.py"
    )


def run(args: argparse.Namespace) -> int:
    command = args.command[1:] if args.command[:1] == ["--"] else args.command
    if not command or not command[0]:
        raise InputError("give a command to run, as in: capscore run -- python eval.py")
    _refuse_isolation(command)
    environment = _environment(args)
    try:
        return hand_over(command, environment)
    except OSError as error:
        script = command[0].endswith(".py")
        fix = f" Write: capscore run -- python {command[0]}" if script else ""
        raise InputError(f"cannot run {command[0]}: {error.strerror}.{fix}") from None


def _refuse_isolation(command: list[str]) -> None:
    """Python's -E, -I and -S would skip the hook, and the program would run as if we were not."""
    if not re.fullmatch(r"python[\d.]*t?(\.exe)?", os.path.basename(command[0])):
        return
    arguments = iter(command[1:])
    for argument in arguments:
        if re.match(r"-[bBdOPqsuvx]*[EIS]", argument):
            raise InputError(
                f"python {argument} ignores PYTHONPATH or sitecustomize, so nothing would be "
                "replaced. Leave that option out, or call capscore.compat.install() in the program."
            )
        if argument in ("-W", "-X"):
            next(arguments, None)
        elif not re.fullmatch(r"-[bBdOPqsuvx]+|-[WX].+", argument):
            return


def _environment(args: argparse.Namespace) -> dict[str, str]:
    paths = [_STARTUP, os.environ.get("PYTHONPATH")]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, paths))}
    # For a Python that has no capscore and borrows this one, which imports little else.
    environment["CAPSCORE_SITE"] = os.path.dirname(os.path.dirname(lazy_loader.__file__))
    environment.pop(_notice.RECORD, None)
    for option in _OPTIONS:
        variable = f"CAPSCORE_{option.upper()}"
        names = checked_names(option, getattr(args, option))
        environment[variable] = " ".join([os.environ.get(variable, ""), *names])
    try:
        launcher.put_on_path(environment)
    except ResourceError as error:
        warn(f"cannot stand in for Java, so the real one is needed: {error}")
    return environment
