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
from capscore.engine import markers, separators
from capscore.engine.encoded import Encoded
from capscore.engine.paired import Paired
from capscore.engine.plan import Plan
from capscore.engine.samples import EXAMPLES, NOTHING, Found, Sample

# The traits without which an item cannot have certain faults.
BEYOND_ASCII, SEPARATED, SINGLE_WORDS = "beyond ASCII", "separated", "single words"

_PARTS_JOINED_AT_ONCE = 32

Value = TypeVar("Value")


@dataclass(slots=True)
class Evidence:
    """About the candidates of some items, or about their references.

    Attributes:
        numbered: Whether the ids are only positions, which move when parts are joined.
        tokens: By tokenizer, the number of tokens.
        found: Counts over all the items, by kind: under each tokenizer, the empty captions and
            the blank items, which have no other; of candidates, copied references and markers.
        suspects: By trait, a sample of the items that have it, if any do. Its size is an exact
            count, so a thousand odd items are not taken for most beside a million that are alike.
        derived: What `remembered` functions have made of it.
    """

    items: int
    captions: int
    numbered: bool
    tokens: dict[str, int]
    found: dict[str, Found]
    sample: Sample
    suspects: dict[str, Sample]
    derived: dict[str, Any] = field(default_factory=dict)

    def length(self, tokenizer: str) -> float:
        """The mean number of tokens in a caption."""
        return self.tokens[tokenizer] / self.captions

    def having(self, trait: str) -> int:
        """The number of items with this trait."""
        return self.suspects[trait].size if trait in self.suspects else 0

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


def survey_of_text(plan: Plan, paired: Paired, positions: Sequence[int]) -> Survey:
    """Of the candidates at these positions and their items: enough for stops, without tokens."""
    owners = paired.owners
    items = positions if owners is None else list(dict.fromkeys(owners[at] for at in positions))
    return Survey(
        evidence_of_references(plan, paired.references.select_text(items)),
        evidence_of_candidates_alone(plan, paired.candidates.select_text(positions)),
    )


def evidence_of_references(plan: Plan, references: Encoded) -> Evidence | None:
    if references.text is None:
        return None
    return _evidence(plan, references.text, references, traits_of_references(references.text))


def traits_of_references(text: Text) -> dict[str, list[int]]:
    """For each trait, the positions of the items that have it."""
    return {
        BEYOND_ASCII: text.beyond_ascii(),
        SEPARATED: text.holding(separators.NEEDLES),
        SINGLE_WORDS: text.of_single_words(),
    }


def odd_items(references: Encoded) -> set[int]:
    """The positions of the items whose references have a trait, a marker, or no tokens."""
    text = references.text
    if text is None:
        return set()
    empty = [corpus.empty_items() for corpus in references.tokens]
    return set(text.holding(markers.NEEDLES)).union(*traits_of_references(text).values(), *empty)


def evidence_of_candidates(plan: Plan, paired: Paired) -> Evidence:
    evidence = evidence_of_candidates_alone(plan, paired.candidates)
    if copies := _copies(paired):
        evidence.found["copied"] = _found(copies, _local_ids(paired.candidates))
    return evidence


def evidence_of_candidates_alone(plan: Plan, candidates: Encoded) -> Evidence:
    """For candidates that are not paired with references one to one."""
    text = candidates.text
    assert text is not None
    evidence = _evidence(plan, text, candidates, {BEYOND_ASCII: text.beyond_ascii()})
    for kind, (positions, instance) in markers.marked_items(text).items():
        evidence.found[kind] = _found(positions, _local_ids(candidates), instance)
    return evidence


def _local_ids(side: Encoded) -> Sequence[Any]:
    """Positions count from the start of a part, until it is joined to others."""
    ids = side.given.ids
    return range(len(ids)) if isinstance(ids, range) else ids


def _found(positions: Sequence[int], ids: Sequence[Any], instance: str = "") -> Found:
    first = list(dict.fromkeys(positions))[:EXAMPLES]
    return Found(len(positions), [ids[position] for position in first], instance)


def _evidence(plan: Plan, text: Text, side: Encoded, traits: dict[str, list[int]]) -> Evidence:
    ids, tokens, found = _local_ids(side), {}, {}
    for tokenizer, corpus in zip(plan.tokenizers, side.tokens, strict=False):
        tokens[tokenizer.name] = corpus.token_count
        if empty := corpus.empty_items():
            sizes = corpus.sizes()
            blank = [item for item, count in Counter(empty).items() if count == sizes[item]]
            found[f"empty under {tokenizer.name}"] = _found(empty, ids)
            found[f"blank under {tokenizer.name}"] = _found(blank, ids)
    suspects = {}
    for trait, items in traits.items():
        if items:
            suspects[trait] = Sample.of(text.select(items), [ids[item] for item in items])
    numbered, sample = isinstance(ids, range), Sample.of(text, ids)
    return Evidence(len(text), text.caption_count, numbered, tokens, found, sample, suspects)


def _copies(paired: Paired) -> list[int]:
    """The candidates that are among their own references, under any tokenizer or as they are."""
    references, candidates, owners, _ = paired
    if len(candidates.tokens) == 1:
        return candidates.tokens[0].copies(references.tokens[0], owners)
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
    samples: list[Sample] = []
    suspects: dict[str, list[Sample]] = {}
    items = 0
    for part in parts:
        tokens.update(part.tokens)
        shift = items if numbered else 0
        for kind, more in part.found.items():
            earlier = found.get(kind, NOTHING)
            first = [*earlier.ids, *_shifted(more.ids, shift)][:EXAMPLES]
            found[kind] = Found(
                earlier.times + more.times, first, earlier.instance or more.instance
            )
        samples.append(part.sample._replace(ids=_shifted(part.sample.ids, shift)))
        for trait, sample in part.suspects.items():
            suspects.setdefault(trait, []).append(sample._replace(ids=_shifted(sample.ids, shift)))
        items += part.items
    captions = sum(part.captions for part in parts)
    joined = {trait: Sample.join(own) for trait, own in suspects.items()}
    return Evidence(items, captions, numbered, dict(tokens), found, Sample.join(samples), joined)


def _shifted(ids: Sequence[Any], shift: int) -> Sequence[Any]:
    return [position + shift for position in ids] if shift else ids
