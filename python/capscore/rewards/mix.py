"""What both rewards are: a weighted sum of metrics."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from capscore.engine import Prepared, Views
from capscore.errors import InputError, checked_number, warn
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


def warn_of_one_item(mix: Mapping[Metric, float], items: int) -> None:
    if items == 1 and any(metric.pools_references and not metric.reads_text for metric in mix):
        warn("CIDEr is 0 for a single item. Give the references of the whole training set.")


def weighted_sum(
    prepared: Prepared, weights: Sequence[float], candidates: Views, items: Sequence[int]
) -> NDArray[np.float64]:
    """Each candidate's sum over the metrics' last keys. A score that is undefined adds nothing."""
    total = np.zeros(len(items))
    statistics = prepared.statistics(candidates, items)
    for metric, weight, rows in zip(prepared.plan.metrics, weights, statistics, strict=True):
        scores = metric.formula.items(rows, 1).array(len(metric.keys) - 1)
        total += weight * (np.nan_to_num(scores) if metric.reads_text else scores)
    return total


def sign(prepared: Prepared, weights: Sequence[float], items: int, *settings: str) -> str:
    plan = prepared.plan
    terms = (
        f"{weight!r}*{one.signature}{f'@{plan.tokenizers[view].name}' if one.tokenizer else ''}"
        for one, view, weight in zip(plan.metrics, plan.views, weights, strict=True)
    )
    pooled = [f"documents:{items}"] if any(one.pools_references for one in plan.metrics) else []
    return "|".join([plan.signature.partition("|")[0], "+".join(terms), *settings, *pooled])
