"""Cutting text into words, sentences and pieces of bounded size."""

import re
from collections.abc import Iterator, Sequence

from capscore._native import ParserNetwork
from capscore.scenegraph._graph import word_set
from capscore.tokenizers.ptb.words import FIRM

_PIECE_CHARACTERS = 5000
_SENTENCE_END = re.compile(r"[.!?] ")
_is_simple = re.compile(r"(?:(?:[a-z]+(?:-[a-z]+)*|[0-9]+|'s|n't)(?: |$))*").fullmatch

_STOPS = frozenset(".!?")
# Where text that lost its full stops is most likely to start a sentence or a noun phrase.
_OPENERS = frozenset({"the", "there", "this", "these", "a", "an", "it", "they", "he", "she"})
_LINKS = word_set("and are at by for from in is near of on or to under with")


def pieces(text: str) -> Iterator[str]:
    """`text` with single spaces, cut where possible after a sentence if it is very long."""
    text = " ".join(text.split())
    start = 0
    while len(text) - start > _PIECE_CHARACTERS:
        limit = start + _PIECE_CHARACTERS
        stops = [found.end() for found in _SENTENCE_END.finditer(text, start, limit)]
        end = stops[-1] if stops else text.rfind(" ", start, limit) + 1 or limit
        yield text[start:end].strip()
        start = end
    yield text[start:].strip()


def words(text: str) -> list[str]:
    """The Java tool tokenizes its input again, which leaves nearly all tokenized text alone."""
    if _is_simple(text):
        return text.split()
    from capscore.tokenizers.ptb.scanner import scan

    tokens = scan(text)
    # After some abbreviations, a final full stop is both part of the word and a word itself.
    twice = tokens and tokens[-1].endswith(".") and tokens[-1][:-1] in FIRM
    return [*tokens, "."] if twice else tokens


def sentence_lengths(tokens: Sequence[str]) -> list[int]:
    """A sentence ends at a full stop, or where it would be too long for the parser."""
    longest = ParserNetwork.LONGEST_SENTENCE
    if len(tokens) <= longest and _STOPS.isdisjoint(tokens):
        return [len(tokens)] if tokens else []
    lengths, start = [], 0
    for end, token in enumerate(tokens, 1):
        if token in _STOPS or end == len(tokens):
            while end - start > longest:
                lengths.append(_cut(tokens[start : start + longest]))
                start += lengths[-1]
            lengths.append(end - start)
            start = end
    return lengths


def _cut(tokens: Sequence[str]) -> int:
    places = range(len(tokens) - 1, len(tokens) // 2, -1)
    starts = (n for n in places if tokens[n] in _OPENERS and tokens[n - 1] not in _LINKS)
    return next(starts, len(tokens))
