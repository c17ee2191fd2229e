"""Special tokens, reasoning tags and subwords, which would be scored as words."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from capscore._native import Needles
from capscore.engine.evidence import Evidence, Survey, remembered
from capscore.engine.markers import ANY, marked_items
from capscore.engine.plan import Plan
from capscore.engine.samples import NOTHING, Found
from capscore.errors import Doubt

OF_CANDIDATES = "markers in candidates"

# Other tags are compared only under `ANY`: a model may write HTML that its references lack.
_KINDS_COMPARED = ("reasoning", "special", "padding", "subword", ANY)
# References may be marked up where a poor system is not, but these are never their content.
_KINDS_OF_REFERENCES = ("special", "padding", "subword")
_MANY_TAGS = 24
_UNKNOWN_WORD = Needles("<unk>", "<UNK>", "[unk]", "[UNK]")


class _Marked(NamedTuple):
    """One side's markers by kind, and the number of items that they were counted on."""

    side: str
    found: Mapping[str, Found]
    items: int

    def share(self, kind: str) -> float:
        return self.found.get(kind, NOTHING).times / self.items


def about_both_sides(plan: Plan, survey: Survey) -> Iterator[Doubt]:
    """Markers that both sides have are part of what published scores count, so they only remark."""
    references = None if survey.references is None else _in_references(survey.references)
    if ANY in survey.candidates.found or (references is not None and ANY in references.found):
        candidates = _Marked("candidates", survey.candidates.found, survey.candidates.items)
        yield from _about(candidates, references, _KINDS_COMPARED)
        if references is not None:
            yield from _about(references, candidates, _KINDS_OF_REFERENCES)
    if survey.candidates.sample.text.holding(_UNKNOWN_WORD):
        yield from _about_unknown_words("candidates", survey.candidates)
    if survey.references is not None:
        yield from _about_unknown_words("references", survey.references)


@remembered
def _in_references(references: Evidence) -> _Marked:
    sample = references.sample
    found = {kind: sample.tally(*marked) for kind, marked in marked_items(sample.text).items()}
    return _Marked("references", found, sample.size)


def _about(marked: _Marked, other: _Marked | None, kinds: tuple[str, ...]) -> Iterator[Doubt]:
    """Without references, a metric may well be there to check the tags, so nothing stops."""
    for kind in kinds:
        if other is not None and marked.share(kind) > 0.5 and other.share(kind) < 0.1:
            message = _message(f"most {marked.side}", marked.found[kind], marked)
            yield Doubt(f"markers in {marked.side}", message, "markers")
            return
    for kind in ("reasoning", "special", "padding", "subword", "tag"):
        # A rare tag is as likely to be something that the picture shows.
        fewest = 1 if kind in _KINDS_OF_REFERENCES else min(_MANY_TAGS, marked.items / 100)
        if kind in marked.found and marked.found[kind].times >= fewest:
            message = _message(f"the {marked.side}", marked.found[kind], marked)
            yield Doubt(f"markers in {marked.side}", message)
            return


def _message(subject: str, found: Found, marked: _Marked) -> str:
    if found.instance == marked.found.get("subword", NOTHING).instance:
        return (
            f"{subject} hold subwords such as {found.instance!r} ({found.items}), which match no "
            "whole word. Decode them with the model's tokenizer first."
        )
    return (
        f"{subject} hold the marker {found.instance}, which is scored as text ({found.items}). "
        "Decode with skip_special_tokens=True, and keep only the caption itself."
    )


@remembered
def _unknown_words(evidence: Evidence) -> Found:
    sample = evidence.sample
    positions = sample.text.holding(_UNKNOWN_WORD)
    return sample.tally(positions) if positions else NOTHING


def _about_unknown_words(side: str, evidence: Evidence) -> Iterator[Doubt]:
    found = _unknown_words(evidence)
    if found.times > 1 and 4 * found.times >= evidence.sample.size:
        yield Doubt(
            f"unknown words in {side}",
            f"many {side} hold the marker <unk>, which is scored as a word ({found.items}). It "
            "matches only itself, so a larger vocabulary would score otherwise.",
        )
