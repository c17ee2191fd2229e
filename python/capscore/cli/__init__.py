"""The `capscore` command. Results go to stdout, everything else to stderr."""

import argparse
import atexit
import errno
import gc
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from capscore._native import __version__
from capscore.cli.parsing import Parser
from capscore.errors import CapscoreError, CapscoreWarning

# Each is a module here, with `add_arguments(parser)` and `run(args) -> int`.
_COMMANDS = {
    "score": "score candidates against references",
    "dense": "score timed events in videos",
    "regions": "score boxes with captions, in images or 3D scenes",
    "grounding": "score the boxes found for referring expressions",
    "compare": "test whether systems differ from a baseline",
    "diagnose": "show how systems' captions differ from the references",
    "table": "join saved scores of several data sets in one table",
    "agreement": "measure how well metrics agree with people's ratings",
    "explain": "show why one caption scores as it does",
    "report": "write an HTML report on one or more systems",
    "data": "fetch, import or inspect the data of METEOR, SPICE and CHAIR",
    "run": "run a program with capscore in place of pycocoevalcap and its Java",
}
_WRITING = (errno.EPIPE, errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EBADF, errno.EIO)
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status: 2 for bad input."""
    if argv is None:
        # The process is ours, and makes few cycles. Looking for them takes a tenth of its time.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
    args = _parse(sys.argv[1:] if argv is None else list(argv))
    # A caption that the terminal's encoding lacks must not end the run.
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="backslashreplace")
    if sys.stdout is None and args.subcommand != "run":
        return _fail("standard output is closed. Send it to a file, or to /dev/null.")
    try:
        with warnings.catch_warnings():
            _show_warnings_plainly()
            status: int = args.run(args)
        if sys.stdout is not None:
            sys.stdout.flush()
    except CapscoreError as error:
        return _fail(error)
    except MemoryError:
        return _fail("out of memory. JSON Lines and Parquet input is streamed.")
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        # Files have errors of our own, so this is of the output. Python's flush at exit would
        # meet it again.
        if error.filename is not None or error.errno not in _WRITING:
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):  # The reader has gone, as `head` does.
            return 141
        return _fail(f"cannot write to standard output: {error.strerror}. Send it elsewhere.")
    return status


def _fail(problem: object) -> int:
    _tell(f"capscore: error: {problem}")
    return 2


def _tell(message: str) -> None:
    if sys.stderr is not None:  # `print` would take stdout instead.
        with suppress(OSError):
            print(message, file=sys.stderr)


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = Parser(
        prog="capscore", description="Score captions against human references.", allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=f"capscore {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    # Each parser takes time to make, and the others are needed only to be listed.
    named = [name for name in argv[:1] if name in _COMMANDS]
    for name in named or _COMMANDS:
        summary = _COMMANDS[name]
        description = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(
            name, help=summary, description=description, allow_abbrev=False
        )
        if named:
            module = import_module(f"{__name__}.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run, subcommand=name)
    return parser.parse_args(argv)


def _show_warnings_plainly() -> None:
    usual = warnings.showwarning
    shown = set()

    def show(message: Warning | str, category: type[Warning], *where: object) -> None:
        if not issubclass(category, CapscoreWarning):
            usual(message, category, *where)  # type: ignore[arg-type]
        elif str(message) not in shown:
            shown.add(str(message))
            _tell(f"capscore: warning: {message}")

    warnings.showwarning = show  # type: ignore[assignment]
