import random

import numpy as np
import pytest

import capscore
import ngram_oracles as oracles
from capscore.metrics import Bleu, Cider, RougeL, RougeN

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")

# The kernels carry bits between blocks of 64 words, and count n-grams another way above 256.
LENGTHS = [0, 1, 2, 3, 4, 5, 8, 11, 14, 63, 64, 65, 127, 128, 129, 192, 193, 255, 256, 257]
SEEDS = range(6)


def generate(seed, items=24):
    rng = random.Random(seed)
    words = [f"w{n}" for n in range([1, 2, 3, 8, 40, 700][seed % 6])]

    def sentence(like=()):
        fresh = rng.choices(words, k=rng.choice(LENGTHS))
        kept = [word if rng.random() < 0.8 else rng.choice(words) for word in like]
        return (kept[rng.randrange(3) :] + fresh)[: len(fresh)]

    candidates = [sentence() for _ in range(items)]
    references = [
        [sentence(rng.choice([own, rng.choice(candidates)])) for _ in range(rng.randint(1, 4))]
        for own in candidates
    ]
    return candidates, references


def score(candidates, references, metrics, **options):
    return capscore.score(
        [" ".join(words) for words in candidates],
        [[" ".join(words) for words in group] for group in references],
        metrics,
        tokenizer="whitespace",
        **options,
    )


def assert_mean_metric(result, key, expected):
    np.testing.assert_allclose(result.per_item[key], expected, rtol=1e-11, atol=1e-14)
    assert result[key] == pytest.approx(np.mean(expected), rel=1e-11)


def check_bleu(candidates, references, n=4, length="closest", smoothing="tiny", weights=None):
    metric = Bleu(n, weights=weights, reference_length=length, smoothing=smoothing)
    result = score(candidates, references, metric)
    rows = [
        oracles.bleu_counts(*item, n, length) for item in zip(candidates, references, strict=True)
    ]
    for order in [n] if weights else range(1, n + 1):
        used = weights or [1 / order] * order
        expected = [oracles.bleu(row, used, smoothing) for row in rows]
        np.testing.assert_allclose(result.per_item[f"BLEU-{order}"], expected, rtol=1e-10)
        corpus = oracles.bleu(np.sum(rows, axis=0).tolist(), used, smoothing)
        assert result[f"BLEU-{order}"] == pytest.approx(corpus, rel=1e-10)


def check_rouge_l(candidates, references, beta=1.2, choice="separate"):
    result = score(candidates, references, RougeL(beta=beta, references=choice))
    rows = [
        oracles.rouge_l(*item, beta, choice) for item in zip(candidates, references, strict=True)
    ]
    for key, column in zip(["ROUGE-L", "ROUGE-L-P", "ROUGE-L-R"], np.transpose(rows), strict=True):
        assert_mean_metric(result, key, column)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"n": 6, "length": "average"},
        {"n": 1, "length": "shortest", "smoothing": "none"},
        {"n": 3, "smoothing": "none", "weights": (0.7, 0, 0.3)},
    ],
)
def test_bleu(seed, settings):
    check_bleu(*generate(seed), **settings)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("n", [1, 2, 4, 7])
def test_rouge_n(seed, n):
    candidates, references = generate(seed)
    expected = [oracles.rouge_n(*item, n) for item in zip(candidates, references, strict=True)]
    assert_mean_metric(score(candidates, references, RougeN(n)), f"ROUGE-{n}", expected)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("beta", "choice"), [(1.2, "separate"), (1, "best")])
def test_rouge_l(seed, beta, choice):
    check_rouge_l(*generate(seed), beta, choice)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"clip": False, "sigma": None, "scale": 1},
        {"weights": (0.5, 0.5), "sigma": 40},
        {"weights": (0.1, 0.1, 0.2, 0.2, 0.4)},
    ],
)
def test_cider(seed, settings):
    candidates, references = generate(seed)
    expected = oracles.cider(candidates, references, **settings)
    assert_mean_metric(score(candidates, references, Cider(**settings)), "CIDEr", expected)


def test_ids_beyond_16_bits_are_not_confused():
    """Each candidate holds words whose ids differ from its references' by 256 or by 65,536."""
    words = [f"w{n}" for n in range(70_000)]
    references = [[words[start : start + 20]] for start in range(0, len(words), 20)]
    candidates = [
        [
            words[(20 * item + place + (0, 0, 0, 256, 65_536)[place % 5]) % len(words)]
            for place in range(20)
        ]
        for item in range(len(references))
    ]
    for group in references[::3]:
        group.append(words[-6:])
    check_bleu(candidates, references)
    check_rouge_l(candidates, references)
    expected = oracles.cider(candidates, references)
    assert_mean_metric(score(candidates, references, "cider"), "CIDEr", expected)


def test_one_caption_of_70000_distinct_words():
    words = [f"w{n}" for n in range(70_000)]
    result = score([words], [[words[::2]]], ["bleu", "rouge-l", "rouge-1"])
    assert (result["ROUGE-L-P"], result["ROUGE-L-R"], result["ROUGE-1"]) == (0.5, 1, 1)
    assert result["BLEU-1"] == pytest.approx(0.5)


def test_threads_and_order_change_no_bit():
    candidates, references = generate(4, items=1500)
    metrics = ["bleu", "bleu-plain", "rouge-2", "rouge-l", "cider", "cider-plain"]
    alone = score(candidates, references, metrics, threads=1)
    for threads in (2, 7):
        together = score(candidates, references, metrics, threads=threads)
        backwards = score(candidates[::-1], references[::-1], metrics, threads=threads)
        assert dict(alone) == dict(together) == dict(backwards)
        for key, values in alone.per_item.items():
            assert values.tobytes() == together.per_item[key].tobytes()
            assert values.tobytes() == backwards.per_item[key][::-1].tobytes()


@pytest.mark.parametrize("threads", [1, 3])
def test_splitting_equals_pythons(threads):
    rng = random.Random(7)
    alphabet = "ab" * 6 + "  \t\n\r\v\f\0\x01\x1f!é\u00a0\u2028\u2029\u3000😀"
    captions = ["".join(rng.choices(alphabet, k=rng.randrange(70))) for _ in range(6000)]
    captions += ["x" * size for size in range(40)]
    spaces = str.maketrans("\t\n\r\v\f\u2028\u2029", " " * 7)
    expected = [list(filter(None, text.translate(spaces).split(" "))) for text in captions]
    assert capscore.tokenize(captions, tokenizer="whitespace", threads=threads) == expected
    expected = [text.split(" ") if text else [] for text in captions]
    assert capscore.tokenize(captions, tokenizer="verbatim", threads=threads) == expected


def test_ngram_metrics_split_tokens_at_every_kind_of_space():
    spaces = [chr(point) for point in range(0x3001) if chr(point).isspace()]
    candidates = [f"red{space}kite" for space in [*spaces, "\u200b", "\x1b"]]
    result = capscore.score(
        candidates, [["kite red"]] * len(candidates), "rouge-1", tokenizer="verbatim"
    )
    assert result.per_item["ROUGE-1"].tolist() == [1] * len(spaces) + [0, 0]
