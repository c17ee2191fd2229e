"""rouge-score's tokenizer: runs of a-z and 0-9 in the lower-cased text, perhaps stemmed.

With `:lines`, line ends stay, as tokens that only ROUGE-Lsum takes notice of.
"""

import re
from itertools import repeat

from capscore.errors import warn
from capscore.tokenizers.base import Tokenizer

_KEPT = b"abcdefghijklmnopqrstuvwxyz0123456789\n\t"
_BLANKED = bytes(code if code in _KEPT else ord(" ") for code in range(256))


def _words(texts: list[str]) -> list[str]:
    if not texts:
        return []
    # No chunk holds a tab, so all can be treated as one string.
    text = "\t".join(texts).lower()
    joined = text.encode("ascii", "replace").translate(_BLANKED)
    if not text.isascii() and 2 * len(joined.translate(None, b" \t")) < sum(map(str.isalpha, text)):
        warn(
            "rouge-score's tokenizer keeps only a-z and 0-9, so most of this text is lost. Choose "
            "another tokenizer, such as 'char' or 'spacy:LANG', as in 'rouge-l-google@char'."
        )
    return list(map(str.strip, re.sub("  +", " ", joined.decode()).split("\t"), repeat(" ")))


def _plain(texts: list[str]) -> list[str | None]:
    return list(_words(texts))


def _stemmed(texts: list[str]) -> list[str | None]:
    from capscore.tokenizers.porter import stem

    return [
        " ".join([stem(word) if len(word) > 3 else word for word in text.split(" ")])
        for text in _words(texts)
    ]


# These drop all that is not ASCII, so to compose an accent would delete its letter as well.
TOKENIZERS = (
    Tokenizer("google", "whitespace", _plain, composes=False),
    Tokenizer("google:stem", "whitespace", _stemmed, composes=False),
    Tokenizer("google:lines", "lines", _plain, composes=False),
    Tokenizer("google:stem:lines", "lines", _stemmed, composes=False),
)
