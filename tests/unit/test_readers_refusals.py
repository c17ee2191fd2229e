"""Files that are ambiguous, damaged or past a limit get a message that names the cause."""

import collections
import gzip
import json
import pickle

import pytest

from capscore.errors import CapscoreWarning, InputError
from capscore.readers import ReadOptions, limits, load_references
from capscore.readers.pickles import load_pickle
from layout_samples import CAPTIONS, COCO, FILES, KARPATHY, NUMBERS, json_lines, write
from reading import load_items

pytestmark = pytest.mark.filterwarnings("error")

BAD_REFERENCES = [
    ("a.json", "", "no captions"),
    ("a.json", "[]", "no captions"),
    ("a.json", "{}", "no captions"),
    ("a.csv", "id,caption\n", "no captions"),
    ("a.json", {"images": [{"id": 1}], "annotations": []}, "lists no captions"),
    ("a.json", '[{"id": 1,\n "caption": "a', r"line 2, column 13.*cut short"),
    ("a.txt", "[{'id': 1}]", "not valid JSON"),
    ("a.jsonl", '{"id": 1, "caption": "a"}\n{"id": 2 "caption"}\n', "line 2, column 10"),
    ("a.json", '[{"id": 1, "caption": NaN}]', r"record 1 \(id 1\).*NaN"),
    ("a.json", {"x": ["a"], "y": ["b", None]}, r"entry 2 \(id 'y'\).*null"),
    ("a.json", {"x": [["a", "dog"]]}, "a list where text belongs"),
    ("a.json", {"x": ["a"], "y": []}, r"id 'y'\) has no references"),
    ("a.json", '{"x": ["a"], "x": ["b"]}', "are the same id"),
    ("a.json", '{"42": ["a"], "42.0": ["b"]}', "are the same id"),
    ("a.json", [{"id": 1, "caption": "a"}, {"caption": "b"}], "record 2: 'id' is missing"),
    ("a.json", [{"id": 1, "caption": "a"}, {"id": 2}], "'caption' is missing"),
    ("a.json", [{"id": 1e17, "caption": "a"}], "rounded"),
    ("a.csv", "id,caption\n1.23457E+15,a\n", "spreadsheet"),
    ("a.csv", "id,caption\n#NAME?,a\n", "spreadsheet"),
    ("a.csv", "id,caption\n1,a dog\n2,a dog, running\n", "line 3 has more cells"),
    ("a.csv", 'id,caption\n1,"a dog\n2,a cat\n', "line 2: not valid CSV"),
    ("a.csv", "1,a dog\n2,a dog, running fast\n", "differ in their number of cells"),
    ("a.tsv", "v1\t3\ta dog\nv1\t9\ta cat\n", "not plainly an id and captions"),
    ("a.tsv", "a dog runs\ta dog sits\na cat\tthe cat\n", "not plainly an id and captions"),
    ("a.txt", "".join(f"{n} dogs\n" for n in range(2, 9)), "--id-field 1 or --input-format"),
    ("a.csv", "Bild,Satz\n1,ein Hund\n2,eine Katze\n", "'Bild', 'Satz'.*--caption-field"),
    ("a.csv", "photo,caption\nx,a dog\ny,a cat\n", "could it be 'photo'"),
    ("a.json", {"x": {"colour": "red", "shape": "round"}}, "'colour', 'shape'"),
    ("a.json", [{"videoID": "v", "enCap": ["a"], "chCap": ["狗"]}], "'enCap', 'chCap'"),
    ("a.csv", "image_id,ref_id,caption\n1,1,a\n1,2,b\n", r"'image_id' \(1 items\) or 'ref_id'"),
    ("a.csv", "id,language,caption\n1,en,a dog\n1,de,ein Hund\n", "'language' is 'de'.*--split"),
    ("a.csv", "id,split,caption\n1,val,a dog\n1,test,a cat\n", "'split' is 'test'.*--split"),
    ("a.csv", "id,prediction\n1,a dog\n", "candidates come before"),
    ("a.json", {"v": {"timestamps": [[0, 1]], "sentences": ["a"]}}, "capscore dense"),
    ("a.xlsx", b"PK\x03\x04rest", "save the sheet as CSV"),
    ("a.json", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ("a.bin", bytes(1000), "not a text file"),
    ("a.gz", gzip.compress(b"a dog\n" * 99, mtime=0)[:-9], "damaged gzip"),
    ("a.p", pickle.dumps(collections.OrderedDict()), "names 'collections.OrderedDict'"),
    ("a.p", pickle.dumps([1, 2])[:-3], "not a readable pickle"),
    ("a.json", "[" * 100_000 + "]" * 100_000, "limit of about 1,000 levels"),
    ("a.jsonl", '["a"]\n' + '{"a":' * 100_000, "limit of about 1,000 levels"),
    ("a.json", {"x": ["a"] * 10_001}, "limit of 10,000"),
    ("a.csv", "id,caption\n1," + "a" * 200_000, "field limit"),
]


@pytest.mark.parametrize(
    ("name", "content", "message"), BAD_REFERENCES, ids=[case[2] for case in BAD_REFERENCES]
)
def test_bad_references(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message) as caught:
        load_references(write(tmp_path, name, content))
    assert name in str(caught.value)


def test_unreadable_paths(tmp_path):
    for path in (tmp_path / "absent.json", "nul\0.json"):
        with pytest.raises(InputError, match="cannot read"):
            load_references(path)
    with pytest.raises(InputError, match="put it in a list"):
        load_items("a dog runs.", [["a dog"]])


def test_size_limits(tmp_path, monkeypatch):
    bomb = write(tmp_path, "bomb.gz", gzip.compress(b'["' + b"a" * 1_000_000) * 1000)
    with pytest.raises(InputError, match="200 times its size"):
        load_references(bomb)
    with pytest.raises(InputError, match="line 2 is over 16,000,000 characters"):
        load_references(write(tmp_path, "a.txt", "a\n" + "dog " * 4_300_000))
    monkeypatch.setattr(limits, "DOCUMENT_SIZE", 100)
    with pytest.raises(InputError, match="read whole"):
        load_references(write(tmp_path, "a.json", COCO))


def test_a_pickle_gets_only_the_allowed_classes():
    data = pickle.dumps([collections.OrderedDict(a=1)])
    allowed = {("collections", "OrderedDict"): dict}
    assert load_pickle(data, "a.p", allowed)[0] == {"a": 1}
    with pytest.raises(InputError, match="could run code"):
        load_pickle(data, "a.p", {("collections", "deque"): list})


def results(*pairs):
    return [{"image_id": id_, "caption": caption} for id_, caption in pairs]


def test_identical_repeats_are_dropped_with_a_notice(tmp_path):
    path = write(tmp_path, "a.json", results((7, "a"), (42, "b"), ("7", "a"), (42.0, "b")))
    with pytest.warns(
        CapscoreWarning, match=r"dropped 2 identical repeated candidates \(ids 7, 42"
    ):
        items = load_items(path, COCO)
    assert (items.ids, items.candidates, items.unused) == ([7, 42], ["a", "b"], 1)


@pytest.mark.parametrize(
    "content", [json.dumps(results((7, "a"), (42, "b"), (7, "c"))), '{"7":"a","42":"b","7":"c"}']
)
def test_differing_repeats(tmp_path, content):
    path = write(tmp_path, "a.json", content)
    with pytest.raises(InputError, match=r"3 \(id '?7'?\) repeats the id of \w+ 1.*--duplicates"):
        load_items(path, COCO)
    assert load_items(path, COCO, ReadOptions(duplicates="first")).candidates == ["a", "b"]
    assert load_items(path, COCO, ReadOptions(duplicates="last")).candidates == ["c", "b"]


def test_a_repeated_record_does_not_double_its_references(tmp_path):
    record = {"id": 1, "prediction": "a", "references": ["b", "c"]}
    with pytest.warns(CapscoreWarning, match="dropped 1 identical"):
        items = load_items(write(tmp_path, "a.jsonl", json_lines([record] * 2)), None)
    assert items.references == [["b", "c"]]


def test_karpathy_items_answer_to_any_of_their_names():
    for ids in (NUMBERS, FILES, [0, 1, 2]):
        assert load_items(dict.fromkeys(ids[::-1], "a"), KARPATHY).references == CAPTIONS[::-1]
    images = [{**image, "cocoid": 2 - image["imgid"]} for image in KARPATHY["images"]]
    with pytest.raises(InputError, match="match by both 'cocoid' and 'imgid'"):
        load_items({0: "a"}, {"images": images})
    chosen = load_items({0: "a"}, {"images": images}, ReadOptions(id_field="cocoid"))
    assert chosen.references == [CAPTIONS[2]]


@pytest.mark.parametrize(
    ("ours", "theirs", "cause"),
    [
        ("COCO_val2014_000000000042.jpg", 42, "file names and the other numbers"),
        (42, "dog.jpg", "file names and the other numbers"),
        (42, "video42", "names and the other numbers"),
        ("vid42", "video42", "same numbers in different names"),
        ("dog", "dog.jpg", "extension"),
        ("images/dog.jpg", "dog.jpg", "folder"),
        ("DOG.jpg", "dog.jpg", "case"),
        (42, "0042", "leading zeros"),
        ("1,234", 1234, "thousands separators"),
        ("abc", "xyz", "same data set and split"),
    ],
)
def test_unmatched_ids_show_both_sides_and_the_cause(ours, theirs, cause):
    with pytest.raises(InputError, match=cause) as caught:
        load_items({ours: "a"}, {theirs: ["b"]})
    assert repr(ours) in str(caught.value)
    assert repr(theirs) in str(caught.value)


def test_ids_are_never_taken_for_line_numbers(tmp_path):
    lines = write(tmp_path, "a.txt", "a\nb\nc\n")
    with pytest.raises(InputError, match=r"but none in .*a.txt"):
        load_items({1: "a", 2: "b"}, lines)
    with pytest.raises(InputError, match=r"but none in .*a.txt"):
        load_items(lines, COCO)


@pytest.mark.parametrize("option", ["id_field", "caption_field", "reference_field", "split"])
def test_an_option_that_applies_nowhere_is_refused(option):
    with pytest.raises(InputError, match="'typo', but there is no such field"):
        load_items(results((7, "a")), COCO, ReadOptions(**{option: "typo"}))


def test_references_alone_need_the_split():
    with pytest.raises(InputError, match="--split is 'test', but there is no such field"):
        load_references(COCO, ReadOptions(split="test"))


def test_keys_that_number_the_rows_are_not_taken_for_ids():
    rows = {n: {"image_id": n // 2, "caption": f"text {n}"} for n in range(4)}
    with pytest.raises(InputError, match=r"'image_id' \(2 items\) or 'key' \(4 items\)"):
        load_items({1: "a"}, rows)
    assert load_items({1: "a"}, rows, ReadOptions(id_field="key")).references == [["text 1"]]


@pytest.mark.parametrize("option", ["duplicates", "encoding", "format"])
def test_unknown_option_values(option):
    with pytest.raises(InputError, match="'zip'"):
        ReadOptions(**{option: "zip"})


def test_candidates_alone(tmp_path):
    for given in (write(tmp_path, "a.json", results((7, "a"))), {7: "a"}, ["a"], {7: ["a"]}):
        with pytest.raises(InputError, match="no references"):
            load_items(given, None)
