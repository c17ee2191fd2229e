"""SPICE's parser as the spaCy pipeline component `capscore_parser`."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
from spacy.attrs import DEP, HEAD, LEMMA, TAG  # type: ignore[import-not-found]
from spacy.language import Language
from spacy.tokens import Doc

from capscore._spice import splitting
from capscore._spice.graph import Sentence
from capscore._spice.parsers import Stanford
from capscore._spice.pipeline import COMPONENT
from capscore._threads import count_threads


class Component:
    """Sets tags, lemmas, heads and Universal Dependencies v1 labels as Stanford's PCFG does."""

    def __init__(self) -> None:
        self.parser = Stanford()
        self.parser.check()

    def __call__(self, doc: Doc) -> Doc:
        self._parse([doc], 1)
        return doc

    def pipe(
        self, docs: Iterable[Doc], *, batch_size: int = 1000, threads: int | None = None
    ) -> Iterator[Doc]:
        stream, allowed = iter(docs), count_threads(threads)
        while batch := list(islice(stream, batch_size)):
            self._parse(batch, allowed)
            yield from batch

    def _parse(self, docs: list[Doc], threads: int) -> None:
        captions = [
            [splitting.escaped(token.text) for token in doc if not token.is_space] for doc in docs
        ]
        self.parser.check_lengths([" ".join(words) for words in captions])
        for doc, sentences in zip(docs, self.parser.read_words(captions, threads), strict=True):
            if len(doc):
                _annotate(doc, sentences)


def _annotate(doc: Doc, sentences: list[Sentence]) -> None:
    """Tokens of white space, which the parser never saw, hang on the word before or else after."""
    places = [token.i for token in doc if not token.is_space]
    first = places[0] if places else 0
    rows = [("_SP", "", n - 1 if n > first else first, "dep") for n in range(len(doc))]
    start = 0
    for _, tags, lemmas, heads, labels in sentences:
        for n, (tag, lemma, head, label) in enumerate(
            zip(tags, lemmas, heads, labels, strict=True)
        ):
            above = places[start + (head - 1 if head else n)]
            rows[places[start + n]] = (tag, lemma, above, label if head else "ROOT")
        start += len(tags)
    key = doc.vocab.strings.add
    table = [
        (key(tag), key(lemma), (head - n) % 2**64, key(label))
        for n, (tag, lemma, head, label) in enumerate(rows)
    ]
    doc.from_array([TAG, LEMMA, HEAD, DEP], np.array(table, np.uint64))  # type: ignore[arg-type]


@Language.factory(COMPONENT, assigns=["token.tag", "token.lemma", "token.head", "token.dep"])
def make_parser(nlp: Language, name: str) -> Component:
    return Component()
