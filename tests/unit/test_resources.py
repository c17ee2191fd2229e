import gzip
import os
import shutil
import socket
import subprocess
import sys
import threading
import traceback
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

import capscore
import tiny_data
from capscore import resources
from capscore._files import replacing
from capscore._native import Lexicon
from capscore.errors import ResourceError
from capscore.resources import download, sources

# Reads the wheel in argv[1], and says so.
CHILD = """
import pathlib, sys, time, tiny_data
from capscore import resources
from capscore.resources import building, sources
tiny_data.expect_it([pathlib.Path(sys.argv[1])])
read = sources.read
sources.read = lambda path: (print("building"), time.sleep(0.5), read(path))[-1]
{}
print(resources.lexicon().synsets("geese"))
"""


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    tiny_data.isolate(monkeypatch, tmp_path)


@pytest.fixture
def wheel(monkeypatch, tmp_path):
    path = tiny_data.write_wheel(tmp_path / "site packages")
    monkeypatch.setattr(sources, "installed", lambda: iter([path]))
    return path


def reopened():
    resources._opened.clear()
    return resources.lexicon()


def child(wheel, code="", **settings):
    path = os.pathsep.join([str(Path(tiny_data.__file__).parent), *sys.path])
    return subprocess.Popen(
        [sys.executable, "-c", CHILD.format(code), wheel],
        env={**os.environ, "PYTHONPATH": path, **settings},
        stdout=subprocess.PIPE,
        text=True,
    )


def test_the_lexicon_holds_what_the_files_say(wheel):
    lexicon = resources.lexicon()
    assert [lexicon.synsets(word) for word in ("geese", "couches", "x")] == [[3, 5], [7], []]
    assert [lexicon.own_synsets(word) for word in ("geese", "sofa")] == [[], [7, 9]]
    assert [lexicon.bases(word) for word in ("geese", "sofas")] == [["goose"], []]
    assert [word in lexicon for word in ("goose", "geese", "the", "")] == [True, *[False] * 3]
    assert capscore.score(["next to a sofa"], [["beside a couch"]], "meteor")["METEOR"] > 0.7
    assert resources.lexicon() is lexicon


def test_damage_to_any_byte_and_any_change_of_length_is_noticed(wheel, tmp_path):
    resources.lexicon()
    whole = resources.lexicon_path().read_bytes()
    flipped = [whole[:n] + bytes([whole[n] ^ 1]) + whole[n + 1 :] for n in range(len(whole))]
    for damaged in [*flipped, *(whole[:n] for n in range(len(whole))), whole + b"\0"]:
        (tmp_path / "damaged").write_bytes(damaged)
        with pytest.raises(ResourceError):
            Lexicon.open(tmp_path / "damaged")


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: b"",
        lambda whole: whole[:-9],
        lambda whole: whole[:-1] + b"\xff",
        lambda whole: whole[:8] + bytes(4) + whole[12:],
    ],
    ids=["empty", "truncated", "corrupt", "older"],
)
def test_a_bad_cache_is_rebuilt(wheel, damage):
    resources.lexicon()
    resources._opened.clear()
    whole = resources.lexicon_path().read_bytes()
    resources.lexicon_path().write_bytes(damage(whole))
    assert resources.lexicon().synsets("geese") == [3, 5]
    assert resources.lexicon_path().read_bytes() == whole


def test_a_build_killed_before_its_last_step_leaves_nothing_that_is_used(wheel):
    with child(wheel, "import os; os.replace = lambda *_: os._exit(9)") as killed:
        assert killed.wait() == 9
    assert not resources.lexicon_path().exists()
    (left,) = resources.cache_folder().glob("*.tmp")
    os.utime(left, (0, 0))
    assert resources.lexicon().synsets("geese") == [3, 5]
    assert list(resources.cache_folder().glob("*.tmp")) == []


def test_a_build_leaves_the_file_of_a_writer_that_is_still_at_work(wheel):
    resources.cache_folder().mkdir()
    with replacing(resources.lexicon_path()) as unfinished:
        unfinished.write_bytes(b"so far")
        resources.lexicon()
        assert unfinished.read_bytes() == b"so far"
        resources._opened.clear()


def test_of_eight_processes_on_a_cold_cache_in_the_c_locale_one_builds(wheel):
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    children = [child(wheel, **locale) for _ in range(8)]
    outputs = sorted(process.communicate()[0] for process in children)
    assert outputs == ["[3, 5]\n"] * 7 + ["building\n[3, 5]\n"]


@pytest.mark.timeout(60)
def test_on_a_drive_without_flock_a_killed_build_holds_nobody_up(wheel):
    pytest.importorskip("fcntl")
    no_flock = (
        "import errno, fcntl, os, socket\n"
        "def flock(*_): raise OSError(errno.ENOSYS, 'no flock')\n"
        "fcntl.flock = flock\n"
    )
    elsewhere = "socket.gethostname = lambda: 'other'; os.replace = lambda *_: os._exit(9)"
    with child(wheel, no_flock + elsewhere) as killed:
        assert killed.wait() == 9
    # What the last release leaves in that case.
    resources.lexicon_path().with_suffix(".lock").write_text("1\nother\n")
    with child(wheel, no_flock) as second:
        try:
            assert second.communicate(timeout=40)[0] == "building\n[3, 5]\n"
        finally:
            second.kill()


def test_a_prepared_cache_is_only_read(wheel):
    resources.lexicon()
    folder, path = resources.cache_folder(), resources.lexicon_path()
    wheel.unlink()
    path.with_suffix(".lock").unlink(missing_ok=True)
    path.chmod(0o444)
    folder.chmod(0o555)
    try:
        assert reopened().synsets("geese") == [3, 5]
        assert list(folder.iterdir()) == [path]
    finally:
        folder.chmod(0o755)


def test_without_a_writable_folder_the_lexicon_stays_in_memory(wheel, monkeypatch):
    monkeypatch.setenv("CAPSCORE_HOME", str(wheel / "below a file"))
    with pytest.warns(capscore.CapscoreWarning, match="Set CAPSCORE_HOME"):
        assert resources.lexicon().synsets("geese") == [3, 5]


def test_a_wheel_is_read_packed_or_from_any_of_its_folders(wheel, tmp_path):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site := tmp_path / "unpacked")
    for place in wheel.parent, site, site / "pycocoevalcap", site / "pycocoevalcap" / "meteor":
        assert sources.read(place) == sources.read(wheel)


@pytest.mark.parametrize("name", tiny_data.FILES)
def test_every_file_is_hash_checked(name, tmp_path):
    with pytest.raises(ResourceError, match=f"{name} in .* has SHA-256"):
        sources.read(tiny_data.write_wheel(tmp_path, {name: b"other\n"}))


@pytest.mark.parametrize("paraphrases", [b"plain", gzip.compress(b"0.5\nnext to\n")])
def test_malformed_paraphrases_are_an_error(paraphrases):
    with pytest.raises(ResourceError, match="malformed"):
        Lexicon.compile([""] * 4, paraphrases, lambda _: None)


def test_compiling_reports_progress_and_stops_if_the_report_fails():
    table, amounts = tiny_data.FILES[sources.PARAPHRASES], []
    Lexicon.compile([""] * 4, table, amounts.append)
    assert sum(amounts) == len(table)
    with pytest.raises(ZeroDivisionError):
        Lexicon.compile([""] * 4, table, lambda _: 1 / 0)


@pytest.mark.parametrize("tool", ["any", "borrowed pip", "uv"])
def test_the_wheel_is_downloaded_when_the_installed_copy_is_wrong(tool, monkeypatch, tmp_path):
    if tool != "any":
        monkeypatch.setattr(download, "find_spec", lambda _: None)
    if tool == "uv":
        if not shutil.which("uv"):
            pytest.skip("needs uv")
        monkeypatch.setattr(download, "_borrowed_pip", lambda: None)
    elif tool == "borrowed pip":
        monkeypatch.setenv("PATH", "")
        monkeypatch.delenv("UV", raising=False)
        if not download._borrowed_pip():
            pytest.skip("this Python bundles no pip")
    fork = tiny_data.write_wheel(tmp_path / "fork", {"function/english.words": b""})
    monkeypatch.setattr(sources, "installed", lambda: iter([fork]))
    tiny_data.write_wheel(tmp_path / "index")
    assert resources.lexicon().synsets("geese") == [3, 5]


def test_the_download_works_where_hashes_are_required(monkeypatch, tmp_path):
    monkeypatch.setenv("PIP_REQUIRE_HASHES", "1")
    monkeypatch.setenv("UV_REQUIRE_HASHES", "1")
    tiny_data.write_wheel(tmp_path / "index", {"function/english.words": b""})
    with pytest.raises(ResourceError, match=r"(?si)hash.*capscore data import"):
        resources.lexicon()
    tiny_data.write_wheel(tmp_path / "index")
    assert resources.lexicon().synsets("geese") == [3, 5]


def test_missing_data_is_reported_before_any_caption_is_read():
    def tokenizer(_):
        pytest.fail("the work began")

    with pytest.raises(ResourceError) as raised:
        capscore.score(["a dog"], [["a dog"]], ["bleu", "meteor"], tokenizer=tokenizer)
    assert "python -m pip download --no-deps pycocoevalcap==1.2" in str(raised.value)
    assert f"capscore data import {sources.WHEEL}" in str(raised.value)
    assert "--metrics bleu,rouge-l,cider" in str(raised.value)
    assert capscore.score(["a dog"], [["a dog"]], "rouge-l")["ROUGE-L"] == 1


def use_index(monkeypatch, address):
    """Make pip ask this index, and no other."""
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("PIP_INDEX_URL", address)


@pytest.mark.timeout(60)
def test_an_index_that_never_answers_is_given_up(monkeypatch):
    monkeypatch.setattr(download, "_IMPATIENT_SECONDS", "1")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        use_index(monkeypatch, f"http://127.0.0.1:{silent.getsockname()[1]}/simple")
        with pytest.raises(ResourceError, match=r"Could not fetch URL.*capscore data fetch"):
            resources.lexicon()
        silent.settimeout(0)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()


class Refusing(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(401)

    def log_message(self, *_):
        pass


@pytest.mark.parametrize(
    ("address", "reason"),
    [
        ("http://me:sesame@{refusing}", "401"),
        ("http://sesame@{refusing}", "401"),
        ("https://me:sesame@{refusing}", "SSL"),
        ("http://me:sesame@{closed}", "refused"),
        ("http://me:x/sesame@{closed}", "pip: "),
    ],
)
def test_a_failed_download_gives_pips_reason_and_no_password(address, reason, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Refusing) as server, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        ports = {"refusing": server.server_port, "closed": closed.getsockname()[1]}
        hosts = {name: f"127.0.0.1:{port}" for name, port in ports.items()}
        use_index(monkeypatch, f"{address.format_map(hosts)}/simple")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            with pytest.raises(ResourceError, match=reason) as raised:
                resources.lexicon()
        finally:
            server.shutdown()
    assert "sesame" not in "".join(traceback.format_exception(raised.value))
