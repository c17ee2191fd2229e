"""The native matching and ranking against plain Python, and resampling against scoring afresh."""

import itertools
import random
from functools import cache

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

import capscore
import regions_oracle
from capscore._native import Boxes
from capscore.tasks.regions import IMAGES
from capscore.tasks.task import Request
from regions_oracle import iou, made_up, phrase

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")

PROTOCOLS = ["densecap", "python"]


@cache
def _meteor(caption, others):
    return capscore.score([caption], [others], "meteor", tokenizer="whitespace").per_item["METEOR"]


def meteor(caption, others):
    return _meteor(caption, tuple(others))[0]


def on_a_grid(seed):
    """Boxes on a coarse grid, where overlaps and scores often tie and some boxes have no area."""
    chance = random.Random(seed)
    phrases = [phrase(chance) for _ in range(4)]

    def row():
        box = [chance.randint(0, 2) for _ in "xy"] + [chance.choice([0, 2, 5, 6, 7]) for _ in "wh"]
        return {"bbox": box, "caption": chance.choice(phrases), "score": chance.randint(-1, 2)}

    def side(fewest):
        return {image: [row() for _ in range(chance.randint(fewest, 14))] for image in range(4)}

    predictions = side(0)
    return dict(chance.sample(list(predictions.items()), 4)), side(1)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_map_is_that_of_a_plain_loop(protocol):
    for sides in [*map(on_a_grid, range(40)), made_up(80, 10, 20), made_up(30, 10, 40, skill=0.2)]:
        found = capscore.score_regions(*sides, protocol=protocol, allow="boxes")
        assert dict(found) == pytest.approx(
            regions_oracle.score(*sides, protocol, meteor), abs=1e-12
        )


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_every_exact_recall_is_rounded_as_the_program_rounds_it(protocol):
    rows = [{"bbox": [20 * n, 0, 10, 10], "caption": "a cup", "score": -n} for n in range(100)]
    images = {found: rows[:found] for found in range(1, 101)}
    result = capscore.score_regions(images, dict.fromkeys(images, rows), protocol=protocol)
    expected = [regions_oracle.average_precision([True] * n, 100, protocol) for n in images]
    assert result.per_item["Detection"] == pytest.approx(expected, abs=1e-12)
    assert expected[49] == pytest.approx({"densecap": 0.5, "python": 0.51}[protocol])


def cuboids(chance, count):
    lows = [[chance.uniform(0, 2) for _ in "xyz"] for _ in range(count)]
    return [low + [start + chance.uniform(0.5, 2) for start in low] for low in lows]


def match_objects(objects, predictions, protocol):
    first, second = (Boxes(np.ravel(one), 3, [len(one)]) for one in (objects, predictions))
    return first.match_objects(second, protocol, 1)


def test_an_object_keeps_the_best_of_the_predictions_that_pick_it():
    chance = random.Random(0)
    for _ in range(200):
        objects, predictions = (cuboids(chance, chance.randint(1, 9)) for _ in range(2))
        predictions.append(predictions[0])
        expected = [(-1, 0)] * len(objects)
        for number, prediction in enumerate(predictions):
            overlaps = [iou(one, prediction) for one in objects]
            pick = int(np.argmax(overlaps))
            if overlaps[pick] > expected[pick][1]:
                expected[pick] = number, overlaps[pick]
        partners, overlaps = match_objects(objects, predictions, "vote2cap")
        assert list(partners) == [number for number, _ in expected]
        assert overlaps == pytest.approx([overlap for _, overlap in expected], abs=1e-6)


def test_the_benchmark_pairs_objects_as_scipy_does():
    def volume(box):
        return np.prod(np.subtract(box[3:], box[:3]))

    def fit(one, other):
        around = [*np.minimum(one, other)[:3], *np.maximum(one, other)[3:]]
        return (volume(one) + volume(other)) / volume(around)

    chance = random.Random(1)
    for _ in range(150):
        objects, predictions = (cuboids(chance, chance.randint(1, 14)) for _ in range(2))
        fits = [[fit(one, other) for other in predictions] for one in objects]
        expected = np.zeros(len(objects), int)
        rows, columns = linear_sum_assignment(fits, maximize=True)
        expected[rows] = columns
        partners, overlaps = match_objects(objects, predictions, "scan2cap")
        assert list(partners) == list(expected)
        plain = [iou(one, predictions[n]) for one, n in zip(objects, expected, strict=True)]
        assert overlaps == pytest.approx(plain, abs=1e-6)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_weights_give_the_scores_of_the_drawn_images(protocol):
    predictions, references = made_up(120, 10, 20)
    request = Request({"one": [predictions]}, references, options={"protocol": protocol})
    (whole,) = IMAGES.line_up(request).systems["one"][0](None).wholes
    chance = np.random.default_rng(0)
    for size in 1, 7, 120, 400:
        drawn = chance.integers(120, size=size)
        weights = np.bincount(drawn, minlength=120).astype(np.uint32)
        sides = (
            {n: side[image] for n, image in enumerate(drawn)} for side in (predictions, references)
        )
        afresh = capscore.score_regions(*sides, protocol=protocol)
        (found,) = whole.corpora[0].scores(weights, 2).tolist()
        assert found == pytest.approx([afresh[key.name] for key in whole.keys], abs=1e-12)


def test_intervals_are_those_of_a_plain_bootstrap():
    systems = [made_up(30, 4, 5, skill=0.7 + 0.1 * n, variant=n)[0] for n in range(2)]
    references = made_up(30, 4, 5)[1]
    found = capscore.compare(systems, references, confidence=0.8)["system 1"]["mAP"]
    chance, samples = np.random.default_rng(0), []
    for drawn in chance.integers(30, size=(150, 30)):
        *sides, wanted = (dict(enumerate(map(one.get, drawn))) for one in (*systems, references))
        samples.append([capscore.score_regions(one, wanted)["mAP"] for one in sides])
    first, second = np.transpose(samples)
    for values, ends in [
        (second, (found.low, found.high)),
        (second - first, (found.difference_low, found.difference_high)),
    ]:
        low, high = np.quantile(values, [0.1, 0.9])
        assert ends == pytest.approx((low, high), abs=0.12 * (high - low))


def by_rank(predictions, turn):
    """The predictions, scored by their places. In a tie, the system of the earlier `turn` leads."""
    rows = sorted(itertools.chain(*predictions.values()), key=lambda row: -row["score"])
    places = {row["score"]: place for place, row in enumerate(rows)}
    return {
        image: [{**row, "score": -2 * places[row["score"]] - turn} for row in own]
        for image, own in predictions.items()
    }


def test_p_is_the_share_of_all_swaps_that_are_as_far_apart():
    systems = [made_up(6, skill=0.6 + 0.2 * n, variant=n)[0] for n in range(2)]
    references, ranked = made_up(6)[1], [by_rank(one, n) for n, one in enumerate(systems)]

    def mixed(swaps):
        predictions = {image: ranked[side][image] for image, side in enumerate(swaps)}
        return capscore.score_regions(predictions, references)["mAP"]

    scores = list(map(mixed, itertools.product([0, 1], repeat=6)))
    gaps = np.abs(np.subtract(scores, scores[::-1]))
    expected = np.mean(gaps >= gaps[0] - 1e-12)
    assert 2 / 64 < expected < 1
    assert capscore.compare(systems, references)["system 1"]["mAP"].p == expected


def test_p_does_not_depend_on_the_scale_of_a_systems_scores():
    (first, references), (second, _) = made_up(40), made_up(40, variant=1)
    logits = {
        n: [{**row, "score": 9 + 5 * row["score"]} for row in own] for n, own in second.items()
    }
    found = capscore.compare({"a": first, "b": second, "c": logits}, references, resamples=500)
    assert 0.01 < found["b"]["mAP"].p == found["c"]["mAP"].p < 1


def test_equal_systems_seldom_differ():
    p_values = []
    for seed in range(100):
        (first, references), (second, _) = (made_up(15, 4, 6, seed, variant=n) for n in range(2))
        found = capscore.compare([first, second], references, resamples=199, seed=seed)
        p_values.append(found["system 1"]["mAP"].p)
    assert np.mean(np.array(p_values) <= 0.05) <= 0.11
    assert 0.4 < np.mean(p_values) < 0.6
