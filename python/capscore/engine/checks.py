"""Warnings about legal input that makes scores look broken. None changes a number."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from capscore.engine.kernel import Prepared
from capscore.engine.plan import RAW, Plan, Views
from capscore.engine.summary import Note, Side, Summary, note_copies, of_candidates, of_references
from capscore.errors import warn
from capscore.metrics.base import FEW_DOCUMENTS, Doubt, Outline
from capscore.readers.ids import examples
from capscore.result import Result, item_count

# Fewer items than this may well be alike by chance, or in a trial.
_TELLING_ITEMS = 5
# Longer than the words of segmented Chinese and Japanese, or of Thai, Lao, Burmese and Khmer.
_UNSEGMENTED = (
    "[\u3400-\u9fff]{5}|[\u3400-\u9fff][\u3040-\u30ff]+[\u3400-\u9fff]+[\u3040-\u30ff]+[\u3400-\u9fff]"
    "|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{14}"
)


class Unused(NamedTuple):
    """How many items have references but no candidate, and the ids of the first few."""

    size: int = 0
    ids: Sequence[Any] = ()


NONE = Unused()

_reviewed: WeakKeyDictionary[Prepared, tuple[Side, set[tuple[str, str]]]] = WeakKeyDictionary()


def review_corpus(plan: Plan, summary: Summary, unused: Unused = NONE) -> None:
    """Warn about what is doubtful in a whole corpus."""
    for message in _once(doubts(plan, summary, unused)).values():
        warn(message)


def doubts(plan: Plan, summary: Summary, unused: Unused = NONE) -> Iterator[Doubt]:
    yield from _about_candidates(plan, summary)
    yield from _about_references(summary, unused)


def review(
    prepared: Prepared,
    candidates: Views,
    items: Sequence[int] | None = None,
    unused: Unused = NONE,
    source: str = "",
) -> None:
    """Warn about what is doubtful, each kind once for the same prepared references and `source`.

    `source` tells one set of candidates from another. `items` is as in `Metric.statistics`.
    """
    plan, first = prepared.plan, prepared not in _reviewed
    if first:
        _reviewed[prepared] = of_references(plan, prepared.references), set()
    theirs, given = _reviewed[prepared]
    summary = Summary(theirs, of_candidates(plan, candidates))
    if summary.candidates.size >= _TELLING_ITEMS and (source, "copied") not in given:
        note_copies(summary.candidates, candidates, prepared.references, items)
    found = {source: _once(_about_candidates(plan, summary))}
    if first:
        found[""] = found.get("", {}) | _once(_about_references(summary, unused))
    for about, messages in found.items():
        for kind, message in messages.items():
            # What a metric says of the references holds for every source.
            key = "" if kind == "few" else about, kind
            if key not in given:
                given.add(key)
                warn(f"{key[0]}: {message}" if key[0] else message)


def review_text(prepared: Prepared, candidates: Views) -> None:
    """Warn only about how the text is written, for callers whose items are not a test set."""
    plan, references = prepared.plan, prepared.references
    ours = _about_text("candidates", of_candidates(plan, candidates))
    theirs = _about_text("references", of_references(plan, references))
    for message in _once([*ours, *theirs]).values():
        warn(message)


def review_groups(plan: Plan, groups: Mapping[Any, Result]) -> None:
    small = [label for label, result in groups.items() if item_count(result) < FEW_DOCUMENTS]
    if small and (names := sorted(m.name for m in plan.metrics if m.pools_references)):
        warn(
            f"{len(small):,} of the {len(groups):,} groups ({examples(small)}) have fewer than "
            f"{FEW_DOCUMENTS} items. Each is a corpus of its own, so its {' and '.join(names)} is "
            "unreliable. Use larger groups, or fixed document frequencies."
        )


def _once(found: Iterable[Doubt]) -> dict[str, str]:
    """One message of each kind, whatever the order of the metrics."""
    messages: dict[str, str] = {}
    for kind, message in found:
        messages[kind] = min(message, messages.get(kind, message))
    return messages


def _items(notes: Iterable[Note]) -> str:
    ids = list({repr(note.item): note.item for note in list(notes)[:100]}.values())
    return f"item{'s' * (len(ids) > 1)} {examples(ids)}"


def _about_candidates(plan: Plan, summary: Summary) -> Iterator[Doubt]:
    theirs, ours = summary
    yield from _about_text("candidates", ours)
    yield from _about_empty("candidates", ours, "They score 0")
    documents = len({note.value for note in theirs.notes["distinct"]})
    by_metric: list[Doubt] = []
    for metric, view in zip(plan.metrics, plan.views, strict=True):
        if view != RAW:
            name = plan.tokenizers[view].name
            outline = Outline(theirs.size, documents, ours.length(name), theirs.length(name))
            by_metric += metric.doubts(outline)
    yield from sorted(by_metric)
    if ours.size < _TELLING_ITEMS or documents < _TELLING_ITEMS:
        return
    sample = ours.sample()
    for text, times in Counter(note.value[0] for note in sample).most_common(1):
        if text.strip() and times >= max(_TELLING_ITEMS, 0.9 * len(sample)):
            yield (
                "same",
                f"all or nearly all items have the same candidate, {text[:60]!r} "
                f"({_items(note for note in sample if note.value[0] == text)}). If it is a prompt "
                "or a placeholder, choose the model's output with --caption-field.",
            )
    positions = {note.position for note in sample}
    copied = [note for note in ours.notes["copied"] if note.position in positions]
    if len(copied) >= max(_TELLING_ITEMS, 0.75 * len(sample)):
        yield (
            "copied",
            f"most candidates are among their own references ({_items(copied)}), which makes "
            "scores too high. Check that they are the model's output; to score people's captions, "
            "take each out of its item's references.",
        )


def _about_references(summary: Summary, unused: Unused) -> Iterator[Doubt]:
    theirs, ours = summary
    if unused.size:
        named = f" ({examples(unused.ids)})" if unused.ids else ""
        yield (
            "unused",
            f"{unused.size:,} of {unused.size + theirs.size:,} items have references but no "
            f"candidate{named}, and are left out. If you meant to score them all, look for a "
            "missing shard; otherwise choose the references with --split, or ignore this.",
        )
    yield from _about_text("references", theirs)
    yield from _about_empty("references", theirs, "They lower CIDEr and shift BLEU")
    if "whitespace" in theirs.counts and abs(_capitalised(ours) - _capitalised(theirs)) > 0.5:
        yield "raw references", _raw("one side has capitals and the other has not")
    for name, (_, captions) in theirs.counts.items():
        short, long = ours.length(name), theirs.length(name)
        if long < 1.1 and short >= 3 and captions >= 3 * theirs.size:
            yield (
                "tokens",
                f"the references are single words ({_items(theirs.notes['sample'])}), as if each "
                "item had a list of tokens where a list of captions belongs. Give each reference "
                "as one string: [' '.join(tokens)].",
            )
        if short and long > max(2.5 * short, short + 12):
            yield (
                "long references",
                f"the references average {long:.0f} tokens and the candidates {short:.0f} "
                f"({_items(theirs.notes['sample'])}), which makes every score low. If several "
                "references are joined in one string, split them with --reference-separator; "
                "otherwise check that the candidates were not cut short.",
            )


def _capitalised(side: Side) -> float:
    sample = side.sample()
    return sum(note.value[0][:1].isupper() for note in sample) / max(len(sample), 1)


def _about_empty(name: str, side: Side, effect: str) -> Iterator[Doubt]:
    if empty := side.notes["empty"]:
        yield (
            f"empty {name}",
            f"{len(empty):,} of the {name} {'is' if len(empty) == 1 else 'are'} empty once "
            f"tokenized ({_items(empty)}). {effect}, as in pycocoevalcap. Check how they were "
            "generated or exported.",
        )


def _about_text(name: str, side: Side) -> Iterator[Doubt]:
    """Each kind is of one side, so that both can be told of."""
    sample = side.sample()
    text = "\n".join(note.value[0] for note in sample)

    markers = side.notes["markers"] or side.recurring("tags")
    if not markers and "unk" in text.lower():
        unknown = _widespread(sample, lambda raw, _: re.search(r"(?i)[<\[]unk[>\]]", raw))
        markers = [note._replace(value="<unk>") for note in unknown if len(unknown) > 1]
    if markers:
        shown = markers[0].value.replace("-lsb-", "[").replace("-rsb-", "]").replace(" ", "")
        yield (
            f"markers {name}",
            f"the {name} hold the marker {shown}, which is scored as text ({_items(markers)}). "
            "Decode with skip_special_tokens=True, and keep only the caption itself.",
        )
    if subwords := side.notes["subwords"]:
        yield (
            f"subwords {name}",
            f"the {name} hold subwords such as {subwords[0].value!r} ({_items(subwords)}), which "
            "match no whole word. Decode them with the model's tokenizer first.",
        )
    if "whitespace" in side.counts and "." in text:
        stopped = _widespread(sample, lambda raw, _: re.search(r"[^\W\d]{2}\.\s*$", raw))
        if stopped:
            evidence = f"the {name} have full stops attached to words ({_items(stopped)})"
            yield f"raw {name}", _raw(evidence)
    if text.isascii():
        return
    for tokenizer in side.counts:
        if not tokenizer.startswith(("spacy", "custom")):
            yield from _about_script(name, sample, tokenizer)
    apart = "[a-zA-Z][\u0300-\u0308\u030a\u030c\u0327]"
    if found := [note for note in sample if re.search(apart, note.value[0])]:
        yield (
            f"accents {name}",
            f"the {name} store accents apart from their letters ({_items(found)}), and such words "
            "do not match their usual spelling. Pass both sides through "
            'unicodedata.normalize("NFC", text).',
        )


def _widespread(
    sample: list[Note], test: Callable[[str, str], object], tokenizer: str = ""
) -> list[Note]:
    """The items whose raw and tokenized text pass `test`, if they are a quarter or more."""
    found = [note for note in sample if test(note.value[0], note.value[1].get(tokenizer, ""))]
    return found if 4 * len(found) >= len(sample) else []


def _about_script(name: str, sample: list[Note], tokenizer: str) -> Iterator[Doubt]:
    if found := _widespread(sample, lambda _, text: re.search(_UNSEGMENTED, text), tokenizer):
        yield (
            "unsegmented",
            f"the {name} are in a script without spaces between words ({_items(found)}), so the "
            f"{tokenizer} tokenizer takes whole phrases for words and scores are near 0. Use "
            "--tokenizer char, or spacy:LANG.",
        )
    elif found := _widespread(sample, lambda raw, text: _letters(text) < _letters(raw), tokenizer):
        yield (
            "damaged",
            f"the {tokenizer} tokenizer deletes letters or vowel signs of the {name} "
            f"({_items(found)}), so different words may match. Use --tokenizer whitespace, intl "
            "or spacy:LANG.",
        )


def _letters(text: str) -> int:
    """How many letters and marks a text has beyond ASCII. Emoji's selectors are not counted."""
    from unicodedata import category

    return sum(category(c)[0] in "LM" for c in text.lower() if c > "\x7f" and c != "\ufe0f")


def _raw(evidence: str) -> str:
    return (
        f"{evidence}, but the whitespace tokenizer is for text that is already tokenized: 'Dog.' "
        "does not match 'dog'. Use the default tokenizer, ptb, for raw text."
    )
