"""`capscore run`: a program, with pycocoevalcap replaced in every Python that it starts."""

import argparse
import os
import re
import shutil
import signal
import sys

import lazy_loader

from capscore import compat
from capscore.compat import _hook, _notice
from capscore.errors import InputError

_OPTIONS = {
    "keep": "leave this package alone, such as mylib.pycocoevalcap or pycocoevalcap.cider",
    "replace": "replace this renamed copy of pycocoevalcap too, such as evalcap",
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
        return (_become if os.name == "posix" else _wait_for)(command, environment)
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
        names = _hook.checked_names(option, getattr(args, option))
        environment[variable] = " ".join([os.environ.get(variable, ""), *names])
    return environment


def _become(command: list[str], environment: dict[str, str]) -> int:
    """Replace this process, so that signals and the exit status need no passing on."""
    sys.stdout.flush()
    # Python ignores these two, and the command would inherit that.
    ignored = [getattr(signal, name) for name in ("SIGPIPE", "SIGXFSZ")]
    usual = {number: signal.signal(number, signal.SIG_DFL) for number in ignored}
    try:
        os.execvpe(command[0], command, environment)
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)


def _wait_for(command: list[str], environment: dict[str, str]) -> int:
    """For Windows, where a process cannot be replaced. The console sends Ctrl-C to both."""
    import subprocess

    usual = signal.signal(signal.SIGINT, lambda number, frame: None)
    try:
        # Windows looks beside this program's own Python first, and would miss an environment's.
        program = shutil.which(command[0]) or command[0]
        return subprocess.call([program, *command[1:]], env=environment)
    finally:
        signal.signal(signal.SIGINT, usual)
