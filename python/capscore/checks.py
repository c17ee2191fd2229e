"""Warnings about legal input that makes scores look broken.

Scorers run these on every batch, so each check reads a count that the corpus has at hand, or an
even sample of the captions. Patterns are compiled only when a cheaper test lets them through.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any
from weakref import WeakKeyDictionary

from capscore._native import Corpus
from capscore.engine import Prepared
from capscore.errors import warn
from capscore.readers.ids import examples

# A kind of doubt, and its message.
Doubt = tuple[str, str]

# CIDEr drifts with the size of any set. Below this, one item moves an n-gram's weight a lot.
_FEWEST_ITEMS = 10
_SAMPLED_ITEMS = 24
MARKER_TOKENS = ("<eos>", "<pad>", "</s>", "<end>", "<EOS>", "<PAD>")
# The PTB tokenizer parts "<|end|>" and spells "[SEP]" as "-lsb- sep -rsb-".
_MARKER = (
    r"(?i)</?(?:s|[bes]os|eoc|pad|start|end|\w+_of_\w+)>|< ?\| ?\w[\w ]{0,20}\| ?>"
    r"|(?:\[|-lsb-) ?(?:pad|sep|cls|[be]os) ?(?:\]|-rsb-)|\b(?:start|end)seq\b"
)
# Longer than the words of segmented Chinese and Japanese, or of Thai, Lao, Burmese and Khmer.
_UNSEGMENTED = (
    "[\u3400-\u9fff]{5}|[\u3400-\u9fff][\u3040-\u30ff]+[\u3400-\u9fff]+[\u3040-\u30ff]+[\u3400-\u9fff]"
    "|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{14}"
)

_given: WeakKeyDictionary[Prepared, set[tuple[str, str]]] = WeakKeyDictionary()


def review(
    prepared: Prepared,
    candidates: list[Corpus],
    ids: Sequence[Any],
    unused: int = 0,
    *,
    source: str = "",
    reference_ids: Sequence[Any] | None = None,
) -> None:
    """Warn about what is doubtful, each kind once for the same prepared references and `source`.

    `source` tells one set of candidates from another. `reference_ids` are needed if the references
    are not in the order of `ids`.
    """
    ours = _sample(candidates[0])
    doubts = [(source, *doubt) for doubt in _about_candidates(prepared, candidates[0], ours, ids)]
    given = _given.get(prepared)
    if given is None:
        given = _given[prepared] = set()
        found = _about_references(prepared, ours, reference_ids or ids, unused)
        doubts += [("", *doubt) for doubt in found]
    for about, kind, message in doubts:
        if (about, kind) not in given:
            given.add((about, kind))
            warn(f"{about}: {message}" if about else message)


def review_text(prepared: Prepared, candidates: list[Corpus]) -> None:
    """Warn only about how the text is written, for callers whose items are not a test set."""
    for side, corpus in (("candidates", candidates[0]), ("references", prepared.references[0])):
        for _, message in _about_text(
            side, _sample(corpus), corpus, prepared.plan.tokenizers[0].name
        ):
            warn(message)


def _about_candidates(
    prepared: Prepared, candidates: Corpus, sample: list[str], ids: Sequence[Any]
) -> Iterator[Doubt]:
    yield from _about_text("candidates", sample, candidates, prepared.plan.tokenizers[0].name)
    if empty := candidates.empty_items():
        yield _empty("candidates", len(empty), [ids[item] for item in empty[:4]])
    yield from _about_lengths(prepared, candidates)


def _about_references(
    prepared: Prepared, ours: list[str], ids: Sequence[Any], unused: int
) -> Iterator[Doubt]:
    references, tokenizer = prepared.references[0], prepared.plan.tokenizers[0].name
    items = len(references)
    if unused:
        yield (
            "unused",
            f"{unused:,} of {unused + items:,} items have references but no candidate, and are "
            "left out. If you meant to score them all, look for a missing shard; otherwise choose "
            "the references with --split, or ignore this.",
        )
    theirs = _sample(references)
    yield from _about_text("references", theirs, references, tokenizer)
    if tokenizer == "whitespace" and abs(_capitalised(ours) - _capitalised(theirs)) > 0.5:
        yield _raw("one side has capitals and the other has not")
    if empty := references.empty_items():
        named = list(dict.fromkeys(empty))[:4] if len(ids) == items else []
        yield _empty("references", len(empty), [ids[item] for item in named])
    if items < _FEWEST_ITEMS and any(metric.pools_references for metric in prepared.plan.metrics):
        yield _few(items)


def _sample(corpus: Corpus) -> list[str]:
    items = len(corpus)
    if items <= _SAMPLED_ITEMS:
        return corpus.texts()
    return [corpus.texts(item)[0] for item in range(0, items, 1 + items // _SAMPLED_ITEMS)]


def _share(pattern: str, sample: list[str]) -> float:
    return sum(map(bool, map(re.compile(pattern).search, sample))) / len(sample)


def _capitalised(sample: list[str]) -> float:
    return sum(text[:1].isupper() for text in sample) / len(sample)


def _about_text(side: str, sample: list[str], corpus: Corpus, tokenizer: str) -> Iterator[Doubt]:
    text = "\n".join(sample)
    marker = None
    if "<" in text or "[" in text or "-lsb-" in text or "seq" in text:
        marker = (found := re.search(_MARKER, text)) and found[0]
    if not marker and len(corpus) > _SAMPLED_ITEMS:
        marker = next(filter(corpus.count, MARKER_TOKENS), None)
    if marker:
        shown = marker.replace("-lsb-", "[").replace("-rsb-", "]").replace(" ", "")
        yield (
            "markers",
            f"the {side} hold the marker {shown}, which is scored as text. Decode with "
            "skip_special_tokens=True, or cut each caption at its end marker.",
        )
    if tokenizer == "whitespace" and "." in text and _share(r"[^\W\d]{2}\.$", sample) >= 0.25:
        yield _raw(f"the {side} have full stops attached to words")
    if text.isascii():
        return
    if not tokenizer.startswith(("spacy", "custom")) and _share(_UNSEGMENTED, sample) >= 0.25:
        yield (
            "unsegmented",
            f"the {side} are in a script without spaces between words, so the {tokenizer} "
            "tokenizer takes whole phrases for words and scores are near 0. Use --tokenizer char, "
            "or spacy:LANG.",
        )
    if re.search("[a-zA-Z][\u0300-\u0308\u030a\u030c\u0327]", text):
        yield (
            "accents",
            f"the {side} store accents apart from their letters, and such words do not match "
            'their usual spelling. Pass both sides through unicodedata.normalize("NFC", text).',
        )


def _about_lengths(prepared: Prepared, candidates: Corpus) -> Iterator[Doubt]:
    references = prepared.references[0]
    ours = candidates.token_count / candidates.sentence_count
    theirs = references.token_count / references.sentence_count
    if ours > 1.5 * theirs:
        for metric in prepared.plan.metrics:
            sigma = getattr(getattr(metric, "cider", metric), "sigma", None)
            if sigma and ours - theirs > 2 * sigma:
                yield (
                    "length",
                    f"the candidates average {ours:.0f} tokens and the references {theirs:.0f}, so "
                    "CIDEr's length penalty brings it near 0 whatever they say. Ask the model for "
                    "captions as short as the references, or use cider-plain, which has none.",
                )


def _raw(evidence: str) -> Doubt:
    return (
        "raw",
        f"{evidence}, but the whitespace tokenizer is for text that is already tokenized: 'Dog.' "
        "does not match 'dog'. Use the default tokenizer, ptb, for raw text.",
    )


def _empty(side: str, count: int, ids: list[Any]) -> Doubt:
    effect = "They score 0" if side == "candidates" else "They lower CIDEr and shift BLEU"
    where = f" (item{'s' * (len(ids) > 1)} {examples(ids)})" if ids else ""
    return (
        f"empty {side}",
        f"{count:,} of the {side} {'is' if count == 1 else 'are'} empty once tokenized{where}. "
        f"{effect}, as in pycocoevalcap. Check how they were generated or exported.",
    )


def _few(items: int) -> Doubt:
    problem = "is 0 for a single item" if items == 1 else f"is unreliable for {items} items"
    return (
        "few",
        f"CIDEr {problem}: it weighs n-grams by how rare they are among the items' references"
        f"{', and with one item none is rare' if items == 1 else ''}. Score the whole set in one "
        "call, or take the document frequencies from a larger one with Cider(df=...).",
    )
