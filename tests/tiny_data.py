"""A pycocoevalcap wheel of a few words, which stands in for the real one in tests of the cache."""

import gzip
import hashlib
import io
import zipfile

import pytest

from capscore import resources
from capscore.errors import ResourceError
from capscore.resources import sources, stanford

FILES = {
    "function/english.words": b"a\nthe\n",
    "nonbreaking/english.prefixes": b"# titles\n\nMr\nNo #NUMERIC_ONLY# \n",
    "synonym/english.synsets": b"couch\n7\ngoose\n5 3\nsofa\n7 9\n",
    "synonym/english.exceptions": b"goose\ngeese\n",
    sources.PARAPHRASES: gzip.compress(b"0.5\nnext to\nbeside\n", mtime=0),
}


def _zipped(files):
    """The same bytes every time, since the wheel's hash is pinned."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, contents in files.items():
            archive.writestr(zipfile.ZipInfo(name), contents)
    return packed.getvalue()


def _wheel(files):
    lists = {name: contents for name, contents in files.items() if name != sources.PARAPHRASES}
    info = "pycocoevalcap-1.2.dist-info"
    return _zipped(
        {
            f"pycocoevalcap/meteor/{sources.JAR}": _zipped(lists),
            f"pycocoevalcap/meteor/{sources.PARAPHRASES}": files[sources.PARAPHRASES],
            "pycocoevalcap/__init__.py": "raise SystemExit('the wheel was run')",
            f"{info}/METADATA": "Metadata-Version: 2.1\nName: pycocoevalcap\nVersion: 1.2\n",
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            f"{info}/RECORD": "",
        }
    )


def write_wheel(folder, changed=None):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / sources.WHEEL).write_bytes(_wheel({**FILES, **(changed or {})}))
    return folder / sources.WHEEL


def expect_it(installed=(), patch=setattr):
    """Make capscore accept the tiny wheel, and see only the `installed` copies."""
    hashes = {name: hashlib.sha256(contents).hexdigest() for name, contents in FILES.items()}
    patch(sources, "SHA256", hashes)
    patch(sources, "WHEEL_SHA256", hashlib.sha256(_wheel(FILES)).hexdigest())
    patch(sources, "installed", lambda: iter(installed))
    patch(resources, "_opened", {})


def real_grammar():
    """The contents of Stanford's file. Call it before `isolate`."""
    try:
        resources.grammar()
    except ResourceError as error:
        pytest.skip(str(error))
    return (resources.cache_folder() / stanford.FILE).read_bytes()


def set_repository(folder, address):
    (folder / "jgo.conf").write_text(f"[repositories]\ncentral = {address}\n")


def isolate(monkeypatch, folder):
    """An empty cache, nothing installed, and installers that look only in `folder / "index"`."""
    expect_it(patch=monkeypatch.setattr)
    (folder / "index").mkdir()
    set_repository(folder, "nowhere")
    monkeypatch.setattr(stanford, "_beside_pycocoevalcap", list)
    settings = {
        "JGO_CONFIG_FILE": folder / "jgo.conf",
        "M2_REPO": folder / "m2",
        "CAPSCORE_HOME": folder / "my caché",
        "PIP_NO_INDEX": 1,
        "PIP_FIND_LINKS": (folder / "index").as_uri(),
        "UV_OFFLINE": 1,
        "UV_NO_CACHE": 1,
        "UV_FIND_LINKS": (folder / "index").as_uri(),
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, str(value))
