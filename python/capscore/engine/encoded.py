"""One side of some items, in the forms that the metrics read."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from capscore._native import Corpus, Text
from capscore.batch import Batch, Given
from capscore.engine.plan import Plan
from capscore.errors import InputError
from capscore.tokenizers import Tokenizer


class Encoded(NamedTuple):
    """The candidates of some items, or their references.

    Attributes:
        tokens: The captions under each of a plan's tokenizers. The candidates' vocabulary extends
            that of their references.
        text: What was tokenized, for as long as evidence may be taken from it.
        given: What a `TextMetric` reads, and an output shows.
    """

    tokens: Sequence[Corpus]
    text: Text | None
    given: Given

    def for_metric(self, reading: int | None) -> Any:
        """What a metric with this entry in `Plan.readings` takes."""
        return self.given if reading is None else self.tokens[reading]

    def select(self, items: Sequence[int], references: "Encoded | None" = None) -> "Encoded":
        """Some of the items. Candidates need the `references` that were selected for them."""
        tokens = [
            corpus.select(items, references.tokens[number] if references else None)
            for number, corpus in enumerate(self.tokens)
        ]
        text = None if self.text is None else self.text.select(items)
        return Encoded(tokens, text, self.given.select(items))

    def select_text(self, items: Sequence[int]) -> "Encoded":
        """The text and the ids of some of the items, which are much quicker to take than tokens."""
        text = None if self.text is None else self.text.select(items)
        return Encoded([], text, Given([self.given.ids[item] for item in items], (), {}))


def encode_references(
    plan: Plan, references: Sequence[Sequence[str]], ids: Sequence[Any] | None = None
) -> Encoded:
    if plan.reads_text:  # An iterator could be read only once.
        references = [list(one) if isinstance(one, Iterator) else one for one in references]
    given = Given(range(len(references)) if ids is None else ids, references, {})
    if not plan.needs_references:
        if plan.references_to_read:  # An item may have none, but those that it has must be text.
            Text([[""] if isinstance(one, list | tuple) and not one else one for one in references])
        return Encoded([], None, given)
    return _encode(plan, Text(references), [None] * len(plan.tokenizers), given)


def encode_candidates(plan: Plan, batch: Batch, references: Encoded) -> Encoded:
    if batch.borrowed:
        _refuse_borrowed(plan, batch)
    given = Given(batch.ids, batch.candidates, batch.columns)
    return _encode(plan, Text.of_candidates(batch.candidates), references.tokens, given)


def _encode(plan: Plan, text: Text, parents: Sequence[Corpus | None], given: Given) -> Encoded:
    mended = _composed(text) if plan.mends_text else text
    tokens = [
        Corpus.of_text(mended if tokenizer.composes else text, parent, tokenizer, plan.threads)
        for tokenizer, parent in zip(plan.tokenizers, parents, strict=True)
    ]
    return Encoded(tokens, mended, given)


def tokenized(text: Text, tokenizer: Tokenizer, threads: int) -> Corpus:
    """The tokens that a metric would see, for callers that have no plan."""
    return Corpus.of_text(_composed(text) if tokenizer.composes else text, None, tokenizer, threads)


def _composed(text: Text) -> Text:
    """The text with each accent stored in its letter (NFC), so that one word has one spelling."""
    if text.is_ascii():
        return text
    from unicodedata import is_normalized, normalize

    if is_normalized("NFC", text.joined()):
        return text
    return Text([[normalize("NFC", caption) for caption in item] for item in text.tolist()])


def _refuse_borrowed(plan: Plan, batch: Batch) -> None:
    for metric in plan.metrics:
        for name in metric.system_columns:
            if name in batch.borrowed:
                raise InputError(
                    f"the candidates have no field {name!r}. The references have one, but it is "
                    "not this system's score. Put the field beside each candidate."
                )
