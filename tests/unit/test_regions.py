"""Boxes with captions: layouts, stops, groups and comparisons."""

import csv
import gzip
import itertools
import json
import math
import random

import numpy as np
import pandas
import pytest

import capscore
from capscore import InputError, ReadOptions, score_regions
from capscore.cli import main
from regions_oracle import corners, made_up, phrase

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")

PREDICTIONS, REFERENCES = made_up(24)
SIZED = {
    image: {"width": 800, "height": 600, "half": image % 2, "regions": rows}
    for image, rows in REFERENCES.items()
}
KITE = {"bbox": [10, 10, 100, 100], "caption": "a red kite", "score": 1}


@pytest.fixture(scope="module")
def expected():
    return dict(score_regions(PREDICTIONS, REFERENCES))


def changed(side, **changes):
    """Each row with some fields set by a function of it."""
    return {
        image: [{**row, **{name: to(row) for name, to in changes.items()}} for row in rows]
        for image, rows in side.items()
    }


def scaled(side, *factors):
    return changed(side, bbox=lambda row: np.multiply(row["bbox"], factors * 2).tolist())


def centred(row):
    x, y, width, height = row["bbox"]
    return [x + width / 2, y + height / 2, width, height]


def flat(side, id_field="image_id"):
    return [{id_field: image, **row} for image, rows in side.items() for row in rows]


def coco(rows):
    images = [{"id": image, "width": 800, "height": 600} for image in REFERENCES]
    return {"images": images, "annotations": [{"id": n, **row} for n, row in enumerate(rows)]}


def visual_genome(side):
    def region(row):
        box = dict(zip(("x", "y", "width", "height"), row["bbox"], strict=True))
        return {**box, "phrase": row["caption"]}

    return [{"id": image, "regions": list(map(region, rows))} for image, rows in side.items()]


def grit(side, scale=720 / 800):
    return [
        {"image_id": row["image_id"], "bbox": row["bbox"], "score": row["score"], "logit": 0.0}
        | {"object_descriptions": row["caption"]}
        for row in flat(scaled(side, scale, scale))
    ]


def outlined(row):
    left, top, right, bottom = corners(row)
    outline = [[left, top, right, top, right, bottom, left, bottom]]
    return {"image_id": row["image_id"], "segmentation": outline, "caption": row["caption"]}


def controlcap(side):
    return coco(
        {**outlined(row), "caption": "the truth", "extra_info": {"pred_result": row}}
        for row in flat(side)
    )


def in_columns(side):
    fields = {"boxes": "bbox", "scores": "score", "captions": "caption"}
    return {
        image: {name: np.array([row[field] for row in rows]) for name, field in fields.items()}
        for image, rows in side.items()
    }


def saved(folder, name, document):
    path = folder / name
    path.write_text(json.dumps(document))
    return path


def test_a_case_worked_by_hand():
    wall = {"bbox": [200, 10, 100, 100], "caption": "a brick wall"}
    half = {"bbox": [200, 10, 50, 100], "caption": "two buses", "score": 0.5}
    result = score_regions({1: [KITE, half]}, {1: [KITE, wall]})
    # The second box has an IoU of 0.5 and no right word. Without it, 50 levels of 100 are reached.
    assert dict(result) == pytest.approx({"mAP": 0.5, "Detection": (3 + 2 * 0.5) / 5})
    assert (result["Detection@0.5"], result["Detection@0.6"]) == (1, 0.5)
    assert result.signature.endswith("|tokenizer:whitespace|METEOR(version=1.5)|regions:densecap")


LAYOUTS = {
    "Visual Genome": (PREDICTIONS, visual_genome(REFERENCES)),
    "GRiT": (grit(PREDICTIONS), coco(flat(REFERENCES))),
    "GRiT, scaled back": (grit(PREDICTIONS, 1), coco(flat(REFERENCES))),
    "GRiT, scaled back, without sizes": (grit(PREDICTIONS, 1), visual_genome(REFERENCES)),
    "GRiT and DenseCap's frame": (grit(PREDICTIONS), scaled(REFERENCES, 0.9, 0.9)),
    "ControlCap": (controlcap(PREDICTIONS), coco(map(outlined, flat(REFERENCES)))),
    "rows that a sampler repeats": (flat(PREDICTIONS) + flat({0: PREDICTIONS[0]}), REFERENCES),
    "names that say their side": (
        changed(
            PREDICTIONS,
            predicted_bbox=lambda row: row["bbox"],
            generated=lambda row: row["caption"],
            bbox=lambda row: [1, 2, 3, 4],
            caption=lambda row: "the truth",
        ),
        changed(REFERENCES, gt_caption=lambda row: row["caption"], caption=lambda row: "a guess"),
    ),
    "rows": (flat(PREDICTIONS), flat(REFERENCES, "img_id")),
    "entries": ({"predictions": PREDICTIONS}, SIZED),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_published_layouts(layout, expected, tmp_path):
    paths = [saved(tmp_path, f"{n}.json", side) for n, side in enumerate(LAYOUTS[layout])]
    for sides in LAYOUTS[layout], paths:
        result = score_regions(*sides)
        assert (dict(result), result.warnings) == (pytest.approx(expected, abs=1e-12), [])
        compared = capscore.compare({"one": sides[0]}, sides[1], resamples=10)
        assert compared["one"]["mAP"].score == result["mAP"]


def test_files_as_people_save_them(expected, tmp_path):
    rows, frame = flat(PREDICTIONS), pandas.DataFrame(flat(PREDICTIONS))
    lines = "\ufeff" + "".join(json.dumps(row) + "\r\n" for row in rows)
    (tmp_path / "lines.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    frame.to_csv(tmp_path / "rows.csv", sep=";", encoding="utf-16")
    frame.to_parquet(tmp_path / "rows.parquet")
    for shard in range(2):
        saved(tmp_path, f"rank{shard}.json", rows[shard::2])
    files = [
        tmp_path / name for name in ("lines.jsonl.gz", "rows.csv", "rows.parquet", "rank*.json")
    ]
    for given in *files, frame, iter(rows), in_columns(PREDICTIONS):
        assert dict(score_regions(given, REFERENCES)) == expected


def test_conventions_and_fields_can_be_named(expected):
    thousandths = changed(scaled(PREDICTIONS, 1000 / 800, 1000 / 600), bbox=corners)
    result = score_regions(thousandths, SIZED, predicted="xyxy/1000")
    assert dict(result) == pytest.approx(expected)
    assert result.signature.endswith("|predicted:xyxy/1000")
    own = flat(changed(PREDICTIONS, mine=lambda row: row["caption"], caption=lambda row: ""), "pic")
    read = ReadOptions(id_field="pic", caption_field="mine")
    assert dict(score_regions(own, REFERENCES, read=read)) == expected


@pytest.mark.parametrize("name", ["scores", "conf", "logit", "pred_score"])
def test_other_names_of_a_score(name, expected):
    rows = pandas.DataFrame(flat(PREDICTIONS)).rename(columns={"score": name})
    columns = {
        image: {"boxes": own["boxes"], "captions": own["captions"], name: own["scores"]}
        for image, own in in_columns(PREDICTIONS).items()
    }
    for given in rows, columns:
        assert dict(score_regions(given, REFERENCES)) == expected


def test_a_file_of_the_images_sizes_mends_grits_frame(expected, tmp_path):
    sizes = [{"image_id": n, "width": 800, "height": 600, "url": "x"} for n in range(40)]
    regions = saved(tmp_path, "region_descriptions.json", visual_genome(REFERENCES))
    result = score_regions(grit(PREDICTIONS), [saved(tmp_path, "image_data.json", sizes), regions])
    assert (dict(result), result.warnings) == (pytest.approx(expected), [])


def weak_system(error, images=60):
    """Boxes that are off by about this share of their size, in images of several sizes."""
    chance, predictions, references = np.random.default_rng(0), {}, {}
    for image in range(images):
        size = np.array([1, 0.75]) * [500, 640, 1024][image % 3]
        lengths = chance.uniform(0.08, 0.4, (20, 2)) * size
        starts = chance.random((20, 2)) * (size - lengths)
        moved = np.clip(starts + lengths * chance.normal(0, error, (20, 2)), 0, size - lengths)
        wanted, found = (
            [{**KITE, "bbox": box} for box in np.hstack([own, lengths]).tolist()]
            for own in (starts, moved)
        )
        predictions[image] = changed({0: found}, longer=lambda row, size=size: size[0])[0]
        references[image] = {"width": size[0], "height": size[1], "regions": wanted}
    return predictions, references


def in_720(row):
    return (np.array(row["bbox"]) * 720 / row["longer"]).tolist()


@pytest.mark.parametrize(
    ("box", "cause"),
    [(corners, "--predicted xyxy"), (centred, "--predicted cxcywh"), (in_720, "side were 720")],
)
def test_a_weak_system_in_another_frame_stops(box, cause):
    predictions, references = weak_system(0.45)
    assert score_regions(predictions, references).warnings == []
    with pytest.raises(InputError, match=cause):
        score_regions(changed(predictions, bbox=box), references)


def test_blind_guesses_and_steady_errors_are_scored():
    predictions, references = weak_system(0.1)
    chance = np.random.default_rng(1)
    for box in [
        lambda row: chance.uniform(0, 200, 4).tolist(),
        lambda row: (row["longer"] * np.array([0.25, 0.2, 0.5, 0.4])).tolist(),
        lambda row: np.multiply(row["bbox"], [1, 1, 2, 2]).tolist(),
        lambda row: np.multiply(row["bbox"], [1, 1, 0.5, 0.5]).tolist(),
    ]:
        assert score_regions(changed(predictions, bbox=box), references)["Detection"] < 0.1


def test_a_weak_grit_is_scaled_back_once():
    predictions, references = weak_system(0.6)
    wanted = score_regions(predictions, references)["mAP"]
    as_grit = changed(predictions, object_descriptions=lambda row: row["caption"])
    framed = changed(as_grit, bbox=in_720)
    for given in as_grit, framed:
        assert score_regions(given, references)["mAP"] == pytest.approx(wanted)
    options = {"predicted": "xywh", "allow": "boxes"}
    plain = score_regions(changed(predictions, bbox=in_720), references, **options)["mAP"]
    assert score_regions(framed, references, **options)["mAP"] == plain < wanted


def test_commands_for_captions_name_the_task(tmp_path):
    with pytest.raises(InputError, match="regions of images, and report reads only captions"):
        capscore.report([PREDICTIONS], REFERENCES, output=tmp_path / "report.html")
    with pytest.raises(InputError, match="regions of images, and diagnose reads only captions"):
        capscore.diagnose([PREDICTIONS], REFERENCES)


def test_controlcap_rows_without_a_result_are_no_predictions(expected):
    document = controlcap(PREDICTIONS)
    document["annotations"] += [outlined(row) for row in flat(REFERENCES)]
    result = score_regions(document, REFERENCES)
    assert dict(result) == pytest.approx(expected)
    assert "192 rows have no" in result.warnings[0]


@pytest.mark.parametrize(
    ("predictions", "references", "cause"),
    [
        (changed(PREDICTIONS, bbox=corners), REFERENCES, "add --predicted xyxy"),
        (PREDICTIONS, changed(REFERENCES, bbox=corners), "add --reference xyxy"),
        (*(changed(one, bbox=corners) for one in (PREDICTIONS, REFERENCES)), "On both sides"),
        (changed(PREDICTIONS, bbox=centred), REFERENCES, "add --predicted cxcywh"),
        (scaled(PREDICTIONS, 1 / 800, 1 / 600), REFERENCES, "look like fractions"),
        (scaled(PREDICTIONS, 1000 / 800, 1000 / 600), SIZED, "add --predicted xywh/1000"),
        (scaled(PREDICTIONS, 0.9, 0.9), SIZED, "longer side were 720"),
        (scaled(PREDICTIONS, 2, 2), REFERENCES, "scaled by about 0.49"),
        (scaled(made_up(24, seed=5)[0], 3, 3), SIZED, "wholly outside their image"),
        (scaled(PREDICTIONS, -1, 1), REFERENCES, "288 of 288 boxes have a negative size"),
        (grit(PREDICTIONS), visual_genome(REFERENCES), "the layout is GRiT's"),
    ],
)
def test_boxes_that_cannot_be_meant_stop(predictions, references, cause, tmp_path):
    with pytest.raises(InputError, match=f"{cause}.*--allow boxes"):
        score_regions(predictions, references, output=tmp_path / "images.csv")
    assert list(tmp_path.iterdir()) == []
    assert "allow:boxes" in score_regions(predictions, references, allow="boxes").signature


@pytest.mark.parametrize("images", [1, 3, 40])
def test_poor_systems_are_scored(images):
    def moved(step):
        return lambda row: np.add(row["bbox"], [step, step, 0, 0]).tolist()

    for seed in range(5):
        predictions, references = made_up(images, seed=seed)
        exact = changed(references, score=lambda row: 1)
        for system in [
            made_up(images, seed=seed, skill=0)[0],
            *(changed(one, bbox=moved(n)) for one in (exact, predictions) for n in (-20, 30, 900)),
            changed(predictions, bbox=lambda row: [0, 0, 800, 600]),
            changed(predictions, bbox=lambda row: [0, 0, 1, 1]),
            changed(exact, bbox=lambda row: np.multiply(row["bbox"], [1, 1, 0.5, 0.5]).tolist()),
        ]:
            assert score_regions(system, references)["Detection"] < 0.7


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({**KITE, "bbox": [1, 2, math.nan, 4]}, "its box .* holds NaN"),
        ({**KITE, "bbox": [1, 2, 3]}, "its box has 3 numbers"),
        ({**KITE, "bbox": "wide"}, "its box, 'wide', is not made of numbers"),
        ({**KITE, "score": math.nan}, "its score is nan"),
        ({"bbox": [1, 2, 3, 4], "caption": "a kite"}, "its score is None"),
        ({**KITE, "caption": None}, "it has no caption"),
        ({"caption": "a kite", "score": 1}, "it has no box"),
        (7, "it is 7"),
    ],
)
def test_a_bad_row_is_named(row, message):
    with pytest.raises(InputError, match=f"the predictions, item 'b', row 2: {message}"):
        score_regions({"a": [KITE], "b": [KITE, row]}, {"a": [KITE], "b": [KITE]})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"protocol": "2018"}, "protocol must be one of"),
        ({"protocol": "vote2cap"}, "are in 2 dimensions"),
        ({"metrics": "cider"}, "--metrics does not apply"),
        ({"thresholds": [0.5]}, "--thresholds does not apply"),
        ({"protocol": "scan2cap", "predicted": "xyxy"}, "--predicted does not apply"),
        ({"read": ReadOptions(split="test")}, "--split does not apply"),
        ({"read": ReadOptions(id_field="pic")}, "no input has a field 'pic'"),
        ({"read": ReadOptions(sheet="one")}, "--sheet does not apply"),
        ({"by": "place"}, "there is no field 'place'"),
        ({"by": "caption"}, "differ in 'caption'"),
    ],
)
def test_options_that_cannot_apply_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        score_regions(PREDICTIONS, REFERENCES, **options)


def test_images_without_predictions_are_left_out_with_a_remark():
    some = {image: PREDICTIONS[image] for image in range(20)}
    result = score_regions({**some, 20: [], 21: None, 99: [KITE]}, REFERENCES)
    assert dict(result) == dict(score_regions(some, {image: REFERENCES[image] for image in some}))
    assert (result.ids, result.unused_references) == (list(some), 4)
    assert "1 images (99) have no references" in result.warnings[0]
    assert "4 of 24 reference images (20, 21, 22 and others) have no" in result.warnings[1]
    with pytest.raises(InputError, match="no candidate for 1 of the items"):
        score_regions({**PREDICTIONS, 3: []}, REFERENCES, complete=True)


def test_captions_go_through_the_doubts(tmp_path):
    blank = {**PREDICTIONS, 5: [{**KITE, "caption": " "}]}
    assert "1 of 277 predicted captions are empty" in score_regions(blank, SIZED).warnings[0]
    marked = changed(PREDICTIONS, caption=lambda row: row["caption"] + " </s>")
    with pytest.raises(InputError, match="--allow markers"):
        score_regions(marked, REFERENCES)
    odd = {image: (marked if image % 2 and image > 2 else PREDICTIONS)[image] for image in marked}
    assert "the marker </s>" in score_regions(odd, SIZED).warnings[0]
    with pytest.raises(InputError, match="group 1: most candidates hold the marker"):
        score_regions(odd, SIZED, by="half")
    words = ["ein hund läuft", "eine frau schwimmt", "der junge klettert", "zwei männer reiten"]
    german = {n: [{**KITE, "caption": f"{text} auf der Wiese"}] for n, text in enumerate(words)}
    with pytest.raises(InputError, match="mAP rests on METEOR"):
        score_regions(german, german)
    path = saved(tmp_path, "both.json", REFERENCES)
    with pytest.raises(InputError, match="scored against itself"):
        score_regions(path, path)


def test_groups_and_images_are_corpora_of_their_own(tmp_path):
    path = tmp_path / "images.csv"
    result = score_regions(PREDICTIONS, SIZED, by="half", output=path, keep="half", details=True)
    for half, group in result.groups.items():
        alone = score_regions({n: own for n, own in PREDICTIONS.items() if n % 2 == half}, SIZED)
        assert (dict(group), group.ids) == (dict(alone), alone.ids)
    last = list(csv.DictReader(path.read_text().splitlines()))[-1]
    alone = score_regions({23: PREDICTIONS[23]}, SIZED)
    assert (last["id"], last["half"], float(last["mAP@0.4"])) == ("23", "1", alone["mAP@0.4"])


def test_a_comparison(expected):
    poor = [made_up(24, skill=0.3, variant=n)[0] for n in (1, 2)]
    systems = {"good": [PREDICTIONS], "same": [PREDICTIONS] * 3, "poor": poor}
    found = capscore.compare(systems, SIZED, runs=True, by="half", resamples=999)
    assert (found["same"]["mAP"].difference, found["same"]["mAP"].p) == (0, 1)
    worse, mean = found["poor"]["mAP"], np.mean([score_regions(one, SIZED)["mAP"] for one in poor])
    assert (worse.score, worse.difference) == pytest.approx((mean, mean - expected["mAP"]))
    assert (worse.p, worse.low < mean < worse.high, worse.difference_high < 0) == (
        0.001,
        True,
        True,
    )
    groups = score_regions(PREDICTIONS, SIZED, by="half").groups
    assert found.groups[1]["good"]["mAP"].score == groups[1]["mAP"]
    assert "24 images" in found.to_text()


def test_images_of_one_unit_are_drawn_together():
    copies = [{(n, c): side[n] for n in side for c in range(4)} for side in (PREDICTIONS, SIZED)]

    def width(**options):
        found = capscore.compare({"a": copies[0]}, copies[1], resamples=500, **options)["a"]["mAP"]
        return found.high - found.low

    assert 1.7 < width(resample_by={id_: id_[0] for id_ in copies[0]}) / width() < 2.6


def test_leaving_out_hard_images_is_no_gain():
    scores = score_regions(PREDICTIONS, REFERENCES).per_item["mAP"]
    easy = {n: own for n, own in PREDICTIONS.items() if scores[n] > np.median(scores)}
    found = capscore.compare({"all": PREDICTIONS, "easy": easy}, REFERENCES, resamples=99)
    assert found["easy"]["mAP"].score == score_regions(easy, REFERENCES)["mAP"]
    assert found["easy"]["mAP"].score > found["all"]["mAP"].score
    assert (found["easy"]["mAP"].difference, found["easy"]["mAP"].p) == (0, 1)
    assert any("their difference over the 12 that both" in one for one in found.warnings)


def test_captions_of_given_regions_are_still_compared_as_captions():
    references = [{"region_id": n, **row} for n, row in enumerate(flat(REFERENCES))]
    read = ReadOptions(id_field="region_id")
    for system in references, {row["region_id"]: "a dog" for row in references}:
        found = capscore.compare({"a": system}, references, "bleu", read=read, resamples=10)
        assert "BLEU-4" in found["a"]


def test_a_named_tokenizer_is_used_on_both_roads():
    raw = changed(REFERENCES, caption=lambda row: row["caption"].capitalize() + ".")
    clean = score_regions(PREDICTIONS, REFERENCES)["mAP"]
    as_given = score_regions(PREDICTIONS, raw)
    assert as_given["mAP"] != clean
    assert "full stops attached" in as_given.warnings[0]
    assert score_regions(PREDICTIONS, raw, tokenizer="ptb")["mAP"] == clean
    found = capscore.compare({"a": PREDICTIONS}, raw, tokenizer="ptb", resamples=10)
    assert found["a"]["mAP"].score == clean


def made_up_scenes(scenes=12, seed=0):
    chance = random.Random(seed)
    predictions, references = {}, {}
    for scene in (f"scene{n:04}_00" for n in range(scenes)):
        predictions[scene], references[scene] = [], []
        for _ in range(chance.randint(2, 7)):
            box = [chance.randint(-24, 24) / 8 for _ in "xy"] + [chance.randint(2, 9) / 8]
            box += [chance.randint(3, 12) / 8 for _ in "xyz"]
            captions = [f"{phrase(chance)} ." for _ in range(2)]
            references[scene].append({"box": box, "captions": captions})
            near = [number + chance.randint(-3, 3) / 32 for number in box]
            caption = chance.choice([captions[0], f"{phrase(chance)} ."])
            predictions[scene] += [{"box": near, "caption": caption}] * chance.choice([1, 1, 2])
    return predictions, references


FOUND, OBJECTS = made_up_scenes()
PROTOCOLS_3D = ["vote2cap", "scan2cap"]


def eight_corners(row):
    centre, size = np.split(np.array(row["box"]), 2)
    return (centre + size / 2 * list(itertools.product([1, -1], repeat=3))).tolist()


def scanrefer(with_boxes):
    return [
        {"scene_id": scene, "object_id": str(n), "object_name": "thing", "ann_id": str(m)}
        | {"description": caption.upper(), "token": caption.split()}
        | ({"bbox": eight_corners(row)} if with_boxes else {})
        for scene, rows in OBJECTS.items()
        for n, row in enumerate(rows)
        for m, caption in enumerate(row["captions"])
    ]


def test_a_scene_worked_by_hand():
    chair = {"box": [0, 0, 0, 1, 1, 1], "captions": ["a chair"]}
    door = {"box": [4, 0, 0, 1, 1, 2], "captions": ["a door " + "very " * 40]}
    found = [{"box": [0, 0, 0, 0.5, 1, 1], "caption": "a chair"}] * 3
    sides = {"one": found, "other": []}, {"one": [chair], "other": [door]}

    def missed(length):
        """The ROUGE-L of "sos eos"."""
        return (1 + 1.2**2) * (2 / length) / (2 / length + 1.2**2)

    papers = score_regions(*sides, "rouge-l", protocol="vote2cap")
    assert papers.per_item["ROUGE-L@0.25"] == pytest.approx([1, missed(32)])
    assert papers["ROUGE-L@0.5"] == pytest.approx((missed(4) + missed(32)) / 2)
    assert papers.signature.endswith("|regions:vote2cap(IoU=0.25/0.5)")
    assert "Their objects count as missed" in papers.warnings[0]
    benchmark = score_regions(*sides, "rouge-l", protocol="scan2cap", thresholds=0.5)
    shares = {"ROUGE-L@0.5-P": 1 / 3, "ROUGE-L@0.5-R": 1 / 2}
    assert (dict(benchmark), dict(benchmark.details)) == ({"ROUGE-L@0.5": 2 / 5}, shares)


def test_matched_objects_are_an_ordinary_corpus():
    exact = changed(OBJECTS, caption=lambda row: row["captions"][0].replace("a ", "the "))
    candidates = [f"sos {row['caption']} eos" for row in flat(exact)]
    references = [[f"sos {one} eos" for one in row["captions"]] for row in flat(exact)]
    metrics = "bleu,meteor,rouge-l,cider,meteor-2005,length"
    plain = capscore.score(candidates, references, metrics, tokenizer="verbatim")
    found = score_regions(exact, OBJECTS, metrics, protocol="vote2cap", thresholds=[0.5])
    assert dict(found) == pytest.approx({f"{key}@0.5": score for key, score in plain.items()})


@pytest.mark.parametrize("protocol", PROTOCOLS_3D)
def test_published_layouts_of_scenes(protocol, tmp_path):
    wanted = dict(score_regions(FOUND, OBJECTS, protocol=protocol))
    submission = changed(FOUND, box=eight_corners, caption=lambda r: f"sos {r['caption']} eos")
    boxes = [
        {"scene_id": scene, "object_id": n, "bbox": row["box"]}
        for scene, rows in {**OBJECTS, "undescribed": FOUND["scene0000_00"]}.items()
        for n, row in enumerate(rows)
    ]
    apart = [saved(tmp_path, "rows.json", scanrefer(False)), saved(tmp_path, "boxes.json", boxes)]
    by_axis = changed(OBJECTS, box=lambda row: np.transpose(eight_corners(row)))
    pandas.DataFrame(scanrefer(True)).to_csv(tmp_path / "rows.csv")
    for references in scanrefer(True), apart, by_axis, tmp_path / "rows.csv":
        result = score_regions(submission, references, protocol=protocol)
        assert (dict(result), result.warnings) == (pytest.approx(wanted), [])
    with pytest.raises(InputError, match="ScanRefer's own rows have none"):
        score_regions(FOUND, apart[0], protocol=protocol)
    matched = {"scene0000_00|1|chair": ["sos a chair eos"]}
    with pytest.raises(InputError, match="capscore score --tokenizer verbatim"):
        score_regions(matched, matched, protocol=protocol)


@pytest.mark.parametrize(
    ("box", "cause"),
    [
        (lambda row: np.multiply(row["box"], 100), "scaled by about 0.01"),
        (lambda row: np.take(row["box"], [0, 2, 1, 3, 5, 4]), "y and z changed places"),
        (lambda row: np.ravel(eight_corners(row)[::-7]), "negative size"),
    ],
)
def test_scenes_in_another_frame_stop(box, cause):
    with pytest.raises(InputError, match=cause):
        score_regions(changed(FOUND, box=box), OBJECTS, protocol="vote2cap")


def test_remarks_on_scenes():
    far = changed(FOUND, box=lambda row: np.add(row["box"], [50, 0, 0, 0, 0, 0]))
    assert "hardly any reference" in score_regions(far, OBJECTS, protocol="vote2cap").warnings[0]
    raw = changed(FOUND, caption=lambda row: row["caption"].replace(" .", "."))
    assert "--tokenizer ptb" in score_regions(raw, OBJECTS, protocol="vote2cap").warnings[0]
    assert score_regions(raw, OBJECTS, protocol="vote2cap", tokenizer="ptb").warnings == []


@pytest.mark.parametrize("protocol", PROTOCOLS_3D)
def test_scenes_are_grouped_and_resampled_whole(protocol):
    by = {scene: n % 2 for n, scene in enumerate(OBJECTS)}
    result = score_regions(FOUND, OBJECTS, protocol=protocol, by=by)
    sides = ({scene: side[scene] for scene in by if by[scene]} for side in (FOUND, OBJECTS))
    assert dict(result.groups[1]) == dict(score_regions(*sides, protocol=protocol))
    systems = {"found": FOUND, "dull": changed(FOUND, caption=lambda row: "a thing .")}
    found = capscore.compare(systems, OBJECTS, protocol=protocol, by=by)
    assert found.groups[1]["found"]["CIDEr@0.5"].score == result.groups[1]["CIDEr@0.5"]
    assert found["dull"]["CIDEr@0.25"].p == 2 / 2**12
    with pytest.raises(InputError, match="need --protocol vote2cap or scan2cap"):
        capscore.compare(systems, OBJECTS)


def test_the_commands(expected, tmp_path, capsys):
    files = [str(saved(tmp_path, f"{n}.json", one)) for n, one in enumerate(LAYOUTS["GRiT"])]
    assert main(["regions", *files, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["scores"] == pytest.approx(expected)
    assert main(["compare", files[0], "--references", files[1], "--protocol", "python"]) == 0
    assert "tokenizer:whitespace|METEOR(version=1.5)|regions:python" in capsys.readouterr().out
    files = [str(saved(tmp_path, f"{n}.json", one)) for n, one in enumerate((FOUND, OBJECTS))]
    assert main(["regions", *files, "--protocol", "vote2cap", "--metrics", "cider"]) == 0
    assert "12 scenes" in capsys.readouterr().out
    assert main(["regions", *files]) == 2
    assert "--protocol vote2cap or scan2cap" in capsys.readouterr().err
