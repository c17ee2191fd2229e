import math
from itertools import zip_longest

import pytest

import capscore
from capscore.compat import sacrebleu as ours
from evaluator_inputs import SETS, close, inputs

theirs = pytest.importorskip("sacrebleu")
pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")


def values(s):
    return [s.score, s.bp, s.ratio, s.sys_len, s.ref_len, *s.counts, *s.totals, *s.precisions]


@pytest.mark.parametrize("name", SETS)
def test_items_and_corpus(name):
    candidates, references = inputs(name)
    streams = list(zip_longest(*references))
    corpus = theirs.corpus_bleu(candidates, streams)
    items = list(map(theirs.sentence_bleu, candidates, references))
    assert values(ours.corpus_bleu(candidates, streams)) == close(values(corpus))
    for found, item in zip(map(ours.sentence_bleu, candidates, references), items, strict=True):
        assert values(found) == close(values(item))
    result = capscore.score(candidates, references, "bleu-sacre")
    assert 100 * result["BLEU-sacre-4"] == close(corpus.score)
    assert 100 * result.per_item["BLEU-sacre-4"] == close([item.score for item in items])


@pytest.mark.parametrize("effective_order", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {"smooth_method": "none", "tokenize": "none"},
        {"smooth_method": "floor", "tokenize": "intl", "lowercase": True},
        {"smooth_method": "floor", "smooth_value": 0.0, "trg_lang": "zh"},
        {"smooth_method": "add-k", "max_ngram_order": 6},
        {"smooth_method": "add-k", "smooth_value": 0.5, "max_ngram_order": 2},
        {"smooth_method": "add-k", "smooth_value": 0},
        {"smooth_value": 3, "tokenize": "char"},
    ],
)
@pytest.mark.parametrize("name", ["few words", "awkward"])
def test_options(name, options, effective_order):
    candidates, references = inputs(name)
    mine, original = (m.BLEU(effective_order=effective_order, **options) for m in (ours, theirs))
    for start, size in enumerate([1] * 50 + [2] * 20 + [30]):
        few = slice(start, start + size)
        arguments = (candidates[few], list(zip_longest(*references[few])))
        assert values(mine.corpus_score(*arguments)) == close(
            values(original.corpus_score(*arguments))
        )
        for short in (False, True):
            found, expected = (m.get_signature().format(short) for m in (mine, original))
            assert found.split("|")[:-1] == expected.split("|")[:-1]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"width": 4, "signature": "a:b|c:d"},
        {"score_only": True},
        {"is_json": True, "signature": "a:b|c:d"},
    ],
)
def test_printing(options):
    arguments = (["a dog runs off .", "a cat"], [["a dog runs away .", "a cat naps"]])
    found, expected = ours.raw_corpus_bleu(*arguments), theirs.raw_corpus_bleu(*arguments)
    assert (str(found), found.format(**options)) == (str(expected), expected.format(**options))


@pytest.mark.parametrize(("metric", "k"), [("bleu-hf", 0), ("bleu-hf-smooth", 1)])
@pytest.mark.parametrize("name", ["few words", "coco/blip2"])
def test_hugging_face_formula_over_sacrebleu_counts(name, metric, k):
    candidates, references = inputs(name)
    counts = theirs.corpus_bleu(candidates, list(zip_longest(*references)))
    tokenize = theirs.BLEU().tokenizer
    shortest = sum(min(len(tokenize(text).split()) for text in texts) for texts in references)
    precisions = [(m + k) / (n + k) for m, n in zip(counts.counts, counts.totals, strict=True)]
    expected = math.prod(precisions) ** 0.25 * min(1, math.exp(1 - shortest / counts.sys_len))
    assert capscore.score(candidates, references, metric)[f"{metric}-4"] == close(expected)
