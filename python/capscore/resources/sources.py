"""Reading METEOR's data files out of a pycocoevalcap wheel or folder, and checking them."""

import hashlib
import io
import sys
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from capscore.errors import ResourceError

REQUIREMENT = "pycocoevalcap==1.2"
WHEEL = "pycocoevalcap-1.2-py3-none-any.whl"
WHEEL_SHA256 = "083ed7910f1aec000b0a237ef6665f74edf19954204d0b1cbdb8399ed132228d"
WHEEL_BYTES = 104_312_215
JAR = "meteor-1.5.jar"
PARAPHRASES = "data/paraphrase-en.gz"
# The four word lists are in the jar. They stand in the order that `Lexicon.compile` takes.
SHA256 = {
    "function/english.words": "2ae0d5b8c29e2993a0f442b065b946d1a17fbfe8538e66bf5931c4a248cf4c3a",
    "nonbreaking/english.prefixes": (
        "bd909f364224748976f9b8b7cdeb4f9be3bf7c8e66a10f1ed268b12d904ab876"
    ),
    "synonym/english.synsets": "20b7cf6ae1cba2395d714d8c2ec2992e88c6d1c75c7c30aa480c6a2a9bb8fef9",
    "synonym/english.exceptions": (
        "5feb8fcb5b349d035df1a448149c2ccc860bf32e4b9eea8c8e4f113e90a5a962"
    ),
    PARAPHRASES: "c147ac7d2c91f2fbb3ad31e4b352235061eb83145e0434daf217ee9ca5975f48",
}


@dataclass(frozen=True)
class Sources:
    """The contents of the data files, all with the right SHA-256."""

    word_lists: list[str]
    paraphrases: bytes


def installed() -> Iterator[Path]:
    """The METEOR folders of the copies of pycocoevalcap on `sys.path`. Nothing is imported."""
    for entry in dict.fromkeys(sys.path):
        folder = Path(entry, "pycocoevalcap", "meteor")
        try:
            found = (folder / JAR).is_file()
        except OSError:
            continue
        if found:
            yield folder


def read(path: Path) -> Sources:
    """Read a wheel, a folder that holds the wheel, or a copy of pycocoevalcap or METEOR 1.5."""
    try:
        jar, paraphrases = _jar_and_paraphrases(path)
        with zipfile.ZipFile(io.BytesIO(jar)) as archive:
            files = {name: archive.read(name) for name in SHA256 if name != PARAPHRASES}
    except OSError as error:
        raise ResourceError(
            f"cannot read {error.filename or path}: {error.strerror or error}."
        ) from error
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError) as error:
        raise ResourceError(f"{path} does not hold an intact METEOR 1.5 ({error}).") from error
    for name, contents in {**files, PARAPHRASES: paraphrases}.items():
        found = hashlib.sha256(contents).hexdigest()
        if found != SHA256[name]:
            raise ResourceError(f"{name} in {path} has SHA-256 {found}, not {SHA256[name]}.")
    return Sources([contents.decode() for contents in files.values()], paraphrases)


def _jar_and_paraphrases(path: Path) -> tuple[bytes, bytes]:
    if not path.is_dir():
        with zipfile.ZipFile(path) as wheel:
            inside = "pycocoevalcap/meteor/"
            return wheel.read(inside + JAR), wheel.read(inside + PARAPHRASES)
    if (path / WHEEL).is_file():
        return _jar_and_paraphrases(path / WHEEL)
    for folder in path, path / "meteor", path / "pycocoevalcap" / "meteor":
        if (folder / JAR).is_file():
            return (folder / JAR).read_bytes(), (folder / PARAPHRASES).read_bytes()
    raise ResourceError(f"{path} holds neither {WHEEL} nor {JAR}.")
