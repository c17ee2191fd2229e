"""From parsed spaCy `Doc`s to tuples."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from capscore.errors import InputError
from capscore.scenegraph._graph import Graph
from capscore.scenegraph._labels import convert
from capscore.scenegraph._rules import Fact, extract

if TYPE_CHECKING:
    from spacy.strings import StringStore
    from spacy.tokens import Doc

_Sentence = tuple[list[str], list[str], list[str], list[int], list[str]]


class _Strings(dict[int, str]):
    """spaCy's strings by key. A dict is several times faster than its store."""

    def __init__(self, store: "StringStore", *, lower: bool) -> None:
        self.store, self.lower = store, lower

    def __missing__(self, key: int) -> str:
        text = self[key] = self.store[key].lower() if self.lower else self.store[key]
        return text


def read(docs: Iterable["Doc"], *, foreign: bool, plain: bool) -> Iterator[list[Fact]]:
    """The tuples of each document. A `foreign` parser's labels are converted first."""
    for sentences in _sentences(docs):
        facts = []
        for words, tags, lemmas, heads, labels in sentences:
            if foreign:
                if not (any(tags) and any(labels)):
                    raise InputError(
                        "the spaCy pipeline set no tags or no dependency labels. SPICE needs a "
                        "pipeline with a tagger and a parser, such as en_core_web_sm."
                    )
                lemmas = [lemma or word for lemma, word in zip(lemmas, words, strict=True)]
                heads, labels = convert(tags, heads, labels, plain=plain)
            facts += extract(Graph(words, tags, lemmas, heads, labels), plain=plain)
        yield facts


def _sentences(docs: Iterable["Doc"]) -> Iterator[list[_Sentence]]:
    from spacy.attrs import DEP, HEAD, LEMMA, ORTH, TAG  # type: ignore[import-not-found]

    lower = None
    for doc in docs:
        if lower is None:
            lower = _Strings(doc.vocab.strings, lower=True).__getitem__
            exact = _Strings(doc.vocab.strings, lower=False).__getitem__
        table = doc.to_array([ORTH, TAG, LEMMA, HEAD, DEP]).T
        offsets = table[3].view("int64").tolist()
        if offsets.count(0) == 1:
            spans = [(0, len(offsets))]
        elif doc.has_annotation("DEP") and offsets:
            spans = [(sentence.start, sentence.end) for sentence in doc.sents]
        else:
            spans = [(0, len(offsets))] if offsets else []
        sentences = []
        for start, end in spans:
            words, tags, lemmas, _, labels = table[:, start:end].tolist()
            heads = [
                place + offset if offset and 0 < place + offset <= end - start else 0
                for place, offset in enumerate(offsets[start:end], 1)
            ]
            sentences.append(
                (
                    [*map(lower, words)],
                    [*map(exact, tags)],
                    [*map(lower, lemmas)],
                    heads,
                    [*map(lower, labels)],
                )
            )
        yield sentences
