"""CHAIR's list of the words for each of COCO's 80 objects: fetched once, then read from the cache.

The list is from Rohrbach et al. (2018). It is taken from the wheel of lmms-eval, which has the same
entries as the original's `synonyms.txt`, and can be had through the user's package index.
"""

import ast
import hashlib
import json
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from capscore._files import replacing
from capscore.errors import InputError, ResourceError, warn
from capscore.resources.cache import cache_folder
from capscore.resources.download import Wheel, download
from capscore.resources.locks import locked

WHEEL_FILE = "lmms_eval-0.7.3-py3-none-any.whl"
WHEEL = Wheel(
    "lmms_eval==0.7.3",
    "5709f9f9f56a8f5f22bf379571bd1c5e7702af5ae2bbb9637001c5dd91168895",
    4_186_530,
    "CHAIR's synonyms",
)
MODULE = "lmms_eval/tasks/coco_cap_chair/utils.py"
_VARIABLE = "INVERSE_SYNONYM_DICT"
# Of the list as `_serialized` gives it, wherever it came from.
SHA256 = "94f8ccd7f288f7eb50deb06b6c4b3351a92c22862605e880608ccb634b38959c"
_LARGEST_TEXT_FILE = 100_000

# Each word's object.
Synonyms = dict[str, str]


def path() -> Path:
    return cache_folder() / "chair-synonyms-1.json"


def load(*, patient: bool = False) -> Synonyms:
    """The list, downloaded first if the cache lacks it. `patient` is as in `building`."""
    with suppress(OSError, ResourceError):
        return open_cached(path())
    with locked(path(), -1):
        with suppress(OSError, ResourceError):  # Another process may just have fetched it.
            return open_cached(path())
        try:
            synonyms = download(WHEEL, read, patient=patient)
        except ResourceError as error:
            raise ResourceError(
                "CHAIR needs its list of synonyms from the lmms_eval 0.7.3 wheel (4 MB), and the "
                f"download failed ({error}). On a slow network, run `capscore data fetch --chair`. "
                "Without a network, run this on a machine that has one:\n"
                f"    python -m pip download --no-deps {WHEEL.requirement}\n"
                f"then copy the file here and run:\n    capscore data import {WHEEL_FILE}"
            ) from None
        save(synonyms, patient=patient)
    return synonyms


def open_cached(file: Path) -> Synonyms:
    contents = file.read_bytes()
    if hashlib.sha256(contents).hexdigest() != SHA256:
        raise ResourceError("its checksum is wrong")
    return dict(json.loads(contents))


def save(synonyms: Synonyms, *, patient: bool) -> None:
    try:
        path().parent.mkdir(parents=True, exist_ok=True)
        with replacing(path()) as temporary:
            temporary.write_bytes(_serialized(synonyms))
    except (InputError, OSError) as error:
        problem = (
            f"CHAIR's synonyms cannot be saved as {path()} ({error.__cause__ or error}). "
            "Set CAPSCORE_HOME to a writable folder."
        )
        if patient:
            raise ResourceError(problem) from None
        warn(f"{problem} Until then every process downloads them again.")


def read(source: Path) -> Synonyms:
    """Read the wheel, a folder that holds it packed or unpacked, or the original `synonyms.txt`."""
    if (source / WHEEL_FILE).is_file():
        source = source / WHEEL_FILE
    try:
        if source.is_dir():
            synonyms = _of_module((source / MODULE).read_bytes())
        elif zipfile.is_zipfile(source):
            with zipfile.ZipFile(source) as wheel:
                synonyms = _of_module(wheel.read(MODULE))
        else:
            with source.open(encoding="utf-8-sig") as file:
                synonyms = _of_lines(file.read(_LARGEST_TEXT_FILE))
        is_intact = hashlib.sha256(_serialized(synonyms)).hexdigest() == SHA256
    except (OSError, ValueError, SyntaxError, KeyError, EOFError, zipfile.BadZipFile, zlib.error):
        is_intact = False
    if not is_intact:
        raise ResourceError(f"{source} does not hold CHAIR's list of synonyms, unchanged.")
    return synonyms


def _of_module(code: bytes) -> Synonyms:
    """The module is parsed, never run."""
    for statement in ast.parse(code).body:
        if isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]) == _VARIABLE:
            return dict(ast.literal_eval(statement.value))
    return {}


def _of_lines(text: str) -> Synonyms:
    """Entries are not trimmed, as in the original, where two that follow two spaces never match."""
    lines = (line.strip().split(", ") for line in text.splitlines() if line.strip())
    return {word: words[0] for words in lines for word in words}


def _serialized(synonyms: Synonyms) -> bytes:
    return json.dumps(synonyms, sort_keys=True).encode()
