"""What both rewards are: a weighted sum of metrics."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from capscore.engine import doubts
from capscore.engine.paired import Paired
from capscore.engine.plan import Plan
from capscore.engine.prepared import Prepared
from capscore.errors import Doubt, InputError, checked_number, warn
from capscore.metrics import Metric, registry
from capscore.signature import Signature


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
    prepared: Prepared, weights: Sequence[float], paired: Paired
) -> list[NDArray[np.float64]]:
    """For each metric, its weight times each candidate's last key, or NaN if that is undefined."""
    statistics = prepared.score(paired).rows
    return [
        weight * metric.formula.items(rows, 1).array(len(metric.keys) - 1)
        for metric, weight, rows in zip(prepared.plan.metrics, weights, statistics, strict=True)
        if rows is not None
    ]


def review_references(plan: Plan, found: Iterable[Doubt]) -> None:
    """A reward stops, if at all, when it is built, and never for what a model wrote."""
    for remark in doubts.decide(plan, found):
        warn(remark.message)


def sign(plan: Plan, weights: Sequence[float], items: int, settings: Mapping[str, object]) -> str:
    terms = zip(weights, plan.spell_metrics(), strict=True)
    signature = Signature().with_methods(["+".join(f"{weight!r}*{one}" for weight, one in terms)])
    allowed, documents = ",".join(plan.allowed) or None, items if plan.pooled else None
    for name, value in {**settings, "allow": allowed, "documents": documents}.items():
        signature = signature.with_setting(name, value)
    return str(signature)
