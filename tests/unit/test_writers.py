"""Files of per-item scores."""

import csv
import json

import pytest

from capscore.errors import InputError
from capscore.writers import check_output, item_writer

COLUMNS = ["id", "candidate", "CIDEr"]
RISKY = ["=1+1", "+1", "-video", "@sum", "  =1", "\tx", -5]


@pytest.mark.parametrize(("name", "separator"), [("a.CSV", ","), ("a.tsv", "\t")])
def test_text_stays_text_in_a_spreadsheet(tmp_path, name, separator):
    plain = [7, 'a "café";=1,\nthen\rmore', 0.1 + 0.2]
    with item_writer(str(tmp_path / name), COLUMNS) as write:
        write([plain, ["x", "", float("nan")]])
        write([value, value, -1.5] for value in RISKY)
    with open(tmp_path / name, encoding="utf-8", newline="") as file:
        header, first, second, *rest = csv.reader(file, delimiter=separator)
    assert (header, first, second) == (COLUMNS, list(map(str, plain)), ["x", "", ""])
    assert rest == [[f"'{value}", f"'{value}", "-1.5"] for value in RISKY]


def test_json_lines_keep_values_as_they_are(tmp_path):
    with item_writer(str(tmp_path / "a.jsonl"), COLUMNS) as write:
        write([(7, "=a\u2028\ud800", 0.5), ("x", "", float("nan"))])
    assert list(map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines())) == [
        {"id": 7, "candidate": "=a\u2028\ud800", "CIDEr": 0.5},
        {"id": "x", "candidate": "", "CIDEr": None},
    ]


def test_a_failure_leaves_the_old_file(tmp_path):
    (path := tmp_path / "a.csv").write_text("old")

    def rows():
        yield 1, "a", 0.5
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), item_writer(str(path), COLUMNS) as write:
        write(rows())
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.xlsx", ".jsonl, .csv or .tsv"), ("absent/a.csv", "folder"), ("in.csv", "also an input")],
)
def test_bad_outputs_are_refused_early(tmp_path, name, message):
    (given := tmp_path / "in.csv").touch()
    with pytest.raises(InputError, match=message):
        check_output(str(tmp_path / name), ["-", str(given)])


@pytest.mark.parametrize(
    ("output", "given"),
    [
        ("file://{}/in.csv", "{}/in.csv"),
        ("{}/in.csv", "file://{}/in.csv"),
        ("file://{}/*.csv", "{}/0.csv"),
    ],
)
def test_an_input_is_known_by_its_url(tmp_path, output, given):
    with pytest.raises(InputError, match="also an input"):
        check_output(output.format(tmp_path), [given.format(tmp_path)])
