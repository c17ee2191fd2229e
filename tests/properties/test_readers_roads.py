"""Large input gives the items, warnings and errors that it would if it were read whole."""

import io
import json
import pickle
import random
import sys
import threading
import types
import warnings

import pytest

from capscore import InputError, ReadOptions, _spool, readers
from capscore._native import Column, Index, JsonRecords
from capscore.readers import columns, files
from capscore.readers.formats.cells import cut
from layout_samples import json_lines, table, write
from reading import load_items, stream_items


def outcome(read, *arguments, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            return read(*arguments, **options), sorted(str(one.message) for one in caught)
        except InputError as error:
            return str(error), []


@pytest.fixture
def compare(monkeypatch):
    """Reads whole, and then in small batches through the disk, and gives the one outcome."""

    def run(*arguments, **options):
        expected = outcome(load_items, *arguments, **options)
        with monkeypatch.context() as patch:
            patch.setattr(files, "BLOCK", 300)
            patch.setattr(columns, "_PASS_BYTES", 500)
            patch.setattr(_spool, "ROOM", 500)
            for size in (1, 7, 1000):
                patch.setattr(columns, "BATCH_ITEMS", size)
                assert outcome(stream_items, *arguments, **options) == expected
        return expected

    return run


def records(count, most=3, spell=int):
    return [
        {"id": spell(n), "pred": f"é {n}", "refs": [f"{n} {k}" for k in range(1 + n % most)]}
        for n in range(count)
    ]


def only(rows, *fields):
    return [{field: row[field] for field in fields} for row in rows]


@pytest.mark.parametrize("seed", range(40))
def test_any_repeats_in_any_shards(compare, tmp_path, seed):
    chance = random.Random(seed)
    rows = records(25, 1 + seed % 2, chance.choice([int, "v{}".format]))
    for _ in range(chance.choice([1, 3, 40])):
        row = dict(chance.choice(rows))
        row |= {"pred": "other"} if chance.random() < 0.3 else {}
        row |= {"refs": ["other"]} if seed % 3 == 0 else {}
        row |= {"id": str(row["id"])} if seed % 7 == 0 else {}
        rows.insert(chance.randrange(len(rows) + 1), row)
    rows = [row | {"note": n} for n, row in enumerate(rows)]
    if seed % 5 == 0:
        rows = [row | {"file_name": str(row["id"])[seed % 2 - 2 :]} for row in rows]
    cut = chance.randrange(1, len(rows))
    for name, part in (("a.jsonl", rows[:cut]), ("b.jsonl", rows[cut:])):
        write(tmp_path, name, json_lines(part))
    options = ReadOptions(duplicates=chance.choice(["error", "first", "last", "last"]))
    found, _ = compare(tmp_path, None, options, columns=["note"])
    if not isinstance(found, str):
        kept = {
            str(row["id"]): row["pred"]
            for row in rows[:: -1 if options.duplicates != "last" else 1]
        }
        assert dict(zip(map(str, found.ids), found.candidates, strict=True)) == kept


@pytest.mark.parametrize("seed", range(10))
def test_separate_files_in_any_order(compare, tmp_path, seed):
    chance = random.Random(seed)
    rows = records(60, spell=chance.choice([int, str, "{}.jpg".format]))
    ours, theirs = chance.sample(rows, 50), chance.sample(rows, 60)
    for rank in range(3):
        write(tmp_path, f"rank{rank}.json", only(ours[rank * 20 : rank * 20 + 21], "id", "pred"))
    references = write(tmp_path, "refs.jsonl", json_lines(only(theirs, "id", "refs")))
    if seed % 2:
        long = [
            (row["id"], text) for k in range(3) for row in theirs for text in row["refs"][k : k + 1]
        ]
        references = write(tmp_path, "refs.csv", table([("id", "caption"), *long]))
    found, warned = compare(tmp_path / "rank*.json", references)
    assert found[:4] == (*([row[f] for row in ours] for f in ("id", "pred", "refs")), 10)
    assert "dropped 2 identical" in warned[0]
    stream = outcome(readers.read_items, sorted(tmp_path.glob("rank*")), references)[0]
    assert {batch.place: len(batch) for batch in stream} == {(0, 0): 21, (1, 0): 20, (2, 0): 9}
    assert len(stream.unused_ids) == 4
    assert not {str(row["id"]) for row in ours} & set(map(str, stream.unused_ids))


@pytest.mark.parametrize("seed", range(30))
def test_parallel_text(compare, tmp_path, seed):
    chance = random.Random(seed)
    paths = []
    for name in ("ours", "first", "second")[: 2 + seed % 2]:
        lines = ["a dog"] + [f"a {name} {n}" * (chance.random() < 0.9) for n in range(40)]
        if chance.random() < 0.4:
            lines[-chance.randint(1, 9) :] = [""] * chance.randint(0, 12)
        paths.append(write(tmp_path, f"{name}.txt", "\n".join(lines) + "\n"))
    found, _ = compare(paths[0], paths[1:])
    assert "line" in found if isinstance(found, str) else found.candidates[0] == "a dog"


def test_parts_without_ids_follow_each_other_by_number(compare, tmp_path):
    for side in "cr":
        (tmp_path / side).mkdir()
    for n in range(12):
        write(tmp_path / "c", f"part-{n}.txt", f"a guess {n}\n")
        write(tmp_path / "r", f"part-{n:03}.txt", f"a truth {n}\n")
    found, _ = compare(tmp_path / "c", tmp_path / "r")
    assert found[1:3] == (
        [f"a guess {n}" for n in range(12)],
        [[f"a truth {n}"] for n in range(12)],
    )


@pytest.mark.parametrize("on_error", ["stop", "skip"])
@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"pred": ["one", "two"]}, "line 31 (id 30) has 2 candidates"),
        ({"refs": []}, "line 31 (id 30) has no references"),
        ({"pred": None}, "line 31 (id 30): 'pred' is missing"),
        ({"id": None}, "line 31: 'id' is missing"),
        ({"refs": ["a"] * 10_001}, "over the limit"),
    ],
)
def test_faults_are_reported_alike(compare, tmp_path, change, said, on_error):
    rows = records(40)
    rows[30] |= change
    found, warned = compare(
        write(tmp_path, "a.jsonl", json_lines(rows)), None, ReadOptions(on_error=on_error)
    )
    assert said in (warned[0] if warned else found)
    assert not warned or found.ids == [*range(30), *range(31, 40)]


def test_a_folder_of_parts_here_or_elsewhere(compare, tmp_path):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    fsspec = pytest.importorskip("fsspec")
    rows = [row | {"split": "test" if row["id"] > 9 else "train"} for row in records(30)]
    whole = arrow.Table.from_pylist(rows)
    for n, part in enumerate((whole[:10], whole[:0], whole[10:])):
        parquet.write_table(part, tmp_path / f"part-{n}.parquet", row_group_size=7)
    for name in ("_SUCCESS", ".part-0.crc"):
        write(tmp_path, name, "")
    write(tmp_path, "part-3.csv", "id,pred,refs,split\n")
    fsspec.filesystem("memory").put(str(tmp_path), tmp_path.name, recursive=True)
    for source in (tmp_path, tmp_path / "*", f"memory://{tmp_path.name}/*.parquet"):
        found, _ = compare(source, None, ReadOptions(split="test"))
        assert found.references == [row["refs"] for row in rows[10:]]
    assert "Choose from 'train', 'test'" in compare(tmp_path, None, ReadOptions(split="val"))[0]
    write(tmp_path, "part-4.jsonl", "")
    assert len(compare(tmp_path, None)[0].ids) == 30
    assert "part-4.jsonl: there are no captions" in compare(tmp_path / "part-4.jsonl", None)[0]
    write(tmp_path, "part-4.jsonl", json_lines(only(rows, "pred", "refs")))
    assert "same id fields" in compare(tmp_path, None)[0]
    assert "no file matches" in compare(tmp_path / "*.tsv", None)[0]


@pytest.mark.parametrize("repeats", [0, 2, 60])
def test_standard_input_is_read_once(monkeypatch, repeats):
    rows = records(40)
    data = json_lines(rows[1:2] * repeats + rows).encode()
    monkeypatch.setattr(sys, "stdin", types.SimpleNamespace(buffer=io.BytesIO(data)))
    for module, name in ((columns, "BATCH_ITEMS"), (_spool, "ROOM"), (files, "BLOCK")):
        monkeypatch.setattr(module, name, 9)
    found, warned = outcome(stream_items, "-", None)
    assert sorted(found.ids) == list(range(40))
    assert len(warned) == bool(repeats)


def test_shards_pickle_and_notice_a_change(tmp_path):
    write(tmp_path, "a.jsonl", json_lines(records(5)))
    path = write(tmp_path, "b.jsonl", json_lines(records(8)[4:]))
    shards = pickle.loads(pickle.dumps(readers.find_shards(tmp_path, ReadOptions())))
    assert [len(batch) for shard in shards for batch in shard.read()] == [5, 4]
    censuses = pickle.loads(pickle.dumps([shard.census() for shard in shards]))
    again = pickle.loads(pickle.dumps(outcome(readers.settle, shards, censuses)[0]))
    assert [list(batch.ids) for batch in again[1].read()] == [[5, 6, 7]]
    path.write_text(json_lines(records(2)), "utf-8")
    assert "changed while" in outcome(readers.settle, shards, censuses)[0]


def test_no_thread_outlives_a_stream_that_is_left(tmp_path, monkeypatch):
    monkeypatch.setattr(columns, "BATCH_ITEMS", 5)
    before = threading.active_count()
    for batch in readers.read_items(write(tmp_path, "a.jsonl", json_lines(records(99))), None):
        if batch.place == (0, 3):
            break
    assert threading.active_count() == before


def test_a_batch_costs_the_same_however_many_references_there_are():
    class Endless(dict):
        def __iter__(self):
            raise AssertionError("all the references were read")

        keys = values = items = __iter__

    lists = {str(n): [{"caption": f"a {n}"}] for n in range(99)}
    for references in (Endless(lists), types.SimpleNamespace(imgToAnns=Endless(lists))):
        assert load_items({3: "b"}, references)[:4] == ([3], ["b"], [["a 3"]], 98)


def test_native_json_agrees_with_python():
    chance = random.Random(0)
    texts = ["", "a", 'é"\\\n', "😀", " [x] "]
    makers = [
        lambda: chance.choice([0, -7, 2**63 - 1]),
        lambda: chance.choice(texts),
        lambda: chance.choices(texts, k=chance.randint(0, 2)),
        lambda: chance.choice([None, 1.0, 2**63, True, {"a": [1]}, [["a"]], "\ud800", "1"]),
    ]
    native = 0
    for _ in range(500):
        make = chance.sample(makers, chance.choice([1, 1, 2]))
        rows = [{"x": 1, "é": chance.choice(make)()} for _ in range(3)]
        lines = chance.random() < 0.5
        text = "\r\n\n".join(map(json.dumps, rows)) if lines else json.dumps(rows, indent=1)
        values = [row["é"] for row in rows]
        if (found := JsonRecords.scan(text, lines)) is None:
            assert "\ud800" in values
            continue
        assert json.loads(found.spelled("é")) == values
        if (column := found.column("é")) is not None:
            native += 1
            listed = column.kind == "lists"
            assert list(column) == [[v] if listed and isinstance(v, str) else v for v in values]
            assert pickle.loads(pickle.dumps(column)) == column == Column.of(values)
    assert native > 200


def test_native_cells_agree_with_python():
    chance = random.Random(0)
    pieces = ["a", "b c", "é", " ", ",", ",", ";", "\t", '"', '""', "\\", "\r", "\x1c", "\xa0"]
    native = 0
    for _ in range(20_000):
        separator = chance.choice(",\t")
        cells = ["".join(chance.choices(pieces, k=chance.randint(0, 3))) for _ in range(2)]
        line = separator.join(chance.choice(["{}", '"{}"']).format(cell) for cell in cells)
        found = Column.of_table([line], separator, 2, [])
        if found:
            native += 1
            assert [own[0] for own in found] == next(cut([line], separator, "")).cells, repr(line)
    assert native > 5000


def test_an_index_knows_a_number_by_its_one_spelling():
    spellings = Column.of(["7", "07", "+7", "-0", "0", "-7", ""])
    assert Index(Column.of([0, 7, -7, 7])).find(spellings) == [1, -1, -1, -1, 0, 2, -1]


def test_the_fast_paths_give_the_verdict_of_pairing():
    chance = random.Random(0)
    spellings = [int, int, str, str, float, "{}.0".format, " {}".format, "0{}".format]
    verdicts = set()
    for _ in range(3000):
        forms = [chance.sample(spellings, chance.choice([1, 1, 2])) for _ in range(2)]
        wanted, known = (
            list(dict.fromkeys(chance.choice(own)(chance.randrange(3)) for _ in range(count)))
            for own, count in zip(forms, (chance.randint(1, 3), 7), strict=True)
        )
        candidates = dict.fromkeys(wanted, "a")
        references = {id_: [repr(id_)] for id_ in known}
        positions, _ = outcome(readers.pair_ids, wanted, known)
        expected = None if isinstance(positions, str) else [[repr(known[n])] for n in positions]
        verdicts.add(expected is None)

        def matched(candidates, references, options):
            known = readers.load_references(references, options)
            return readers.match_candidates(candidates, known, options, repeats=True)[0]

        for read in load_items, stream_items, matched:
            for options in None, ReadOptions():
                found, _ = outcome(read, candidates, references, options)
                lists = None if isinstance(found, str) else list(found.references)
                assert lists == expected, (read, options, wanted, known)
    assert verdicts == {False, True}


@pytest.mark.parametrize("options", [None, ReadOptions()])
def test_two_spellings_stop_among_many_references_too(options):
    references = {n: ["a"] for n in range(500)} | {"7": ["b"]}
    for candidates in {7: "a"}, {"7": "a"}, {8: "a", "8": "a"}:
        assert "are the same id" in outcome(load_items, candidates, references, options)[0]
