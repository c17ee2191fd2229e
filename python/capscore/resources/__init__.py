"""The data of METEOR and SPICE: found or fetched once, compiled, and then read from the cache."""

import os
from pathlib import Path

from capscore._native import Grammar, Lexicon
from capscore.errors import ResourceError

# By the value of CAPSCORE_HOME, so that a repeated call touches no file.
_opened: dict[str | None, Lexicon] = {}
_grammars: dict[str | None, Grammar] = {}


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


def lexicon() -> Lexicon:
    """The lexicon, compiled first if the cache is missing or damaged.

    Raises `ResourceError` if the data is not installed and cannot be downloaded.
    """
    home = os.environ.get("CAPSCORE_HOME")
    if home not in _opened:
        try:
            _opened[home] = Lexicon.open(lexicon_path())
        except ResourceError:
            from capscore.resources.building import build_on_demand

            _opened[home] = build_on_demand(lexicon_path())
    return _opened[home]


def grammar() -> Grammar:
    """Stanford's grammar for SPICE, on the same terms as `lexicon`."""
    home = os.environ.get("CAPSCORE_HOME")
    if home not in _grammars:
        try:
            _grammars[home] = Grammar(grammar_path().read_bytes())
        except (OSError, ResourceError):
            from capscore.resources.stanford import build_on_demand

            _grammars[home] = build_on_demand(grammar_path())
    return _grammars[home]
