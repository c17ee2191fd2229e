"""Every layout, saved in every way, gives the same items."""

import codecs
import csv
import gzip
import io
import sys
import types

import pytest

from capscore.errors import InputError, ResourceError
from capscore.readers import ReadOptions, files, load_references
from layout_samples import (
    CAPTIONS,
    COCO,
    FILES,
    NUMBERS,
    SAMPLES,
    VIDEOS,
    json_lines,
    long_rows,
    table,
    write,
)
from reading import load_items
from shared_data import shared

pytestmark = pytest.mark.filterwarnings("error")

TEXT_SAMPLES = [name for name, (content, _) in SAMPLES.items() if isinstance(content, str)]
SAVINGS = {
    "utf-8 mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16 unmarked": lambda text: text.encode("utf-16-le"),
    "utf-32": lambda text: text.encode("utf-32"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "doubled cr": lambda text: text.replace("\n", "\r\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no last end": lambda text: text.rstrip("\n"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n  \n") + "\n\n",
    "gzip members": lambda text: b"".join(
        gzip.compress(part.encode()) for part in (text[:9], text[9:])
    ),
}


def read(tmp_path, name, content, **options):
    references = load_references(write(tmp_path, name, content), ReadOptions(**options))
    return list(references.ids), references.captions


@pytest.mark.parametrize("name", SAMPLES)
def test_layout(tmp_path, name):
    content, ids = SAMPLES[name]
    assert read(tmp_path, name, content) == (list(ids), CAPTIONS)


@pytest.mark.parametrize("name", SAMPLES)
def test_layout_is_known_by_content_on_standard_input(monkeypatch, name):
    content, ids = SAMPLES[name]
    data = content.encode() if isinstance(content, str) else content
    monkeypatch.setattr(sys, "stdin", types.SimpleNamespace(buffer=io.BytesIO(data)))
    references = load_references("-")
    assert (list(references.ids), references.captions) == (list(ids), CAPTIONS)
    assert references.name == "standard input"


@pytest.mark.parametrize("saving", SAVINGS)
def test_saved_another_way(tmp_path, saving):
    for name in TEXT_SAMPLES:
        content, ids = SAMPLES[name]
        assert read(tmp_path, name, SAVINGS[saving](content)) == (list(ids), CAPTIONS), name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("name", ["clotho.csv", "msvd.tsv", "coco.json"])
def test_blocks_may_end_anywhere(tmp_path, monkeypatch, name, encoding):
    content, ids = SAMPLES[name]
    for size in range(8, 24):
        monkeypatch.setattr(files, "BLOCK", size)
        assert read(tmp_path, name, content.replace("\n", "\r\n").encode(encoding)) == (
            ids,
            CAPTIONS,
        )


HEADER = ("image_id", "caption")
ROWS = long_rows(NUMBERS)
SPREADSHEETS = {
    "semicolons": table([HEADER, *ROWS], ";"),
    "tabs": table([HEADER, *ROWS], "\t"),
    "all quoted": table([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "all quoted tabs": table([HEADER, *ROWS], "\t", quoting=csv.QUOTE_ALL),
    "header as words": table([(" Image ID ", "CAPTION"), *ROWS]),
    "title": table([("Captions, second round", ""), ("", ""), HEADER, *ROWS]),
    "title that is a name": table([("Captions",), (), HEADER, *ROWS]),
    "separator line": "sep=;\n" + table([HEADER, *ROWS], ";"),
    "reversed": table([row[::-1] for row in [HEADER, *ROWS]]),
    "empty column and rows": table([(*row, "") for row in [HEADER, *ROWS, ("", "")]]),
    "extra column": table([(*HEADER, "Comment")] + [(*row, "checked twice") for row in ROWS]),
    "counting column": table([(*HEADER, "ref")] + [(*row, n) for n, row in enumerate(ROWS)]),
    "index last": table([(*HEADER, "")] + [(*row, n) for n, row in enumerate(ROWS)]),
    "points": table([HEADER] + [(float(id_), text) for id_, text in ROWS]),
    "exponents": table([HEADER] + [(f"{id_:.3E}", text) for id_, text in ROWS]),
    "joined files": table([HEADER, *ROWS[:3]]) + "\ufeff" + table([HEADER, *ROWS[3:]]),
    "no header, reversed": table([row[::-1] for row in ROWS], "\t"),
    "no header, semicolons": table(ROWS, ";"),
}


@pytest.mark.parametrize("way", SPREADSHEETS)
def test_spreadsheet(tmp_path, way):
    assert read(tmp_path, "a.CSV", SPREADSHEETS[way]) == (["42", "7", "1234"], CAPTIONS)


@pytest.mark.parametrize(
    "content",
    [
        table([("Exported", "2024-05-01"), HEADER, *ROWS]),
        "# Exported: 2024-05-01\n# By: a script\n" + table(ROWS, "\t"),
        "Second round\n\n" + table(ROWS, "\t"),
    ],
)
def test_a_title_that_is_unlike_the_data_is_skipped(tmp_path, content):
    assert read(tmp_path, "a.csv", content) == (["42", "7", "1234"], CAPTIONS)


@pytest.mark.parametrize(
    ("encoding", "caption"),
    [
        ("cp1252", "un café près de la fenêtre"),
        ("cp1250", "żółty źrebak na łące"),
        ("cp1251", "собака бежит по траве"),
        ("gb18030", "一只狗在草地上跑"),
        ("cp932", "犬が走っている"),
    ],
)
def test_other_code_pages_must_be_named(tmp_path, encoding, caption):
    content = f"id,caption\n1,{caption}\n".encode(encoding)
    with pytest.raises(InputError, match=r"line 2 is not UTF-8.*--encoding"):
        read(tmp_path, "a.csv", content)
    assert read(tmp_path, "a.csv", content, encoding=encoding)[1] == [[caption]]
    assert read(tmp_path, "b.csv", f"id,caption\n1,{caption}\n", encoding=encoding)[1] == [
        [caption]
    ]


def test_the_first_letter_that_is_not_ascii_may_come_late(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "BLOCK", 16)
    text = "a dog\n" * 20 + "a café\n"
    assert read(tmp_path, "a.txt", text.encode("cp1252"), encoding="cp1252")[1][-1] == ["a café"]
    with pytest.raises(InputError, match="line 42 is not UTF-8"):
        read(tmp_path, "a.txt", text.encode() + text.encode("cp1252"))


def test_quotes_in_tsv_swallow_no_row(tmp_path):
    content = 'v1\t" an open quote\nv2\ta closing one"\nv3\t"two\nlines"\nv4\t"a\tb ""c"""\n'
    assert read(tmp_path, "a.tsv", content)[1] == [
        ['" an open quote'],
        ['a closing one"'],
        ["two\nlines"],
        ['a\tb "c"'],
    ]


def test_only_a_line_feed_ends_a_line(tmp_path):
    lines = ["a\x0bb\x0cc", "d\u2028e\x85f", "g\rh", "an image, text, video", "[CLS] 2 dogs"]
    assert read(tmp_path, "a.txt", "\n".join(lines))[1] == [[line] for line in lines]


def test_lists_as_numpy_prints_them_are_not_run_together(tmp_path):
    content = table([("id", "captions"), (1, "['a dog' \"a dog's ball\"\n 'a cat']"), (2, "['b']")])
    assert read(tmp_path, "a.csv", content)[1] == [["a dog", "a dog's ball", "a cat"], ["b"]]


def test_parallel_text(tmp_path):
    paths = [
        write(tmp_path, f"ref{n}.txt", "".join([*texts, ""][n] + "\n" for texts in CAPTIONS))
        for n in range(3)
    ]
    candidates = write(tmp_path, "out.txt", "a dog\n\n\n\n\n")
    for references in (paths, list(map(str, paths))):
        items = load_items(candidates, references)
        assert (items.candidates, items.references) == (["a dog", "", ""], CAPTIONS)
    with pytest.raises(InputError, match=r"short.txt has 2 captions but .*ref0.txt has 3"):
        load_references([paths[0], write(tmp_path, "short.txt", "a\nb\n")])
    with pytest.raises(InputError, match="same id fields"):
        load_references([paths[0], write(tmp_path, "coco.json", COCO)])


def test_a_blank_line_in_one_column_is_an_empty_caption(tmp_path):
    for content in ('caption\n"a, b"\n\n""\n\n', '"a, b"\n\n\n'):
        items = load_items(write(tmp_path, "a.csv", content), CAPTIONS)
        assert items.candidates == ["a, b", "", ""]


def test_files_with_ids_are_joined_by_id(tmp_path):
    paths = [write(tmp_path, "a.json", {"42": "x", "5": "y"}), write(tmp_path, "coco.json", COCO)]
    assert load_items({42: "a"}, paths).references == [["x", *CAPTIONS[0]]]


def both_records():
    return [
        {"id": id_, "prediction": f"guess {id_}", "references": texts}
        for id_, texts in zip(NUMBERS, CAPTIONS, strict=True)
    ]


BOTH = {
    "records.jsonl": json_lines(both_records()),
    "neutral.json": [{"caption": r["prediction"], "gts": r["references"]} for r in both_records()],
    "long.csv": table([("video", "pred", "caption")] + [(i, f"guess {i}", t) for i, t in ROWS]),
    "wide.csv": table(
        [("Ref 1", "Ref 2", "Ref 3", "Output")]
        + [(*[*r["references"], ""][:3], r["prediction"]) for r in both_records()]
    ),
    "columns.json": {"predictions": [f"guess {n}" for n in NUMBERS], "references": CAPTIONS},
    "maps.json": {
        "predictions": {n: f"guess {n}" for n in NUMBERS},
        "references": dict(zip(NUMBERS[::-1], CAPTIONS[::-1], strict=True)),
    },
}


@pytest.mark.parametrize("name", BOTH)
def test_one_file_with_both_sides(tmp_path, name):
    items = load_items(write(tmp_path, name, BOTH[name]), None)
    assert (items.candidates, items.references) == ([f"guess {n}" for n in NUMBERS], CAPTIONS)


def test_a_file_is_never_scored_against_its_own_candidates(tmp_path):
    path = write(tmp_path, "a.jsonl", BOTH["records.jsonl"])
    assert load_items(path, path, ReadOptions(caption_field="prediction")).references == CAPTIONS


def test_parquet(tmp_path, monkeypatch):
    arrow = pytest.importorskip("pyarrow")
    parquet = pytest.importorskip("pyarrow.parquet")
    records = [{**record, "image": {"bytes": b"x", "path": "p"}} for record in both_records()]
    parquet.write_table(arrow.Table.from_pylist(records), path := tmp_path / "data")
    packed = write(tmp_path, "data.gz", gzip.compress(path.read_bytes()))
    for given in (path, packed, arrow.Table.from_pylist(records)):
        items = load_items(given, None)
        assert (items.ids, items.references) == (NUMBERS, CAPTIONS)
    with pytest.raises(InputError, match="not a readable Parquet file"):
        load_items(write(tmp_path, "cut", path.read_bytes()[:-20]), None)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ResourceError, match=r"capscore\[parquet\]"):
        load_items(path, None)


@pytest.mark.parametrize(
    ("name", "ids"), [("karpathy.json", NUMBERS), ("videodatainfo.json", VIDEOS)]
)
def test_split(tmp_path, name, ids):
    assert read(tmp_path, name, SAMPLES[name][0], split="TEST") == (ids[1:], CAPTIONS[1:])
    with pytest.raises(InputError, match=r"no split 'val'\. Choose from 'train', 'test'"):
        read(tmp_path, name, SAMPLES[name][0], split="val")


def test_field_options(tmp_path):
    assert read(tmp_path, "a.json", COCO, id_field="file_name") == (FILES, CAPTIONS)
    assert read(tmp_path, "a.json", COCO, id_field="id")[0] == NUMBERS
    assert read(tmp_path, "a.p", SAMPLES["refs.bin"][0], caption_field="raw")[1][0][0] == "NOT THIS"
    odd = table([("Bild", "Teil", "Satz")] + [(i, "a", t) for i, t in ROWS])
    found = read(tmp_path, "a.csv", odd, id_field=("other", "bild+teil"), caption_field="Satz")
    assert found == (["42_a", "7_a", "1234_a"], CAPTIONS)
    bare = table([(t, 0, i) for i, t in ROWS], "\t")
    assert read(tmp_path, "a.tsv", bare, id_field="3", caption_field="1")[1] == CAPTIONS
    assert read(tmp_path, "a.jsonl", BOTH["records.jsonl"], id_field="#") == ([0, 1, 2], CAPTIONS)
    assert read(tmp_path, "a.tsv", "v1\ta dog\n", format="text")[1] == [["v1\ta dog"]]


@pytest.mark.parametrize(
    ("name", "items", "captions"),
    [
        ("karpathy-sydney.json", 613, 3065),
        ("flickr8k.token.txt", 1000, 5000),
        ("flickr8k-chinese.txt", 1000, 5000),
        ("multi30k.1.de.gz multi30k.2.de.gz multi30k.3.de.gz", 1000, 3000),
        ("msrvtt-nested.json", 497, 9940),
        ("videodatainfo.json.gz", 670, 27768),
        ("msvd.csv", 100, 4291),
        ("msvd-references.tsv", 100, 4290),
        ("msvd-predictions.tsv", 670, 670),
        ("vatex.jsonl", 300, 3000),
        ("refcoco-rows.json", 1975, 5657),
        ("refer-predictions.json", 1975, 1984),
        ("clotho.csv", 1045, 5225),
        ("audiocaps.csv", 495, 2475),
    ],
)
def test_published_files(name, items, captions):
    references = load_references([shared(f"data/formats/{part}") for part in name.split()])
    assert (len(references.ids), sum(map(len, references.captions))) == (items, captions)


def test_published_files_pair_up():
    sydney = shared("data/formats/karpathy-sydney.json")
    assert len(load_references(sydney, ReadOptions(split="test")).ids) == 58
    references = shared("data/msvd/references.json")
    from_tsv = load_items(shared("data/formats/msvd-predictions.tsv"), references)
    assert from_tsv.references == load_items(shared("data/msvd/dlsg.json"), references).references
