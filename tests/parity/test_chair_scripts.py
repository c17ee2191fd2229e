"""CHAIR beside what the published scripts gave, in their `lemma` version."""

import gzip
import json

import pytest

import capscore
from capscore.metrics import Chair
from chair_data import need_chair
from shared_data import shared


@pytest.fixture(autouse=True)
def finder():
    return need_chair()


def cases(kind):
    lines = shared("spec/chair-cases.jsonl").read_text("utf-8").splitlines()
    return [case for case in map(json.loads, lines) if case["kind"] == kind]


def unpacked(name):
    return json.loads(gzip.decompress(shared(f"data/chair/{name}.json.gz").read_bytes()))


def as_published(result):
    names = {key: result[f"CHAIR-{key}"] for key in ("Recall", "Precision", "F1")}
    return {**result, **names, "Len": result["CHAIR-Length"] / 100}


def test_recorded_captions(finder):
    assert len(cases("caption")) == 56
    for case in cases("caption"):
        reading, expected = finder.read(case["caption"]), case["lemma"]
        assert reading.tokens == case["tokens"]
        assert [one.category for one in reading.mentions] == expected["objects"], case["caption"]
        assert reading.length == expected["length"], case["caption"]


def test_recorded_corpora():
    assert len(cases("corpus")) == 7
    for case in cases("corpus"):
        images, candidates = case["images"], {}
        for row in case["candidates"]:
            candidates.setdefault(row["image_id"], []).append(row["caption"])
        chair = Chair({id_: image["instances"] for id_, image in images.items()})
        references = {id_: image["references"] for id_, image in images.items()}
        if 99 in candidates:  # The scripts take an unknown image for an empty one.
            with pytest.raises(capscore.InputError, match=r"1 of 2 images hold \(99\)"):
                capscore.score(candidates, metrics=chair)
            continue
        found = as_published(capscore.Scorer(references, chair).score(candidates))
        if case["lemma"] == "ZeroDivisionError":
            assert found == {**dict.fromkeys(found, 0), "Len": 0.03}
        else:
            assert found == pytest.approx(case["lemma"], abs=1e-12), case["note"]


@pytest.mark.parametrize("name", ["paint", "opera-llava"])
def test_real_paragraphs(name, finder):
    document = unpacked(name)
    rows, recorded = document["candidates"], document["lemma"]
    result = capscore.score(rows, metrics=Chair(recorded["truth"]))
    assert as_published(result) == pytest.approx(recorded["expected"], abs=1e-12)
    assert len(rows) == 500
    for number, (row, own) in enumerate(zip(rows, recorded["per_item"], strict=True)):
        assert [one.category for one in finder.read(row["caption"]).mentions] == own["objects"]
        false = len(own["hallucinated"])
        assert result.per_item["CHAIRs"][number] == (false > 0)
        assert result.per_item["CHAIRi"][number] == false / max(len(own["objects"]), 1)
        assert result.per_item["CHAIR-Length"][number] == own["length"]


def test_what_references_mention_is_in_the_published_truth(finder):
    truth = unpacked("truth-lemma")
    annotations = json.loads(shared("data/coco/references.json").read_bytes())["annotations"]
    mentions = 0
    for row in annotations[::5]:
        true = {truth["categories"][index] for index in truth["images"][str(row["image_id"])]}
        named = {one.category for one in finder.read(row["caption"]).mentions}
        assert named <= true, row
        mentions += len(named)
    assert mentions > 5000
