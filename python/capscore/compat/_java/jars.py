"""Telling which tool a jar is. One name covers different builds, so the contents decide."""

import os
from contextlib import suppress
from typing import NamedTuple

from capscore.compat._blobs import blob_id

_LFS_POINTER = b"version https://git-lfs"
_TABLE_NAME, _TABLE_BYTES = "paraphrase-en.gz", 61_813_011


class Jar(NamedTuple):
    tool: str
    build: str = "standard"


# The usual name, the size and the id of each jar that pycocoevalcap ships.
_STANDARD = {
    "PTBTokenizer": ("stanford-corenlp-3.4.1.jar", 5_921_410, "3cfa0a0ba01eb061"),
    "METEOR": ("meteor-1.5.jar", 6_318_693, "a833bc017bba3ceb"),
    "SPICE": ("spice-1.0.jar", 19_751_099, "f3e1ff6ae32f65e0"),
}
# The build in SPICE's `lib`, whose EVAL gives a single line. DenseCap speaks its protocol.
ONE_LINE_METEOR = Jar("METEOR", "one-line")
# The build in ruotianluo/coco-caption, which takes a list of candidates for each item.
ALL_SPICE = Jar("SPICE", "several candidates")

_BY_ID = {known_id: Jar(tool) for tool, (_, _, known_id) in _STANDARD.items()}
_BY_ID |= {"9c37e91f780accc6": ONE_LINE_METEOR, "ebd2034cda9b7619": ALL_SPICE}
_BY_NAME = {name: Jar(tool) for tool, (name, _, _) in _STANDARD.items()}


def identify(path: str) -> Jar | None:
    """The build at `path`. Where only a placeholder is, its name decides."""
    if _is_placeholder(path):
        return _BY_NAME.get(os.path.basename(path))
    with suppress(OSError), open(path, "rb") as file:
        return _BY_ID.get(blob_id(file.read()))
    return None


def default_table(jar: str) -> str:
    """Where METEOR looks for its paraphrases: beside the jar itself, not beside a link to it."""
    return os.path.join(os.path.dirname(os.path.realpath(jar)), "data", _TABLE_NAME)


def is_standard_table(path: str) -> bool:
    if _is_placeholder(path):
        return os.path.basename(path) == _TABLE_NAME
    return os.path.getsize(path) == _TABLE_BYTES


def holds_known_data(folder: str, tool: str) -> bool:
    """Whether an unedited wrapper in `folder` would start a build whose numbers we give.

    This is asked at every import of pycocoevalcap, so a jar of the usual size is not read.
    """
    name, size, _ = _STANDARD[tool]
    jar = os.path.join(folder, name)
    if tool == "METEOR" and not is_standard_table(default_table(jar)):
        return False
    if _is_placeholder(jar) or os.path.getsize(jar) == size:
        return True
    return tool == "SPICE" and identify(jar) == ALL_SPICE


def _is_placeholder(path: str) -> bool:
    """Whether the file is missing, empty or a Git LFS pointer, as in many a clone."""
    try:
        with open(path, "rb") as file:
            return file.read(len(_LFS_POINTER)) in (b"", _LFS_POINTER)
    except OSError:
        return not os.path.exists(path)
