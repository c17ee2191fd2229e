"""The two parsers that SPICE can use by itself."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import ClassVar

from capscore import resources
from capscore._native import Grammar, ParserNetwork
from capscore._spice import splitting
from capscore._spice.dependencies import convert
from capscore._spice.graph import Sentence
from capscore.errors import ResourceError, warn

WEIGHTS = Path(__file__).with_name("parser.npz")


class Parser(ABC):
    """From captions to dependency trees."""

    @abstractmethod
    def settings(self) -> dict[str, object]:
        """The parser in signatures. Raises `ResourceError` if it is missing."""

    def check(self) -> None:
        """Raise now, before any work, if something is missing."""
        self.settings()

    @abstractmethod
    def version(self) -> str | None:
        """What pins the output, if anything does."""

    def is_foreign(self) -> bool:
        """Whether it makes no attempt at the Java tool's trees."""
        return False

    def check_lengths(self, texts: list[str]) -> None:  # noqa: B027
        """Warn of captions that are too long to be parsed as promised."""

    @abstractmethod
    def read(self, texts: list[str], threads: int) -> Iterator[list[Sentence]]:
        """Each caption's sentences. Work that needs the GIL may be left to the iterator."""


class OwnParser(Parser):
    """Reads the Java tool's tokens, and needs no spaCy."""

    # A sentence of more than `longest` tokens is cut into parts of at most `part`.
    longest: ClassVar[int]
    part: ClassVar[int]

    @abstractmethod
    def parse(self, sentences: list[list[str]], threads: int) -> Iterator[Sentence]: ...

    def read(self, texts: list[str], threads: int) -> Iterator[list[Sentence]]:
        return self.read_words([splitting.words(text) for text in texts], threads)

    def read_words(self, captions: list[list[str]], threads: int) -> Iterator[list[Sentence]]:
        groups = [splitting.sentences(words, self.longest, self.part) for words in captions]
        parsed = self.parse([sentence for group in groups for sentence in group], threads)
        return (list(islice(parsed, len(group))) for group in groups)


@dataclass(frozen=True)
class Stanford(OwnParser):
    """The Java tool's own grammar, run natively."""

    longest = Grammar.MAX_TOKENS
    # Time grows with the cube of the length, and a cut sentence is not exact whatever its parts.
    part = 100

    def settings(self) -> dict[str, object]:
        resources.grammar()
        return {"parser": "stanford-pcfg-3.6.0"}

    def version(self) -> str:
        return f"stanford {Grammar.VERSION}"

    def check_lengths(self, texts: list[str]) -> None:
        limit = self.longest
        long = [text for text in texts if len(text) > limit and splitting.longest(text) > limit]
        if long:
            warn(
                f"{len(long)} of the captions, such as {long[0][:50] + '...'!r}, have a sentence "
                f"of over {limit} tokens. SPICE cuts those into parts, so their scores can differ "
                "from the Java tool's. The PTB tokenizer drops full stops, which makes a paragraph "
                "one sentence; to keep them, use the metric 'spice@verbatim'."
            )

    def parse(self, sentences: list[list[str]], threads: int) -> Iterator[Sentence]:
        return map(convert, resources.grammar().parse(sentences, threads))


@dataclass(frozen=True)
class Hasty(Stanford):
    """For what a model writes in training, which must not wait seconds for one caption."""

    longest, part = 120, 40

    def version(self) -> str:
        return f"{super().version()} in parts of {self.part}"

    def check_lengths(self, texts: list[str]) -> None:
        pass


@dataclass(frozen=True)
class Network(OwnParser):
    """A small network that imitates `Stanford`."""

    longest = part = ParserNetwork.LONGEST_SENTENCE

    def settings(self) -> dict[str, object]:
        return {"parser": _network_name()}

    def version(self) -> str:
        return _network_name()

    def parse(self, sentences: list[list[str]], threads: int) -> Iterator[Sentence]:
        from capscore._spice.model import model

        return model(WEIGHTS).parse(sentences, threads)


@cache
def _network_name() -> str:
    """A name that changes whenever the weights do."""
    try:
        return f"capscore-{zlib.crc32(WEIGHTS.read_bytes()):08x}"
    except OSError as error:
        raise ResourceError(f"cannot read SPICE's parser: {error}. Reinstall capscore.") from error
