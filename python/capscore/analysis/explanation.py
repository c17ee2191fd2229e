"""Why one caption scores as it does, from the code that scores it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from capscore._formatting import finite
from capscore.analysis import wording
from capscore.batch import Batch
from capscore.engine import doubts
from capscore.engine.doubts.markers import OF_CANDIDATES
from capscore.engine.doubts.references import JOINED
from capscore.engine.evidence import Survey, evidence_of_candidates
from capscore.engine.plan import Allowed, AnyTokenizer, Plan
from capscore.engine.prepared import Prepared
from capscore.errors import InputError, ItemError, NamingItems, recording, warn
from capscore.metrics.base import Metric
from capscore.metrics.registry import Metrics
from capscore.readers import ReadOptions, References, ReferenceSet, load_references
from capscore.readers.ids import canonical, examples, show
from capscore.result import Keyed
from capscore.tasks.task import refuse_unused_options


@dataclass(frozen=True, kw_only=True, repr=False)
class Explanation:
    """One caption's scores and what they are made of. Printing it gives an account in words.

    Attributes:
        candidate: The caption.
        references: What it was scored against.
        scores: Its scores by key, as in `Result.per_item`.
        metrics: For each metric, its `scores` and their parts; `kind` names the layout. Any `marks`
            point out words of the candidate, each by `start`, `end` and a `note`.
        signature: One line that pins every setting that a number depends on.
        warnings: The remarks about the input.

    Each `kind` has these parts. Positions count from 0.

    - `bleu`: `brevity_penalty`, `length`, `reference_length` and `orders`. Each order has `n`,
      `matched`, `total`, `precision` and `ngrams`. An `ngram` was clipped if its `matched` is
      under its `count`.
    - `meteor`: `precision`, `recall`, `f_mean`, `penalty`, the best `reference`,
      `candidate_words`, `reference_words` and `chunks`. A chunk is a list of matches, each with its
      `module` and the half-open `candidate` and `reference` ranges. The score is
      `f_mean * (1 - penalty)`.
    - `rouge-l`: `precision`, `recall`, `beta`, the `candidate`'s tokens and `references`. Each
      reference has its `tokens`, and the `pairs` of positions in a longest common subsequence.
    - `rouge-n`: `n` and `references`. Each reference has its `matched` and `total` n-grams.
    - `cider`: `length_penalties` by reference, and `ngrams`. Each `ngram` has its `idf` and its
      share of the `score`, and the largest comes first. Without a corpus, `unweighted` holds these
      parts with all n-grams weighing alike.
    - `spice`: the candidate's tuples as `matched` and `extra`, the references' as `found` and
      `missed`, and the counts and scores of the `categories`. Recall is the number `matched` over
      the number of the references' tuples.
    - `spider`: `cider` and `spice`, as above.
    - `text`: none. This is a `TextMetric`, which reads any `columns` from the corpus.
    """

    candidate: str
    references: Sequence[str]
    scores: Mapping[str, float]
    metrics: Mapping[str, dict[str, Any]]
    signature: str
    warnings: Sequence[str] = ()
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
            **({"warnings": list(self.warnings)} if self.warnings else {}),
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
    allow: Allowed = None,
) -> Explanation:
    """Show what one candidate's scores are made of.

    `references` are the captions to score it against. With `item`, they are a whole set's
    references in any form that `score` takes, and `item` is the candidate's id in that set, whose
    document frequencies CIDEr then uses. They may be empty if no metric needs any.
    """
    if not isinstance(candidate, str):
        raise InputError(f"explain takes one caption, not a {type(candidate).__name__}")
    plan = Plan(metrics, tokenizer, threads, read, allow)
    with recording() as remarks:
        corpus, position = _find(plan, references, item, read)
        prepared = Prepared.of(plan, corpus.references, corpus.ids)
        own = replace(corpus.select([position]), candidates=[candidate])
        with NamingItems(own.ids):
            _review(prepared, own, position)
            explained = _explain(prepared, own, position)
            if len(corpus) == 1:
                _add_unweighted(plan, own, explained)
    scores = {key: value for part in explained.values() for key, value in part["scores"].items()}
    parts = zip(plan.metrics, explained.values(), strict=True)
    return Explanation(
        candidate=candidate,
        references=tuple(own.references[0]),
        scores=Keyed(list(scores), scores),
        metrics=Keyed(list(explained), explained),
        signature=str(plan.signature),
        warnings=list(dict.fromkeys(remarks)),
        _account=wording.account(candidate, own.references[0], parts, str(plan.signature)),
    )


def _find(plan: Plan, references: Any, item: object, read: ReadOptions | None) -> tuple[Batch, int]:
    """All the items, and the position of the one to explain."""
    if isinstance(references, list | tuple) and not references:
        if plan.needs_references:
            raise InputError(
                "references must be a list of one or more captions. On the command line, give "
                "--reference, or --corpus and --id."
            )
        refuse_unused_options(read, "a caption without references")
        corpus, position = Batch([0 if item is None else item], (), [[]]), 0
    elif item is not None:
        known = load_references(references, read, alone=True, columns=plan.columns)
        corpus = Batch(known.ids, (), known.captions, known.columns)
        position = _position(known, item)
    else:
        refuse_unused_options(read, "references that are given as captions")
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


def _review(prepared: Prepared, own: Batch, position: int) -> None:
    """One caption is explained however it is written, so only the references can stop this."""
    plan = prepared.plan
    evidence = evidence_of_candidates(plan, prepared.pair(own, [position]))
    found = doubts.about_candidates(plan, Survey(prepared.evidence, evidence), corpus=False)
    lifted = [OF_CANDIDATES]
    if len(prepared.references.given.ids) == 1:  # Its references were given one by one.
        lifted.append(JOINED)
    found = [one._replace(allow=None) if one.kind in lifted else one for one in found]
    for remark in doubts.decide(plan, found + doubts.about_references(plan, prepared.evidence)):
        warn(remark.message)


def _explain(prepared: Prepared, own: Batch, position: int) -> dict[str, dict[str, Any]]:
    plan = prepared.plan
    paired = prepared.score(prepared.pair(own, [position]))
    scores = paired.measured(plan).item_scores(details=False)
    explained = {}
    for number, metric in enumerate(plan.metrics):
        try:
            part = prepared.explain(number, paired.candidates, position)
        except InputError as error:
            remedy = f"Shorten them, or leave {metric.name} out of --metrics."
            raise ItemError(0, f"{getattr(error, 'problem', error)}. {remedy}") from None
        explained[label(metric)] = {"scores": {key: scores[key][0] for key in metric.keys}, **part}
    return explained


def _add_unweighted(plan: Plan, own: Batch, explained: dict[str, dict[str, Any]]) -> None:
    """For metrics that weigh n-grams by the other items, add what they give if all are as rare.

    Beside one item without words, every n-gram has the weight ln 2, which cancels in the cosine.
    """
    pooling = [one for one in plan.metrics if one.pools_references and not one.reads_text]
    if pooling:
        # A metric with a tokenizer of its own leaves the call's unused, which a plan refuses.
        tokenizer = plan.tokenizer if any(one.tokenizer is None for one in pooling) else "ptb"
        alone = Plan(pooling, tokenizer, plan.threads, allow=plan.allowed)
        padded = Prepared.of(alone, [*own.references, [""]])
        for name, part in _explain(padded, own, 0).items():
            explained[name]["unweighted"] = part
