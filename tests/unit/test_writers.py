"""Files of per-item scores."""

import csv
import json

import pytest

from capscore.errors import InputError
from capscore.writers import Output

COLUMNS = ["id", "candidate", "CIDEr"]
RISKY = ["=1+1", "+1", "-video", "@sum", "  =1", "\tx", "-1+2", "'=1"]


def write(path, rows):
    ids, candidates, scores = zip(*rows, strict=True)
    Output(path, []).write_whole({"id": ids, "candidate": candidates}, {"CIDEr": scores})


@pytest.mark.parametrize(("name", "separator"), [("a.CSV", ","), ("a.tsv", "\t")])
def test_text_stays_text_in_a_spreadsheet(tmp_path, name, separator):
    plain = [7, 'a "café";=1,\nthen\rmore', 0.1 + 0.2]
    risky = [[value, value, -1.5] for value in RISKY]
    write(tmp_path / name, [plain, ["x", "", float("nan")], [-5, "-0.5", -1], *risky])
    with open(tmp_path / name, encoding="utf-8", newline="") as file:
        header, first, second, numbers, *rest = csv.reader(file, delimiter=separator)
    assert (header, first, second) == (COLUMNS, list(map(str, plain)), ["x", "", ""])
    assert numbers == ["-5", "-0.5", "-1"]
    assert rest == [[f"'{value}", f"'{value}", "-1.5"] for value in RISKY]


def test_json_lines_keep_values_as_they_are(tmp_path):
    write(tmp_path / "a.jsonl", [(7, "=a\u2028\ud800", 0.5), ("x", "", float("nan"))])
    assert list(map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines())) == [
        {"id": 7, "candidate": "=a\u2028\ud800", "CIDEr": 0.5},
        {"id": "x", "candidate": "", "CIDEr": None},
    ]


def test_a_failure_leaves_the_old_file(tmp_path):
    (path := tmp_path / "a.csv").write_text("old")

    def scores():
        yield 0.5
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Output(path, []).write_whole({"id": [1, 2]}, {"CIDEr": scores()})
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.xlsx", ".jsonl, .csv or .tsv"), ("absent/a.csv", "folder"), ("in.csv", "also an input")],
)
def test_bad_outputs_are_refused_early(tmp_path, name, message):
    (given := tmp_path / "in.csv").touch()
    with pytest.raises(InputError, match=message):
        Output(str(tmp_path / name), ["-", str(given)])
