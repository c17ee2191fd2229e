"""Where the compiled data is kept."""

import os
from pathlib import Path
from typing import TypeVar

from capscore._native import Grammar, Lexicon

# What is downloaded or compiled, such as the lexicon.
Data = TypeVar("Data")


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
