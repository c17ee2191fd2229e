"""Our parser as the spaCy pipeline component `capscore_parser`."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import DEP, HEAD, LEMMA, ORTH, TAG  # type: ignore[import-not-found]
from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab

from capscore.engine import count_threads
from capscore.scenegraph import _text
from capscore.scenegraph._model import model

NAME = "capscore_parser"


class Parser:
    """Sets tags, lemmas, heads and Universal Dependencies v1 labels as Stanford's PCFG would."""

    def __init__(self, vocab: Vocab) -> None:
        self.vocab = vocab

    def __call__(self, doc: Doc) -> Doc:
        self._annotate([doc], 1)
        return doc

    def pipe(
        self, docs: Iterable[Doc], *, batch_size: int = 1000, threads: int | None = None
    ) -> Iterator[Doc]:
        stream, allowed = iter(docs), count_threads(threads)
        while batch := list(islice(stream, batch_size)):
            self._annotate(batch, allowed)
            yield from batch

    def _annotate(self, docs: list[Doc], threads: int) -> None:
        docs = [doc for doc in docs if len(doc)]
        if not docs:
            return
        network, strings = model(), self.vocab.strings
        sizes = [len(doc) for doc in docs]
        spans = list(zip(np.cumsum(sizes).tolist(), sizes, strict=True))
        keys = np.concatenate([doc.to_array(ORTH) for doc in docs])
        # Python looks at each distinct word once.
        distinct, kinds = np.unique(keys, return_inverse=True)
        spellings = [strings[key] for key in distinct.tolist()]
        rows = np.array([network.rows(word) for word in spellings], np.uint32)
        words = np.array(spellings, object)[kinds].tolist()
        lengths = [
            n for end, size in spans for n in _text.sentence_lengths(words[end - size : end])
        ]

        tags, heads, labels = network.parse(rows[kinds], lengths, threads).T.astype(np.int64)

        def intern(names: Iterable[str]) -> NDArray[np.uint64]:
            return np.array([strings.add(name) for name in names], np.uint64)

        pairs, pair_of = np.unique(kinds * len(network.tags) + tags, return_inverse=True)
        tagged = (divmod(pair, len(network.tags)) for pair in pairs.tolist())
        lemmas = intern(network.lemma(spellings[kind], network.tags[tag]) for kind, tag in tagged)
        places = np.arange(1, len(words) + 1) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        offsets = np.where(heads == 0, 0, heads - places).astype(np.uint64)
        columns = (
            intern(network.tags)[tags],
            lemmas[pair_of],
            offsets,
            intern(network.labels)[labels],
        )
        table: Any = np.stack(columns, axis=1)
        for doc, (end, size) in zip(docs, spans, strict=True):
            doc.from_array([TAG, LEMMA, HEAD, DEP], table[end - size : end])


@Language.factory(NAME, assigns=["token.tag", "token.lemma", "token.head", "token.dep"])
def make_parser(nlp: Language, name: str) -> Parser:
    return Parser(nlp.vocab)


class _Tokenizer:
    def __init__(self, nlp: Language) -> None:
        self.vocab = nlp.vocab

    def __call__(self, text: str) -> Doc:
        return Doc(self.vocab, words=_text.words(text))


def default_pipeline() -> Language:
    """The Java tool's tokens and our parser. A bare `Vocab` saves computing unused attributes."""
    nlp = Language(Vocab(), create_tokenizer=_Tokenizer)
    nlp.add_pipe(NAME)
    return nlp
