"""The stand-ins' warnings. They give another tool's number, so they neither mend nor stop."""

from typing import Any

from capscore._native import Corpus
from capscore.batch import Batch
from capscore.engine import Plan
from capscore.errors import collecting, warn
from capscore.metrics.base import Metric
from capscore.tokenizers import Tokenizer

_reviewed: set[tuple[object, ...]] = set()
_warned: set[str] = set()


def review(metric: Metric, batch: Batch, theirs: Corpus, ours: Corpus, by: Tokenizer) -> None:
    """A review costs as much as ten small calls, so only the first call of each look has one."""
    raw, length = batch.candidates[0][-1:] == ".", ours.token_count // (6 * len(batch))
    look = metric.name, len(batch).bit_length(), raw, length, not theirs.empty_items()
    if look not in _reviewed:
        _reviewed.add(look)
        _review(metric, [theirs, batch], [ours, batch], by)


def _review(metric: Metric, theirs: list[Any], ours: list[Any], by: Tokenizer) -> None:
    """Four of the warnings of `score`, each once in a process."""
    from capscore.engine import checks, summary

    with collecting():
        plan = Plan(metric, by, 1)
    for kind, message in checks.doubts(plan, summary.summarise(plan, theirs, ours)):
        # METEOR tokenizes by itself, and dense captioning scores every few items on purpose.
        if kind.startswith("raw") and metric.name != "METEOR":
            kind, evidence = "raw", message.partition(", but")[0]
            message = f"{evidence}, but scorers do not tokenize. Run PTBTokenizer on both sides."
        elif kind not in ("length", "empty references") and (kind, len(ours[0])) != ("few", 1):
            continue
        if kind not in _warned:
            _warned.add(kind)
            warn(message)
