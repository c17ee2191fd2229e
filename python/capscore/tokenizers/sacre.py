"""sacreBLEU's tokenizers, which keep case and punctuation."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from capscore.tokenizers.base import Tokenizer

_SPACED = {ord(mark): f" {mark} " for mark in '!"#$%&()*+/:;<=>?@[\\]^_`{|}~'}
_ENTITIES = {"&quot;": '"', "&amp;": "&", "&lt;": "<", "&gt;": ">"}
# The first range takes in general punctuation and arrows, and none lies beyond U+FFFF: sacreBLEU
# has it so.
_CHINESE = (
    "([\u2001-\u2a6d\u2e80-\u2fdf\u2ff0-\u303f\u3100-\u312f\u31a0-\u31ef\u3200-\u4db5\u4e00-\u9fbb"
    "\uf900-\ufa2d\ufa30-\ufa6a\ufa70-\ufad9\ufe10-\ufe1f\ufe30-\ufe4f\uff00-\uffef])"
)

_has_figure = re.compile("[0-9]").search


def _western(text: str) -> str:
    """Set ASCII punctuation apart, except apostrophes, hyphens in words and points in numbers."""
    text = text.translate(_SPACED)
    if not _has_figure(text):
        return text.replace(".", " . ").replace(",", " , ")
    text = re.sub("([^0-9])([.,])", r"\1 \2 ", text)
    text = re.sub("([.,])([^0-9])", r" \1 \2", text)
    return re.sub("(?<=[0-9])-", " - ", text)


def _13a(text: str) -> str:
    text = text.replace("<skipped>", "").replace("-\n", "")
    if "&" in text:
        for entity, character in _ENTITIES.items():
            text = text.replace(entity, character)
    return _western(f" {text} ")


def _zh(text: str) -> str:
    return _western(" ".join(re.split(_CHINESE, text.strip())))


@cache
def _international_rules() -> list[tuple[Callable[[str, str], str], str]]:
    import regex

    rules = {r"(\P{N})(\p{P})": r"\1 \2 ", r"(\p{P})(\P{N})": r" \1 \2", r"(\p{S})": r" \1 "}
    return [(regex.compile(source).sub, spaced) for source, spaced in rules.items()]


def _intl(text: str) -> str:
    for substitute, spaced in _international_rules():
        text = substitute(spaced, text)
    return text


def _joins_lines(chunk: str) -> bool:
    return chunk.endswith(("-", "<skipped>"))


def _ends_matter(chunk: str) -> bool:
    """A point next to a number is set apart only if the caption goes on beyond it."""
    return not chunk.isascii() or bool(
        _has_figure(chunk) and not (chunk[0].isalnum() and chunk[-1].isalnum())
    )


@dataclass(frozen=True)
class _Rules:
    """The steps of one tokenizer. `spaced` puts spaces between the tokens of a text."""

    spaced: Callable[[str], str]
    is_bound: Callable[[str], bool] | None
    lower: bool
    strip: bool

    def __call__(self, texts: list[str]) -> list[str]:
        texts = [text.lower() if self.lower else text for text in texts]
        texts = [text.rstrip() if self.strip else text for text in texts]
        return [" ".join(self.spaced(text).split()) for text in texts]


@dataclass(frozen=True)
class _Chunks:
    rules: _Rules

    def __call__(self, texts: list[str]) -> list[str | None]:
        if self.rules.lower:
            texts = [text.lower() for text in texts]
        if self.rules.is_bound is None:
            return [" ".join(self.rules.spaced(text).split()) for text in texts]
        return [text if text.isalnum() and text.isascii() else self._one(text) for text in texts]

    def _one(self, text: str) -> str | None:
        if text[-1] in ".," and text[:-1].isalpha() and text.isascii():
            return f"{text[:-1]} {text[-1]}"
        if self.rules.is_bound and self.rules.is_bound(text):
            return None
        return " ".join(self.rules.spaced(text).split())


def _characters(text: str) -> str:
    return " ".join(text)


_KINDS: dict[str, tuple[Callable[[str], str], Callable[[str], bool] | None]] = {
    "13a": (_13a, _joins_lines),
    "intl": (_intl, _ends_matter),
    "zh": (_zh, _ends_matter),
    "sacre-char": (_characters, None),
    "sacre-none": (str, None),
}


def _tokenizer(name: str, kind: str, *, lower: bool = False, strip: bool = True) -> Tokenizer:
    rules = _Rules(*_KINDS[kind], lower, strip)
    return Tokenizer(name, "whitespace", _Chunks(rules), rules)


TOKENIZERS = (
    *(_tokenizer(kind, kind) for kind in _KINDS),
    *(_tokenizer(f"{kind}:lower", kind, lower=True) for kind in _KINDS),
    # Hugging Face evaluate keeps a final line end, which then takes a hyphen before it along.
    _tokenizer("13a:unstripped", "13a", strip=False),
)
