"""The data of METEOR and SPICE: found or fetched once, compiled, and then read from the cache."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from capscore._native import Grammar, Lexicon
from capscore.errors import ResourceError

Data = TypeVar("Data")

# By kind and the value of CAPSCORE_HOME, so that a repeated call touches no file.
_opened: dict[tuple[str, str | None], Any] = {}


def cache_folder() -> Path:
    """`CAPSCORE_HOME`, or else the platform's cache folder. It may not exist yet."""
    if home := os.environ.get("CAPSCORE_HOME"):
        return Path(os.path.expanduser(home))
    import platformdirs

    return platformdirs.user_cache_path("capscore", appauthor=False)


def lexicon_path() -> Path:
    """Where the compiled lexicon is kept. Each format has its own name, so versions coexist."""
    return cache_folder() / f"lexicon-{Lexicon.FORMAT_VERSION}.bin"


def grammar_path() -> Path:
    return cache_folder() / f"grammar-{Grammar.VERSION}.bin"


def open_grammar(path: Path) -> Grammar:
    return Grammar(path.read_bytes())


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
