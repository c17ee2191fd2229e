import multiprocessing
import pickle
import tracemalloc

import numpy as np
import pytest

import capscore
from capscore import DocumentFrequencies, InputError, Reward, Scorer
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
REFERENCES[..., 0] = np.maximum(REFERENCES[..., 0], 1)  # An empty row would be no reference.
SAMPLES, ITEMS = rows(CHANCE, (90,), 10), CHANCE.integers(60, size=90)
TEXTS = [list(map(spell, group)) for group in REFERENCES]
REWARD = Reward(REFERENCES, end_token=0)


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
        ([[[1, 0]], [[0, 0]]], {}, "item 1: it has no references, or only empty ones"),
        ([[[1, 0]], [[2, 0], [0, 3, 0]]], {}, "item 1: a reference starts with the end token"),
        ([[[1, 0]]], {}, "CIDEr is 0"),
        ([[[1, 0], [2, 0]], [[2, 0], [1, 0]]], {}, "CIDEr is 0"),
        (REFERENCES, {"end_token": 99}, "no reference has the end token 99"),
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


@pytest.mark.parametrize("count_end", [True, False])
@pytest.mark.parametrize(
    "filler", [[], [-1, -1], [8, 9], [0], [0, 0, 0], [8, 0], [8, 0, 9, 9], [8, 0, 7, 7, -100]]
)
def test_an_empty_row_is_not_a_reference(filler, count_end):
    def rewards(*extra):
        references = [[[8, 1, 2, 0]], [*extra, [8, 3, 4, 0]]]
        mix = {"cider": 1, "bleu": 1}
        reward = Reward(references, mix, end_token=0, skip_tokens=[8, 9], count_end=count_end)
        return reward([[1, 2, 0], [3, 4, 0], [3, 0], [0]], [0, 1, 1, 1]).tolist()

    assert rewards(filler) == rewards()
    assert rewards()[0] == rewards()[1] > 5


@pytest.mark.parametrize("start", [[0], [0, 8], [9, 0, 8]])
def test_samples_that_all_start_with_the_end_token_are_refused(start):
    reward = Reward([[[1, 2, 0]], [[3, 0]]], end_token=0, skip_tokens=[8, 9])
    samples = np.array([[*start, *row] for row in ([1, 2, 0], [3, 0, 9], [0, 9, 9])])
    for rows in samples, samples[1:2]:
        with pytest.raises(InputError, match=r"every sample starts with the end token"):
            reward(rows, [0, 1, 1][: len(rows)])
    assert reward(samples[:, start.index(0) + 1 :], [0, 1, 1]).tolist()[:2] == pytest.approx(
        [7.5, 5]
    )


@pytest.mark.parametrize(
    "samples",
    [
        [[0, 0, 0], [0, 0, 0]],
        [[8, 0, 9, 9], [0, 9, 9, 9]],
        [[0, 7, 7, 7], [0, 7, 7, -100]],
        [[0, 1, 2, 0], [5, 0, 0, 0]],
    ],
    ids=["ends", "skipped padding", "other padding", "sampling goes on after one end"],
)
def test_a_model_that_writes_empty_captions_earns_nothing_and_stops_nothing(samples):
    reward = Reward([[[1, 2, 0]], [[3, 0]]], end_token=0, skip_tokens=[8, 9])
    assert reward(samples, [0, 1]).tolist() == [0, 0]


def test_the_remedies_for_one_item_and_for_references_without_an_end():
    table = DocumentFrequencies.from_references([["1 2"], ["3"]], tokenizer="whitespace")
    reward = Reward([[[1, 2]]], Cider(df=table), end_token=0, count_end=False)
    assert reward([[1, 2, 0]], [0]).tolist() == pytest.approx([5])
    assert Reward([[[1, 0]]], "rouge-l", end_token=0)([[1, 0]], [0]).tolist() == [1]


def test_a_table_of_words_stops():
    words = DocumentFrequencies.from_references([["a dog"], ["a cat"]])
    with pytest.raises(InputError, match="token ids"):
        Reward(REFERENCES, Cider(df=words), end_token=0)


def test_the_signature_has_every_choice():
    choices = [{}, {"end_token": None}, {"end_token": 9, "count_end": False}, {"count_end": False}]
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
