"""Lists, mappings, arrays and data frames."""

import collections
import pickle
import subprocess
import sys
import types

import numpy as np
import pytest

from capscore import readers
from capscore.errors import InputError
from capscore.readers import load_references, match_candidates
from layout_samples import CAPTIONS, COCO, NUMBERS
from reading import load_items

pytestmark = pytest.mark.filterwarnings("error")

GUESSES = ["a dog", "a wall", "cats"]
BY_ID = dict(zip(NUMBERS, CAPTIONS, strict=True))


def test_lists_are_passed_on_as_they_are():
    items, unused = readers.load_items(GUESSES, CAPTIONS)
    assert items.candidates is GUESSES
    assert items.references is CAPTIONS
    assert (items.ids, unused) == (range(3), 0)


@pytest.mark.parametrize("kind", [tuple, iter, np.array, collections.deque])
def test_other_sequences(kind):
    for candidates in (kind(GUESSES), kind([[guess] for guess in GUESSES])):
        items = load_items(candidates, (kind(texts) for texts in CAPTIONS))
        assert list(items.candidates) == GUESSES
        assert list(map(list, items.references)) == CAPTIONS
    assert load_items(["a"], np.array([["b", "c"]])).references == [["b", "c"]]


@pytest.mark.parametrize("spell", [int, str, float, np.int64, lambda n: f" {n}.0", np.float32])
def test_mappings_keep_the_candidates_order_and_spelling(spell):
    ids = [spell(1234), spell(42)]
    items = load_items(dict(zip(ids, "ab", strict=True)), BY_ID)
    assert (items.ids, items.unused) == (ids, 1)
    assert items.references[0] is CAPTIONS[2]
    assert items.references[1] is CAPTIONS[0]


def test_accents_stored_apart_are_the_same_id():
    assert load_items({"cafe\u0301.jpg": "a"}, {"caf\xe9.jpg": ["b"]}).references == [["b"]]


def test_the_shapes_that_pycocoevalcap_takes():
    annotations = {id_: [{"caption": text} for text in texts] for id_, texts in BY_ID.items()}
    loaded = types.SimpleNamespace(imgToAnns=annotations, dataset=COCO)
    for references in (annotations, COCO, loaded):
        for candidates in ({7: ["a"]}, {7: [{"caption": "a"}]}, [{"image_id": 7, "caption": "a"}]):
            assert load_items(candidates, references)[:4] == ([7], ["a"], [CAPTIONS[1]], 2)


def test_ids_may_be_any_word():
    words = ["images", "results", "caption", "id", "data"]
    items = load_items(dict.fromkeys(words, ("a",)), {word: (word,) for word in words})
    assert items.references == [(word,) for word in words]


@pytest.mark.parametrize(
    ("candidates", "references", "message"),
    [
        ([], [], "candidates are empty"),
        ({}, {}, "candidates are empty"),
        (["a"], {}, "references are empty"),
        (["a", "b"], CAPTIONS, "2 captions, but the references: 3 items"),
        (GUESSES, BY_ID, "none in the candidates"),
        ({7: "a", 8: "b"}, BY_ID, "1 of the 2 ids in the candidates: 8"),
        ({8: "b"}, collections.defaultdict(list, BY_ID), "no references for 1"),
        ({-1: "b"}, CAPTIONS, "no references for 1"),
        ({7: "a", "7": "b"}, BY_ID, "7 and '7' are the same id"),
        ({7.0: "a"}, {"7": ["a"], "7.0": ["b"]}, "are the same id"),
        (BY_ID, BY_ID, "item 42 has 2 candidates"),
        ({7: ["a"], 42: []}, BY_ID, "item 42 has 0 candidates"),
        ({"a", "b"}, CAPTIONS, "type set"),
        (None, CAPTIONS, "type NoneType"),
        (42, CAPTIONS, "type int"),
    ],
)
def test_bad_input(candidates, references, message):
    with pytest.raises(InputError, match=message):
        load_items(candidates, references)


def test_a_reference_set_serves_subsets_and_repeats():
    references = pickle.loads(pickle.dumps(load_references(BY_ID)))

    def matched(*arguments, **options):
        batch, positions = match_candidates(*arguments, **options)
        return list(batch.ids), list(batch.candidates), list(positions)

    assert matched({"7": "a"}, references) == (["7"], ["a"], [1])
    samples = {1234: "c", 42: ["a", "b"]}
    assert matched(samples, references, repeats=True) == (
        [1234, 42, 42],
        ["c", "a", "b"],
        [2, 0, 0],
    )
    by_position = load_references(CAPTIONS)
    assert matched({2: "a"}, by_position)[2] == [2]
    assert matched([["a", "b"], "c", "d"], by_position, repeats=True)[2] == [0, 0, 1, 2]


def test_pandas():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"prediction": GUESSES, "references": CAPTIONS})
    shuffled = frame.iloc[[2, 0, 1]]
    expected = [CAPTIONS[2], CAPTIONS[0], CAPTIONS[1]]
    assert load_items(frame.prediction, CAPTIONS).references == CAPTIONS
    assert load_items(shuffled.prediction, frame.references).references == expected
    assert load_items(shuffled.prediction, shuffled.references).ids == [2, 0, 1]
    assert load_items(frame.prediction[1:], CAPTIONS[1:]).references == CAPTIONS[1:]
    with pytest.raises(InputError, match="shuffled index"):
        load_items(shuffled.prediction, CAPTIONS)
    assert load_items(shuffled, None).references == expected
    long = pandas.DataFrame(COCO["annotations"])
    for references in (long, long.set_index("image_id"), long.set_index("image_id").caption):
        assert load_items({7: "a"}, references).references == [CAPTIONS[1]]
    joined = pandas.concat([frame[:2], frame[2:].reset_index(drop=True)])
    assert load_items(joined.prediction, joined.references).references == CAPTIONS
    assert load_items(joined.prediction, CAPTIONS).candidates == GUESSES


def test_json_files_import_no_other_reader(tmp_path):
    (path := tmp_path / "a.json").write_text('[{"image_id": 1, "caption": "a"}]')
    program = (
        "import sys; from capscore.readers import load_items; load_items(*sys.argv[1:]); "
        "print({'csv', 'gzip', 'pickle', 'numpy', 'pyarrow'} & set(sys.modules))"
    )
    run = subprocess.run(
        [sys.executable, "-c", program, path, path], capture_output=True, text=True
    )
    assert run.stdout.strip() == "set()"
