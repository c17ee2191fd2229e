"""From captions to tuples: each distinct caption is parsed once, in batches."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from capscore import _native, resources
from capscore._progress import progress
from capscore._spice.graph import Graph, Sentence
from capscore._spice.parsers import Parser
from capscore._spice.rules import Fact, extract

if TYPE_CHECKING:
    from capscore._spice.cache import Cache

_BATCH_CHARACTERS = (25_000, 200_000)
# A bound on what a long-lived process keeps.
_REMEMBERED_CHARACTERS = 4_000_000


class Extractor:
    """A parser and the rules."""

    def __init__(self, parser: Parser, plain: bool) -> None:
        self.parser, self._plain = parser, plain
        self._remembered: dict[str, list[Fact]] = {}
        self._remembered_size = 0

    def tuples(self, texts: list[str], threads: int, *, keep: bool = False) -> list[list[Fact]]:
        """The tuples of each text. With `keep`, they are looked for on disk and stored there."""
        remembered = self._remembered
        found = {text: remembered.get(text) for text in texts}
        self.parser.check_lengths(list(found))
        if missing := [text for text, facts in found.items() if facts is None]:
            disk = self._disk() if keep else None
            new = disk.load(missing) if disk else {}
            new |= self._parse([text for text in missing if text not in new], threads, disk)
            self._remember(new)
            found.update(new)
        return [found[text] or [] for text in texts]

    def _disk(self) -> "Cache | None":
        version = self.parser.version()
        if version is None:
            return None
        try:
            from capscore._spice.cache import Cache
        except ImportError:  # Python can be built without SQLite.
            return None
        return Cache(resources.cache_folder(), f"{version} {self._plain} {_rules_version()}")

    def _remember(self, parses: dict[str, list[Fact]]) -> None:
        size = sum(map(len, parses))
        if self._remembered_size + size > _REMEMBERED_CHARACTERS:
            # Replaced and not cleared, because another thread may be reading it.
            self._remembered, self._remembered_size = {}, 0
        if size <= _REMEMBERED_CHARACTERS:
            self._remembered.update(parses)
            self._remembered_size += size

    def _parse(self, texts: list[str], threads: int, disk: "Cache | None") -> dict[str, list[Fact]]:
        """While the parser has one batch, the batch before it is in the rules.

        The parser stays on this thread, where Ctrl-C can stop it in the middle of a long sentence.
        """
        parsed: dict[str, list[Fact]] = {}
        if not texts:
            return parsed
        java_order = not (self._plain or self.parser.is_foreign())

        def finish(batch: list[str], captions: Iterator[list[Sentence]]) -> None:
            new: dict[str, list[Fact]] = {text: [] for text in batch}
            for facts, sentences in zip(new.values(), captions, strict=True):
                for number, sentence in enumerate(sentences):
                    graph = Graph(sentence, number if java_order else None)
                    facts += extract(graph, self._plain)
            if disk:
                disk.store(new)
            parsed.update(new)

        # With sentences of like length side by side, threads finish together.
        batches = list(_batches(sorted(texts, key=lambda text: -text.count(" "))))
        with (
            progress("parsing for SPICE", len(texts), " captions") as advance,
            _one_behind(threads > 1 and len(batches) > 1) as run,
        ):
            for batch in batches:
                run(partial(finish, batch, self.parser.read(batch, threads)))
                advance(len(batch))
        return parsed


@contextmanager
def _one_behind(threaded: bool) -> Iterator[Callable[[Callable[[], None]], None]]:
    """Yield a function that starts a job on a second thread, once the last one is done."""
    if not threaded:
        yield lambda job: job()
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as pool:
        last = pool.submit(lambda: None)

        def run(job: Callable[[], None]) -> None:
            nonlocal last
            last.result()
            last = pool.submit(job)

        yield run
        last.result()


def _batches(texts: list[str]) -> Iterator[list[str]]:
    """Large ones suit the parser, but the rules finish the last alone, so they shrink."""
    smallest, largest = _BATCH_CHARACTERS
    batch, size, left = [], 0, sum(map(len, texts))
    for text in texts:
        batch.append(text)
        size += len(text)
        if size >= smallest and (size >= largest or 3 * size >= left):
            yield batch
            batch, size, left = [], 0, left - size
    if batch:
        yield batch


@cache
def _rules_version() -> str:
    """Changes with the release and with any edit of this package, so no stored parse is stale."""
    files = sorted(
        path for path in Path(__file__).parent.iterdir() if path.suffix in (".py", ".tsv")
    )
    return f"{_native.__version__} {zlib.crc32(b''.join(map(Path.read_bytes, files)))}"
