"""One corpus, in any layout, format, order and sharding, gives the lists' score or stops."""

import itertools
import json
import os
import pickle
import random
from collections import Counter
from typing import NamedTuple

import pytest

import capscore
from capscore import InputError, ReadOptions
from capscore.readers.layouts import LAYOUTS
from layout_samples import json_lines, table, write
from reading import stream_items

arrow = pytest.importorskip("pyarrow")
parquet = pytest.importorskip("pyarrow.parquet")
openpyxl = pytest.importorskip("openpyxl")
pytestmark = pytest.mark.filterwarnings("ignore::capscore.errors.CapscoreWarning")

ROUNDS = int(os.environ.get("CAPSCORE_FUZZ_ROUNDS", 1500))
WORDS = [
    "dog",
    "cat",
    "goat",
    "runs",
    "sits",
    "waits",
    "red",
    "small",
    "old",
    "near",
    "park",
    "wall",
    "river",
]
NAMES = [
    "cap",
    "key",
    "id",
    "caption",
    "text",
    "image",
    "name",
    "data",
    "results",
    "annotations",
    "images",
    "target",
    "output",
    "test",
    "train",
    "reference",
    "prediction",
    "sentences",
    "info",
    "bird",
    "horse",
    "split",
    "answer",
    "label",
    "video",
    "file",
    "raw",
    "index",
]
IDS = [
    lambda n: n,
    lambda n: 1000 - 7 * n,
    lambda n: f"{n:04}",
    lambda n: NAMES[n],
    lambda n: f"video{n}",
    lambda n: f"wall {n}.jpg",
    lambda n: f"{n}.png",
    lambda n: "-_=+@"[n % 5] + "Xk" + NAMES[n] + "Qz",
    lambda n: f"scène|{n}|stool",
]
# Beside an id that is a word, these would make a first row that nothing tells from a header.
LIKE_A_HEADER = ["caption", "text"]
AWKWARD = [
    "{}, and more",
    '"Stop" says {}',
    '{} 12" long',
    "{}; it's | here",
    "3D model of {}",
    "2 {}",
    "={}",
    "'-{}",
    "[CLS] {} [SEP]",
    "Note: {}",
    "{} in photo.jpg",
    "# {}",
    "{}\\",
    "{}\nand a second line",
    "一只狗在草地上跑",
    "image, text, video",
    "42",
    "dog",
]


class Item(NamedTuple):
    id: object
    candidate: str
    references: list


def make_corpus(chance):
    def caption():
        text = " ".join([chance.choice(["a", "the", "one"]), *chance.choices(WORDS, k=4)])
        return chance.choice(awkward).format(text) if chance.random() < share else text

    share, spell = chance.choice([0, 0.15, 0.5]), chance.choice(IDS)
    awkward = AWKWARD if spell(0) in NAMES else AWKWARD + LIKE_A_HEADER
    numbers = chance.sample(range(len(NAMES)), chance.choice([1, 2, 3, 6, 12, 25]))
    most = chance.choice([1, 3, 3])
    items = [
        Item(spell(n), caption(), [caption() for _ in range(chance.randint(1, most))])
        for n in numbers
    ]
    if len(items) > 6:
        items[0] = items[0]._replace(candidate=chance.choice(["['a dog']", '{"a": "b"}', ""]))
    return items


def long(items, make):
    return [make(item, text) for item in items for text in item.references]


def wide(item):
    return {f"caption_{n}": text for n, text in enumerate([*item.references, "", ""][:3], 1)}


def in_two(item):
    """Records of one id that each hold some of its references."""
    halves = filter(None, (item.references[:1], item.references[1:]))
    return [{"img_id": item.id, "sentences": half} for half in halves]


def coco(items):
    rows = long(items, lambda i, text: {"image_id": i.id, "caption": text})
    return {
        "info": {"description": "a set of pictures"},
        "images": [{"id": i.id, "file_name": f"COCO_{i.id}.jpg"} for i in items],
        "annotations": [{"id": n} | row for n, row in enumerate(rows)],
    }


def msr_vtt(items):
    return {
        "videos": [{"video_id": i.id, "split": "test"} for i in items],
        "sentences": long(items, lambda i, text: {"video_id": i.id, "caption": text}),
    }


def karpathy(items):
    def sentences(item):
        return [{"raw": text, "tokens": text.split()} for text in item.references]

    return {"images": [{"cocoid": i.id, "sentences": sentences(i)} for i in items]}


def refer(item):
    sentences = [{"raw": f"{text} !", "sent": text} for text in item.references]
    return {"ref_id": item.id, "image_id": 1, "sentences": sentences}


def columns(records):
    return {field: [record[field] for record in records] for field in records[0]}


def each(make):
    return lambda items: list(map(make, items))


# Layouts as records, which any format holds; as JSON documents; and as rows without a header.
RECORDS, DOCUMENT, ROWS, LINES = "records", "document", "rows", "lines"
CANDIDATES = {
    "results": (RECORDS, each(lambda i: {"image_id": i.id, "caption": i.candidate})),
    "named": (RECORDS, each(lambda i: {"prompt": "Say it.", "pred": i.candidate, "id": i.id})),
    "mapping": (DOCUMENT, lambda items: {i.id: i.candidate for i in items}),
    "lists": (DOCUMENT, lambda items: {i.id: [i.candidate] for i in items}),
    "pycocoevalcap": (DOCUMENT, lambda items: {i.id: [{"caption": i.candidate}] for i in items}),
    "wrapped": (DOCUMENT, lambda items: {"results": {i.id: i.candidate for i in items}}),
    "refer": (
        DOCUMENT,
        lambda items: {"predictions": [{"ref_id": i.id, "sent": i.candidate} for i in items]},
    ),
    "no header": (ROWS, each(lambda i: (i.id, i.candidate))),
}
REFERENCES = {
    "COCO, VizWiz": (DOCUMENT, coco),
    "MSR-VTT": (DOCUMENT, msr_vtt),
    "Karpathy": (DOCUMENT, karpathy),
    "refer": (RECORDS, each(refer)),
    "Clotho": (RECORDS, each(lambda i: {"file_name": i.id, "sound_id": 7} | wide(i))),
    "long": (RECORDS, lambda items: long(items, lambda i, t: {"youtube_id": i.id, "caption": t})),
    "listed": (RECORDS, each(lambda i: {"id": i.id, "references": i.references})),
    "in two": (RECORDS, lambda items: [row for item in items for row in in_two(item)]),
    "mapping": (DOCUMENT, lambda items: {i.id: i.references for i in items}),
    "numbered": (DOCUMENT, lambda items: {i.id: dict(enumerate(i.references)) for i in items}),
    "pycocoevalcap": (
        DOCUMENT,
        lambda items: {i.id: [{"caption": text} for text in i.references] for i in items},
    ),
    "columns": (
        DOCUMENT,
        lambda items: columns([{"image_id": i.id, "captions": i.references} for i in items]),
    ),
    "no header": (ROWS, lambda items: long(items, lambda i, text: (i.id, text))),
    "Flickr": (ROWS, lambda items: long(items, lambda i, text: (f"{i.id}#0", text))),
}
BOTH = {
    "listed": each(lambda i: {"id": i.id, "prediction": i.candidate, "references": i.references}),
    "wide": each(lambda i: {"output": i.candidate} | wide(i)),
    "marked": each(lambda i: {"id": i.id, "gt_answer": i.references, "answer": i.candidate}),
    "lmms-eval": each(lambda i: {"target": str(i.references), "filtered_resps": [i.candidate]}),
    "MSVD": lambda items: long(
        items,
        lambda i, text: {"VideoID": "v", "Start": i.id, "End": 9, "pred": i.candidate, "ref": text},
    ),
    "NExT-OE": each(
        lambda i: {"video": 5, "qid": i.id, "answer": i.references, "hyp": i.candidate}
    ),
}
CANDIDATES_IN_ORDER = {
    "lines": (LINES, each(lambda i: i.candidate)),
    "list": (DOCUMENT, each(lambda i: i.candidate)),
    "column": (RECORDS, each(lambda i: {"prediction": i.candidate})),
}
REFERENCES_IN_ORDER = {
    "lists": (DOCUMENT, each(lambda i: i.references)),
    "column": (RECORDS, each(lambda i: {"references": i.references})),
    "wide": (RECORDS, each(wide)),
}
FORMATS = {
    RECORDS: ["json", "jsonl", "indented.json", "csv", "semicolons.csv", "tsv", "parquet", "p"] * 3
    + ["xlsx"],
    DOCUMENT: ["json"],
    ROWS: ["tsv", "csv", "tabs.txt"],
    LINES: ["txt"],
}


def save(folder, name, kind, content):
    extension = name.partition(".")[2]
    if extension == "parquet":
        parquet.write_table(arrow.Table.from_pylist(content), folder / name)
    elif extension == "xlsx":
        book = openpyxl.Workbook()
        for number, row in enumerate([content[0], *(one.values() for one in content)], 1):
            for column, value in enumerate(row, 1):
                book.active.cell(number, column, str(value)).data_type = "s"
        book.save(folder / name)
    elif extension.endswith(("csv", "tsv", "tabs.txt")):
        rows = content if kind == ROWS else [content[0], *(one.values() for one in content)]
        write(folder, name, table(rows, {"csv": ",", "semicolons.csv": ";"}.get(extension, "\t")))
    elif extension == "txt":
        write(folder, name, "".join(line.replace("\n", " ") + "\n" for line in content))
    else:
        text = {
            "json": json.dumps,
            "jsonl": json_lines,
            "indented.json": lambda rows: "\n".join(json.dumps(row, indent=1) for row in rows),
            "p": pickle.dumps,
        }[extension](content)
        write(folder, name, text)


def in_shards(chance, folder, items, kind, make, shuffle):
    """Save the items in a folder of one to three parts, and give the folder or its one file."""
    folder.mkdir(parents=True)
    extension = chance.choice(FORMATS[kind])
    items = chance.sample(items, len(items)) if shuffle else items
    cuts = sorted({0, len(items), *chance.choices(range(len(items)), k=chance.choice([0, 0, 2]))})
    for number, (start, stop) in enumerate(itertools.pairwise(cuts)):
        save(folder, f"part-{number}.{extension}", kind, make(items[start:stop]))
    return folder if len(cuts) > 2 else folder / f"part-0.{extension}"


def write_corpus(chance, folder, items):
    """The arguments of a call, and the names of the layouts in it."""
    way = chance.choice(["by id", "by id", "by id", "both", "in order"])
    if way == "both":
        name = chance.choice(list(BOTH))
        return (in_shards(chance, folder, items, RECORDS, BOTH[name], True), None), [name]
    by_id = way == "by id"
    sides = (CANDIDATES, REFERENCES) if by_id else (CANDIDATES_IN_ORDER, REFERENCES_IN_ORDER)
    names = [chance.choice(list(layouts)) for layouts in sides]
    paths = [
        in_shards(chance, folder / side, items, *layouts[name], by_id)
        for side, layouts, name in zip(("ours", "human"), sides, names, strict=True)
    ]
    return paths, names


def as_words(candidates, references):
    pairs = zip(candidates, references, strict=True)
    return sorted((text.split(), sorted(one.split() for one in own)) for text, own in pairs)


def test_the_lists_items_or_a_stop(tmp_path):
    outcomes, read = Counter(), set()
    for seed in range(ROUNDS):
        chance = random.Random(seed)
        items = make_corpus(chance)
        sides, names = write_corpus(chance, tmp_path / str(seed), items)
        try:
            found = stream_items(*sides, ReadOptions())
        except InputError:
            outcomes["stop"] += 1
            continue
        _, candidates, references = map(list, zip(*items, strict=True))
        expected = as_words(candidates, references)
        assert as_words(found.candidates, found.references) == expected, (seed, sides, names)
        outcomes["read"] += 1
        read.update(names)
    assert outcomes["stop"] < ROUNDS / 10
    assert read >= {layout.name for layout in LAYOUTS}


def test_the_lists_score_or_a_stop(tmp_path):
    scored = 0
    for seed in range(ROUNDS // 10):
        chance = random.Random(f"score {seed}")
        items = make_corpus(chance)
        sides, _ = write_corpus(chance, tmp_path / str(seed), items)
        options = {"metrics": "bleu,rouge-l,cider", "tokenizer": "whitespace"}
        try:
            found = capscore.score(*sides, **options)
        except InputError:
            continue
        _, candidates, references = map(list, zip(*items, strict=True))
        expected = capscore.score(candidates, references, **options)
        assert dict(found) == pytest.approx(dict(expected), rel=1e-12, nan_ok=True), seed
        scored += 1
    assert scored > ROUNDS / 20
