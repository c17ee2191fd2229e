"""Why one caption scores as it does, from the code that scores it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from capscore._formatting import finite
from capscore.analysis import wording
from capscore.batch import Batch
from capscore.engine import Aggregator, AnyTokenizer, NamingItems, Plan, Prepared
from capscore.engine.checks import review_text
from capscore.engine.subset import take
from capscore.errors import InputError, ItemError
from capscore.metrics.base import Metric
from capscore.metrics.registry import Metrics
from capscore.readers import ReadOptions, References, ReferenceSet, load_references
from capscore.readers.ids import canonical, examples, show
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
    _account: str = ""

    def to_dict(self) -> dict[str, Any]:
        """What `capscore explain --json` prints."""
        return {
            "candidate": self.candidate,
            "references": list(self.references),
            "scores": {key: finite(value) for key, value in self.scores.items()},
            "metrics": {
                name: {**part, "scores": {key: finite(self.scores[key]) for key in part["scores"]}}
                for name, part in self.metrics.items()
            },
            "signature": self.signature,
        }

    def __repr__(self) -> str:
        return self._account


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
    plan = Plan(metrics, tokenizer, threads, read.split if read else None)
    corpus, position = _find(plan, references, item, read)
    with NamingItems(corpus.ids):
        prepared = Prepared.of(plan, corpus.references, corpus.ids)
    own = replace(take(corpus, [position]), candidates=[candidate])
    with NamingItems(own.ids):
        explained = _explain(prepared, own, position, review=True)
        if len(corpus) == 1:
            _add_unweighted(plan, own, explained)
    scores = {key: value for part in explained.values() for key, value in part["scores"].items()}
    parts = zip(plan.metrics, explained.values(), strict=True)
    return Explanation(
        candidate=candidate,
        references=tuple(own.references[0]),
        scores=Keyed(list(scores), scores),
        metrics=Keyed(list(explained), explained),
        signature=plan.signature,
        _account=wording.account(candidate, own.references[0], parts, plan.signature),
    )


def _find(plan: Plan, references: Any, item: object, read: ReadOptions | None) -> tuple[Batch, int]:
    """All the items, and the position of the one to explain."""
    if item is not None:
        known = load_references(references, read, alone=True, columns=plan.columns)
        corpus = Batch(known.ids, (), known.captions, known.columns)
        position = _position(known, item)
    else:
        listed = isinstance(references, Iterable) and not isinstance(references, str | Mapping)
        captions: list[Any] = list(references) if listed else [None]
        if not all(isinstance(one, str) for one in captions) or (
            plan.needs_references and not captions
        ):
            raise InputError(
                "references must be a list of one or more captions. For a whole set's references, "
                "add item=, the candidate's id in that set."
            )
        corpus, position = Batch([0], (), [captions]), 0
    if lacking := [name for name in plan.columns if name not in corpus.columns]:
        raise InputError(
            f"a metric reads the field {lacking[0]!r}. Give --corpus and --id (in Python, item=) "
            "with a file that has it."
        )
    return corpus, position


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


def _explain(
    prepared: Prepared, own: Batch, position: int, *, review: bool = False
) -> dict[str, dict[str, Any]]:
    plan = prepared.plan
    encoded = plan.encode_candidates(own, prepared.references)
    if review:
        review_text(prepared, encoded)
    result = Aggregator(plan).add(prepared.statistics(encoded, [position])).result(own.ids)
    return {
        label(metric): {
            "scores": {key: item_values(result, key)[0] for key in metric.keys},
            **_part(metric, state, encoded[view], position),
        }
        for metric, state, view in zip(plan.metrics, prepared.states, plan.views, strict=True)
    }


def _part(metric: Metric, state: Any, candidate: Any, position: int) -> dict[str, Any]:
    try:
        return metric.explain(state, candidate, position)
    except InputError as error:
        remedy = f"Shorten them, or leave {metric.name} out of --metrics."
        raise ItemError(0, f"{getattr(error, 'problem', error)}. {remedy}") from None


def _add_unweighted(plan: Plan, own: Batch, explained: dict[str, dict[str, Any]]) -> None:
    """For metrics that weigh n-grams by the other items, add what they give if all are as rare.

    Beside one item without words, every n-gram has the weight ln 2, which cancels in the cosine.
    """
    if pooling := [one for one in plan.metrics if one.pools_references and not one.reads_text]:
        padded = Prepared.of(Plan(pooling, plan.tokenizer, plan.threads), [*own.references, [""]])
        for name, part in _explain(padded, own, 0).items():
            explained[name]["unweighted"] = part
