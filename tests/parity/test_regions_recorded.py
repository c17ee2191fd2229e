"""Boxes and captions, against what the original programs gave."""

import gzip
import json

import pytest

import capscore
from shared_data import shared

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")


def cases(kind):
    lines = shared("spec/regions-cases.jsonl").read_text("utf-8").splitlines()
    found = [case for case in map(json.loads, lines) if case["kind"] == kind]
    assert found
    return found


def real(name):
    return json.loads(gzip.decompress(shared(f"data/regions/{name}.json.gz").read_bytes()))


def side(items, part):
    return {id_: item[part] for id_, item in items.items()}


@pytest.mark.parametrize("protocol", ["densecap", "python"])
def test_images(protocol):
    for case in [*cases("dense"), real("dense-vg")]:
        images, expected = dict(enumerate(case["images"])), case["expected"][protocol]
        sides = side(images, "predictions"), side(images, "references")
        found = capscore.score_regions(*sides, protocol=protocol)
        wanted = {"mAP": expected["mAP"], "Detection": expected["detection"]}
        assert dict(found) == pytest.approx(wanted, abs=1e-9), case.get("note")


def test_scenes():
    for case in cases("3d"):
        sides = side(case["scenes"], "predictions"), side(case["scenes"], "objects")
        papers = capscore.score_regions(*sides, protocol="vote2cap")
        benchmark = capscore.score_regions(*sides, protocol="scan2cap")
        for level in "0.25", "0.5":
            for metric in "BLEU-4", "CIDEr", "ROUGE-L", "METEOR":
                shares = case["expected"]["benchmark"][level]
                precision, recall = shares["precision"][metric], shares["recall"][metric]
                f1 = 2 * precision * recall / (precision + recall) if recall else 0
                key = f"{metric}@{level}"
                found = [papers[key], *(benchmark[key + end] for end in ("-P", "-R", ""))]
                wanted = [case["expected"]["vote2cap"][level][metric], precision, recall, f1]
                assert found == pytest.approx(wanted, abs=1e-9), (case["note"], key)


def test_answers_as_lmms_eval_reads_them():
    every = cases("rec")
    for some in [every, *([case] for case in every)]:
        answers, boxes = ([case[part] for case in some] for part in ("answer", "reference"))
        found = capscore.score_grounding(answers, boxes, predicted="lmms-eval", reference="xyxy")
        expected = [case["expected"] for case in some]
        assert found.per_item["IoU"] == pytest.approx([one["iou"] for one in expected], abs=1e-9)
        assert list(found.per_item["Accuracy@0.5"]) == [one["correct"] for one in expected]


def test_a_models_refcoco_boxes():
    path, expected = shared("data/regions/rec-internvl.json.gz"), real("rec-internvl")["expected"]
    found = capscore.score_grounding(path, path, predicted="xyxy", reference="xywh")
    assert found["Accuracy@0.5"] == pytest.approx(expected["accuracy"], abs=1e-9)
    assert found.per_item["IoU"] == pytest.approx(expected["iou"], abs=1e-9)
    generalised = capscore.score_grounding(path, path, predicted="mdetr", reference="xywh")
    assert round(generalised["Accuracy@0.5"], 4) == 0.8906
