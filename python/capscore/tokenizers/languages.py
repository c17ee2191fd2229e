"""The `spacy:LANG` tokenizers: spaCy's rules for a language, in lower case, less punctuation."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from capscore.errors import InputError, ResourceError
from capscore.tokenizers.base import Tokenizer

if TYPE_CHECKING:
    from spacy.language import Language

# spaCy takes quadratic time, or worse, to peel punctuation off a chunk.
MAX_PUNCTUATION = 1_000


@cache
def _blank(language: str) -> "Language":
    import spacy

    try:
        if not (language.isascii() and language.isalpha()):
            raise ImportError
        pipeline = spacy.util.get_lang_class(language)
    except ImportError:
        raise InputError(
            f"spaCy has no language {language!r}; give a code, as in 'spacy:de', "
            "or use 'spacy:xx' for rules that suit any language with spaces"
        ) from None
    try:
        return pipeline.from_config()
    except ImportError as error:
        raise ResourceError(
            f"the tokenizer 'spacy:{language}' needs another package; 'char' needs none. {error}"
        ) from error


@dataclass(frozen=True)
class _Captions:
    language: str

    def __call__(self, texts: list[str]) -> list[str]:
        split = _blank(self.language).tokenizer
        return [
            " ".join([t.lower_ for t in split(_checked(text)) if not (t.is_punct or t.is_space)])
            for text in texts
        ]


def _checked(text: str) -> str:
    chunks = text.split()
    for chunk in chunks:
        if len(chunk) > MAX_PUNCTUATION and sum(not c.isalnum() for c in chunk) > MAX_PUNCTUATION:
            raise InputError(
                f"the caption with {chunk[:30]!r}... is over the spacy tokenizers' limit of "
                f"{MAX_PUNCTUATION:,} punctuation marks between two spaces; use 'char' or 'ptb'"
            )
    return " ".join(chunks)


def for_language(language: str) -> Tokenizer:
    _blank(language)
    return Tokenizer(f"spacy:{language}", "none", captions=_Captions(language))
