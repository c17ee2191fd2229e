"""`Meteor`."""

import threading
from collections.abc import Sequence
from typing import Any

from capscore.compat._scoring import Captions, Scorer, pair, statistics
from capscore.compat.pycocoevalcap.meteor import _pipe
from capscore.compat.pycocoevalcap.meteor._pipe import SEPARATOR


# The original writes captions into a line of fields, and these two are what reaches Java. Anything
# that is not text passes through, to be refused by name.
def _candidate(caption: Any) -> Any:
    return (
        caption.replace(SEPARATOR, "").replace("  ", " ") if isinstance(caption, str) else caption
    )


def _references(captions: Any) -> Any:
    if isinstance(captions, str | dict):
        return captions
    try:
        return f" {SEPARATOR} ".join(captions).split(SEPARATOR)
    except TypeError:
        return captions


class Meteor(Scorer):
    def __init__(self, verbose: int = True) -> None:
        self.meteor_p = _pipe.Pipe()
        self.lock = threading.Lock()

    def compute_score(
        self, gts: Captions, res: Captions, verbose: int = 1
    ) -> tuple[float, list[float]]:
        """The score of the pooled statistics, and each item's in the order of `gts`."""
        ids, candidates, references = pair(gts, res)
        if getattr(self._stat, "__func__", None) is not _STAT:
            with self.lock:
                return _pipe.evaluate([*map(self._stat, candidates, references)])
        candidates, references = [*map(_candidate, candidates)], [*map(_references, references)]
        return _pipe.scores(statistics(_pipe.METRIC, candidates, references, ids))

    def method(self) -> str:
        return "METEOR"

    def close(self) -> None:
        """There is no Java process to stop."""

    __del__ = close

    def _stat(self, hypothesis_str: str, reference_list: Sequence[str]) -> str:
        return _pipe.statistics_line(_candidate(hypothesis_str), _references(reference_list))

    def _score(self, hypothesis_str: str, reference_list: Sequence[str]) -> float:
        return _pipe.evaluate([_STAT(self, hypothesis_str, reference_list)])[0]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, lock=threading.Lock())


# A caller that overrides or patches this method expects `compute_score` to use theirs.
_STAT = Meteor._stat
