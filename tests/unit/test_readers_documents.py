"""The table of layouts, mappings of any size, and documents that fit nothing."""

import json
import re
from pathlib import Path

import pytest

from capscore import InputError, ReadOptions
from capscore.readers import load_references
from capscore.readers.layouts import LAYOUTS
from layout_samples import CAPTIONS, COCO, FILES, NUMBERS, write
from reading import load_items

pytestmark = pytest.mark.filterwarnings("error")

GUESSES = ["a dog runs by", "a red stop sign", "two cats on a sofa"]
BY_ID = dict(zip(NUMBERS, CAPTIONS, strict=True))
RESULTS = [{"image_id": n, "caption": text} for n, text in zip(NUMBERS, GUESSES, strict=True)]


def test_the_manual_shows_the_table_of_layouts():
    def code(names, joiner):
        spelled = (" or ".join(f"`{one}`" for one in name.split("|")) for name in names if name)
        return joiner.join(spelled)

    expected = [
        [
            layout.name,
            code([layout.part], ""),
            code(layout.required, ", "),
            code(layout.ids, " or "),
            code([layout.references], ""),
        ]
        for layout in LAYOUTS
    ]
    page = (Path(__file__).parents[2] / "docs" / "formats.md").read_text("utf-8")
    rows = page[page.index("| Published layout") :].partition("\n\n")[0].splitlines()[2:]
    assert [[cell.strip() for cell in row.split("|")[1:-1]] for row in rows] == expected


@pytest.mark.parametrize("others", [0, 1, 200, 2000])
@pytest.mark.parametrize(
    "words",
    [("cap", "key"), ("data", "text"), ("id", "name"), ("results", "bird"), ("test", "raw")],
)
@pytest.mark.parametrize("wrap", [list, lambda texts: [{"caption": text} for text in texts]])
def test_values_of_one_shape_make_a_mapping(tmp_path, words, others, wrap):
    ids = [*words, *(f"word{'x' * (n % 9)}{n}" for n in range(others))]
    candidates = write(tmp_path, "c.json", {id_: f"a {id_} here" for id_ in ids})
    references = write(tmp_path, "r.json", {id_: wrap([f"the {id_}", "it"]) for id_ in ids})
    found = load_items(candidates, references)
    assert (found.ids, found.references) == (ids, [[f"the {id_}", "it"] for id_ in ids])


@pytest.mark.parametrize(
    "document",
    [
        {"mine": RESULTS},
        {"version": 2, "mine": RESULTS},
        {"settings": {"beam": 3}, "mine": RESULTS},
        {"results": RESULTS, "samples": RESULTS[:1]},
    ],
)
def test_what_fits_no_layout_stops_with_an_option_that_works(tmp_path, document):
    path = write(tmp_path, "a.json", document)
    with pytest.raises(InputError, match="Its keys are " + ", ".join(map(repr, document))) as stop:
        load_items(path, BY_ID)
    field = re.search("--caption-field '(.*?)'", str(stop.value))[1]
    assert load_items(path, BY_ID, ReadOptions(caption_field=field)).candidates == GUESSES


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a"])
@pytest.mark.parametrize("between", ["\n", "", "\r\n\r\n"])
@pytest.mark.parametrize("count", [1, 3])
def test_indented_records_may_follow_each_other(tmp_path, name, between, count):
    text = between.join(json.dumps(record, indent=2) for record in RESULTS[:count])
    assert load_items(write(tmp_path, name, text), BY_ID).candidates == GUESSES[:count]
    with pytest.raises(InputError, match=r"not valid JSON.*cut short"):
        load_items(write(tmp_path, name, text + '\n{\n  "image_id": 3,'), BY_ID)


def test_coco_answers_to_its_file_names():
    by_name = dict(zip(FILES, GUESSES, strict=True))
    for references in COCO, load_references(COCO):
        assert load_items(by_name, references).references == CAPTIONS


EVENTS = [{"timestamp": [0, 1], "sentence": "a dog runs"}]


@pytest.mark.parametrize(
    "document",
    [
        {"version": "1.0", "results": {"a": [], "b": EVENTS}, "external_data": {"used": False}},
        {"b": {"duration": 1, "timestamps": [[0, 1]], "sentences": ["a dog runs"]}},
        {"database": {"b": {"annotations": [{"segment": [0, 1], "sentence": "a dog runs"}]}}},
    ],
)
def test_timed_events_are_sent_to_their_own_command(tmp_path, document):
    path = write(tmp_path, "a.json", document)
    for sides in (path, {"b": ["a"]}), ({"b": "a"}, path):
        with pytest.raises(InputError, match="capscore dense"):
            load_items(*sides)


def test_the_time_of_a_log_is_no_event():
    assert load_items({7: {"timestamp": 1700, "caption": "a"}}, BY_ID).candidates == ["a"]
