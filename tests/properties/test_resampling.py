"""Intervals and p-values against scipy, against rescoring, and against chance."""

import itertools
import random

import numpy as np
import pytest
from scipy import stats

import capscore
from capscore import _native
from capscore.analysis.significance import holm
from corpora import generate

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")


def two_systems(items, seed=0):
    first, references = generate(items, seed)
    return {"first": first, "second": generate(items, seed + 1000)[0]}, references


def test_intervals_agree_with_scipy():
    systems, references = two_systems(300)
    comparison = capscore.compare(systems, references, "cider", confidence=0.9)
    first, second = (result.per_item["CIDEr"] for result in comparison.results.values())
    ours = comparison["second"]["CIDEr"]
    for values, ends in [
        (second, (ours.low, ours.high)),
        (second - first, (ours.difference_low, ours.difference_high)),
    ]:
        low, high = stats.bootstrap(
            (values,), np.mean, confidence_level=0.9, method="percentile", rng=0
        ).confidence_interval
        assert ends == pytest.approx((low, high), abs=0.03 * (high - low))


@pytest.mark.parametrize("items", [11, 150])
def test_p_values_agree_with_scipy(items):
    systems, references = two_systems(items, seed=3)
    comparison = capscore.compare(systems, references, "rouge-l")
    first, second = (result.per_item["ROUGE-L"] for result in comparison.results.values())
    theirs = stats.permutation_test((second - first,), np.mean, permutation_type="samples", rng=0)
    tolerance = 1e-12 if items == 11 else 0.03
    assert comparison["second"]["ROUGE-L"].p == pytest.approx(theirs.pvalue, abs=tolerance)


@pytest.mark.parametrize("seed", range(3))
def test_exact_p_values_equal_those_of_scoring_every_swap(seed):
    systems, references = two_systems(6, seed)
    metrics = "bleu,meteor,rouge-l,cider"
    scorer = capscore.Scorer(references, metrics)
    pairs = list(zip(*systems.values(), strict=True))
    gaps = []
    for swaps in itertools.product([0, 1], repeat=len(pairs)):
        one, other = (
            scorer.score([pair[swap ^ side] for pair, swap in zip(pairs, swaps, strict=True)])
            for side in (0, 1)
        )
        gaps.append({key: abs(one[key] - other[key]) for key in one})
    for key, estimate in capscore.compare(systems, references, metrics)["second"].items():
        extreme = sum(gap[key] >= gaps[0][key] * (1 - 1e-9) for gap in gaps)
        assert estimate.p == extreme / len(gaps), key


def test_corpus_formulas_are_applied_to_each_resample():
    """With two items, a resample is one of them twice or both, and the ends are those scores."""
    candidates = ["a dog runs in the park", "the cat sits"]
    references = [["a dog runs in a park"], ["the small cat sits on a mat"]]
    metrics = "bleu,meteor"
    drawn = [
        capscore.score([candidates[n] for n in draw], [references[n] for n in draw], metrics)
        for draw in ([0, 0], [0, 1], [1, 1])
    ]
    for key, estimate in capscore.compare([candidates], references, metrics)["baseline"].items():
        scores = [result[key] for result in drawn]
        assert (estimate.low, estimate.high) == pytest.approx((min(scores), max(scores))), key


def test_random_halves_of_the_same_outputs_rarely_differ():
    systems, references = two_systems(120)
    pairs = list(zip(*systems.values(), strict=True))
    found = {key: [] for key in ("BLEU-1", "BLEU-4", "METEOR", "ROUGE-L", "CIDEr")}
    for seed in range(200):
        chance = random.Random(seed)
        halves = list(zip(*(chance.sample(pair, 2) for pair in pairs), strict=True))
        estimates = capscore.compare(
            halves, references, "bleu,meteor,rouge-l,cider", resamples=399, seed=seed, threads=1
        )["system 1"]
        for key, values in found.items():
            values.append(estimates[key].p)
    for key, values in found.items():
        assert 0.02 <= np.mean(np.array(values) < 0.05) <= 0.09, key


def test_differences_that_tie_on_paper_are_counted():
    """In floats, 0.1 + 0.2 - 0.3 + 0.3 is not the same as -0.1 - 0.2 + 0.3 + 0.3."""
    baseline, system = (_native.Rows(1, row) for row in ([0, 0, 0.3, 0], [0.1, 0.2, 0, 0.3]))
    sums = [abs(np.dot(signs, [1, 2, 3, 3])) for signs in itertools.product([1, -1], repeat=4)]
    found = _native.permutation_test([(_native.Formula.mean(1), baseline)], [system], 99, 0, 1)
    assert found == [sum(value >= 3 for value in sums) / 16]


def test_only_the_seed_changes_the_draws():
    systems, references = two_systems(200)

    def cider(systems, metrics="cider", **options):
        return capscore.compare(systems, references, metrics, resamples=500, **options)["second"][
            "CIDEr"
        ]

    usual = cider(systems, threads=1)
    assert cider(systems, threads=3) == usual
    assert cider(systems, seed=1).low != usual.low
    wider = cider({**systems, "third": systems["first"]}, "bleu,cider")
    assert (wider.low, wider.high, wider.p) == (usual.low, usual.high, usual.p)
    alone = cider({"second": systems["second"]})
    assert (alone.low, alone.high) == (usual.low, usual.high)


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.7]) == [1.0, 1.0]
    assert holm([0.02, np.nan, 0.5]) == pytest.approx([0.04, np.nan, 0.5], nan_ok=True)


def test_intervals_of_related_items_cover_the_truth_only_if_resampled_together():
    """Videos of 2 to 10 items, whose scores are mostly the video's. Every true mean is 0."""
    chance, trials = np.random.default_rng(0), 1000
    covered, alarms = {"apart": 0, "together": 0}, {"apart": 0, "together": 0}

    class Given(capscore.metrics.TextMetric):
        needs_references = False

        def score_batch(self, batch):
            return list(map(float, batch.candidates))

    for seed in range(trials):
        videos = np.repeat(np.arange(30), chance.integers(2, 11, 30))
        values = chance.normal(0, 1, (2, 30))[:, videos] + chance.normal(0, 0.5, (2, len(videos)))
        systems = [list(map(str, row)) for row in values]
        for how, units in ("together", videos), ("apart", None):
            if units is not None or seed < 50:
                one = capscore.compare(
                    systems, None, Given(), resample_by=units, resamples=2000, seed=seed, threads=1
                )["system 1"]["Given"]
                covered[how] += (one.low < 0 < one.high) + (
                    one.difference_low < 0 < one.difference_high
                )
                alarms[how] += one.p < 0.05
    assert 0.93 <= covered["together"] / (2 * trials) <= 0.97
    assert 0.02 <= alarms["together"] / trials <= 0.08
    assert covered["apart"] / 100 < 0.8


def test_copies_of_items_in_one_unit_add_nothing():
    systems, references = two_systems(40)
    tripled = {name: own * 3 for name, own in systems.items()}
    once = capscore.compare(systems, references, "bleu,rouge-l", resamples=300)
    thrice = capscore.compare(
        tripled, references * 3, "bleu,rouge-l", resamples=300, resample_by=[*range(40)] * 3
    )
    for key in "BLEU-1", "ROUGE-L":
        one, other = once["second"][key], thrice["second"][key]
        assert other.p == one.p
        assert 1 < (other.high - other.low) / (one.high - one.low) < 1.15  # Expanded, for 40 units
