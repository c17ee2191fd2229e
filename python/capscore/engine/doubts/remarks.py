"""What is surprising about a corpus, though its scores are right for these captions."""

import re
from collections.abc import Iterator

from capscore._native import Needles
from capscore.engine.evidence import Evidence, Survey, remembered
from capscore.engine.plan import Plan
from capscore.engine.samples import NOTHING, Found
from capscore.errors import Doubt
from capscore.metrics.base import Outline
from capscore.readers.ids import examples

# Fewer items than this may well be alike by chance, or in a trial.
_TELLING_ITEMS = 5
_FULL_STOP = Needles(".")
_PRETOKENIZED = ("whitespace", "verbatim")


def about_references(plan: Plan, references: Evidence) -> Iterator[Doubt]:
    if 2 * references.most_found("blank").times <= references.items:  # More than that is a stop.
        yield from _about_empty("references", references, "They lower CIDEr and shift BLEU")


def about_empty_candidates(plan: Plan, survey: Survey) -> Iterator[Doubt]:
    return _about_empty("candidates", survey.candidates, "They score 0")


def _about_empty(side: str, evidence: Evidence, effect: str) -> Iterator[Doubt]:
    empty = evidence.most_found("empty")
    if empty.times:
        yield Doubt(
            f"empty {side}",
            f"{empty.times:,} of the {side} {'is' if empty.times == 1 else 'are'} empty once "
            f"tokenized ({empty.items}). {effect}. Check how they were generated or exported.",
        )


def about_unused(survey: Survey, unused: Found) -> Iterator[Doubt]:
    if unused.times:
        named = f" ({examples(unused.ids)})" if unused.ids else ""
        items = (survey.references or survey.candidates).items
        yield Doubt(
            "unused",
            f"{unused.times:,} of {unused.times + items:,} items have references but no "
            f"candidate{named}, and are left out. If you meant to score them all, look for a "
            "missing shard; otherwise choose the references with --split, or ignore this.",
        )


def about_lengths(plan: Plan, survey: Survey) -> Iterator[Doubt]:
    references, candidates = survey
    if references is None:
        return
    documents = len(references.sample.ids)
    for reading, tokenizer in enumerate(plan.tokenizers):
        short, long = candidates.length(tokenizer.name), references.length(tokenizer.name)
        outline = Outline(references.items, documents, short, long)
        for metric, own in zip(plan.metrics, plan.readings, strict=True):
            if own == reading:
                yield from metric.doubts(outline)
        if short and long > max(2.5 * short, short + 12):
            yield Doubt(
                "long references",
                f"the references average {long:.0f} tokens and the candidates {short:.0f}, which "
                "makes every score low. If several references are joined in one string, split "
                "them with --reference-separator; otherwise check that the candidates were not "
                "cut short.",
            )


def about_repeats(plan: Plan, survey: Survey) -> Iterator[Doubt]:
    """One candidate for all, and candidates that are references. Short answers can be both."""
    references, candidates = survey
    sample = candidates.sample
    if candidates.items < _TELLING_ITEMS or references is None:
        return
    if len(references.sample.ids) < _TELLING_ITEMS:
        return
    times = max(sample.times)
    (commonest,) = sample.text.captions(sample.times.index(times))
    if commonest.strip() and times >= max(_TELLING_ITEMS, 0.9 * candidates.items):
        yield Doubt(
            "same",
            f"all or nearly all items have the same candidate, {commonest[:60]!r}. If it is a "
            "prompt or a placeholder, choose the model's output with --caption-field.",
        )
    copied = candidates.found.get("copied", NOTHING)
    if copied.times >= max(_TELLING_ITEMS, 0.75 * candidates.items):
        yield Doubt(
            "copied",
            f"most candidates are among their own references ({copied.items}), which makes "
            "scores high. Check that they are the model's output; to score people's captions, "
            "take each out of its item's references.",
        )


def about_raw_text(plan: Plan, survey: Survey) -> Iterator[Doubt]:
    """Raw text under a tokenizer for text that is tokenized already, which the user chose."""
    references, candidates = survey
    if references is None or references.tokens.keys().isdisjoint(_PRETOKENIZED):
        return
    for metric, reading in zip(plan.metrics, plan.readings, strict=True):
        name = "" if reading is None else plan.tokenizers[reading].name
        if name in _PRETOKENIZED and not metric.takes_raw_text:
            if sign := sign_of_raw_text(references, candidates):
                yield Doubt(
                    "raw",
                    f"{sign}, but the {name} tokenizer is for text that is already tokenized: "
                    "'Dog.' does not match 'dog'. Use the default tokenizer, ptb, for raw text.",
                )
            return


def sign_of_raw_text(references: Evidence, candidates: Evidence) -> str:
    for side, evidence in ("candidates", candidates), ("references", references):
        stopped = _ending_in_full_stops(evidence)
        if 4 * stopped.times >= evidence.sample.size:
            return f"the {side} have full stops attached to words ({stopped.items})"
    if abs(_capitalised(candidates) - _capitalised(references)) > 0.5:
        return "one side has capitals and the other has not"
    return ""


@remembered
def _ending_in_full_stops(evidence: Evidence) -> Found:
    def is_stopped(item: list[str]) -> object:
        return re.fullmatch(r"[^\W\d]{2}\.", min(item).rstrip()[-3:])

    return evidence.sample.where(is_stopped, _FULL_STOP)


@remembered
def _capitalised(evidence: Evidence) -> float:
    """The share of the items whose captions all start with a capital."""
    sample = evidence.sample
    text = sample.text.joined()
    if text == text.lower():
        return 0.0
    return sample.where(lambda item: max(item)[:1].isupper()).times / sample.size
