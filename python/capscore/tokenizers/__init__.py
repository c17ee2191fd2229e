"""Tokenizers, by name or from a function."""

from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module

from capscore.errors import InputError
from capscore.tokenizers.base import EachCaption, Tokenizer

__all__ = ["NAMES", "Tokenizer", "resolve"]

# The module whose TOKENIZERS holds each name, imported on first use.
_MODULES = {
    "ptb": "ptb",
    "whitespace": "plain",
    "verbatim": "plain",
    "char": "unsegmented",
    **dict.fromkeys(["13a", "intl", "zh", "sacre-char", "sacre-none"], "sacre"),
    "google": "google",
}

NAMES = tuple(_MODULES)


def resolve(tokenizer: str | Tokenizer | Callable[[str], Sequence[str]]) -> Tokenizer:
    """The tokenizer of that name, or one that calls a function on each caption."""
    if isinstance(tokenizer, Tokenizer):
        return tokenizer
    if isinstance(tokenizer, str):
        return _named(tokenizer)
    if not callable(tokenizer):
        raise InputError(
            "a tokenizer is a name or a function from a caption to its tokens, "
            f"not {type(tokenizer).__name__}"
        )
    name = getattr(tokenizer, "__name__", type(tokenizer).__name__)
    return Tokenizer(f"custom:{name.strip('<>')}", "none", captions=EachCaption(tokenizer))


@cache
def _named(name: str) -> Tokenizer:
    family, _, option = name.partition(":")
    if family == "spacy":
        from capscore.tokenizers.languages import for_language

        return for_language(option)
    if family not in _MODULES:
        raise InputError(f"unknown tokenizer {name!r}; choose from {', '.join(NAMES)}, spacy:LANG")
    tokenizers: tuple[Tokenizer, ...] = import_module(f"{__name__}.{_MODULES[family]}").TOKENIZERS
    members = {each.name: each for each in tokenizers if each.name.partition(":")[0] == family}
    if name not in members:
        raise InputError(f"unknown tokenizer {name!r}; choose from {', '.join(members)}")
    return members[name]
