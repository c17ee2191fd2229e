"""What the warnings need to know of a corpus. Summaries of its parts add up.

One is made of every batch, so it holds only counts that a corpus has at hand, what a quick scan
finds, and an even sample. Patterns are compiled only when a cheaper test lets them through.
"""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from capscore.engine.plan import RAW, Plan, Views
from capscore.metrics.base import FEW_DOCUMENTS

_SAMPLED_ITEMS = 24
_COMMON_MARKERS = ("<eos>", "<pad>", "</s>", "<end>", "<EOS>", "<PAD>")
_HINTS = "<[@#▁Ġ"
_LEFTOVERS = {
    "markers": r"(?i)</?(?:s|[bes]os|eoc|pad|start|end|\w+_of_\w+)>|< ?\| ?\w[\w ]{0,20}\| ?>"
    r"|(?:\[|-lsb-) ?(?:pad|sep|cls|[be]os) ?(?:\]|-rsb-)|\b(?:start|end)seq\b",
    # `<unk>` stands for a word, and published captions hold it.
    "tags": r"(?i:</?(?!unk>)[a-z][\w:-]{0,30}>|\[(?:/?inst|unused\d+)\])|\bASSISTANT:",
    "subwords": r"\b\w{1,30}@@(?= |$)|(?<= )##[^\W_]+|(?<!\S)▁\w+|(?<!\S)Ġ[a-z]+\b",
}
_KINDS = ("sample", "copied", "empty", *_LEFTOVERS)


class Note(NamedTuple):
    """Something about an item. `id` is None if the input has none."""

    position: int
    id: Any
    value: Any = None

    @property
    def item(self) -> Any:
        return self.position if self.id is None else self.id


class Side(NamedTuple):
    """A summary of the candidates or of the references.

    Attributes:
        size: The number of items.
        counts: By tokenizer, the numbers of tokens and of captions.
        notes: By kind. `"sample"` has a caption and, unless it is ASCII, its text by tokenizer.
            `"copied"` has the sampled candidates that are among their references, `"distinct"` the
            first few different sets of references, `"empty"` every such caption, and `"markers"`,
            `"tags"` and `"subwords"` the first few.
    """

    size: int
    counts: dict[str, tuple[int, int]]
    notes: dict[str, list[Note]]

    def length(self, tokenizer: str) -> float:
        """The mean number of tokens in a caption."""
        tokens, captions = self.counts[tokenizer]
        return tokens / captions

    def sample(self) -> list[Note]:
        """A sample that is even over the whole, though early parts were sampled more densely."""
        notes = self.notes["sample"]
        if len(notes) <= _SAMPLED_ITEMS:
            return notes
        positions = [note.position for note in notes]
        wanted = range(0, positions[-1] + 1, 1 + self.size // _SAMPLED_ITEMS)
        return [notes[at] for at in dict.fromkeys(bisect_left(positions, one) for one in wanted)]

    def recurring(self, kind: str) -> list[Note]:
        """The notes of a kind, unless they are of under 1% of the items, and few."""
        notes = self.notes[kind]
        return notes if len(notes) >= min(_SAMPLED_ITEMS, self.size / 100) else []

    def select(self, items: Sequence[int]) -> "Side":
        moved = {item: position for position, item in enumerate(items)}
        notes = {
            kind: [n._replace(position=moved[n.position]) for n in notes if n.position in moved]
            for kind, notes in self.notes.items()
        }
        return Side(len(items), self.counts, notes)

    @classmethod
    def join(cls, parts: Sequence["Side"]) -> "Side":
        counts = {
            name: (sum(p.counts[name][0] for p in parts), sum(p.counts[name][1] for p in parts))
            for name in parts[0].counts
        }
        starts = [0, *accumulate(part.size for part in parts)]
        notes = {
            kind: [
                note._replace(position=start + note.position)
                for start, part in zip(starts, parts, strict=False)
                for note in part.notes[kind]
            ]
            for kind in parts[0].notes
        }
        return cls(starts[-1], counts, notes)


class Summary(NamedTuple):
    references: Side
    candidates: Side

    def select(self, items: Sequence[int]) -> "Summary":
        return Summary(*(side.select(items) for side in self))

    @classmethod
    def join(cls, parts: Sequence["Summary"]) -> "Summary":
        return parts[0] if len(parts) == 1 else cls(*map(Side.join, zip(*parts, strict=True)))


def summarise(plan: Plan, references: Views, candidates: Views, seen: int = 0) -> Summary:
    """The summary of a batch that follows `seen` items."""
    ours = of_candidates(plan, candidates, seen)
    note_copies(ours, candidates, references)
    return Summary(of_references(plan, references, seen), ours)


def of_references(plan: Plan, views: Views, seen: int = 0) -> Side:
    raw, corpora = views[RAW].references, views[:RAW]
    items = range(len(raw) if corpora else 0)
    sample = {item: list(raw[item]) or [""] for item in _sampled(len(items), seen)}
    texts = {item: "\n".join(group) for item, group in sample.items()}
    if len(sample) < len(items) and any(c.count(m) for c in corpora for m in _COMMON_MARKERS):
        texts = {item: "\n".join(raw[item]) for item in items}
    side = _side(plan, views, {item: group[0] for item, group in sample.items()}, texts)
    distinct: dict[frozenset[str], int] = {}
    for item in items:
        distinct.setdefault(frozenset(raw[item]), item)
        if len(distinct) == FEW_DOCUMENTS:
            break
    side.notes["distinct"] = [Note(item, None, captions) for captions, item in distinct.items()]
    return side


def of_candidates(plan: Plan, views: Views, seen: int = 0) -> Side:
    raw = list(views[RAW].candidates)
    texts = sample = {item: raw[item] for item in _sampled(len(raw), seen)}
    if len(sample) < len(raw):
        joined = "".join(raw)
        hinted = {n for h in _HINTS if h in joined for n, text in enumerate(raw) if h in text}
        texts = {item: raw[item] for item in sorted(hinted.union(sample))}
    return _side(plan, views, sample, texts)


def note_copies(
    side: Side, candidates: Views, references: Views, items: Sequence[int] | None = None
) -> None:
    """Add which of the sampled candidates are references. `items` is as in `Metric.statistics`."""
    for at, id_, (text, _) in side.notes["sample"]:
        item = items[at] if items else at
        pairs = zip(candidates[:RAW], references, strict=False)
        if text in list(references[RAW].references[item]) or any(
            ours.texts(at)[0] in theirs.texts(item) for ours, theirs in pairs
        ):
            side.notes["copied"].append(Note(at, id_))


def _sampled(size: int, seen: int) -> range:
    step = 1 + max(seen + size - 1, 0) // _SAMPLED_ITEMS
    return range(-seen % step, size, step)


def _side(plan: Plan, views: Views, sample: dict[int, str], searched: dict[int, str]) -> Side:
    ids = views[RAW].ids

    def note(position: int, value: Any = None) -> Note:
        return Note(position, None if type(ids) is range else ids[position], value)

    corpora = {one.name: corpus for one, corpus in zip(plan.tokenizers, views, strict=False)}
    notes: dict[str, list[Note]] = {kind: [] for kind in _KINDS}
    counts = {}
    for name in sorted(corpora):
        counts[name] = corpora[name].token_count, corpora[name].sentence_count
        if len(empty := corpora[name].empty_items()) > len(notes["empty"]):
            notes["empty"] = list(map(note, empty))
    for item, text in sample.items():
        tokens = {} if text.isascii() else {n: one.texts(item)[0] for n, one in corpora.items()}
        notes["sample"].append(note(item, (text, tokens)))
    if _hint("".join(searched.values())):
        for item, text in searched.items():
            for kind, pattern in _LEFTOVERS.items() if _hint(text) else ():
                if len(notes[kind]) < _SAMPLED_ITEMS and (found := re.search(pattern, text)):
                    notes[kind].append(note(item, found[0]))
    return Side(len(ids), counts, notes)


def _hint(text: str) -> bool:
    return any(map(text.__contains__, (*_HINTS, "seq", "-lsb-", "ASSISTANT")))
