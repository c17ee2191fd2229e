"""Errors that callers of the originals can catch as they always have."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from capscore.errors import CapscoreError, InputError

_WAY_OUT = (
    "To use the original, leave its package alone: capscore run --keep PACKAGE, or "
    "capscore.compat.install(keep=[PACKAGE])."
)


class CaptionsError(InputError, AssertionError):
    """Input that pycocoevalcap refuses with an `assert`."""


class NotProvidedError(CapscoreError, NotImplementedError):
    """A part of an original that capscore does not have. Its argument names the part."""

    def __str__(self) -> str:
        return f"capscore does not provide {self.args[0]}. {_WAY_OUT}"


class MissingAttributeError(NotProvidedError, AttributeError):
    """An attribute that is not provided."""


class MissingImportError(NotProvidedError, ImportError):
    """A name that is not provided, in an import statement."""


class Partial:
    """Base of the stand-in classes. It explains a missing attribute."""

    def __getattr__(self, name: str) -> Any:
        raise MissingAttributeError(f"{type(self).__name__}.{name}")


def missing_names(module: str) -> Callable[[str], Any]:
    """A `__getattr__` for `module` that explains a missing name."""
    return partial(_refuse, module.removeprefix("capscore.compat."))


def _refuse(module: str, name: str) -> Any:
    from opcode import opmap

    # `from module import name` discards the message of an `AttributeError`. It needs one all the
    # same to find a submodule that is still being imported.
    caller = sys._getframe().f_back
    importing = caller and caller.f_code.co_code[caller.f_lasti] == opmap["IMPORT_FROM"]
    if importing and f"{module}.{name}" not in sys.modules:
        raise MissingImportError(f"{module}.{name}")
    raise MissingAttributeError(f"{module}.{name}")
