"""Whatever a file holds, the readers give captions or an `InputError`."""

import json
import os
import random

import pytest

from capscore.errors import InputError
from capscore.readers import ReadOptions, load_references
from layout_samples import SAMPLES, json_lines, table, write
from reading import load_items

pytestmark = pytest.mark.filterwarnings("ignore::capscore.errors.CapscoreWarning")

ROUNDS = int(os.environ.get("CAPSCORE_FUZZ_ROUNDS", 1500))
PIECES = [
    *(bytes([byte]) for byte in b'\0\t\n\r ",;|#[]{}:\\0\x80\xe9\xff'),
    *b'null NaN 1e999 true [] {} "" sep=; ``` // id caption \\ud800 \xef\xbb\xbf 1E+99'.split(),
]
KEYS = [
    "id", "image_id", "ref_id", "ann_id", "file_name", "caption", "caption_1", "caption_2",
    "prediction", "references", "split", "sentences", "annotations", "images", "videos",
    "video_id", "results", "predictions", "test", "info", "raw", "1", "2", "x",
]  # fmt: skip
LEAVES = [None, True, 0, 1, 1.5, float("nan"), float("inf"), "", "a dog", "1", "test", "['a']"]
OPTIONS = [
    *[ReadOptions()] * 6,
    ReadOptions(split="test"),
    ReadOptions(id_field="file_name", duplicates="last"),
    ReadOptions(id_field="1", caption_field="2"),
    ReadOptions(id_field="#", reference_field="caption"),
    ReadOptions(encoding="gb18030", format="csv"),
    ReadOptions(encoding="utf-16", format="jsonl"),
]


def read_every_way(given, options):
    """How many of the three ways to read `given` succeed."""
    successes = 0
    for load in (
        lambda: load_references(given, options).captions,
        lambda: [(items := load_items(given, given, options)).candidates, *items.references],
        lambda: [(items := load_items(given, None, options)).candidates, *items.references],
    ):
        try:
            groups = load()
        except InputError:
            continue
        assert groups
        assert all(group and all(type(text) is str for text in group) for group in groups)
        successes += 1
    return successes


def test_damaged_files(tmp_path):
    chance = random.Random(1)
    successes = 0
    for _ in range(ROUNDS):
        name = chance.choice(list(SAMPLES))
        content = SAMPLES[name][0]
        data = bytearray(content.encode() if isinstance(content, str) else content)
        for _ in range(chance.randint(1, 4)):
            start = chance.randint(0, min(len(data), chance.choice([30, 9999])))
            data[start : start + chance.choice([0, 0, 1, 5, 60, 9999])] = chance.choice(PIECES)
        path = write(tmp_path, chance.choice([name, name, "a.txt", "a.csv"]), bytes(data))
        successes += read_every_way(path, chance.choice(OPTIONS))
    assert successes > ROUNDS / 20


def random_value(chance, depth):
    kind = chance.random()
    if depth == 0 or kind < 0.2:
        return chance.choice(LEAVES)
    if kind < 0.5:
        return [random_value(chance, depth - 1) for _ in range(chance.randint(0, 3))]
    return {
        key: random_value(chance, depth - 1) for key in chance.sample(KEYS, chance.randint(0, 4))
    }


def test_random_documents(tmp_path):
    chance = random.Random(2)
    successes = 0
    for _ in range(ROUNDS):
        document = random_value(chance, chance.randint(1, 4))
        lines = isinstance(document, list) and chance.random() < 0.5
        text = json_lines(document) if lines else json.dumps(document)
        successes += read_every_way(write(tmp_path, "a.json", text), chance.choice(OPTIONS))
    assert successes > ROUNDS / 100


def test_written_tables_read_back(tmp_path):
    chance = random.Random(3)
    words = ["a", "dog", "caption", "id", "42", "é", "狗", '"', ",", ";", "|", "\t", "\n", " ", " "]
    for _ in range(ROUNDS // 3):
        separator = chance.choice(",;\t")
        texts = ["".join(chance.choices(words, k=chance.randint(0, 6))) for _ in range(4)]
        if separator == "\t":  # There a cell may span lines or hold tabs, but not both.
            texts = [text.replace("\t", " ") if "\n" in text else text for text in texts]
        rows = [("image_id", "caption"), *((f"v{n}", text) for n, text in enumerate(texts))]
        found = load_references(write(tmp_path, "a.csv", table(rows, separator))).captions
        assert [text.split() for (text,) in found] == [text.split() for text in texts]
