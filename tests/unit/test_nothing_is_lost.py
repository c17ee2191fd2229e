"""No output replaces an input or mixes with an earlier one, and no message shows a secret."""

import json
import os
import subprocess
import sys
import traceback

import fsspec
import pytest

import capscore
import roads
from capscore import InputError
from capscore.cli import main
from capscore.errors import without_secrets
from corpora import write_lines
from doubtful import Corpus, clean

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")
ROWS = Corpus("clean", clean).rows()
EVENTS = {"v": [{"timestamp": [0, 5], "sentence": "a goat climbs"}]}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "in").mkdir()
    write_lines(tmp_path / "in/00000.jsonl", ROWS)
    (tmp_path / "soft.jsonl").symlink_to("in/00000.jsonl")
    (tmp_path / "hard.jsonl").hardlink_to("in/00000.jsonl")
    (tmp_path / "linked").symlink_to("in")


INPUTS = ["in", "in/*.jsonl", "soft.jsonl", "linked", "local://{}/in/../hard.jsonl", "file://{}/in"]
OUTPUTS = [
    "in/00000.jsonl",
    "hard.jsonl",
    "linked/*.jsonl",
    "file://{}/soft.jsonl",
    "local://~/in/*.jsonl",
]


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("given", INPUTS)
def test_no_spelling_lets_an_output_replace_an_input(given, output, tmp_path):
    with pytest.raises(InputError, match="also an input"):
        capscore.score(given.format(tmp_path), None, "bleu", output=output.format(tmp_path))


@pytest.mark.parametrize(
    "output", ["memory://d/x.jsonl", "memory:///d/./x.jsonl", "memory://d//x.jsonl"]
)
def test_nor_in_another_file_system(output):
    fsspec.filesystem("memory").pipe("/d/x.jsonl", open("soft.jsonl", "rb").read())  # noqa: SIM115
    with pytest.raises(InputError, match="also an input"):
        capscore.score("memory://d", None, "bleu", output=output)


def test_nor_in_any_command(tmp_path, capsys):
    capscore.DocumentFrequencies.from_references("soft.jsonl").save("table.csv")
    for name in "ours.jsonl", "theirs.jsonl":
        (tmp_path / name).write_text(json.dumps(EVENTS))
    before = {path: path.read_bytes() for path in tmp_path.glob("*.*")}
    for words in (
        ["score", "soft.jsonl", "--df", "table.csv", "--output", "./table.csv"],
        ["report", "soft.jsonl", "--df", "table.csv", "--output", "table.csv"],
        ["report", "soft.jsonl", "--output", "hard.jsonl"],
        ["dense", "ours.jsonl", "theirs.jsonl", "--output", f"file://{tmp_path}/theirs.jsonl"],
    ):
        assert main([*words, "--metrics", "cider"]) == 2
        assert "also an input" in capsys.readouterr().err
    assert main(["report", "--output", "ours.jsonl", "soft.jsonl", "--metrics", "bleu"]) == 2
    assert "not a web page" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.glob("*.*")} == before
    for _ in range(2):
        assert main(["report", "soft.jsonl", "--output", "page", "--metrics", "bleu"]) == 0


def test_nor_through_standard_input():
    words = ["-m", "capscore", "score", "-", "--metrics", "bleu", "--output", "hard.jsonl"]
    with open("soft.jsonl") as given:
        done = subprocess.run([sys.executable, *words], stdin=given, capture_output=True, text=True)
    assert (done.returncode, "also an input" in done.stderr) == (2, True)


@pytest.mark.parametrize("folder", ["out", "memory://parts"])
def test_a_rerun_with_fewer_shards_stops_before_it_writes(folder, tmp_path):
    os.mkdir("out")
    roads.write_shards(tmp_path, ROWS)
    output = f"{folder}/s-*.jsonl"
    for _ in range(2):
        capscore.score("part-*.jsonl", None, "bleu", output=output)
    system, path = fsspec.core.url_to_fs(folder)
    before = system.cat(system.ls(path, detail=False))
    with pytest.raises(InputError, match=r"s-00002\.jsonl.*earlier run"):
        capscore.score("part-[01].jsonl", None, "rouge-l", output=output)
    assert (len(before), system.cat(system.ls(path, detail=False))) == (5, before)


def test_the_parts_of_a_parquet_output_share_a_schema(tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    for number, (seed, note) in enumerate([(None, 1), (3, "two"), (0.5, None)]):
        rows = [{**row, "seed": seed, "note": note} for row in ROWS[number::3]]
        write_lines(tmp_path / f"part-{number}.jsonl", rows)
    os.mkdir("out")
    capscore.score("part-*.jsonl", None, "bleu", output="out/*.parquet", keep=["seed", "note"])
    assert len({parquet.read_schema(path) for path in (tmp_path / "out").iterdir()}) == 1
    table = parquet.read_table("out").to_pydict()
    assert (set(table["seed"]), set(table["note"])) == ({None, 3, 0.5}, {"1", "two", None})


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("ftp://ann:hunter2@host/a.json", "ftp://***@host/a.json"),
        ("ftp://ann:hun/te@r2@host/a.json", "ftp://***@host/a.json"),
        ("https://hunter2@host/a.json", "https://***@host/a.json"),
        ("https://host/a.json?sv=1&sig=hun%2Fter2.", "https://host/a.json?sv=***&sig=***."),
        ("s3://bucket/part-?.json", "s3://bucket/part-?.json"),
        ("hf://datasets/a/b@main/c.json", "hf://datasets/a/b@main/c.json"),
    ],
)
def test_a_url_without_its_secrets(url, shown):
    assert without_secrets(f"cannot read {url} now") == f"cannot read {shown} now"


# Spelled apart, since a traceback quotes the lines of this file.
PASSWORD = "hunter" + "2"


@pytest.mark.parametrize("url", ["memory://ann:{}@host/a.csv", "nowhere://host/a.csv?token={}"])
def test_no_error_shows_a_secret(url, capsys):
    url = url.format(PASSWORD)
    for call in (
        lambda: capscore.score(url, None, "bleu"),
        lambda: capscore.compare([url], "soft.jsonl", "bleu"),
        lambda: capscore.score_dense(url, EVENTS, "bleu"),
        lambda: capscore.DocumentFrequencies.load(url),
        lambda: capscore.score("soft.jsonl", None, "bleu", output=f"{url}.txt"),
    ):
        with pytest.raises(capscore.CapscoreError) as caught:
            call()
        assert PASSWORD not in "".join(traceback.format_exception(caught.value))
    with pytest.raises(SystemExit):
        main(["data", "status", url])
    assert PASSWORD not in capsys.readouterr().err


def test_no_remark_or_name_shows_a_secret():
    url = f"memory://ann:{PASSWORD}@host/ours.jsonl?token=a.{PASSWORD}"
    lines = "".join(json.dumps(row) + "\n" for row in [*ROWS, ROWS[0]])
    fsspec.filesystem("memory").pipe(url.removeprefix("memory:/"), lines.encode())
    comparison = capscore.compare([url], None, "bleu")
    assert (list(comparison), len(comparison.warnings)) == (["ours"], 1)
    assert PASSWORD not in json.dumps(comparison.to_dict())
