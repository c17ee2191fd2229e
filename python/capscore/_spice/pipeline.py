"""Any spaCy pipeline as SPICE's parser."""

from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from capscore._spice import splitting
from capscore._spice.graph import Sentence
from capscore._spice.labels import convert
from capscore._spice.parsers import OwnParser, Parser
from capscore.errors import InputError, ResourceError

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.strings import StringStore
    from spacy.tokens import Doc

COMPONENT = "capscore_parser"

_Columns = tuple[list[str], list[str], list[str], list[int], list[str]]

_BATCH_CHARACTERS = 12_000
# spaCy keeps every string that it has seen, so a long-lived process loads the pipeline anew.
_MOST_STRINGS = 500_000


class Pipeline(Parser):
    """`source` is a loaded pipeline, or the name or folder of one."""

    def __init__(self, source: "str | Language", plain: bool) -> None:
        self._source, self._plain = source, plain
        self._loaded: Language | None = None

    def _nlp(self) -> "Language":
        if not isinstance(self._source, str):
            return self._source
        if self._loaded is None or len(self._loaded.vocab.strings) > _MOST_STRINGS:
            self._loaded = _load(self._source)
        return self._loaded

    def _package(self) -> str | None:
        named = self._source if isinstance(self._source, str) else ""
        version = named.isidentifier() and find_spec(named) and _installed_version(named)
        return f"{named}-{version}" if version else None

    def settings(self) -> dict[str, object]:
        meta = self._nlp().meta
        return {"parser": self._package() or "{lang}_{name}-{version}".format_map(meta)}

    def version(self) -> str | None:
        package, own = self._package(), [parser.version() for parser in self._own_parsers()]
        return package and f"{package} {_installed_version('spacy')} {own}"

    def _own_parsers(self) -> list[OwnParser]:
        return [component.parser for component in _ours(self._nlp()).values()]

    def is_foreign(self) -> bool:
        return not self._own_parsers()

    def read(self, texts: list[str], threads: int) -> Iterator[list[Sentence]]:
        groups = [list(splitting.pieces(text)) for text in texts]
        pieces = list(chain.from_iterable(groups))
        docs = self._nlp().pipe(
            pieces,
            batch_size=1 + _BATCH_CHARACTERS * len(pieces) // (1 + sum(map(len, texts))),
            component_cfg={name: {"threads": threads} for name in _ours(self._nlp())},
        )
        parsed = read_docs(docs, foreign=self.is_foreign(), plain=self._plain)
        # A list, because spaCy makes no promise about threads.
        return iter([list(chain.from_iterable(islice(parsed, len(group)))) for group in groups])


def _ours(nlp: "Language") -> dict[str, Any]:
    names = (name for name, kind in nlp.pipe_factories.items() if kind == COMPONENT)
    return {name: nlp.get_pipe(name) for name in names}


def _load(source: str) -> "Language":
    import spacy

    try:
        return spacy.load(source, exclude=["ner"])
    except (OSError, ValueError, ImportError, AttributeError) as error:
        raise ResourceError(
            f"cannot load the spaCy pipeline {source!r}. If it is one of spaCy's, install it with "
            f"`python -m spacy download {source}` or `conda install -c conda-forge "
            f"spacy-model-{source}`. Otherwise give the folder that holds it. spaCy says: {error}"
        ) from error


@cache
def _installed_version(package: str) -> str | None:
    from importlib import metadata

    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def read_docs(docs: Iterable["Doc"], *, foreign: bool, plain: bool) -> Iterator[list[Sentence]]:
    """The sentences of each document. A `foreign` parser's labels are converted."""
    for sentences in _sentences(docs):
        yield [_converted(sentence, plain) if foreign else sentence for sentence in sentences]


def _converted(sentence: _Columns, plain: bool) -> Sentence:
    words, tags, lemmas, heads, labels = sentence
    if not (any(tags) and any(labels)):
        raise InputError(
            "the spaCy pipeline set no tags or no dependency labels. SPICE needs a "
            "pipeline with a tagger and a parser, such as en_core_web_sm."
        )
    lemmas = [lemma or word for lemma, word in zip(lemmas, words, strict=True)]
    return words, tags, lemmas, *convert(tags, heads, labels, plain=plain)


class _Strings(dict[int, str]):
    """spaCy's strings by key. A dict is several times faster than its store."""

    def __init__(self, store: "StringStore", *, lower: bool) -> None:
        self.store, self.lower = store, lower

    def __missing__(self, key: int) -> str:
        text = self[key] = self.store[key].lower() if self.lower else self.store[key]
        return text


def _sentences(docs: Iterable["Doc"]) -> Iterator[list[_Columns]]:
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
