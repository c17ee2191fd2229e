"""Errors that callers of the originals can catch as they always have."""

from typing import Any

from capscore.errors import CapscoreError, InputError


class CaptionsError(InputError, AssertionError):
    """Input that pycocoevalcap refuses with an `assert`."""


class NotProvidedError(CapscoreError, NotImplementedError):
    """A part of an original that capscore does not have. Its argument names the part."""

    def __str__(self) -> str:
        return (
            f"capscore does not provide {self.args[0]}. To use the original, leave its package "
            "alone: capscore run --keep PACKAGE, or capscore.compat.install(keep=[PACKAGE])."
        )


class MissingAttributeError(NotProvidedError, AttributeError):
    """An attribute that is not provided."""


def missing(owner: str, name: str) -> Any:
    raise MissingAttributeError(f"{owner}.{name}")


class Partial:
    """Base of the stand-in classes. It explains a missing attribute."""

    def __getattr__(self, name: str) -> Any:
        return missing(type(self).__name__, name)
