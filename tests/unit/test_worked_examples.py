"""Values worked out by hand, and values recorded from pycocoevalcap 1.2."""

import math

import pytest

import capscore
from capscore.metrics import Bleu, Cider

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")

CAT = [["The cat is on the mat.", "There is a cat on the mat."]]
CANDIDATES = ["a dog runs on grass", "a cat on a sofa"]
REFERENCES = [
    ["a dog runs on the grass", "a brown dog is running"],
    ["two cats sleep on a sofa", "cats lying on a couch"],
]


def test_repeated_words_are_clipped():
    result = capscore.score(["the the the the the the the"], CAT, ["bleu-plain", "rouge-1"])
    assert result["BLEU-plain-P1"] == result["BLEU-plain-1"] == 2 / 7
    assert result["ROUGE-1"] == 3 / 13


def test_a_short_candidate_pays_the_brevity_penalty():
    result = capscore.score(["The cat is on the"], CAT, "bleu-plain")
    assert [result[f"BLEU-plain-P{n}"] for n in (1, 2, 3, 4)] == [1, 1, 1, 1]
    assert result["BLEU-plain-4"] == result["BLEU-plain-BP"] == pytest.approx(math.exp(1 - 6 / 5))


def test_swapped_pairs_share_half_a_subsequence():
    assert capscore.score(["B A D C"], [["A B C D"]], "rouge-l")["ROUGE-L"] == pytest.approx(0.5)


def test_recorded_scores():
    metrics = [
        "bleu",
        "rouge-l",
        "cider",
        Cider(clip=False, sigma=None, name="unclipped"),
        "cider-plain",
    ]
    result = capscore.score(CANDIDATES, REFERENCES, metrics)
    assert result["BLEU-4"] == pytest.approx(0.499999999869792, abs=1e-14)
    assert result["ROUGE-L"] == pytest.approx(0.7155425219941349, abs=1e-14)
    assert result["CIDEr"] == pytest.approx(2.56296455215878, abs=1e-14)
    assert result["unclipped"] == pytest.approx(2.5941010074817012, abs=1e-14)
    assert result["CIDEr-plain"] == pytest.approx(0.25941010074817012, abs=1e-14)


def test_rouge_l_takes_precision_and_recall_from_different_references():
    assert capscore.score(["a b c d"], [["a b", "a b c d e f g h"]], "rouge-l")["ROUGE-L"] == 1


def test_a_tie_in_length_goes_to_the_shorter_reference():
    assert capscore.score(["a b c"], [["a b c d", "a b"]], Bleu(1))["BLEU-BP"] == 1


def test_empty_captions():
    result = capscore.score(["", "...", "a"], [["a"], ["", "b"], [""]], "bleu,rouge-l,cider")
    assert result.per_item["ROUGE-L"].tolist() == [0, 0, 0]
    assert result.per_item["CIDEr"].tolist() == [0, 0, 0]
    assert result.per_item["BLEU-4"].tolist() == pytest.approx([0, 0, 0], abs=1e-8)


def test_a_fraction_is_one_word_for_rouge_l_and_two_for_bleu():
    result = capscore.score(["2 1/2 cups"], [["2 cups"]], ["bleu", "rouge-l"])
    assert result["ROUGE-L-P"] == 1 / 2
    assert result["BLEU-P1"] == pytest.approx(2 / 3)
