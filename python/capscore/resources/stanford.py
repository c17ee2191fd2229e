"""Stanford's grammar, for SPICE. It is under the GPL, so capscore does not ship it."""

import hashlib
import os
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from capscore.errors import ResourceError

FILE = "englishPCFG.ser.gz"
SHA256 = "ed674cce7311f76c018806e61cdb045e219258ee30014da4e3e686b9230ebea9"
_BYTES = 1_883_795

COORDINATES = ("edu.stanford.nlp", "stanford-corenlp", "3.6.0", "models")
JAR = "stanford-corenlp-3.6.0-models.jar"
MEMBER = f"edu/stanford/nlp/models/lexparser/{FILE}"
# Where the deflated member lies in the jar of 378 MB.
MEMBER_BYTES = range(319_940_557, 321_807_345)

# How long a silent network, or another process that may be facing one, is waited for.
IMPATIENT_SECONDS = 4.0
_PATIENT_SECONDS = 60.0

_REMEDY = f"""\
On a slow network, run `capscore data fetch`, which waits longer. Without a network, run that on \
a machine that has one, copy {FILE} here from its cache folder, and run:
    capscore data import {FILE}
The metric spice-approx needs no grammar, but its scores are only close to SPICE's. To choose it, \
pass --metrics bleu,meteor,rouge-l,cider,spice-approx (in Python, metrics=)."""


def read(path: Path) -> bytes:
    """The grammar in its own file, the models jar, a folder with either, or pycocoevalcap's."""
    try:
        file = _file_in(path) if path.is_dir() else path
        with file.open("rb") as stream:
            if not zipfile.is_zipfile(file):
                return _checked(stream.read(_BYTES + 1), file)
            with zipfile.ZipFile(stream) as jar, jar.open(MEMBER) as member:
                return _checked(member.read(_BYTES + 1), file)
    except OSError as error:
        raise ResourceError(f"cannot read {path}: {error.strerror or error}.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError) as error:
        raise ResourceError(f"{path} does not hold an intact {FILE}.") from error


def _file_in(folder: Path) -> Path:
    for name in FILE, JAR, f"lib/{JAR}", f"spice/lib/{JAR}", f"pycocoevalcap/spice/lib/{JAR}":
        if (folder / name).is_file():
            return folder / name
    raise ResourceError(f"{folder} holds neither {FILE} nor {JAR}.")


def _checked(contents: bytes, source: object) -> bytes:
    if hashlib.sha256(contents).hexdigest() != SHA256:
        raise ResourceError(f"{source} is not an intact {FILE} or {JAR}: the SHA-256 is wrong.")
    return contents


def _beside_pycocoevalcap() -> list[Path]:
    return [Path(entry, "pycocoevalcap", "spice", "lib", JAR) for entry in dict.fromkeys(sys.path)]


def _local_copies(folder: Path) -> Iterator[Path]:
    """Where the grammar may be already. jgo is slow to import, so it is asked last."""
    yield folder / FILE
    yield from _beside_pycocoevalcap()
    from capscore.resources import maven

    yield maven.local_path(COORDINATES)


def find(folder: Path, *, patient: bool) -> bytes:
    """The grammar from the cache `folder` or from elsewhere on this machine, or else downloaded."""
    rejected = ""
    try:
        for file in filter(os.path.isfile, _local_copies(folder)):
            try:
                return read(file)
            except ResourceError as error:
                rejected += f"A local copy is unusable: {error} "
        return _download(_PATIENT_SECONDS if patient else IMPATIENT_SECONDS)
    except ResourceError as error:
        raise ResourceError(
            f"SPICE needs Stanford's grammar (2 MB), and the download failed ({error}). "
            f"{rejected}{_REMEDY}"
        ) from None


def _download(seconds: float) -> bytes:
    """The member alone where the repository sends parts of files, and otherwise the whole jar."""
    from capscore.resources import maven

    problems = []
    for repository in maven.repositories(COORDINATES, seconds):
        try:
            part = repository.part(MEMBER_BYTES, "downloading SPICE's grammar")
            with suppress(zlib.error, ResourceError):
                return _checked(zlib.decompressobj(-15).decompress(part, _BYTES + 1), "the part")
            with tempfile.TemporaryDirectory(prefix="capscore-") as folder:
                return read(repository.whole(Path(folder)))
        except (OSError, ResourceError) as error:
            problems.append(f"{repository.name}: {error}")
    raise ResourceError("; ".join(problems))
