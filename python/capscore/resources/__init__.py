"""The data of METEOR and SPICE: found or fetched once, compiled, and then read from the cache."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from capscore._native import Grammar, Lexicon
from capscore.errors import ResourceError
from capscore.resources.cache import Data, cache_folder, grammar_path, lexicon_path, open_grammar

__all__ = ["cache_folder", "grammar", "grammar_path", "lexicon", "lexicon_path", "open_grammar"]

# By kind and the value of CAPSCORE_HOME, so that a repeated call touches no file.
_opened: dict[tuple[str, str | None], Any] = {}


def lexicon() -> Lexicon:
    """The lexicon, compiled first if the cache is missing or damaged.

    Raises `ResourceError` if the data is not installed and cannot be downloaded.
    """
    return _once("lexicon", lexicon_path, Lexicon.open)


def grammar() -> Grammar:
    """Stanford's grammar for SPICE, on the same terms as `lexicon`."""
    return _once("grammar", grammar_path, open_grammar)


def _once(kind: str, path: Callable[[], Path], load: Callable[[Path], Data]) -> Data:
    key = kind, os.environ.get("CAPSCORE_HOME")
    if key not in _opened:
        try:
            _opened[key] = load(path())
        except (OSError, ResourceError):
            from capscore.resources import building

            build = building.lexicon if kind == "lexicon" else building.grammar
            _opened[key] = build(patient=False)
    data: Data = _opened[key]
    return data
