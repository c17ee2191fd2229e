"""CHAIR's synonyms, on a wheel of three words that stands in for the real one."""

import hashlib
import json
import shutil
import zipfile

import pytest

import tiny_data
from capscore import CapscoreWarning, ResourceError
from capscore.cli import main
from capscore.resources import synonyms

WORDS = {"dog": "dog", "pup": "dog", " hound": "dog"}


def write_wheel(folder, words=WORDS):
    info = "lmms_eval-0.7.3.dist-info"
    files = {
        synonyms.MODULE: f"raise SystemExit('it was run')\nINVERSE_SYNONYM_DICT = {words}\n",
        f"{info}/METADATA": "Metadata-Version: 2.1\nName: lmms_eval\nVersion: 0.7.3\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/RECORD": "",
    }
    with zipfile.ZipFile(folder / synonyms.WHEEL_FILE, "w") as wheel:
        for name, contents in files.items():
            wheel.writestr(name, contents)
    return folder / synonyms.WHEEL_FILE


@pytest.fixture(autouse=True)
def wheel(monkeypatch, tmp_path):
    tiny_data.isolate(monkeypatch, tmp_path)
    path = write_wheel(tmp_path)
    pinned = synonyms.WHEEL._replace(sha256=hashlib.sha256(path.read_bytes()).hexdigest())
    monkeypatch.setattr(synonyms, "WHEEL", pinned)
    listed = json.dumps(WORDS, sort_keys=True).encode()
    monkeypatch.setattr(synonyms, "SHA256", hashlib.sha256(listed).hexdigest())
    return path


def state(capsys, *arguments):
    assert main(["data", *arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)["synonyms"]["state"]


def test_only_the_pinned_wheel_is_fetched_and_only_once(wheel, tmp_path, capsys):
    served = write_wheel(tmp_path / "index", {**WORDS, "cat": "dog"})
    with pytest.raises(ResourceError, match=r"(?si)hash.*capscore data import lmms_eval"):
        synonyms.load()
    shutil.copy(wheel, served)
    assert state(capsys, "fetch", "--chair") == "ready"
    served.unlink()
    assert synonyms.load() == WORDS


def test_a_local_copy_is_imported_if_it_is_unchanged(wheel, tmp_path, capsys):
    text = tmp_path / "synonyms.txt"
    text.write_bytes(b"\xef\xbb\xbfdog, pup,  hound \r\n\r\n")
    with zipfile.ZipFile(wheel) as packed:
        packed.extractall(tmp_path / "unpacked")
    assert state(capsys) == "missing"
    for source in wheel, wheel.parent, tmp_path / "unpacked", text:
        assert state(capsys, "import", str(source)) == "ready"
        assert synonyms.load() == WORDS
        synonyms.path().write_text('{"dog": "cat"}', "utf-8")
        assert state(capsys) == "unusable"
    text.write_text("dog, pup, hound", "utf-8")
    assert main(["data", "import", str(text)]) == 2
    assert "does not hold CHAIR's list" in capsys.readouterr().err


def test_without_a_writable_folder_they_stay_in_memory(wheel, tmp_path, monkeypatch):
    shutil.copy(wheel, tmp_path / "index")
    monkeypatch.setenv("CAPSCORE_HOME", str(wheel / "below a file"))
    with pytest.warns(CapscoreWarning, match="Set CAPSCORE_HOME"):
        assert synonyms.load() == WORDS
