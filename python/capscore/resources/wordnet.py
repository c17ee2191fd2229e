"""Finding and reading the WordNet database that nltk's METEOR uses."""

import os
import re
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

from capscore._native import WordNet
from capscore.errors import ResourceError

_FILES = [
    (f"index.{part}", f"data.{part}", f"{part}.exc") for part in ("noun", "verb", "adj", "adv")
]
_DEBIAN = "/usr/share/wordnet"

# The result of `find`, by the folders that the user has chosen.
_found: dict[tuple[str, ...], str | None] = {}


class Loaded(NamedTuple):
    database: WordNet
    edition: str


def find() -> str | None:
    """The folder or zip file that nltk would read, or else the system's copy, if there is one."""
    # A program that has imported nltk may have added folders to its search path.
    added = getattr(sys.modules.get("nltk.data"), "path", ())
    chosen = (*os.environ.get("NLTK_DATA", "").split(os.pathsep), *map(str, added))
    # A failed search is repeated, so that a notebook can install WordNet and try again.
    if _found.get(chosen) is None:
        _found[chosen] = _search(chosen)
    return _found[chosen]


def _search(chosen: tuple[str, ...]) -> str | None:
    system = ["/usr/share", "/usr/local/share", "/usr/lib", "/usr/local/lib"]
    if os.name == "nt":
        system = [os.environ.get("APPDATA", "C:\\"), "C:\\", "D:\\", "E:\\"]
    parents = ["~", *(os.path.join(sys.prefix, inner) for inner in ("", "share", "lib")), *system]
    roots = [*filter(None, chosen), *(os.path.join(parent, "nltk_data") for parent in parents)]
    places = [
        os.path.join(os.path.expanduser(root), "corpora", name)
        for name in ("wordnet", "wordnet.zip")
        for root in roots
    ]
    for place in [*places, _DEBIAN]:
        if os.path.exists(place if place.endswith(".zip") else os.path.join(place, "data.noun")):
            return place
    return None


@cache
def load(place: str | None) -> Loaded:
    """Read WordNet's database files from a folder, or from nltk's `wordnet.zip`.

    `place` may be the None that `find` gives, which is a `ResourceError`.
    """
    import zipfile
    import zlib

    if place is None:
        raise ResourceError(
            "nltk's METEOR needs nltk's WordNet, which was not found. Run `python -m "
            "nltk.downloader wordnet`, or set NLTK_DATA to the folder that holds "
            "corpora/wordnet.zip. The metrics meteor and meteor-2005 do not need it."
        )
    try:
        root = Path(place) if os.path.isdir(place) else zipfile.Path(place, "wordnet/")
        files = [[(root / name).read_bytes().decode() for name in names] for names in _FILES]
        edition = re.search(r"WordNet (\S+) Copyright", files[0][1][:4096])
        return Loaded(WordNet(files), edition[1] if edition else "unknown")
    except (OSError, KeyError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise ResourceError(
            f"cannot read WordNet from {place}: {error}. "
            "Install it again with `python -m nltk.downloader wordnet`."
        ) from error
