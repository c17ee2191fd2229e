"""What both rewards are: a weighted sum of metrics."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from capscore.engine import Prepared, Views
from capscore.errors import InputError, checked_number
from capscore.metrics import Metric, registry


def weights_of(metrics: Any, *, signed: bool) -> dict[Metric, float]:
    """One metric, or a mapping from metrics to weights. Those are negative only if `signed`."""
    mix: dict[Metric, float] = {}
    for given, weight in metrics.items() if isinstance(metrics, Mapping) else [(metrics, 1.0)]:
        metric, *others = registry.resolve(given)
        if others:
            raise InputError("give each metric of a reward its weight: {'cider': 1, 'bleu': 0.5}")
        size = abs(weight) if signed and isinstance(weight, Real) else weight
        checked_number(f"the weight of {metric.name}", size)
        mix[metric] = mix.get(metric, 0.0) + float(weight)
    return mix


def refuse_one_document(mix: Mapping[Metric, float], references: Iterable[Iterable[str]]) -> None:
    """CIDEr weighs an n-gram by its rarity, and none is rare if all items have the same ones."""
    if not any(metric.pools_references and not metric.reads_text for metric in mix):
        return
    documents = map(set, references)
    first = next(documents, None)
    if all(document == first for document in documents):
        raise InputError(
            "CIDEr is 0 for a single item, or if all have the same references, so it would reward "
            "nothing. Give the references of the whole training set, or use Cider(df=...)."
        )


def weighted_scores(
    prepared: Prepared, weights: Sequence[float], candidates: Views, items: Sequence[int]
) -> list[NDArray[np.float64]]:
    """For each metric, its weight times each candidate's last key, or NaN if that is undefined."""
    statistics = prepared.statistics(candidates, items)
    return [
        weight * metric.formula.items(rows, 1).array(len(metric.keys) - 1)
        for metric, weight, rows in zip(prepared.plan.metrics, weights, statistics, strict=True)
    ]


def sign(prepared: Prepared, weights: Sequence[float], items: int, *settings: str) -> str:
    plan = prepared.plan
    terms = (
        f"{weight!r}*{one.signature}{f'@{plan.tokenizers[view].name}' if one.tokenizer else ''}"
        for one, view, weight in zip(plan.metrics, plan.views, weights, strict=True)
    )
    pooled = [f"documents:{items}"] if any(one.pools_references for one in plan.metrics) else []
    return "|".join([plan.signature.partition("|")[0], "+".join(terms), *settings, *pooled])
