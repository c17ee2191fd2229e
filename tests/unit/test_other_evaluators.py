import math
import pickle

import numpy as np
import pytest

import capscore
from capscore.compat import nltk, sacrebleu
from capscore.compat.rouge_score import RougeScorer, scoring
from capscore.errors import CapscoreError, CapscoreWarning, InputError
from capscore.metrics import Bleu, MeteorNltk, RougeL, RougeN

WORDS = ["a", "dog", "runs", "on", "grass"]


@pytest.mark.parametrize(
    ("references", "hypothesis"),
    [
        (WORDS, WORDS),
        ([WORDS], "a dog runs"),
        (["a dog runs"], WORDS),
        ("a dog runs", WORDS),
        ([["a dog runs"]], ["a dog runs"]),
    ],
)
def test_nltk_warns_of_text_for_tokens(references, hypothesis):
    with pytest.warns(CapscoreWarning, match="list of tokens"):
        nltk.sentence_bleu(references, hypothesis, (1,))


@pytest.mark.parametrize(
    ("references", "hypotheses"),
    [
        ([[WORDS] * 3], [WORDS] * 3),
        ([], []),
        ([[]], [WORDS]),
        ([[WORDS]], [[WORDS]]),
        ([[WORDS]], [None]),
        ([[1, 2]], [[1, 2]]),
    ],
)
def test_nltk_refuses_wrong_shapes(references, hypotheses):
    with pytest.raises(InputError, match="references"):
        nltk.corpus_bleu(references, hypotheses)


def test_nltk_takes_arrays_of_ids():
    ids = np.arange(12).reshape(2, 6)
    assert nltk.corpus_bleu(ids[:, None], ids, np.full(4, 0.25)) == 1


def test_precisions_for_smoothing_keep_their_counts():
    half = nltk.bleu_score.modified_precision([WORDS], ["a", "dog", "b", "c"], 1)
    assert (half.numerator, half.denominator, float(half + 1)) == (2, 4, 1.5)
    assert half == 0.5 == pickle.loads(pickle.dumps(half))
    assert pickle.loads(pickle.dumps(half)).denominator == 4
    assert half == nltk.bleu_score.modified_precision([WORDS], ["a", "b"], 1)


@pytest.mark.parametrize(
    ("hypotheses", "references"),
    [
        (["a", "b", "c"], [["a", "x"], ["b", "y"], ["c", "z"]]),
        (["a", "b"], ["ab", "cd"]),
        (["a", "b"], [["a", "b"], ["a"]]),
        ("ab", [["a", "b"]]),
        ({"a": "x"}, [["a"]]),
        ([["a", "dog"]], [["a dog"]]),
        (["a"], [[None]]),
        (["a"], []),
        (["a"], None),
        ([], [[]]),
    ],
)
def test_sacrebleu_refuses_wrong_shapes(hypotheses, references):
    with pytest.raises(InputError):
        sacrebleu.corpus_bleu(hypotheses, references)


def test_sacrebleu_keeps_references_and_pickles():
    bleu = sacrebleu.BLEU(references=[["a dog runs off", "a cat naps here"]])
    candidates = ["a dog runs off", "a cat naps here"]
    assert bleu.corpus_score(candidates, None).score == 100
    assert bleu.corpus_score(candidates, [["x", "y"]]).score == 0
    assert bleu.corpus_score(candidates, None).score == 100
    assert pickle.loads(pickle.dumps(bleu)).corpus_score(candidates, None).score == 100


def test_sacrebleu_follows_a_later_change_of_case():
    bleu = sacrebleu.BLEU()
    bleu.lowercase = True
    assert bleu.corpus_score(["A B C D"], [["a b c d"]]).score == 100


def test_sacrebleu_has_the_tokenizer_and_the_defaults_of_the_original():
    original = pytest.importorskip("sacrebleu").BLEU
    assert sacrebleu.BLEU.SMOOTH_DEFAULTS == original.SMOOTH_DEFAULTS
    assert sacrebleu.BLEU.TOKENIZER_DEFAULT == original.TOKENIZER_DEFAULT
    line = " A  dog's (red) ball,\t3.5 猫. "
    for name in None, *sacrebleu.BLEU.TOKENIZERS:
        ours, theirs = (make(True, tokenize=name).tokenizer for make in (sacrebleu.BLEU, original))
        assert (ours(line), ours.signature()) == (theirs(line), theirs.signature())

    scores = []
    for make in sacrebleu.BLEU, original:
        bleu = make(lowercase=True)
        bleu.tokenizer = lambda text: text.replace("-", " ")
        scores.append(bleu.corpus_score(["A-b-c-d-e."], [["a b c d e"]]).score)
    assert scores[0] == pytest.approx(scores[1])
    assert scores[0] > 0


def test_nltk_has_the_names_of_translate():
    from capscore.compat.nltk.translate.bleu_score import sentence_bleu
    from capscore.compat.nltk.translate.meteor_score import meteor_score

    from capscore.compat.nltk.translate import bleu, meteor

    assert bleu is sentence_bleu is nltk.bleu is nltk.sentence_bleu
    assert meteor is meteor_score is nltk.meteor is nltk.meteor_score
    assert nltk.translate.bleu([WORDS], WORDS) == 1


def test_rouge_score_has_its_base_class_and_f_measure():
    assert isinstance(RougeScorer(["rouge1"]), scoring.BaseScorer)
    with pytest.raises(TypeError, match="abstract"):
        scoring.BaseScorer()
    assert (scoring.fmeasure(0, 0), scoring.fmeasure(1, 0.25)) == (0, 0.4)


def test_sacrebleu_refuses_too_few_counts():
    with pytest.raises(InputError, match="max_ngram_order"):
        sacrebleu.BLEU.compute_bleu([1, 1], [3, 2], 3, 4)


def test_sacrebleu_warns_of_tokenized_text():
    with pytest.warns(CapscoreWarning, match="force=True"):
        sacrebleu.corpus_bleu(["a dog ."] * 100, [["a dog."] * 100])


@pytest.mark.parametrize("name", ["CHRF", "TER", "corpus_chrf", "sentence_ter"])
def test_chrf_and_ter_are_out_of_scope(name):
    with pytest.raises(CapscoreError, match="out of scope"):
        getattr(sacrebleu, name)()


@pytest.mark.parametrize(
    "call",
    [
        lambda: sacrebleu.BLEU(tokenize="flores200"),
        lambda: sacrebleu.BLEU(trg_lang="ja"),
        lambda: sacrebleu.BLEU(smooth_method="tiny"),
        lambda: sacrebleu.sentence_bleu("a dog", "a dog"),
        lambda: RougeScorer("rouge1"),
        lambda: RougeScorer(["rouge10"]),
        lambda: RougeScorer(["rouge1"], tokenizer=str.split),
        lambda: RougeScorer(["rouge1"]).score_multi("a dog", "a dog"),
        lambda: RougeScorer(["rougeLsum"], split_summaries=True).score_multi("a dog", "a dog"),
        lambda: RougeScorer(["rouge1"]).score_multi([], "a dog"),
        lambda: RougeScorer(["rouge1"]).score(["a dog"], "a dog"),
        lambda: RougeScorer(["rougeLsum"]).score("a\n" * 4000, "a\n" * 4000),
        lambda: Bleu(smoothing="exp", smoothing_value=1),
        lambda: Bleu(smoothing="floor", smoothing_value=-1),
        lambda: Bleu(missing_orders="drop"),
        lambda: RougeL(units="lines"),
        lambda: RougeL(tokenizer="google:lines"),
        lambda: capscore.score(["a"], [["a"]], "bleu@"),
        lambda: capscore.score(["a"], [["a"]], "rouge-lsum-google@char"),
        lambda: MeteorNltk(wordnet=object()),
        lambda: nltk.sentence_bleu([WORDS], WORDS, 1),
        lambda: RougeN(beta=math.nan),
    ],
)
def test_refusals(call):
    with pytest.raises(InputError):
        call()


def test_rouge_warns_that_chinese_is_lost():
    with pytest.warns(CapscoreWarning, match="@char"):
        assert RougeScorer(["rouge1"]).score("一只狗", "一只狗")["rouge1"].fmeasure == 0


def test_summary_level_lcs_on_the_example_of_its_paper():
    scorer = pickle.loads(pickle.dumps(RougeScorer(["rougeL", "rougeLsum"])))
    scores = scorer.score("w1 w2 w3 w4 w5", "w1 w2 w6 w7 w8\nw1 w3 w8 w9 w5")
    assert scores["rougeLsum"][:2] == (0.4, 0.8)


@pytest.mark.parametrize(
    ("references", "precision", "recall"),
    [("separate", 1, 1), ("best", 1, 4 / 6), ("pooled", 5 / 8, 5 / 7)],
)
@pytest.mark.parametrize("kind", [RougeN, RougeL])
def test_ways_to_combine_references(kind, references, precision, recall):
    metric = kind(beta=1, references=references, name="R")
    result = capscore.score(["b c d e"], [["b", "b c d e f g"]], metric)
    assert (result["R-P"], result["R-R"]) == pytest.approx((precision, recall))
    assert result["R"] == pytest.approx(2 * precision * recall / (precision + recall))


def test_the_weight_of_skipped_orders_goes_to_the_others():
    metric = Bleu(weights=(0.1, 0.3, 0.3, 0.3), smoothing="exp", missing_orders="skip")
    result = capscore.score(["big dog"], [["dog big"]], metric)
    assert result.per_item["BLEU-4"][0] == pytest.approx(0.5**0.75)
    assert result["BLEU-4"] == 0


def test_a_name_can_choose_its_tokenizer():
    candidate, reference = "一只狗在草地上跑", "一只狗在草地上玩"
    result = capscore.score([candidate], [[reference]], "bleu-sacre@zh,rouge-l-google@char")
    assert result["BLEU-sacre-4"] == pytest.approx((7 / 8 * 6 / 7 * 5 / 6 * 4 / 5) ** 0.25)
    assert result["ROUGE-L-google"] == pytest.approx(7 / 8)
    assert ")@zh|" in result.signature


def test_variants_are_signed():
    signature = capscore.score(["a dog"], [["a dog"]], "bleu-sacre,rouge-2-google-stem").signature
    assert "smoothing=exp,missing_orders=skip)@13a" in signature
    assert "(n=2,beta=1,references=best)@google:stem:lines" in signature
