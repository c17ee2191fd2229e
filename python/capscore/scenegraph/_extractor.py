"""From captions to tuples: each distinct caption is parsed once, in batches."""

import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property, lru_cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from capscore import _native, resources
from capscore._progress import progress
from capscore.errors import ResourceError
from capscore.scenegraph import _documents, _text
from capscore.scenegraph._rules import Fact
from capscore.scenegraph._weights import parser_name

if TYPE_CHECKING:
    from spacy.language import Language

    from capscore.scenegraph._cache import Cache

_BATCH_CHARACTERS = 50_000
_FOREIGN_BATCH_CHARACTERS = 12_000
# A third of the work holds the GIL, so more batches at once would only wait for it.
_MOST_LANES = 3
# Bounds on what a long-lived process keeps: the text of remembered captions, and spaCy's strings.
_REMEMBERED_CHARACTERS = 4_000_000
_MOST_STRINGS = 500_000


class Extractor:
    """A spaCy pipeline and the rules.

    `nlp` is None for our parser, or the name or folder of a pipeline, or a loaded one.
    """

    def __init__(self, nlp: "str | Language | None", plain: bool) -> None:
        self._source, self._plain = nlp, plain
        self._loaded: Language | None = None
        self._remembered: dict[str, list[Fact]] = {}
        self._remembered_size = 0

    @cached_property
    def _package_version(self) -> str | None:
        if not (isinstance(self._source, str) and self._source.isidentifier()):
            return None
        return _installed_version(self._source)

    @property
    def name(self) -> str:
        """The parser's name in signatures. Raises `ResourceError` if it is missing."""
        if self._source is None:
            return parser_name()
        if self._package_version:
            return f"{self._source}-{self._package_version}"
        meta = self._pipeline().meta
        return f"{meta['lang']}_{meta['name']}-{meta['version']}"

    def _pipeline(self) -> "Language":
        if not (self._source is None or isinstance(self._source, str)):
            return self._source
        if self._loaded is None or len(self._loaded.vocab.strings) > _MOST_STRINGS:
            self._loaded = _load(self._source)
        return self._loaded

    def tuples(self, texts: list[str], threads: int, *, keep: bool = False) -> list[list[Fact]]:
        """The tuples of each text. With `keep`, they are looked for on disk and stored there."""
        remembered = self._remembered
        found = {text: remembered.get(text) for text in texts}
        missing = [text for text, facts in found.items() if facts is None]
        new: dict[str, list[Fact]] = {}
        if missing and keep and (disk := self._disk()):
            new = disk.load(missing)
            for parsed in self._parse([text for text in missing if text not in new], threads):
                disk.store(parsed)
                new.update(parsed)
        else:
            for parsed in self._parse(missing, threads):
                new.update(parsed)
        self._remember(new)
        found.update(new)
        return [found[text] or [] for text in texts]

    def _disk(self) -> "Cache | None":
        """Only our parser and installed packages have a version that pins their output."""
        if self._source is not None and not self._package_version:
            return None
        try:
            from capscore.scenegraph._cache import Cache
        except ImportError:  # Python can be built without SQLite.
            return None
        spacy = _installed_version("spacy") if self._source else ""
        return Cache(
            resources.cache_folder(), f"{self.name} {spacy} {self._plain} {_rules_version()}"
        )

    def _remember(self, parses: dict[str, list[Fact]]) -> None:
        size = sum(map(len, parses))
        if self._remembered_size + size > _REMEMBERED_CHARACTERS:
            # Replaced and not cleared, because another thread may be reading it.
            self._remembered, self._remembered_size = {}, 0
        if size <= _REMEMBERED_CHARACTERS:
            self._remembered.update(parses)
            self._remembered_size += size

    def _parse(self, texts: list[str], threads: int) -> Iterator[dict[str, list[Fact]]]:
        """The tuples of `texts`, a batch at a time."""
        if not texts:
            return
        # The network is fastest on sentences of equal length.
        batches = list(_batches(sorted(texts, key=lambda text: text.count(" "))))
        # While one batch is in the network, another can be in the rules. Other pipelines make no
        # promise about threads.
        lanes = min(threads, len(batches), _MOST_LANES) if self._source is None else 1
        self._pipeline()
        parse = partial(self._parse_batch, threads=threads // lanes)
        with (
            progress("parsing for SPICE", len(texts), " captions") as advance,
            _mapper(lanes) as each,
        ):
            for parsed in each(parse, batches):
                yield parsed
                advance(len(parsed))

    def _parse_batch(self, batch: list[str], threads: int) -> dict[str, list[Fact]]:
        nlp = self._pipeline()
        ours = [name for name, kind in nlp.pipe_factories.items() if kind == "capscore_parser"]
        pieces = [(text, piece) for text in batch for piece in _text.pieces(text)]
        characters = _BATCH_CHARACTERS if ours else _FOREIGN_BATCH_CHARACTERS
        docs = nlp.pipe(
            [piece for _, piece in pieces],
            batch_size=1 + characters * len(pieces) // (1 + sum(map(len, batch))),
            component_cfg={name: {"threads": threads} for name in ours},
        )
        parsed: dict[str, list[Fact]] = {text: [] for text in batch}
        found = _documents.read(docs, foreign=not ours, plain=self._plain)
        for (text, _), facts in zip(pieces, found, strict=True):
            parsed[text] += facts
        return parsed


@contextmanager
def _mapper(threads: int) -> Iterator[Callable[..., Iterator[Any]]]:
    if threads == 1:
        yield map
        return
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads)
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)


def extractor(nlp: "str | os.PathLike[str] | Language | None", *, plain: bool) -> Extractor:
    """Metrics with the same named pipeline share it, and what it has parsed."""
    if nlp is None or isinstance(nlp, str | os.PathLike):
        return _shared(nlp if nlp is None else os.fspath(nlp), plain)
    return Extractor(nlp, plain)


_shared = lru_cache(maxsize=8)(Extractor)


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    batch, size = [], 0
    for text in texts:
        batch.append(text)
        size += len(text)
        if size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _load(source: str | None) -> "Language":
    import spacy

    from capscore.scenegraph._component import default_pipeline

    if source is None:
        return default_pipeline()
    try:
        return spacy.load(source, exclude=["ner"])
    except (OSError, ValueError, ImportError, AttributeError) as error:
        raise ResourceError(
            f"cannot load the spaCy pipeline {source!r}. If it is one of spaCy's, install it with "
            f"`python -m spacy download {source}` or `conda install -c conda-forge "
            f"spacy-model-{source}`. Otherwise give the folder that holds it. spaCy says: {error}"
        ) from error


def _installed_version(package: str) -> str | None:
    from importlib import metadata

    try:
        return metadata.version(package) if find_spec(package) else None
    except metadata.PackageNotFoundError:
        return None


@cache
def _rules_version() -> str:
    """Changes with the release and with any edit of this package, so no stored parse is stale."""
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return f"{_native.__version__} {zlib.crc32(sources)}"
