import json
import os
import signal
import subprocess
import sys
import time

import pytest

import capscore
from capscore import DocumentFrequencies
from capscore.cli import main
from capscore.metrics import Cider
from corpora import generate, records, write_lines

CANDIDATES, REFERENCES = generate(60)
ROWS = records(CANDIDATES, REFERENCES)


def test_a_table_gives_one_caption_a_score(tmp_path, capsys):
    df = DocumentFrequencies.from_references(REFERENCES)
    df.save(tmp_path / "train.df")
    path = write_lines(tmp_path / "one.jsonl", records(["a red ball"], [["the red ball"]]))
    arguments = ["score", str(path), "--df", str(tmp_path / "train.df"), "--json", "--metrics"]
    assert main([*arguments, "bleu,cider"]) == 0
    expected = capscore.score(path, metrics=["bleu", Cider(df=df)])
    output = capsys.readouterr()
    assert json.loads(output.out) == expected.to_dict()
    assert expected["CIDEr"] > 0
    assert not output.err
    assert main([*arguments, "bleu"]) == 2
    assert "--df is for CIDEr" in capsys.readouterr().err


def test_items_of_shards_are_printed_and_written_in_order(tmp_path, capsys):
    write_lines(tmp_path / "a.jsonl", ROWS[:25])
    write_lines(tmp_path / "b.jsonl", ROWS[20:])
    arguments = ["score", str(tmp_path / "[ab].jsonl"), "--metrics", "cider", "--output"]
    assert main([*arguments, str(tmp_path / "out.jsonl"), "--json", "--per-item"]) == 0
    scores = capscore.score(ROWS, metrics="cider").per_item["CIDEr"]
    items = [{"id": id_, "CIDEr": value} for id_, value in enumerate(scores)]
    assert json.loads(capsys.readouterr().out)["items"] == items
    written = map(json.loads, (tmp_path / "out.jsonl").read_text("utf-8").splitlines())
    assert list(written) == [{**item, "candidate": CANDIDATES[item["id"]]} for item in items]
    assert main([*arguments, str(tmp_path / "b.jsonl")]) == 2
    assert "also an input" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("first", "second", "fields"),
    [
        ("xaa.jsonl", "xab.jsonl", ("candidate", "references")),
        ("test-0-e5a9c1f07b.jsonl", "test-1-0d4be277aa.jsonl", ("candidate", "references")),
        ("rank0/out.jsonl", "rank1/out.jsonl", ("candidate",)),
    ],
)
def test_a_pattern_that_the_shell_expanded_stops(tmp_path, capsys, first, second, fields):
    paths = tmp_path / first, tmp_path / second
    for path, rows in zip(paths, (ROWS[:30], ROWS[30:]), strict=True):
        path.parent.mkdir(exist_ok=True)
        write_lines(path, [{field: row[field] for field in fields} for row in rows])
    assert main(["score", *map(str, paths), "--metrics", "bleu"]) == 2
    assert "in quotes" in capsys.readouterr().err


def test_two_splits_are_both_scored(tmp_path, capsys):
    rows = [row | {"split": "abc"[row["id"] % 3]} for row in ROWS]
    arguments = ["score", str(write_lines(tmp_path / "a.jsonl", rows)), "--metrics", "cider"]
    assert main([*arguments, "--split", "a", "--split", "c", "--json"]) == 0
    expected = capscore.score([row for row in rows if row["split"] != "b"], metrics="cider")
    assert json.loads(capsys.readouterr().out)["scores"] == dict(expected)


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_ctrl_c_stops_an_endless_stream_and_leaves_no_files(tmp_path):
    block = write_lines(
        tmp_path / "a", [{"candidate": "a dog", "references": REFERENCES[0]}] * 9999
    )
    (tmp_path / "temporary").mkdir()
    with subprocess.Popen(
        [sys.executable, "-m", "capscore", "score", "-", "--metrics", "cider"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env={**os.environ, "TMPDIR": str(tmp_path / "temporary")},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        for _ in range(6):
            process.stdin.write(block.read_bytes())
        process.stdin.flush()
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        assert not process.stderr.read()
    assert not list((tmp_path / "temporary").iterdir())
