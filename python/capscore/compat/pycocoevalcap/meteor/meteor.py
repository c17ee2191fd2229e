"""`Meteor`, with the line protocol of its Java process for the callers that speak it."""

import threading
from collections import deque
from collections.abc import Sequence
from typing import Any

from capscore.compat import _meteor
from capscore.compat._errors import MissingAttributeError
from capscore.compat._scoring import Captions, Scorer, check_verbose, pair
from capscore.errors import InputError

__all__ = ["Meteor"]


class _Pipe:
    """Stands in for the Java process and for both its streams. It answers as it is written to."""

    def __init__(self) -> None:
        self.stdin = self.stdout = self
        self._unfinished = bytearray()
        self._answers: deque[str] = deque()
        self._is_text = False

    def write(self, data: bytes | str) -> int:
        self._is_text = isinstance(data, str)
        encoded = data.encode(errors="replace") if isinstance(data, str) else data
        self._unfinished += encoded
        if b"\n" in encoded:
            *lines, self._unfinished = self._unfinished.split(b"\n")
            for line in lines:
                self._answer(line.decode(errors="replace"))
        return len(data)

    def _answer(self, line: str) -> None:
        answers = _meteor.answer(line.removesuffix("\r"))
        if answers[0].startswith("Error"):
            raise InputError(
                "METEOR takes the lines 'SCORE ||| reference ||| ... ||| candidate' and 'EVAL ||| "
                f"statistics ||| ...', not {line!r:.80}. Remove line breaks from captions."
            )
        self._answers += answers

    def readline(self) -> bytes | str:
        """The next answer: bytes, unless text was written."""
        if not self._answers:
            raise InputError(
                "METEOR has no answer left to read, and the Java process would wait for ever. "
                "SCORE gives one line; EVAL gives one for each item, then one for the corpus."
            )
        line = f"{self._answers.popleft()}\n"
        return line if self._is_text else line.encode()

    def flush(self) -> None:
        """There is nothing to flush, close or stop."""

    close = kill = terminate = poll = flush

    def wait(self, timeout: float | None = None) -> int:
        return 0

    def __getattr__(self, name: str) -> Any:
        raise MissingAttributeError(f"{name} of METEOR's Java process, since it runs no Java")


# The original writes captions into a line of fields, and these two are what reaches Java. Anything
# that is not text passes through, to be refused by name.
def _candidate(caption: Any) -> Any:
    return caption.replace("|||", "").replace("  ", " ") if isinstance(caption, str) else caption


def _references(group: Any) -> Any:
    try:
        return group if isinstance(group, str | dict) else " ||| ".join(group).split("|||")
    except TypeError:
        return group


class Meteor(Scorer):
    def __init__(self, verbose: int | str = True) -> None:
        # Some forks take a language here, and English is the one that needs no refusal.
        if verbose not in ("en", "english"):
            check_verbose(self, verbose)
        self.meteor_p = _Pipe()
        self.lock = threading.Lock()

    def compute_score(self, gts: Captions, res: Captions, verbose: int = 1) -> tuple[float, Any]:
        """The score of the pooled statistics, and a list of the items' in the order of `gts`."""
        check_verbose(self, verbose)
        ids, candidates, references = pair(gts, res)
        if getattr(self._stat, "__func__", None) is not _STAT:
            with self.lock:
                return _meteor.evaluate([*map(self._stat, candidates, references)])
        candidates, references = [*map(_candidate, candidates)], [*map(_references, references)]
        return _meteor.scores(_meteor.count(candidates, references, ids))

    def method(self) -> str:
        return "METEOR"

    def close(self) -> None:
        """There is no Java process to stop."""

    __del__ = close

    def _stat(self, hypothesis_str: str, reference_list: Sequence[str]) -> str:
        return _meteor.counts_line(_candidate(hypothesis_str), _references(reference_list))

    def _score(self, hypothesis_str: str, reference_list: Sequence[str]) -> float:
        return _meteor.evaluate([_STAT(self, hypothesis_str, reference_list)])[0]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, lock=threading.Lock())


# A caller that overrides or patches this method expects `compute_score` to use theirs.
_STAT = Meteor._stat
