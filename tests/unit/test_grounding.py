"""Referring expressions: conventions, layouts, stops and comparisons."""

import json
import math
import random

import numpy as np
import pandas
import pytest

import capscore
from capscore import InputError, ReadOptions, score_grounding
from capscore.cli import main
from regions_oracle import corners, iou, made_up

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")

_PREDICTIONS, _REFERENCES = made_up(60, 1, 1, skill=0.8)
BOXES = [corners(row) for (row,) in _PREDICTIONS.values()]
TARGETS = [row["bbox"] for (row,) in _REFERENCES.values()]
HITS = [iou(box, corners({"bbox": own})) >= 0.5 for box, own in zip(BOXES, TARGETS, strict=True)]
ROWS = [
    {"sent_id": 100 + n, "image_id": n // 4, "split": "AB"[n % 2], "bbox": box}
    | {"width": 800, "height": 600}
    for n, box in enumerate(TARGETS)
]
PIXELS = {"predicted": "xyxy", "reference": "xywh"}
SQUARE = {"bbox": [200, 100, 400, 200], "image_width": 1000, "image_height": 500}


def hits(boxes, references, **options):
    return list(score_grounding(boxes, references, **(PIXELS | options)).per_item["Accuracy@0.5"])


def test_accuracy_at_thresholds():
    boxes = [[0, 0, 10, 10], [0, 0, 5, 10], [0, 0, 4, 10], None]
    result = score_grounding(boxes, [[0, 0, 10, 10]] * 4, **PIXELS, thresholds=[0.75, 0.5])
    assert dict(result) == {"Accuracy@0.5": 0.5, "Accuracy@0.75": 0.25}
    assert list(result.per_item["IoU"]) == [1, 0.5, 0.4, 0]
    assert "1 of 4 expressions (3) have no answer" in result.warnings[0]
    assert result.signature.endswith("|grounding(IoU=0.5/0.75,predicted=xyxy,reference=xywh)")


@pytest.mark.parametrize(
    ("predicted", "answer", "overlap", "is_hit"),
    [
        ("cxcywh", [400, 200, 400, 200], 1, True),
        ("yxyx/1000", '{"box_2d": [200, 200, 600, 600]}', 1, True),
        ("xyxy/1000", "<|box_start|>(200,200),(600,600)<|box_end|>", 1, True),
        ("xyxy/1000", "<think>Or [0, 0, 9, 9]?</think> [200, 200, 600, 600]", 1, True),
        ("xywh/1", "[0.2 0.2 0.4 0.4]", 1, True),
        ("lmms-eval", ["It is at [0.2, 0.2, 0.6,0.6]."], 1, True),
        ("lmms-eval", "[0.2 , 0.2, 0.6, 0.6]", 0, False),
        ("lmms-eval", "[0.6, 0.2, 0.2, 0.6]", 0, False),
        ("qwen-vl", "<box>(0,0),(999,999)</box>", 0.16, False),
        ("internvl", "the dog[[200, 200, 600, 600]]", 1, True),
        ("internvl", "[0.2, 0.2, 0.6, 0.6]", 1, True),
        ("internvl", "[200, 200, 400, 600]", 0.5, True),
        ("minigpt-v2", "{<20><20><60><60>}", 1, True),
        ("minigpt-v2", "{<20><20><40><60>}", 0.5, False),
        ("xyxy", [230, 140, 630, 340], 59200 / 100800, True),
        ("xyxy", [260, 140, 660, 340], 54400 / 105600, True),
        ("mdetr", [260, 140, 660, 340], 54400 / 105600, False),
        ("mattnet", [200, 100, 200, 200], 0.5, True),
    ],
)
def test_conventions(predicted, answer, overlap, is_hit):
    result = score_grounding([answer], [SQUARE], predicted=predicted, reference="xywh")
    assert (result["IoU"], result["Accuracy@0.5"]) == (pytest.approx(overlap), is_hit)


def test_rules_of_single_evaluators():
    thin = [[5, 5, 1, 40]]
    assert (hits(thin, thin, predicted="xywh"), hits(thin, thin, predicted="mattnet")) == ([1], [0])
    ranked = [[[0, 0, 9, 9]] * place + [[200, 100, 600, 300]] for place in (0, 4, 9, 10)]
    result = score_grounding(ranked, [SQUARE] * 4, predicted="mdetr", reference="xywh")
    assert dict(result) == {"Accuracy@0.5": 0.25, "Top-5@0.5": 0.5, "Top-10@0.5": 0.75}
    with pytest.raises(InputError, match="item 1 of the predictions: its answer lists 5 boxes"):
        hits(ranked, [SQUARE] * 4)


def as_text(box):
    return str([round(number, 6) for number in np.divide(box, [800, 600] * 2).tolist()])


def shuffled(rows):
    return random.Random(0).sample(rows, len(rows))


def test_layouts(tmp_path):
    answers = [{"sent_id": 100 + n, "pred_bbox": box} for n, box in enumerate(BOXES)]
    both = [row | answer for row, answer in zip(ROWS, answers, strict=True)]
    table = tmp_path / "both.csv"
    pandas.DataFrame(both).to_csv(table)
    pandas.DataFrame(ROWS)[["sent_id", "bbox"]].to_csv(tmp_path / "rows.csv", sep=";", index=False)
    columns = pandas.DataFrame(BOXES, columns=["x1", "y1", "x2", "y2"])
    for boxes, references in [
        (BOXES, TARGETS),
        (np.array(BOXES), np.array(TARGETS)),
        (dict(shuffled(list(enumerate(BOXES)))), TARGETS),
        ({str(100 + n): box for n, box in enumerate(BOXES)}, ROWS),
        ({"results": shuffled(answers + answers[:2])}, ROWS),
        (columns, ROWS),
        (table, table),
        (answers, tmp_path / "rows.csv"),
        (pandas.Series(BOXES, index=range(60)[::-1]), TARGETS),
    ]:
        assert hits(boxes, references) == HITS

    logged = [
        {"doc_id": n, "doc": {"bbox": json.loads(as_text(corners(row)))}, "target": "answer"}
        | {"resps": [[as_text(box)]], "filtered_resps": [as_text(box)]}
        for n, (row, box) in enumerate(zip(ROWS, BOXES, strict=True))
    ]
    path = tmp_path / "samples.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in logged))
    assert hits(path, path, predicted="lmms-eval", reference="xyxy") == HITS
    results = [
        {"answer": as_text(box), "gt_bbox": corners(row), "hw": [600, 800]}
        for row, box in zip(ROWS, BOXES, strict=True)
    ]
    assert hits(results, results, predicted="internvl", reference="xyxy") == HITS
    images = [{"id": n, "width": 800, "height": 600} for n in range(15)]
    rows = [{"image_id": row["image_id"], "bbox": row["bbox"]} for row in ROWS]
    coco = {"images": images, "annotations": rows}
    assert hits(list(map(as_text, BOXES)), coco, predicted="lmms-eval") == HITS


def test_unparsed_and_absent_answers_are_counted_misses():
    answers = {100 + n: as_text(box) if n > 2 else "I cannot." for n, box in enumerate(BOXES[:50])}
    result = score_grounding(answers, ROWS, predicted="lmms-eval", reference="xywh")
    assert result["Accuracy@0.5"] == sum(HITS[3:50]) / 60
    assert "10 of 60 expressions (150, 151, 152 and others) have no answer" in result.warnings[0]
    assert "3 of 60 answers (100, 101, 102) do not parse" in result.warnings[1]
    with pytest.raises(InputError, match="no candidate for 10 of the items"):
        hits(answers, ROWS, predicted="lmms-eval", complete=True)
    assert hits(["I cannot."] * 60, ROWS, predicted="qwen-vl") == [0] * 60


THOUSANDTHS = np.multiply(BOXES, [1000 / 800, 1000 / 600] * 2)
WITH_IMAGES = [{"image_id": n // 4, "bbox": box} for n, box in enumerate(BOXES)]
WITH_TARGETS = [{"answer": box, "gt_bbox": own} for box, own in zip(BOXES, TARGETS, strict=True)]
WITH_PROMPTS = [{"prompt": f"Find thing {n}.", "bbox": box} for n, box in enumerate(BOXES)]


@pytest.mark.parametrize(
    ("boxes", "references", "options", "message"),
    [
        (BOXES, ROWS, {"predicted": None}, "--predicted .* must be named"),
        (BOXES, ROWS, {"reference": None}, "--reference .* must be named"),
        (BOXES, ROWS, {"predicted": "xywh"}, "add --predicted xyxy"),
        (BOXES, ROWS, {"reference": "xyxy"}, "negative size.*add --reference xywh"),
        (THOUSANDTHS, ROWS, {}, "add --predicted xyxy/1000"),
        (THOUSANDTHS, TARGETS, {}, "scaled by about"),
        (THOUSANDTHS, TARGETS, {"predicted": "xyxy/1000"}, "no image size for 60 items"),
        (THOUSANDTHS / 1000, TARGETS, {}, "look like fractions"),
        (list(map(as_text, BOXES)), ROWS, {"predicted": "qwen-vl"}, "written as .*lmms-eval"),
        ([[1, 2, 3, math.nan], *BOXES[1:]], ROWS, {}, "item 100 of the predictions: .* NaN"),
        (BOXES, [None, *TARGETS[1:]], {}, "item 0 of the references: it has no box"),
        (BOXES[1:], ROWS, {}, "59 answers, but the references: 60 boxes"),
        (shuffled(WITH_IMAGES), ROWS, {}, "'image_id' in different orders"),
        ([None, *shuffled(WITH_IMAGES[1:])], ROWS, {}, "'image_id' in different orders"),
        (shuffled(WITH_TARGETS), ROWS, {}, "'gt_bbox' in different orders"),
        (shuffled(WITH_PROMPTS), WITH_PROMPTS, {}, "'prompt' in different orders"),
        (pandas.Series(BOXES)[::-1], pandas.Series(TARGETS), {}, "'index' in different orders"),
        (BOXES, list(map(corners, ROWS)), {}, "add --reference xyxy"),
        (dict(enumerate(BOXES, 90)), ROWS, {}, "no references for 10 of the 60 ids"),
        ({"a": BOXES[0]}, ROWS, {}, "no references for 1 of the 1 ids"),
        ([{"sent_id": 100, "box": box} for box in BOXES], ROWS, {}, "two different answers"),
        ([{"bbox": box, "mine": box} for box in BOXES], ROWS, {}, "any of 'bbox', 'mine'"),
        ([{"bbox": box, "answer": "No."} for box in BOXES], ROWS, {}, "any of 'bbox', 'answer'"),
        ([{"answer": corners(r), "text": "[1, 2, 3, 4]"} for r in ROWS], ROWS, {}, "themselves"),
        (BOXES, ROWS, {"thresholds": [50]}, "thresholds up to 1"),
        (BOXES, ROWS, {"allow": "markers"}, "no text is scored"),
        (BOXES, ROWS, {"read": ReadOptions(id_field="uid")}, "no input has a field 'uid'"),
    ],
)
def test_stops(boxes, references, options, message):
    with pytest.raises(InputError, match=message):
        hits(boxes, references, **options)


@pytest.mark.parametrize("size", [2, 5, 60])
def test_poor_systems_are_scored(size):
    exact = np.array([corners(row) for row in ROWS[:size]])
    for boxes in [
        *(exact + step for step in (-60, 60, 100, 2000)),
        exact[::-1] + 1,
        [[0, 0, 1, 1]] * size,
        [[0, 0, 800, 600]] * size,
    ]:
        assert np.mean(hits(boxes, TARGETS[:size])) < 0.5


def test_a_weak_models_placeholders_and_reversed_boxes_are_misses():
    assert hits([[0, 0, 0, 0]] * 56 + BOXES[56:], ROWS) == [0] * 56 + HITS[56:]
    assert hits([[50, 50, 10, 10], [90, 9, 10, 99], *BOXES[2:8]], ROWS[:8]) == [0, 0, *HITS[2:8]]


def test_the_pixels_of_a_tiny_image_are_no_fractions():
    corner = {"bbox": [0, 0, 1, 1], "width": 2, "height": 2}
    assert hits(["[0, 0, 0.5, 0.5]"], [corner], predicted="lmms-eval") == [1]


def test_answers_with_an_image_and_a_score_are_not_compared_as_regions():
    rows = [{**row, "score": 0.5} for row in WITH_IMAGES]
    echoes = [{**row, "sentence": "the dog"} for row in rows]
    named = [{**row, "sent_id": 100 + n, "caption": "the dog"} for n, row in enumerate(rows)]
    for system in rows, echoes, named:
        found = capscore.compare({"a": system}, ROWS, **PIXELS, resamples=9)
        assert found["a"]["Accuracy@0.5"].score == np.mean(HITS)


def test_groups_and_an_output(tmp_path):
    path = tmp_path / "items.jsonl"
    options = {"by": "split", "output": path, "keep": "image_id", "details": True}
    result = score_grounding(BOXES, ROWS, **PIXELS, **options)
    assert result.groups["B"]["Accuracy@0.5"] == np.mean(HITS[1::2])
    last, overlap = json.loads(path.read_text().splitlines()[-1]), result.per_item["IoU"][-1]
    assert last == {"id": 159, "image_id": 14, "Accuracy@0.5": HITS[-1], "IoU": overlap}


def test_expressions_of_one_image_are_resampled_together():
    rows, boxes = (
        [{"image_id": n, "bbox": [0, 0, 9, 9]} for n in range(12)] * 5,
        [[0, 0, 9, 9]] * 60,
    )
    systems = {"right": boxes, "blind": [None] * 60}
    found = capscore.compare(systems, rows, **PIXELS)
    assert (found["blind"]["Accuracy@0.5"].difference, found["blind"]["Accuracy@0.5"].p) == (
        -1,
        2 / 2**12,
    )
    assert capscore.compare(systems, boxes, **PIXELS)["blind"]["Accuracy@0.5"].p == 1 / 10_001
    with pytest.raises(InputError, match="must be named"):
        capscore.compare(systems, boxes)
    with pytest.raises(InputError, match="no text is scored"):
        capscore.compare(systems, boxes, "cider", **PIXELS)


def test_the_commands(tmp_path, capsys):
    files = [tmp_path / "boxes.json", tmp_path / "references.json"]
    for path, document in zip(files, (BOXES, ROWS), strict=True):
        path.write_text(json.dumps(document))
    boxes, references = map(str, files)
    flags = ["--predicted", "xyxy", "--reference", "xywh", "--json"]
    assert main(["grounding", boxes, references, *flags]) == 0
    assert json.loads(capsys.readouterr().out)["scores"] == {"Accuracy@0.5": np.mean(HITS)}
    assert main(["compare", boxes, "--references", references, "--thresholds", "0.7", *flags]) == 0
    assert "Accuracy@0.7" in capsys.readouterr().out
