"""What the doubts are decided on: counts that add up, and a sample chosen by hash.

Evidence is taken of every batch, and joined. Neither part depends on the order of the items or on
how they were cut into batches and shards, so no verdict does.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, NamedTuple, TypeVar

from capscore._native import Text
from capscore.engine.encoded import Encoded
from capscore.engine.markers import NEEDLES, find_markers
from capscore.engine.paired import Paired
from capscore.engine.plan import Plan
from capscore.readers.ids import examples

# A share of a larger corpus is then known to within about two points in a hundred.
SAMPLED_ITEMS = 512
_EXAMPLES = 4
_PARTS_JOINED_AT_ONCE = 32

Value = TypeVar("Value")


class Found(NamedTuple):
    """How often something was found, the ids of the first few items with it, and an instance."""

    times: int = 0
    ids: Sequence[Any] = ()
    instance: str = ""

    @property
    def items(self) -> str:
        """The items, for a message."""
        return f"{'item' if len(self.ids) == 1 else 'items'} {examples(self.ids)}"


NOTHING = Found()


class Sample(NamedTuple):
    """Distinct items, in the order in which they first stand.

    Attributes:
        times: How often each stands in the corpus.
        complete: Whether the corpus has no other distinct item.
    """

    text: Text
    ids: Sequence[Any]
    times: Sequence[int]
    complete: bool

    @property
    def weights(self) -> Sequence[int]:
        """What each item counts for in a share.

        If some distinct items were left out, each counts once. One that stands a thousand times
        would otherwise decide every share whenever it happened to be drawn.
        """
        return self.times if self.complete else [1] * len(self.times)

    @property
    def size(self) -> int:
        """The sum of the weights."""
        return sum(self.times) if self.complete else len(self.times)

    def tally(self, positions: Sequence[int], instance: str = "") -> Found:
        """These items of the sample, to be compared with its `size`."""
        weights = self.weights
        ids = [self.ids[position] for position in positions[:_EXAMPLES]]
        return Found(sum(weights[position] for position in positions), ids, instance)

    def where(self, test: Callable[[list[str]], object], needles: Sequence[str] = ()) -> Found:
        """The items whose captions pass `test`, of those that hold one of any `needles`."""
        tried = self.text.holding(needles) if needles else range(len(self.ids))
        return self.tally([position for position in tried if test(self.text.captions(position))])


@dataclass(slots=True)
class Evidence:
    """About the candidates of some items, or about their references.

    Attributes:
        numbered: Whether the ids are only positions, which move when parts are joined.
        tokens: By tokenizer, the number of tokens.
        found: Counts over all the items, by kind: under each tokenizer, the empty captions and
            the blank items, which have no other; of candidates, copied references and markers.
        derived: What `remembered` functions have made of it.
    """

    items: int
    captions: int
    numbered: bool
    tokens: dict[str, int]
    found: dict[str, Found]
    sample: Sample
    derived: dict[str, Any] = field(default_factory=dict)

    def length(self, tokenizer: str) -> float:
        """The mean number of tokens in a caption."""
        return self.tokens[tokenizer] / self.captions

    def most_found(self, kind: str) -> Found:
        """The `"empty"` captions or the `"blank"` items, under the tokenizer that leaves most."""
        if not self.found:
            return NOTHING
        each = (self.found.get(f"{kind} under {name}", NOTHING) for name in sorted(self.tokens))
        return max(each, key=lambda found: found.times, default=NOTHING)


class Survey(NamedTuple):
    """The evidence about both sides. There is none about references that no metric reads."""

    references: Evidence | None
    candidates: Evidence


def remembered(derive: Callable[[Evidence], Value]) -> Callable[[Evidence], Value]:
    """Derive something from evidence only once: a `Scorer` has the same for every call."""

    @wraps(derive)
    def look_up(evidence: Evidence) -> Value:
        if derive.__name__ not in evidence.derived:
            evidence.derived[derive.__name__] = derive(evidence)
        value: Value = evidence.derived[derive.__name__]
        return value

    return look_up


def survey(plan: Plan, paired: Paired) -> Survey:
    references = evidence_of_references(plan, paired.references)
    return Survey(references, evidence_of_candidates(plan, paired))


def evidence_of_references(plan: Plan, references: Encoded) -> Evidence | None:
    if references.text is None:
        return None
    return _evidence(plan, references.text, references)


def evidence_of_candidates(plan: Plan, paired: Paired) -> Evidence:
    evidence = evidence_of_candidates_alone(plan, paired.candidates)
    if copies := _copies(paired):
        evidence.found["copied"] = _found(copies, _local_ids(paired.candidates))
    return evidence


def evidence_of_candidates_alone(plan: Plan, candidates: Encoded) -> Evidence:
    """For candidates that are not paired with references one to one."""
    assert candidates.text is not None
    evidence = _evidence(plan, candidates.text, candidates)
    for kind, (positions, instance) in marked_items(candidates.text).items():
        evidence.found[kind] = _found(positions, _local_ids(candidates), instance)
    return evidence


def _local_ids(side: Encoded) -> Sequence[Any]:
    """Positions count from the start of a part, until it is joined to others."""
    ids = side.given.ids
    return range(len(ids)) if isinstance(ids, range) else ids


def marked_items(text: Text) -> dict[str, tuple[list[int], str]]:
    """For each kind of marker, the positions of the items that hold one, and the first one."""
    marked: dict[str, tuple[list[int], str]] = {}
    for position in text.holding(NEEDLES):
        for kind, marker in find_markers("\n".join(text.captions(position))).items():
            marked.setdefault(kind, ([], marker))[0].append(position)
    return marked


def _found(positions: Sequence[int], ids: Sequence[Any], instance: str = "") -> Found:
    first = list(dict.fromkeys(positions))[:_EXAMPLES]
    return Found(len(positions), [ids[position] for position in first], instance)


def _evidence(plan: Plan, text: Text, side: Encoded) -> Evidence:
    ids, tokens, found = _local_ids(side), {}, {}
    for tokenizer, corpus in zip(plan.tokenizers, side.tokens, strict=False):
        tokens[tokenizer.name] = corpus.token_count
        if empty := corpus.empty_items():
            sizes = corpus.sizes()
            blank = [item for item, count in Counter(empty).items() if count == sizes[item]]
            found[f"empty under {tokenizer.name}"] = _found(empty, ids)
            found[f"blank under {tokenizer.name}"] = _found(blank, ids)
    sampled, positions, times, complete = text.sample(SAMPLED_ITEMS)
    sample = Sample(sampled, [ids[position] for position in positions], times, complete)
    return Evidence(len(text), text.caption_count, isinstance(ids, range), tokens, found, sample)


def _copies(paired: Paired) -> list[int]:
    """The candidates that are among their own references, under any tokenizer or as they are."""
    references, candidates, owners, _ = paired
    if candidates.tokens:
        pairs = zip(candidates.tokens, references.tokens, strict=True)
        return sorted({at for ours, theirs in pairs for at in ours.copies(theirs, owners)})
    groups, captions = references.given.captions, candidates.given.captions
    items = range(len(groups)) if owners is None else owners
    return [at for at, item in enumerate(items) if captions[at] in list(groups[item])]


def join_surveys(parts: Iterable[Survey]) -> Survey:
    """The survey of the parts' items, one after another."""
    pending: list[Survey] = []
    for part in parts:
        pending.append(part)
        if len(pending) == _PARTS_JOINED_AT_ONCE:
            pending = [_join_both_sides(pending)]
    return _join_both_sides(pending)


def _join_both_sides(parts: Sequence[Survey]) -> Survey:
    if len(parts) == 1:
        return parts[0]
    references = [part.references for part in parts if part.references is not None]
    candidates = _join([part.candidates for part in parts])
    return Survey(_join(references) if references else None, candidates)


def _join(parts: Sequence[Evidence]) -> Evidence:
    numbered = all(part.numbered for part in parts)
    tokens: Counter[str] = Counter()
    found: dict[str, Found] = {}
    ids: list[Any] = []
    items = 0
    for part in parts:
        tokens.update(part.tokens)
        shift = items if numbered else 0
        for kind, more in part.found.items():
            earlier = found.get(kind, NOTHING)
            first = [*earlier.ids, *_shifted(more.ids, shift)][:_EXAMPLES]
            found[kind] = Found(
                earlier.times + more.times, first, earlier.instance or more.instance
            )
        ids += _shifted(part.sample.ids, shift)
        items += part.items
    samples = [part.sample for part in parts]
    every = Text.concatenate([sample.text for sample in samples])
    text, positions, times, complete = every.sample(
        SAMPLED_ITEMS, [times for sample in samples for times in sample.times]
    )
    complete = complete and all(sample.complete for sample in samples)
    sample = Sample(text, [ids[position] for position in positions], times, complete)
    captions = sum(part.captions for part in parts)
    return Evidence(items, captions, numbered, dict(tokens), found, sample)


def _shifted(ids: Sequence[Any], shift: int) -> Sequence[Any]:
    return [position + shift for position in ids] if shift else ids
