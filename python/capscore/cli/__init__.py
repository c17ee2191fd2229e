"""The `capscore` command. Results go to stdout, everything else to stderr."""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from capscore._native import __version__
from capscore.errors import CapscoreError, CapscoreWarning

# Each is a module here, with `add_arguments(parser)` and `run(args) -> int`.
_COMMANDS = {
    "score": "score candidates against references",
    "dense": "score timed events in videos",
    "compare": "test whether systems differ from a baseline",
    "explain": "show why one caption scores as it does",
    "report": "write an HTML report on one or more systems",
    "data": "fetch, import or inspect the lexical data of METEOR and SPICE",
    "run": "run a program with pycocoevalcap replaced by capscore",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status: 2 for bad input."""
    args = _parse(sys.argv[1:] if argv is None else list(argv))
    # A caption that the terminal's encoding lacks must not end the run.
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            _show_warnings_plainly()
            status: int = args.run(args)
        sys.stdout.flush()
    except CapscoreError as error:
        print(f"capscore: error: {error}", file=sys.stderr)
        return 2
    except MemoryError:
        print("capscore: error: out of memory. JSON Lines input is streamed.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python's own flush at exit would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="capscore", description="Score captions against human references.", allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=f"capscore {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in _COMMANDS.items():
        description = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(
            name, help=summary, description=description, allow_abbrev=False
        )
        if argv[:1] == [name]:
            module = import_module(f"{__name__}.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(argv)


def _show_warnings_plainly() -> None:
    usual = warnings.showwarning
    shown = set()

    def show(message: Warning | str, category: type[Warning], *where: object) -> None:
        if not issubclass(category, CapscoreWarning):
            usual(message, category, *where)  # type: ignore[arg-type]
        elif str(message) not in shown:
            shown.add(str(message))
            print(f"capscore: warning: {message}", file=sys.stderr)

    warnings.showwarning = show  # type: ignore[assignment]
