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


class Loaded(NamedTuple):
    database: WordNet
    edition: str


def find() -> str | None:
    """The folder or zip file that nltk would read, or else the system's copy, if there is one."""
    # A program that has imported nltk may have added folders to its search path.
    added = getattr(sys.modules.get("nltk.data"), "path", ())
    return _search(*os.environ.get("NLTK_DATA", "").split(os.pathsep), *map(str, added))


@cache
def _search(*chosen: str) -> str | None:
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
def load(place: str) -> Loaded:
    """Read WordNet's database files from a folder, or from nltk's `wordnet.zip`."""
    import zipfile
    import zlib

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
