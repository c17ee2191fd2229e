"""Why one caption scores as it does, from the code that scores it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from capscore._formatting import finite
from capscore.analysis import wording
from capscore.engine import Aggregator, AnyTokenizer, NamingItems, Plan, Prepared
from capscore.engine.checks import review_text
from capscore.errors import InputError
from capscore.metrics.base import Metric
from capscore.metrics.registry import Metrics
from capscore.readers import ReadOptions, References, ReferenceSet, load_references
from capscore.readers.ids import canonical, examples, show
from capscore.readers.items import check_applied
from capscore.readers.options import DEFAULTS
from capscore.result import Keyed, item_values


@dataclass(frozen=True, kw_only=True, repr=False)
class Explanation:
    """One caption's scores and what they are made of. Printing it gives an account in words.

    Attributes:
        candidate: The caption.
        references: What it was scored against.
        scores: Its scores by key, as in `Result.per_item`.
        metrics: For each metric, its `scores` and their parts; `kind` names the layout.
        signature: One line that pins every setting that a number depends on.
    """

    candidate: str
    references: Sequence[str]
    scores: Mapping[str, float]
    metrics: Mapping[str, dict[str, Any]]
    signature: str

    def to_dict(self) -> dict[str, Any]:
        """What `capscore explain --json` prints."""
        return {
            "candidate": self.candidate,
            "references": list(self.references),
            "scores": {key: finite(value) for key, value in self.scores.items()},
            "metrics": dict(self.metrics),
            "signature": self.signature,
        }

    def __repr__(self) -> str:
        return wording.account(self)


def explain(
    candidate: str,
    references: Iterable[str] | References,
    metrics: Metrics = None,
    *,
    item: object = None,
    tokenizer: AnyTokenizer = "ptb",
    threads: int | None = None,
    read: ReadOptions | None = None,
) -> Explanation:
    """Show what one candidate's scores are made of.

    `references` are the captions to score it against. With `item`, they are a whole set's
    references in any form that `score` takes, and `item` is the candidate's id in that set, whose
    document frequencies CIDEr then uses.
    """
    if not isinstance(candidate, str):
        raise InputError(f"explain takes one caption, not a {type(candidate).__name__}")
    plan = Plan(metrics, tokenizer, threads)
    ids, groups, position = _find(references, item, read)
    with NamingItems(ids):
        prepared = Prepared.of(plan, groups)
    with NamingItems([ids[position]]):
        review_text(prepared, prepared.encode([candidate]), [position])
        explained = _explain_scored(prepared, candidate, position)
        if len(groups) == 1:
            _add_unweighted(plan, candidate, groups[0], explained)
    scores = {key: value for part in explained.values() for key, value in part["scores"].items()}
    return Explanation(
        candidate=candidate,
        references=tuple(groups[position]),
        scores=Keyed(list(scores), scores),
        metrics=Keyed(list(explained), explained),
        signature=plan.signature,
    )


def _find(
    references: Any, item: object, read: ReadOptions | None
) -> tuple[Sequence[Any], Sequence[Sequence[str]], int]:
    """All items' ids and references, and the position of the one to explain."""
    if item is not None:
        known = load_references(references, read)
        check_applied(read or DEFAULTS, known)
        return known.ids, known.captions, _position(known, item)
    listed = isinstance(references, Iterable) and not isinstance(references, str | Mapping)
    captions = list(references) if listed else []
    if not captions or not all(isinstance(caption, str) for caption in captions):
        raise InputError(
            "references must be a list of one or more captions. For a whole set's references, "
            "add item=, the candidate's id in that set."
        )
    return [0], [captions], 0


def _position(known: ReferenceSet, item: object) -> int:
    wanted = canonical(item)
    found = {
        position
        for ids in (known.ids, *known.other_ids.values())
        for position, id_ in enumerate(ids)
        if canonical(id_) == wanted
    }
    if not found:
        raise InputError(
            f"there is no item {show(item)} in {known.name}. Its ids are {examples(known.ids)}"
        )
    if len(found) > 1:
        raise InputError(
            f"{show(item)} names several items in {known.name}. Say which field holds the ids, "
            "with --id-field."
        )
    return found.pop()


def label(metric: Metric) -> str:
    """What a metric's part is called: its key, or the name that its several keys share."""
    return metric.keys[0] if len(metric.keys) == 1 else metric.name


def parts(prepared: Prepared, candidate: str, position: int) -> list[dict[str, Any]]:
    """Each metric's explanation of a candidate for the item at `position`."""
    plan, encoded = prepared.plan, prepared.encode([candidate])
    return [
        metric.explain(state, encoded[view], position)
        for metric, state, view in zip(plan.metrics, prepared.states, plan.views, strict=True)
    ]


def _explain_scored(prepared: Prepared, candidate: str, position: int) -> dict[str, dict[str, Any]]:
    statistics = prepared.statistics(prepared.encode([candidate]), [position])
    result = Aggregator(prepared.plan).add(statistics).result([position])
    return {
        label(metric): {"scores": {key: item_values(result, key)[0] for key in metric.keys}, **part}
        for metric, part in zip(
            prepared.plan.metrics, parts(prepared, candidate, position), strict=True
        )
    }


def _add_unweighted(
    plan: Plan, candidate: str, references: Sequence[str], explained: dict[str, dict[str, Any]]
) -> None:
    """For metrics that need other items, add what they give if all n-grams are equally rare.

    Beside one item without words, every n-gram has the weight ln 2, which cancels in the cosine.
    """
    if pooling := [metric for metric in plan.metrics if metric.pools_references]:
        padded = Prepared.of(Plan(pooling, plan.tokenizer, plan.threads), [references, [""]])
        for name, part in _explain_scored(padded, candidate, 0).items():
            explained[name]["unweighted"] = part
