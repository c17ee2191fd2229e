"""Warnings about legal input that makes scores look broken."""

from collections.abc import Sequence
from typing import Any

from capscore._native import Corpus
from capscore.engine import Prepared
from capscore.errors import warn


def review(
    prepared: Prepared, candidates: list[Corpus], ids: Sequence[Any], unused: int = 0
) -> None:
    """Warn about what is doubtful in tokenized candidates and their references."""
    pooled = any(metric.pools_references for metric in prepared.plan.metrics)
    if pooled and len(prepared.references[0]) == 1:
        warn(
            "CIDEr is 0 for a single item: it weighs n-grams by how rare they are among the items' "
            "references, and with one item none is rare. Score the whole set in one call."
        )
