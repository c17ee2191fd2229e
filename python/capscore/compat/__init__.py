"""Stand-ins for other evaluation packages, with their interfaces and their numbers."""

from collections.abc import Iterable

__all__ = ["install"]


def install(*, keep: Iterable[str] = (), replace: Iterable[str] = ()) -> None:
    """Make later imports of pycocoevalcap, its forks and its vendored copies give capscore's.

    `keep` names packages to leave alone, such as `"mylib.pycocoevalcap"` or
    `"pycocoevalcap.cider"`. `replace` names copies that were renamed, such as `"evalcap"`. Calling
    again adds to both. A line on stderr names each copy replaced, or says at exit that none was.
    """
    from capscore.compat import _hook

    _hook.install(keep, replace)
