"""What a tokenizer is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from capscore.errors import InputError, warn


@dataclass(frozen=True)
class Tokenizer:
    """Rules that turn captions into tokens, applied once to each distinct chunk of text.

    `name` goes in the signature. `split` says how a caption is cut into chunks:

    - `"whitespace"`: at runs of space, tab, LF, CR, VT, FF, U+2028 and U+2029;
    - `"lines"`: the same, but each LF is also a chunk of its own;
    - `"verbatim"`: at every U+0020, keeping empty tokens, with no further rules;
    - `"none"`: not at all, so that every caption goes to `captions`.

    `chunks` gives each chunk's tokens joined by single spaces, or None if they depend on the
    chunk's neighbours. Without it, each chunk is a token. `captions` gives, joined alike, the
    tokens of the captions that `chunks` could not settle. `composes` says whether accents are
    stored in their letters (NFC) before it sees them.
    """

    name: str
    split: Literal["whitespace", "lines", "verbatim", "none"]
    chunks: Callable[[list[str]], list[str | None]] | None = None
    captions: Callable[[list[str]], list[str]] | None = None
    composes: bool = True


@dataclass(frozen=True)
class EachCaption:
    """A user's function from a caption to its tokens, with its answers checked."""

    function: Callable[[str], Sequence[str]]

    def __call__(self, texts: list[str]) -> list[str]:
        return [self._joined(text) for text in texts]

    def _joined(self, text: str) -> str:
        answer: object = self.function(text)
        unordered = isinstance(answer, set | frozenset) or hasattr(answer, "keys")
        if unordered or isinstance(answer, str | bytes) or not hasattr(answer, "__iter__"):
            raise InputError(
                f"the tokenizer returned a {type(answer).__name__} for {text[:60]!r}; "
                "it must return a list of strings, one for each token"
            )
        tokens = list(answer)
        try:
            joined = " ".join(tokens)
        except TypeError:
            odd = next(token for token in tokens if not isinstance(token, str))
            raise InputError(
                f"the tokenizer returned a token of type {type(odd).__name__} for {text[:60]!r}; "
                "convert each token with str()"
            ) from None
        words = joined.split()
        if words == tokens:
            return joined
        if odd := next((token for token in tokens if len(token.split()) > 1), None):
            raise InputError(
                f"the tokenizer returned the token {odd[:60]!r} for {text[:60]!r}; a token cannot "
                "hold whitespace, so split it or join its parts with '_'"
            )
        warn("the tokenizer returned empty tokens, or whitespace in tokens; both are left out")
        return " ".join(words)
