"""Shards, files side by side, files in another's place, and uploads."""

import gzip
import io
import json
import pickle
import re

import pytest

from capscore import InputError, ReadOptions
from capscore.readers import load_document, load_references, match_candidates, pair_ids
from layout_samples import CAPTIONS, COCO, NUMBERS, json_lines, table, write
from reading import load_items, stream_items

pytestmark = pytest.mark.filterwarnings("error")

THINGS = [
    "heron",
    "kettle",
    "bicycle",
    "lighthouse",
    "lemon",
    "canoe",
    "potter",
    "monk",
    "cello",
    "camel",
    "goat",
    "fence",
]
GUESSES = ["a dog runs by", "a red stop sign", "two cats on a sofa"]
BY_ID = dict(zip(NUMBERS, CAPTIONS, strict=True))


def lines(folder, name, spell, things=THINGS):
    folder.mkdir(exist_ok=True, parents=True)
    return write(folder, name, "".join(spell.format(thing) + "\n" for thing in things))


@pytest.mark.parametrize("spell", ["the {} is here", '{{"references": ["the {}", "it"]}}'])
def test_a_missing_shard_of_candidates_pairs_nothing(tmp_path, spell):
    parts = [lines(tmp_path / "r", f"part-{n}", spell, THINGS[6 * n :][:6]) for n in range(2)]
    half = lines(tmp_path / "c", "part-0", "a {}", THINGS[:6])
    with pytest.raises(InputError, match=r"6 captions, but .* 12 items.*look for a missing one"):
        load_items(half, tmp_path / "r")
    with pytest.raises(InputError, match=r"their names are those of shards\. Give their folder"):
        load_items(half, parts)
    lines(tmp_path / "c", "part-1", "a {}", THINGS[6:])
    assert len(load_items(tmp_path / "c", tmp_path / "r").ids) == 12


def test_a_pattern_of_parallel_references_stops_whatever_the_counts(tmp_path):
    paths = [lines(tmp_path, "ref0.txt", "the {} is here"), lines(tmp_path, "ref1.txt", "one {}")]
    for count in 12, 24:
        with pytest.raises(InputError, match="name them one by one"):
            load_items(["a dog"] * count, tmp_path / "ref*.txt")
    with pytest.raises(InputError, match="name them one by one"):
        load_references(tmp_path)
    assert load_items(["a dog"] * 12, paths).references[0] == ["the heron is here", "one heron"]
    with pytest.raises(InputError, match="24 captions"):
        load_items(["a dog"] * 24, paths)


def test_equal_shards_follow_each_other_and_folders_stand_side_by_side(tmp_path):
    for folder, spell in ("anna", "the {} is here"), ("ben", "one {}"):
        for n in range(2):
            lines(tmp_path / folder, f"{n}.txt", spell, THINGS[6 * n :][:6])
    found = load_references([tmp_path / "anna", tmp_path / "ben"]).captions
    assert found == [[f"the {thing} is here", f"one {thing}"] for thing in THINGS]


@pytest.mark.parametrize("read", [load_items, stream_items])
def test_a_folder_as_spark_writes_it(tmp_path, read):
    for split, language, n in ("test", "en", 0), ("a%2Fb", "en", 1), ("test", "de", 2):
        folder = tmp_path / f"split={split}" / f"language={language}" / "run_id=3"
        lines(
            folder,
            "part-0.json",
            json.dumps({"pred": GUESSES[n], "refs": CAPTIONS[n]}).join("{}"),
            "x",
        )
        for name, content in ("part-1.json", ""), ("part-2.csv", "\n"), ("part-3.json", "[]"):
            write(folder, name, content)
    write(tmp_path, "_SUCCESS", "")
    found = read(tmp_path, None, ReadOptions(split="test"), columns=["language", "run_id"])
    assert found.candidates == [GUESSES[2], GUESSES[0]]
    assert found.columns == {"language": ["de", "en"], "run_id": ["3", "3"]}
    assert read(tmp_path / "*", None, ReadOptions(split="a/b")).candidates == [GUESSES[1]]


@pytest.mark.parametrize("read", [load_items, stream_items])
def test_shards_that_would_be_read_differently_stop(tmp_path, read):
    write(tmp_path, "0.csv", table([("pred", "ref", "split"), ("a dog", "b", "test")]))
    write(tmp_path, "1.csv", table([("pred", "ref"), ("a cat", "b")]))
    with pytest.raises(InputError, match=r"no such field in .*1\.csv"):
        read(tmp_path, None, ReadOptions(split="test"))
    write(tmp_path, "1.csv", table([("pred", "ref"), ("['a cat']", "b")]))
    with pytest.raises(InputError, match=r"spells lists in .*1\.csv, but not in .*0\.csv"):
        read(tmp_path, None)


def records(field, values):
    return [{"image_id": id_, field: one} for id_, one in zip(NUMBERS, values, strict=True)]


@pytest.mark.parametrize(
    ("references", "system"),
    [
        (records("references", CAPTIONS), records("caption", GUESSES)),
        (records("references", CAPTIONS), dict(zip(NUMBERS, GUESSES, strict=True))),
        (COCO, records("caption", GUESSES)),
        (BY_ID, records("prediction", GUESSES)),
        (BY_ID, {"predictions": records("sent", GUESSES)}),
    ],
)
def test_a_system_among_the_references_stops(tmp_path, references, system):
    paths = [write(tmp_path, "human.json", references), write(tmp_path, "b.json", system)]
    for options in None, ReadOptions(caption_field="prediction"):
        with pytest.raises(InputError, match=r"b\.json.* a system's.*--reference-field"):
            load_references(paths, options)
    named = ReadOptions(
        reference_field=re.findall('"(prediction|sent)"', json.dumps(system))[:1] or "caption"
    )
    assert load_references(paths, named).captions[0] == [*CAPTIONS[0], GUESSES[0]]


def test_honest_sets_of_reference_files_go_on(tmp_path):
    annotators = [write(tmp_path, f"{n}.json", records("caption", GUESSES)) for n in range(2)]
    assert load_references(annotators).captions[0] == [GUESSES[0]] * 2
    lists = [write(tmp_path, f"{f}.json", records(f, CAPTIONS)) for f in ("refs", "captions")]
    assert set(load_references(lists).captions[0]) == set(CAPTIONS[0])
    answers = write(tmp_path, "gold.json", records("output", GUESSES))
    assert load_references(answers, ReadOptions(caption_field="output")).captions[0] == GUESSES[:1]


@pytest.mark.parametrize("keyed", [False, True])
def test_a_shard_with_both_sides_is_not_the_references_of_another(tmp_path, keyed):
    def shard(name, things, guess="a {}"):
        rows = [{"pred": guess.format(one), "refs": [f"the {one}"]} for one in things]
        rows = [{"id": n} | row for n, row in enumerate(rows)] if keyed else rows
        return write(tmp_path, name, json_lines(rows))

    first = shard("xaa.jsonl", THINGS[:6])
    with pytest.raises(InputError, match="If both are shards, give one pattern"):
        load_items(first, shard("xab.jsonl", THINGS[6:]))
    for same_items in first, shard("other.jsonl", THINGS[:6], "some {}"):
        assert load_items(first, same_items).references[0] == ["the heron"]


@pytest.mark.parametrize(
    ("candidate", "reference"),
    [
        ("{}", "{:06}"),
        ("v_{}x", "{}x"),
        ("x{}#0", "x{}"),
        ("images/x{}.jpg", "x{}.jpg"),
        ("{}x", "{}x.png"),
        ("COCO_val2014_{:012}.jpg", "{}"),
    ],
)
def test_a_pattern_that_is_advised_works(candidate, reference):
    sides = (
        {candidate.format(n): f"a {n}" for n in NUMBERS},
        {reference.format(n): [f"the {n}"] for n in NUMBERS[::-1]},
    )
    with pytest.raises(InputError, match="--id-pattern") as stop:
        load_items(*sides)
    pattern = re.search("--id-pattern '(.*)'", str(stop.value))[1]
    found = load_items(*sides, ReadOptions(id_pattern=pattern))
    assert found.references == [[f"the {n}"] for n in NUMBERS]


def test_no_pattern_is_advised_that_would_merge_items():
    with pytest.raises(InputError, match="extension") as stop:
        load_items({"1.jpg": "a", "1.png": "b"}, {"1": ["c"]})
    assert "--id-pattern" not in str(stop.value)


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(records("caption", GUESSES)),
        json_lines(records("pred", GUESSES)),
        table([("id", "caption"), *zip(NUMBERS, GUESSES, strict=True)]),
    ],
)
@pytest.mark.parametrize(
    "upload",
    [
        str.encode,
        lambda text: bytearray(text.encode("utf-16")),
        lambda text: io.BytesIO(gzip.compress(text.encode())),
        io.StringIO,
    ],
)
def test_bytes_and_open_files_are_read_by_content(content, upload):
    given = upload(content)
    batch, _ = match_candidates(given, load_references(BY_ID), repeats=True, paths=False)
    assert (list(batch.candidates), list(batch.references)) == (GUESSES, CAPTIONS)
    assert stream_items(given, BY_ID).candidates == GUESSES


def test_an_upload_is_never_unpickled(tmp_path):
    path = write(tmp_path, "a.p", pickle.dumps(records("caption", GUESSES)))
    assert load_items(path, BY_ID).candidates == GUESSES
    with path.open("rb") as file:
        for given in file, path.read_bytes(), gzip.compress(path.read_bytes()):
            with pytest.raises(InputError, match="never loaded from bytes"):
                load_items(given, BY_ID)
    with pytest.raises(InputError, match="closed file"):
        load_items(file, BY_ID)


@pytest.mark.parametrize("options", [None, ReadOptions()])
def test_without_paths_no_string_in_the_data_is_opened(tmp_path, options):
    path = write(tmp_path, "hidden.txt", "the secret answer\n")
    known = load_references([["a dog"]])

    def candidates(given, **more):
        return list(match_candidates(given, known, options, **more)[0].candidates)

    for given in [str(path)], (str(path),), json.dumps([str(path)]).encode():
        assert candidates(given, paths=False) == [str(path)]
    with pytest.raises(InputError, match="2 captions"):
        candidates([path, str(path)], paths=False)
    for given in path, str(path), [path]:
        assert candidates(given, paths=False) == ["the secret answer"]
    assert candidates([str(path)]) == ["the secret answer"]


def test_the_remedy_for_two_levels_on_both_sides():
    sides = {5: {1: "a dog", 2: "a cat"}}, {5: {2: ["the cat"], 1: ["the dog"]}}
    with pytest.raises(InputError, match=r"--id-field A\+B"):
        load_items(*sides)
    assert load_items(*sides, ReadOptions(id_field="A+B")).references == [["the dog"], ["the cat"]]


def test_an_error_shows_a_url_whole_and_chains_no_other():
    url = "memory://nowhere/" + "x" * 400 + ".json"
    for sides in (url, BY_ID), ({url: "a"}, BY_ID):
        with pytest.raises(InputError, match=url) as stop:
            load_items(*sides)
        assert stop.value.__cause__ is None


def test_the_ids_of_any_task_are_paired():
    assert pair_ids(["7", 42.0, ("a", 1)], [("a", 1), 42, 7]) == [2, 1, 0]
    assert pair_ids([7, 8], ["7"], allow_missing=True) == [0, -1]
    for sides, message in [
        (([7, 8], [7]), "no references for 1 of the 2 ids in mine: 8"),
        (([7, "7"], [7]), "mine: 7 and '7' are the same id"),
        (([7], [7, 8, 8.0]), "gold: 8 and 8.0 are the same id"),
        (([], [7]), "no items in mine"),
    ]:
        with pytest.raises(InputError, match=message):
            pair_ids(*sides, names=("mine", "gold"))
    with pytest.raises(InputError, match="the prefix 'v_'"):
        pair_ids(["abc"], ["v_abc"], allow_missing=True)


def test_a_document_is_read_or_taken_as_it_is(tmp_path):
    path = write(tmp_path, "a.json", {"v": [1]})
    assert load_document(path, "the events") == ({"v": [1]}, str(path))
    assert load_document(path.read_bytes(), "the events")[0] == {"v": [1]}
    assert load_document(BY_ID, "the events") == (BY_ID, "the events")
