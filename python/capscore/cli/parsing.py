"""A parser of arguments that ignores none of them."""

import argparse
from functools import partial
from typing import Any, NoReturn

from capscore.errors import without_secrets

_SEEN = "_flags_seen"


class _Once(argparse.Action):
    """Stores a value as argparse does, but a second one would replace it, and is an error."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        args: argparse.Namespace,
        value: Any,
        flag: Any = None,
    ) -> None:
        seen: set[str] = vars(args).setdefault(_SEEN, set())
        if self.dest in seen and value != getattr(args, self.dest):
            advice = "Give it once"
            if self.dest in ("metrics", "keys", "thresholds"):
                advice += ", with commas between its values"
            parser.exit(2, f"capscore: error: {flag} is given twice. {advice}.\n")
        seen.add(self.dest)
        setattr(args, self.dest, value)


class Parser(argparse.ArgumentParser):
    """The parsers of its commands are of this class too."""

    def __init__(self, **options: Any) -> None:
        # Each new argument is tried on a formatter, and finding the terminal's width is slow.
        super().__init__(formatter_class=partial(argparse.HelpFormatter, width=80), **options)
        self.register("action", None, _Once)

    def format_help(self) -> str:
        self.formatter_class = argparse.HelpFormatter
        return super().format_help()

    def error(self, message: str) -> NoReturn:
        super().error(without_secrets(message))
