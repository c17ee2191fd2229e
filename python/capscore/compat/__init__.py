"""Stand-ins for other evaluation packages, with their interfaces and their numbers."""

from collections.abc import Iterable

__all__ = ["install"]


def install(*, keep: Iterable[str] = ()) -> None:
    """Make later imports of pycocoevalcap, its forks and its vendored copies give capscore's.

    `keep` names packages to leave alone, such as `"mylib.pycocoevalcap"` or
    `"pycocoevalcap.cider"`. Calling again adds to them. Each copy that is replaced is named once
    on stderr.
    """
    from capscore.compat import _hook

    _hook.install([keep] if isinstance(keep, str) else keep)
