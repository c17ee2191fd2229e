"""`capscore score` with the reading flags and `--output`."""

import csv
import json

import pytest

from capscore.cli import main
from layout_samples import KARPATHY, write


def test_output_has_ids_captions_and_the_printed_scores(tmp_path, capsys):
    candidates = write(tmp_path, "out.json", {"-a1": "=a dog runs", "b": "a cat"})
    references = write(tmp_path, "refs.json", {"b": ["a cat"], "-a1": ["a dog sits"]})
    command = ["score", str(candidates), str(references), "--metrics", "rouge-l", "--output"]
    assert main([*command, str(lines := tmp_path / "items.jsonl"), "--json", "--per-item"]) == 0
    first, second = json.loads(capsys.readouterr().out)["items"]
    assert list(map(json.loads, lines.read_text().splitlines())) == [
        {**first, "candidate": "=a dog runs"},
        {**second, "candidate": "a cat"},
    ]
    assert main([*command, str(table := tmp_path / "items.csv")]) == 0
    assert list(csv.reader(table.read_text().splitlines())) == [
        ["id", "candidate", "ROUGE-L"],
        ["'-a1", "'=a dog runs", repr(first["ROUGE-L"])],
        ["b", "a cat", "1.0"],
    ]


def test_output_never_replaces_an_input(tmp_path, capsys):
    path = write(tmp_path, "both.csv", content := "prediction,reference\na dog,a cat\n")
    assert main(["score", str(path), "--metrics", "bleu", "--output", str(path)]) == 2
    assert "also an input" in capsys.readouterr().err
    assert path.read_text() == content


@pytest.mark.parametrize(("keep", "expected"), [("first", 0), ("last", 1)])
def test_reading_flags(tmp_path, capsys, keep, expected):
    content = "Foto;Satz\ncats.jpg;кошки\ncats.jpg;cats doze in the sun\n".encode("cp1251")
    files = write(tmp_path, "out.txt", content), write(tmp_path, "dataset.json", KARPATHY)
    flags = f"--id-field Foto --caption-field Satz --split test --duplicates {keep} --json"
    command = ["score", *map(str, files), *flags.split(), "--encoding", "cp1251"]
    assert main([*command, "--metrics", "rouge-l"]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["scores"] == {"ROUGE-L": expected}
    assert "1 of 2 items have references but no candidate" in printed.err
