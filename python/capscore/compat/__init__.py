"""Stand-ins for other evaluation packages, with their interfaces and their numbers."""

from collections.abc import Iterable

__all__ = ["install"]


def install(*, keep: Iterable[str] = (), replace: Iterable[str] = ()) -> None:
    """Do for this process what `capscore run` does: stand in for pycocoevalcap and its Java.

    It puts capscore's `java` first on the PATH. Later imports give capscore's modules where a copy
    of pycocoevalcap is missing or unedited. `replace` names copies to swap whatever they hold, such
    as `"evalcap"`, and `keep` those to leave alone, such as `"pycocoevalcap.cider"`. Calling again
    adds to both. A line on stderr says what is done with each copy.
    """
    from capscore.compat import _hook

    _hook.install(keep, replace)
