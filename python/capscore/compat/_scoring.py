"""What the adapters share: pairing two mappings, and scoring text that is already tokenized.

Callers make tens of thousands of calls with three items each, so this goes to the metric directly.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from capscore import tokenizers
from capscore._native import Corpus, Formula, Rows, Totals
from capscore.compat._errors import CaptionsError
from capscore.engine import count_threads
from capscore.errors import ItemError
from capscore.metrics.base import Metric

Captions = Mapping[Any, Sequence[str]]

VERBATIM = tokenizers.resolve("verbatim")
_FEW_ITEMS = 16


def threads_for(items: int) -> int:
    return 1 if items <= _FEW_ITEMS else count_threads(None)


def check_ids(gts: Captions, res: Captions) -> None:
    """Raise unless both are mappings with the same ids."""
    try:
        if gts.keys() == res.keys():
            return
    except AttributeError:
        raise CaptionsError(
            "compute_score takes two dicts from an id to a list of captions, references first, "
            f"not {type(gts).__name__} and {type(res).__name__}"
        ) from None
    for ids, others, lack in (gts, res, "no candidate"), (res, gts, "no references"):
        if odd := [key for key in ids.keys() if key not in others.keys()]:  # noqa: SIM118
            raise CaptionsError(
                f"{len(odd):,} of {len(ids):,} ids have {lack}, such as {odd[0]!r}. Give both "
                "sides the same ids; for COCOEvalCap, set params['image_id'] = cocoRes.getImgIds()."
            )


def only_captions(groups: Sequence[Any], ids: Sequence[Any]) -> list[str]:
    """The one caption in each group."""
    captions = [group[0] for group in groups if type(group) is list and len(group) == 1]
    if len(captions) == len(groups):
        return captions
    for key, group in zip(ids, groups, strict=True):
        if not isinstance(group, list | tuple) or len(group) != 1:
            raise CaptionsError(
                f"item {key!r}: the candidate must be a list of one caption, not {group!r:.80}"
            )
    return [group[0] for group in groups]


def pair(gts: Captions, res: Captions) -> tuple[list[Any], list[str], list[Sequence[str]]]:
    """The ids in the order of `gts`, the candidate of each, and its references."""
    check_ids(gts, res)
    ids = list(gts)
    return ids, only_captions([res[key] for key in ids], ids), list(gts.values())


def named(error: ItemError, ids: Sequence[Any] | None, role: str = "reference") -> CaptionsError:
    """`error`, about the id at its position. `role` is what the captions of a group are."""
    problem = error.problem.replace("reference", role, 1)
    return CaptionsError(f"item {ids[error.index] if ids else error.index!r}: {problem}")


def statistics(
    metric: Metric,
    candidates: Sequence[str],
    references: Sequence[Sequence[str]],
    ids: Sequence[Any] | None = None,
    items: Sequence[int] | None = None,
) -> Rows:
    """One row for each candidate. `ids` are for messages; `items` is as in `Metric.statistics`."""
    threads = threads_for(len(candidates))
    try:
        theirs = Corpus.of_references(references, VERBATIM, threads)
        ours = Corpus.of_candidates(candidates, theirs, VERBATIM, threads)
        return metric.statistics(metric.prepare(theirs, threads), ours, items, threads)
    except ItemError as error:
        raise named(error, ids) from None


def totals(rows: Rows) -> Totals:
    sums = Totals(rows.width)
    sums.add(rows)
    return sums


def item_scores(formula: Formula, rows: Rows) -> Rows:
    return formula.items(rows, threads_for(len(rows)))
