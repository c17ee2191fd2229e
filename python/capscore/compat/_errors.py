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


def misread(owner: object, argument: object, meaning: str) -> InputError:
    """The error for an argument that means something else in a fork than `meaning`."""
    return InputError(
        f"{type(owner).__name__} was given {argument!r:.60} where it takes {meaning}. capscore's "
        "stand-ins compute the standard metrics, with METEOR for English. For a fork's own "
        "arguments, run the fork itself under capscore run, with --keep PACKAGE."
    )


def missing(owner: str, name: str) -> Any:
    raise MissingAttributeError(f"{owner}.{name}")


class Partial:
    """Base of the stand-in classes. It explains a missing attribute."""

    def __getattr__(self, name: str) -> Any:
        return missing(type(self).__name__, name)
