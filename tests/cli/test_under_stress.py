"""Closed and full streams, killed writers, and files that change while they are in use."""

import os
import shutil
import stat
import subprocess
import sys

import pytest

import capscore
from capscore import DocumentFrequencies
from capscore._files import replacing
from capscore.metrics import Cider
from corpora import generate, records, write_lines

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses the shell and permissions")

CANDIDATES, REFERENCES = generate(300)
ROWS = records(CANDIDATES, REFERENCES)


def shell(arguments, folder):
    write_lines(folder / "a.jsonl", ROWS)
    command = f'"$0" -m capscore score {arguments}'
    return subprocess.run(
        ["sh", "-c", command, sys.executable], cwd=folder, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.jsonl >/dev/full", "cannot write to standard output"),
        ("a.jsonl --json --per-item >/dev/full", "cannot write to standard output"),
        ("a.jsonl >&-", "standard output is closed"),
        ("- <&-", "standard input"),
    ],
)
def test_a_stream_that_cannot_be_used_gives_one_line(tmp_path, arguments, message):
    if "full" in arguments and not os.path.exists("/dev/full"):
        pytest.skip("there is no /dev/full")
    done = shell(f"--metrics bleu {arguments}", tmp_path)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, message in line) == (2, True)


def test_with_stderr_closed_warnings_stay_out_of_the_result(tmp_path):
    write_lines(tmp_path / "one.jsonl", ROWS[:1])
    done = shell("one.jsonl --metrics cider --json 2>&-", tmp_path)
    assert (done.returncode, done.stdout[:10]) == (0, '{"scores":')


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_an_output_keeps_its_permissions(tmp_path, mode):
    (path := tmp_path / "out.csv").touch()
    path.chmod(mode)
    capscore.score(ROWS, metrics="bleu", output=path)
    assert (stat.S_IMODE(path.stat().st_mode), path.read_text()[:3]) == (mode, "id,")


def test_a_later_write_removes_what_a_killed_one_left_but_not_a_live_one(tmp_path):
    path = tmp_path / "out.csv"
    code = (
        "import os, sys\nfrom capscore._files import replacing\n"
        "with replacing(sys.argv[1]) as file: os.kill(os.getpid(), 9)"
    )
    subprocess.run([sys.executable, "-c", code, path], check=False)
    (left,) = tmp_path.iterdir()
    os.utime(left, (0, 0))
    with replacing(path) as live:
        capscore.score(ROWS, metrics="bleu", output=path)
        assert (left.exists(), live.exists()) == (False, True)
    assert list(tmp_path.iterdir()) == [path]


def test_copying_over_loaded_frequencies_changes_nothing(tmp_path):
    DocumentFrequencies.from_references(REFERENCES).save(path := tmp_path / "a.df")
    DocumentFrequencies.from_references(REFERENCES[:20]).save(other := tmp_path / "b.df")
    metric = Cider(df=DocumentFrequencies.load(path))
    before = capscore.score(ROWS, metrics=metric)
    shutil.copyfile(other, path)
    assert capscore.score(ROWS, metrics=metric) == before
    path.write_bytes(b"")
    assert capscore.score(ROWS, metrics=metric) == before
