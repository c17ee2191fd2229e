"""Cutting text into words, sentences and pieces of bounded size."""

import re
from collections.abc import Iterator

from capscore._spice.graph import word_set
from capscore.tokenizers.ptb.words import CONTRACTIONS, FIRM

_PIECE_CHARACTERS = 5000
_SENTENCE_END = re.compile(r"[.!?] ")
_is_simple = re.compile(r"[a-z ]*|(?:(?:[a-z]+(?:-[a-z]+)*|[0-9]+|'s|n't)(?: |$))*").fullmatch
_CONTRACTED = frozenset(CONTRACTIONS)
_needs_space = re.compile(r"'(?:re|ve|[0-9]{2})").fullmatch

_ESCAPES = str.maketrans(
    {"(": "-LRB-", ")": "-RRB-", " ": "\xa0", "\t": "\xa0", "’": "'", "‘": "`"}
)
_CLOSERS = word_set("' '' -RRB- -RSB- -RCB-")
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
    if _is_simple(text) and _CONTRACTED.isdisjoint(plain := text.split()):
        return plain
    from capscore.tokenizers.ptb.scanner import scan

    tokens = [escaped(token) for token in scan(text, cased=True)]
    last = tokens[-1] if tokens else ""
    # After some abbreviations, a final full stop is both part of the word and a word itself.
    if last.endswith(".") and last[:-1].lower() in FIRM:
        tokens.append(".")
    # These need a space after them, and Java sees none at the end.
    elif _needs_space(last) and text.endswith(last):
        tokens[-1:] = ["'" if last[1].isdigit() else "`", last[1:]]
    return tokens


def escaped(token: str) -> str:
    """The token as a phrase tree can hold it: with plain quotes, and no bracket or space."""
    return token.translate(_ESCAPES)


def sentences(tokens: list[str], longest: int, part: int) -> list[list[str]]:
    """The sentences, with each of more than `longest` tokens cut into parts of at most `part`."""
    found = []
    for sentence in _sentences(tokens):
        start = 0
        while len(sentence) > longest and len(sentence) - start > part:
            found.append(_first_part(sentence[start : start + part]))
            start += len(found[-1])
        found.append(sentence[start:])
    return found


def longest(text: str) -> int:
    """How many tokens the longest sentence has."""
    return max(map(len, _sentences(words(text))), default=0)


def _sentences(tokens: list[str]) -> list[list[str]]:
    """A sentence ends after `.` or a run of `!` and `?`, and any closing quotes or brackets."""
    if "".join(tokens).isalnum():
        return [tokens]
    found: list[list[str]] = []
    ended = True
    for token in tokens:
        stop = token == "." or not token.strip("!?")
        if not found or (ended and not stop and token not in _CLOSERS):
            found.append([])
            ended = False
        found[-1].append(token)
        ended = ended or stop
    return found


def _first_part(tokens: list[str]) -> list[str]:
    places = range(len(tokens) - 1, len(tokens) // 2, -1)
    starts = (n for n in places if tokens[n] in _OPENERS and tokens[n - 1] not in _LINKS)
    return tokens[: next(starts, len(tokens))]
