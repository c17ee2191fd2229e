"""Streamed files give the results, warnings and errors of files that are read whole."""

import gzip
import warnings

import pytest

import capscore
from capscore import InputError, ReadOptions, ResourceError, _spool
from capscore.metrics import Cider, frequencies
from capscore.readers import columns
from corpora import assert_identical, generate, records, write_lines

METRICS = ["bleu", "rouge-l", "cider", Cider(n=5, tokenizer="13a", name="Other")]


def outcome(*arguments, **options):
    """The result or the error's message, and the warnings' messages."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            found = capscore.score(*arguments, **options)
        except InputError as error:
            return str(error), set()
    return found, {str(one.message) for one in caught}


@pytest.fixture
def compare(monkeypatch):
    """Scores files whole and in chunks of several sizes, and gives the one outcome."""

    def run(candidates, references=None, metrics=METRICS, sizes=(1, 7, 1000), **options):
        expected, warned = outcome(candidates, references, metrics, **options)
        for size in sizes:
            monkeypatch.setattr(columns, "BATCH_ITEMS", size)
            found, messages = outcome(candidates, references, metrics, **options)
            assert messages == warned
            if isinstance(expected, str):
                assert found == expected
            else:
                assert_identical(found, expected)
        monkeypatch.undo()
        return expected, warned

    return run


@pytest.fixture
def rows():
    return records(*generate(40, references=(2, 4)))


def test_json_lines(compare, tmp_path, monkeypatch):
    monkeypatch.setattr(frequencies, "_BLOCK_BYTES", 5000)
    monkeypatch.setattr(_spool, "ROOM", 1000)
    candidates, references = generate(1500)
    path = write_lines(tmp_path / "a.jsonl", records(candidates, references))
    result, _ = compare(path, sizes=(33, 1499, 5000))
    assert result == capscore.score(candidates, references, METRICS)


def test_the_metrics_that_need_data(compare, tmp_path, rows):
    metrics = "meteor,meteor-2005,spice,spider"
    try:
        capscore.score(["a dog"], [["a dog"]], "meteor,spice")
    except ResourceError as error:
        pytest.skip(str(error))
    result, _ = compare(write_lines(tmp_path / "a.jsonl", rows), metrics=metrics, sizes=(9,))
    assert min(result.values()) > 0


def test_parquet_and_gzip(compare, tmp_path, rows):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    parquet.write_table(arrow.Table.from_pylist(rows), tmp_path / "a.parquet", row_group_size=11)
    plain = write_lines(tmp_path / "a.jsonl", rows)
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(plain.read_bytes()))
    assert_identical(compare(tmp_path / "a.parquet")[0], compare(tmp_path / "a.jsonl.gz")[0])


def test_rows_without_ids(compare, tmp_path, rows):
    for row in rows:
        del row["id"]
    assert compare(write_lines(tmp_path / "a.jsonl", rows))[0].ids == list(range(40))


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda rows: rows.extend([rows[3], rows[20], rows[3]]), "dropped 3 identical"),
        (lambda rows: rows.append({**rows[5], "id": "5"}), "dropped 1 identical"),
        (lambda rows: rows.append({**rows[5], "candidate": "other"}), "line 41 (id 5) repeats"),
        (
            lambda rows: rows.append({**rows[5], "candidate": "b", "references": ["other"]}),
            "other references",
        ),
        (lambda rows: rows[30].update(candidate=["one", "two"]), "has 2 candidates"),
        (lambda rows: rows[30].update(references=[]), "line 31 (id 30) has no references"),
        (lambda rows: rows[30].update(candidate=None), "line 31"),
        (lambda rows: rows[30].update(candidate="a " * 100_001), "item 30"),
        (lambda rows: rows[30].update(references=["a"] * 10_001), "over the limit"),
        (lambda rows: [rows[n].update(candidate="...") for n in (2, 33)], "2 of the candidates"),
        (lambda rows: rows[37]["references"].append(""), " 37)"),
        (lambda rows: rows[37].update(candidate="a dog <eos>"), "marker"),
        (lambda rows: [row.update(candidate="a dog " * 20) for row in rows], "length penalty"),
        (lambda rows: rows.__delitem__(slice(3, None)), "3 items"),
    ],
)
def test_faults_are_reported_alike(compare, tmp_path, rows, change, said):
    change(rows)
    found, warned = compare(write_lines(tmp_path / "a.jsonl", rows), metrics=METRICS[:3])
    assert said in (found if isinstance(found, str) else " ".join(warned))


def test_an_option_that_applies_to_nothing(compare, tmp_path, rows):
    found, _ = compare(write_lines(tmp_path / "a.jsonl", rows), read=ReadOptions(split="test"))
    assert "--split" in found


def test_separate_files_score_as_their_lists_do(compare, tmp_path, rows, monkeypatch):
    monkeypatch.setattr(_spool, "ROOM", 1000)
    ours = [{"id": row["id"], "caption": row["candidate"]} for row in rows]
    theirs = [
        {"id": row["id"], "caption": text} for row in rows[::-1] for text in row["references"]
    ]
    paths = write_lines(tmp_path / "a.jsonl", ours), write_lines(tmp_path / "b.jsonl", theirs)
    assert_identical(compare(*paths)[0], capscore.score(rows, metrics=METRICS))


def test_shards_are_one_corpus(tmp_path, rows):
    write_lines(tmp_path / "a.jsonl", rows[:15])
    write_lines(tmp_path / "b.jsonl", rows[15:] + rows[:2])
    write_lines(tmp_path / "c.jsonl", rows[4:6])
    found, warned = outcome(tmp_path / "*.jsonl", metrics=METRICS)
    assert_identical(found, capscore.score(rows, metrics=METRICS))
    assert any("dropped 4 identical" in message for message in warned)

    write_lines(tmp_path / "c.jsonl", [rows[4], {**rows[20], "candidate": "other"}])
    found, _ = outcome(tmp_path / "*.jsonl")
    assert f"line 2 of {tmp_path / 'c.jsonl'}" in found
    assert f"line 6 of {tmp_path / 'b.jsonl'}" in found

    write_lines(tmp_path / "c.jsonl", [{"candidate": "a", "references": ["a"]}] * 2)
    assert "same id fields" in outcome(tmp_path / "*.jsonl")[0]
    assert "no file matches" in outcome(tmp_path / "*.parquet")[0]
