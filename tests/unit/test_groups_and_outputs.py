"""Groups, a result as a table, and the files that hold each item's scores."""

import json
import pickle

import pytest

import capscore
import roads
from capscore import CapscoreWarning, InputError, ReadOptions
from capscore.cli import main
from capscore.readers import columns
from corpora import generate, records, write_lines

CANDIDATES, REFERENCES = generate(60)
ROWS = [{**row, "domain": "xy"[row["id"] % 2]} for row in records(CANDIDATES, REFERENCES)]


def test_lists_are_grouped_by_position():
    result = capscore.score(CANDIDATES, REFERENCES, "cider", by=[n % 2 for n in range(60)])
    assert result.groups[1] == capscore.score(CANDIDATES[1::2], REFERENCES[1::2], "cider")
    assert result.groups[1].ids == list(range(1, 60, 2))
    assert capscore.score(CANDIDATES, REFERENCES, "cider").groups == {}


@pytest.mark.parametrize(
    ("by", "message"),
    [
        (dict.fromkeys(range(59), "a"), "item 59 has None for its group"),
        ([float("nan")] * 60, "item 0 has nan"),
        ([["a", "b"]] * 60, "item 0 has a list"),
        ([1, "1"] * 30, "Spell each in one way"),
        (["a"] * 61, "61 groups for 60 items"),
        (3, "by must be"),
    ],
)
def test_every_item_needs_one_group(by, message):
    with pytest.raises(InputError, match=message):
        capscore.score(CANDIDATES, REFERENCES, "bleu", by=by)


def test_small_groups_draw_one_warning():
    by = ["few"] * 3 + ["many"] * 57
    with pytest.warns(CapscoreWarning, match=r"1 of the 2 groups \('few'\).*CIDEr"):
        capscore.score(CANDIDATES, REFERENCES, "cider", by=by)


def test_the_command_prints_groups(tmp_path, capsys):
    command = ["score", str(write_lines(tmp_path / "a.jsonl", ROWS)), "--metrics", "cider"]
    assert main([*command, "--by", "domain", "--json"]) == 0
    expected = {"xy"[n]: capscore.score(ROWS[n::2], metrics="cider") for n in range(2)}
    groups = json.loads(capsys.readouterr().out)["groups"]
    assert groups == {name: {"scores": dict(result)} for name, result in expected.items()}
    assert main([*command, "--by", "domain"]) == 0
    assert f"{100 * expected['y']['CIDEr']:.2f}\n" in capsys.readouterr().out


def test_the_split_is_in_the_signature():
    rows = [{**row, "split": "test"} for row in ROWS]
    result = capscore.score(rows, metrics="bleu", read=ReadOptions(split="test"))
    assert result.signature.endswith("|split:test")


def test_a_result_as_a_frame_and_a_dict():
    pandas = pytest.importorskip("pandas")
    result = capscore.score(ROWS, metrics="rouge-l,cider", by="domain")
    frame = pandas.DataFrame(result.per_item)
    assert list(frame) == ["ROUGE-L", "CIDEr"]
    assert frame["CIDEr"].tolist() == result.per_item["cider"].tolist()
    table = result.to_pandas(details=True)
    assert list(table)[:5] == ["id", "group", "ROUGE-L", "CIDEr", "ROUGE-L-P"]
    assert table["group"].tolist() == [row["domain"] for row in ROWS]
    document = json.loads(json.dumps(result.to_dict(per_item=True)))
    assert document["items"] == table[["id", "ROUGE-L", "CIDEr"]].to_dict("records")
    assert pickle.loads(pickle.dumps(result)).to_dict(per_item=True) == document
    with pytest.raises(TypeError, match="read-only"):
        result.per_item["CIDEr"] = []


def test_parquet_keeps_other_fields_whatever_their_types(tmp_path, monkeypatch):
    parquet = pytest.importorskip("pyarrow.parquet")
    monkeypatch.setattr(columns, "BATCH_ITEMS", 7)
    rows = [
        {**row, "late": n / 2 if n > 20 else None, "mixed": n if n < 30 else "x", "wide": n}
        for n, row in enumerate(ROWS)
    ]
    rows[-1]["wide"] = 0.5
    keep, path = ["late", "mixed", "wide"], tmp_path / "out.parquet"
    result = roads.lines(rows, tmp_path, metrics="cider", output=path, keep=keep)
    assert parquet.read_table(path).to_pydict() == {
        "id": result.ids,
        "candidate": CANDIDATES,
        "late": [row["late"] for row in rows],
        "mixed": [str(row["mixed"]) for row in rows],
        "wide": [row["wide"] for row in rows],
        "CIDEr": result.per_item["CIDEr"].tolist(),
    }


def test_a_star_gives_a_file_for_each_shard(tmp_path):
    result = roads.shards(ROWS, tmp_path, metrics="cider", output=tmp_path / "out-*.jsonl")
    files = sorted(tmp_path.glob("out-*.jsonl"))
    written = [[json.loads(line) for line in file.read_text().splitlines()] for file in files]
    assert list(map(len, written)) == list(map(len, roads.parts(ROWS)))
    assert [row["CIDEr"] for part in written for row in part] == result.per_item["CIDEr"].tolist()


def test_outputs_that_would_lose_something_are_refused(tmp_path):
    write_lines(tmp_path / "a-1.jsonl", ROWS)
    for options, message in [
        ({"output": tmp_path / "a-*.jsonl"}, "also an input"),
        ({"output": tmp_path / "b.csv", "keep": "candidate"}, "has a column 'candidate'"),
        ({"keep": "domain"}, "Add --output"),
    ]:
        with pytest.raises(InputError, match=message):
            capscore.score(tmp_path / "a-*.jsonl", metrics="bleu", **options)
    assert [path.name for path in tmp_path.iterdir()] == ["a-1.jsonl"]


def test_a_shuffled_frames_column_is_not_paired_by_its_old_index():
    frame = pytest.importorskip("pandas").DataFrame(ROWS).drop(columns="id")
    assert list(capscore.score(frame, None, "bleu", by=frame.domain).groups) == ["x", "y"]
    with pytest.raises(InputError, match="tolist"):
        capscore.score(frame[::-1], None, "bleu", by=frame[::-1].domain)


@pytest.mark.parametrize("option", ["by", "resample_by"])
def test_compare_needs_as_many_groups_as_items(option):
    with pytest.raises(InputError, match="62 groups for 60 items"):
        capscore.compare({"a": CANDIDATES}, REFERENCES, "bleu", **{option: ["a", "b"] * 31})


def test_kept_fields_may_lack_values(tmp_path):
    rows = [{**row, "note": None, "vector": [1, float("nan")]} for row in ROWS]
    rows[1]["note"] = "odd"
    capscore.score(rows, None, "length", output=tmp_path / "a.csv", keep="note")
    assert "None" not in (tmp_path / "a.csv").read_text()
    capscore.score(rows, None, "length", output=tmp_path / "a.jsonl", keep="vector")
    assert json.loads((tmp_path / "a.jsonl").read_text().splitlines()[0])["vector"] == [1, None]


def test_a_field_that_parquet_cannot_hold_is_refused(tmp_path):
    pytest.importorskip("pyarrow")
    rows = [{**row, "meta": {}} for row in ROWS]
    with pytest.raises(InputError, match="Parquet cannot hold"):
        capscore.score(rows, None, "length", output=tmp_path / "a.parquet", keep="meta")
    assert not list(tmp_path.iterdir())
