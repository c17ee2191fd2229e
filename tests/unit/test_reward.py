import multiprocessing
import pickle
import tracemalloc
import warnings

import numpy as np
import pytest

import capscore
from capscore import CapscoreWarning, DocumentFrequencies, InputError, Reward, Scorer
from capscore.metrics import Cider
from corpora import count


def rows(chance, shape, words):
    """Ids from 1 up, ended and padded by 0. Some rows are full, and some only an end."""
    ids = chance.integers(1, words, (*shape, 8))
    return ids * (np.arange(8) < chance.integers(0, 10, (*shape, 1)))


def spell(row, count_end=True):
    row = list(map(int, row))
    return " ".join(map(str, row[: row.index(0) + count_end] if 0 in row else row))


CHANCE = np.random.default_rng(0)
REFERENCES = rows(CHANCE, (60, 3), 7).astype(np.uint32)
SAMPLES, ITEMS = rows(CHANCE, (90,), 10), CHANCE.integers(60, size=90)
TEXTS = [list(map(spell, group)) for group in REFERENCES]
with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    REWARD = Reward(REFERENCES, end_token=0)

pytestmark = pytest.mark.filterwarnings("ignore:.*start with the end token")


def test_rewards_equal_pycocoevalcap_with_a_fixed_table():
    peer = pytest.importorskip("pycocoevalcap.cider.cider_scorer")
    # The table has ids that only the samples share.
    counts = count([list(map(spell, group)) for group in rows(CHANCE, (90, 3), 9)])
    scorer = peer.CiderScorer()
    for sample, item in zip(SAMPLES, ITEMS, strict=True):
        scorer += (spell(sample), TEXTS[item])
    scorer.document_frequency.update(counts)
    reward = Reward(REFERENCES, Cider(df=DocumentFrequencies.from_mapping(counts, 90)), end_token=0)
    assert reward(SAMPLES, ITEMS) == pytest.approx(scorer.compute_cider(), abs=1e-9)


@pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")
@pytest.mark.parametrize("count_end", [True, False])
def test_a_mix_equals_the_scores_of_the_ids_as_text(count_end):
    texts = [[spell(row, count_end) for row in group] for group in REFERENCES]
    scorer = Scorer(dict(enumerate(texts)), "cider,bleu,rouge-l", tokenizer="whitespace")
    results = [
        scorer.score({int(item): spell(sample, count_end)})
        for sample, item in zip(SAMPLES, ITEMS, strict=True)
    ]
    mix = {"cider": 1, "bleu": 0.5, "rouge-l": 2}
    reward = Reward(REFERENCES, mix, end_token=0, count_end=count_end)
    expected = [one["CIDEr"] + 0.5 * one["BLEU-4"] + 2 * one["ROUGE-L"] for one in results]
    assert reward(SAMPLES, ITEMS) == pytest.approx(expected, abs=1e-12)


class Tensor:
    def __init__(self, array):
        self.array = array

    def __array__(self, dtype=None, copy=None):
        return self.array


@pytest.mark.parametrize(
    "form",
    [
        lambda array: array.astype(np.uint8),
        lambda array: array.astype(np.uint64),
        lambda array: array.astype(">i4"),
        np.asfortranarray,
        lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
        lambda array: array.tolist(),
        list,
        Tensor,
    ],
)
def test_any_array_of_integers_will_do(form):
    reward = Reward(form(REFERENCES), end_token=0)
    assert reward(form(SAMPLES), form(ITEMS)).tolist() == REWARD(SAMPLES, ITEMS).tolist()


def test_padding_of_any_kind_is_not_scored():
    def cut(row):
        return list(map(int, spell(row).split()))

    def padded(row, pad):
        return [50, *cut(row), *[pad] * (10 - len(cut(row)))]

    expected = REWARD(SAMPLES, ITEMS).tolist()
    ragged = Reward([list(map(cut, group)) for group in REFERENCES], end_token=0)
    assert ragged(list(map(cut, SAMPLES)), ITEMS).tolist() == expected
    for pad, end in [(-100, 0), (-1, None), (51, None)]:
        filled = [[*(padded(row, pad) for row in group), [pad] * 11] for group in REFERENCES]
        reward = Reward(np.array(filled), end_token=end, skip_tokens=[50, 51])
        assert reward([padded(row, pad) for row in SAMPLES], ITEMS).tolist() == expected


def test_huge_ids_stay_apart():
    def spread(ids):
        return ids.astype(np.int64) << 40

    reward = Reward(spread(REFERENCES), end_token=0)
    assert reward(spread(SAMPLES), ITEMS).tolist() == REWARD(SAMPLES, ITEMS).tolist()


def test_empty_batches_and_rows():
    assert REWARD(SAMPLES[:0], ITEMS[:0]).shape == REWARD([], []).shape == (0,)
    assert REWARD(SAMPLES[:2, :0], ITEMS[:2]).tolist() == [0, 0]


@pytest.mark.parametrize(
    ("samples", "items", "message"),
    [
        (SAMPLES * 1.0, ITEMS, "integers, not float64"),
        (SAMPLES > 0, ITEMS, "integers, not bool"),
        (SAMPLES, ITEMS * 1.0, "items must be integers"),
        (["a dog"], [0], "integers"),
        (None, [0], "integers"),
        (SAMPLES[0], ITEMS[:8], r"shape \(n, length\)"),
        (SAMPLES.reshape(30, 3, 8), ITEMS[:30], r"not \(30, 3, 8\)"),
        (SAMPLES, ITEMS[:, None], r"shape \(n,\)"),
        (SAMPLES, ITEMS[:30], "90 samples but 30 items"),
        (SAMPLES[:2], [0, 60], "sample 1 is of item 60"),
        (SAMPLES[:2], [-1, 0], "sample 0 is of item -1"),
        (SAMPLES[:1], [2**32], "of item 4294967296"),
        (np.array([[2**63]], np.uint64), [0], "signed"),
        ([[2**70]], [0], "integers"),
        ([[1, [2]]], [0], "cannot be read"),
        (np.ones((1, 100_001), int), [0], "limit"),
    ],
)
def test_bad_batches_are_refused(samples, items, message):
    with pytest.raises(InputError, match=message):
        REWARD(samples, items)


@pytest.mark.parametrize(
    ("references", "options", "message"),
    [
        ([], {}, "empty"),
        ({1: [[1]]}, {}, "a list"),
        ([[[1]], []], {}, "item 1: it has no references"),
        ([[[1]], [[-1, -1]]], {}, "item 1: it has no references"),
        ([[1, 2, 0]], {}, "item 0 must have the shape"),
        ([["a dog"]], {}, "item 0 must be integers"),
        (REFERENCES, {"metrics": "meteor"}, "needs text"),
        (REFERENCES, {"metrics": "cider,bleu"}, "its weight"),
        (REFERENCES, {"metrics": ["cider", "bleu"]}, "its weight"),
        (REFERENCES, {"metrics": {}}, "no metric"),
        (REFERENCES, {"metrics": {"cider": float("nan")}}, "weight of CIDEr"),
        (REFERENCES, {"end_token": "<eos>"}, "one token id"),
        (REFERENCES, {"skip_tokens": 1}, "list of token ids"),
    ],
)
def test_bad_settings_are_refused(references, options, message):
    with pytest.raises(InputError, match=message):
        Reward(references, **{"end_token": 0, **options})


def test_rows_of_end_tokens_warn_and_rows_of_minus_one_are_ignored():
    def rewards(filler):
        references = [[[1, 2, 0], [1, 2, 0]], [[3, 4, 0], filler]]
        return Reward(references, end_token=0)([[1, 2, 0], [3, 4, 0]], [0, 1]).tolist()

    assert rewards([-1, -1, -1]) == pytest.approx([7.5, 7.5])
    for filler in ([0, 0, 0], [0, 3, 4]):
        with pytest.warns(CapscoreWarning, match="1 of the references start .* item 1"):
            assert rewards(filler) == pytest.approx([7.5, 3.75])


def test_doubtful_settings_warn():
    with pytest.warns(CapscoreWarning, match="no reference has the end token 99"):
        Reward(REFERENCES, end_token=99)
    words = DocumentFrequencies.from_references([["a dog"], ["a cat"]])
    with pytest.warns(CapscoreWarning, match="token ids"):
        Reward(REFERENCES, Cider(df=words), end_token=0)(SAMPLES, ITEMS)


def test_the_signature_has_every_choice():
    choices = [{}, {"end_token": None}, {"end_token": 1}, {"count_end": False}]
    choices += [{"skip_tokens": [3]}, {"metrics": {"cider": 2}}, {"references": REFERENCES[1:]}]
    signatures = {
        Reward(**{"references": REFERENCES, "end_token": 0, **choice}).signature
        for choice in choices
    }
    assert len(signatures) == len(choices)
    assert REWARD.signature.startswith(f"capscore:{capscore.__version__}|")


def test_calls_leave_nothing_behind():
    before = pickle.dumps(REWARD)
    tracemalloc.start()
    for step in range(1, 300):
        REWARD(SAMPLES + 100 * step, ITEMS)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 50_000
    assert pickle.dumps(REWARD) == before


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_workers_get_the_same_rewards(method):
    df = DocumentFrequencies.from_references(TEXTS, tokenizer="whitespace")
    reward = Reward(REFERENCES, Cider(df=df), end_token=0, threads=2)
    with multiprocessing.get_context(method).Pool(1) as pool:
        found = pool.apply_async(reward, (SAMPLES, ITEMS)).get(120)
    assert found.tolist() == REWARD(SAMPLES, ITEMS).tolist()
