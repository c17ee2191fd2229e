"""Agreement's statistics, intervals and tests, against scipy and against known truths."""

from functools import partial

import numpy as np
import pytest

import capscore
from capscore.metrics import Column
from corpora import generate

stats = pytest.importorskip("scipy.stats")
pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")

ORACLES = {
    "kendall-b": stats.kendalltau,
    "kendall-c": partial(stats.kendalltau, variant="c"),
    "pearson": stats.pearsonr,
    "spearman": stats.spearmanr,
}


def agreement(ratings, a, b, **options):
    rows = [{"candidate": "a dog", "a": x, "b": y} for x, y in zip(a, b, strict=True)]
    return capscore.agreement(rows, None, ratings, [Column("a"), Column("b")], **options)


@pytest.mark.parametrize("pool", ["each", "mean"])
@pytest.mark.parametrize("statistic", ORACLES)
@pytest.mark.parametrize("seed", range(6))
def test_statistics_equal_scipys(seed, statistic, pool):
    chance = np.random.default_rng(seed)
    candidates, references = generate([7, 64, 300][seed % 3], seed)
    levels = [2, 5, 10**6][seed // 2]
    ratings = [chance.integers(levels, size=chance.integers(1, 5)) - 1.0 for _ in candidates]
    metrics = "bleu,rouge-l,cider,length"
    found = capscore.agreement(
        candidates, references, ratings, metrics, statistic=statistic, pool=pool, resamples=8
    )
    pooled = ratings if pool == "each" else [[own.mean()] for own in ratings]
    for key, scores in capscore.score(candidates, references, metrics).per_item.items():
        repeated = np.repeat(scores, list(map(len, pooled)))
        expected = ORACLES[statistic](repeated, np.concatenate(pooled)).statistic
        assert found[key].score == pytest.approx(expected, abs=1e-9), key


@pytest.mark.parametrize("statistic", ORACLES)
def test_intervals_are_those_of_drawing_items_with_all_their_ratings(statistic):
    chance = np.random.default_rng(0)
    truth = chance.normal(size=200)
    ratings = np.clip(np.round(truth[:, None] + chance.normal(0, 0.3, (200, 3))), -2, 2)
    a, b = truth + chance.normal(0, [[1], [1.5]], (2, 200))
    found = agreement(ratings, a, b, statistic=statistic, baseline="b", resamples=4000)["a"]

    def measure(scores, items):
        return ORACLES[statistic](np.repeat(scores[items], 3), ratings[items].ravel()).statistic

    draws = chance.integers(200, size=(500, 200))
    first, second = (np.array([measure(own, items) for items in draws]) for own in (a, b))
    for samples, ends in (
        (first, [found.low, found.high]),
        (first - second, [found.difference_low, found.difference_high]),
    ):
        assert ends == pytest.approx(np.quantile(samples, [0.025, 0.975]), abs=0.4 * samples.std())


def test_equal_metrics_rarely_differ_if_related_items_are_resampled_together():
    units, alarms = np.repeat(np.arange(30), 4), {"together": 0, "apart": 0}
    for seed in range(150):
        chance = np.random.default_rng(seed)
        truth, a, b = chance.normal(size=(3, 30))[:, units] + chance.normal(0, 0.3, (3, 120))
        for name, by in ("together", units), ("apart", None):
            options = {"baseline": "b", "resample_by": by, "resamples": 400}
            one = agreement(truth, truth + a, truth + b, **options)["a"]
            alarms[name] += one.p < 0.05
    assert alarms["together"] <= 12
    assert alarms["apart"] >= 25


def test_p_counts_real_gaps_but_not_those_of_a_few_items():
    truth, noise = np.random.default_rng(0).normal(size=(2, 200))
    assert agreement(truth, truth + noise / 2, truth + noise, baseline="b")["a"].p < 1e-6
    perfect = agreement([1, 2, 3], [1, 2, 3], [3, 2, 1], baseline="b", statistic="kendall-b")["a"]
    assert perfect.difference == 2
    assert perfect.p > 0.05


def test_only_the_seed_changes_the_draws():
    ratings, a, b = np.random.default_rng(0).normal(size=(3, 50))
    found = [
        agreement(ratings, a, b, resamples=99, baseline="b", **options)["a"]
        for options in ({"threads": 1}, {"threads": 3}, {"seed": 1})
    ]
    assert found[0] == found[1] != found[2]
