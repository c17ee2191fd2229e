"""pycocoevalcap's tokenization: Stanford's PTBTokenizer in lower case, less punctuation.

Nearly all chunks have one of a few shapes whose tokens are plain to see. Only the others are
scanned, and the scanner is not even imported until one turns up.
"""

import re
from functools import lru_cache
from itertools import compress, count
from operator import not_

from capscore.tokenizers.base import Tokenizer
from capscore.tokenizers.ptb.words import BEFORE_NUMBER, CONTRACTIONS, SPECIAL

# So few are done one by one sooner than the steps for many are set up.
_FEW_CHUNKS = 32
_CACHED_LENGTH = 64

_simple = re.compile(
    r'"?(?:([a-z]+(?:-[a-z]+)+|[0-9]{1,2}(?:[a-z]+|:[0-9]{2})?)|([a-z]+)(\'s)?)'
    r'(?:[.,;:!?]?"?|"[.,]|\.\.)'
).fullmatch
# A tag, unusual whitespace, or what could continue a fraction, a phone number or an ellipsis.
_reaches_out = re.compile(r"<[A-Za-z!?/]|\s|^(?:\d{3}|\d\d-\d{3}|\d+(?:\\?/|⁄)\d|\.+\d)").search


def chunks(texts: list[str]) -> list[str | None]:
    """Each chunk's tokens, or None where they could depend on its neighbours."""
    if len(texts) <= _FEW_CHUNKS:
        return [
            word if text.isascii() and word.isalpha() and word not in SPECIAL else _chunk(text)
            for text in texts
            for word in [text.lower()]
        ]
    joined = "\n".join([*texts, ""]).lower()
    words = joined.replace(".\n", "\n").replace(",\n", "\n").split("\n")
    words.pop()
    answers: list[str | None] = [*words]
    # Nearly every word is its own token, so no step of Python's is taken for each.
    for odd in (
        map(SPECIAL.__contains__, words),
        map(not_, map(str.isalpha, words)),
        () if joined.isascii() else map(not_, map(str.isascii, words)),
    ):
        for place in compress(count(), odd):
            answers[place] = _chunk(texts[place])
    return answers


def captions(texts: list[str]) -> list[str]:
    """Each caption's tokens."""
    from capscore.tokenizers.ptb.scanner import scan, without_punctuation

    return [without_punctuation(scan(text)) for text in texts]


def _chunk(text: str) -> str | None:
    return _cached(text) if len(text) <= _CACHED_LENGTH else _uncached(text)


def _uncached(text: str) -> str | None:
    if text.isascii() and (found := _simple(text.lower())):
        compound, word, clitic = found.groups()
        if compound or clitic:
            return compound or f"{word} 's"
        if word not in SPECIAL or ("." not in text and word not in CONTRACTIONS):
            return word
    if _reaches_out(text):
        return None

    from capscore.tokenizers.ptb.scanner import scan, without_punctuation

    tokens = scan(text)
    return None if text.endswith(".") and _period_in_doubt(tokens) else without_punctuation(tokens)


_cached = lru_cache(maxsize=1 << 14)(_uncached)


def _period_in_doubt(tokens: list[str]) -> bool:
    """Whether the next word decides if the final period belongs to the token before it."""
    from capscore.tokenizers.ptb.rules import folded

    if tokens[-1] != ".":
        return len(tokens[-1]) == 2
    return len(tokens) > 1 and folded(tokens[-2]) in (*BEFORE_NUMBER, "pty", "pte")


TOKENIZERS = (Tokenizer("ptb", "whitespace", chunks, captions),)
