import math
import pickle
import warnings

import numpy as np
import pytest

import capscore
from capscore.metrics import Bleu, Cider, RougeL, RougeN

METRICS = ["bleu", "rouge-l", "cider"]
CANDIDATES = {"b": "A heron in a pond.", 7: "Two men play chess.", "a": "A yellow tram."}
REFERENCES = {
    "a": ["A yellow tram on a hill.", "An old streetcar."],
    "b": ["A grey heron stands in a pond."],
    7: ["Two men are playing chess.", "Men play chess in a park.", "A game of chess."],
}

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")


@pytest.fixture
def result():
    return capscore.score(CANDIDATES, REFERENCES, METRICS)


def test_a_result_is_a_read_only_mapping(result):
    assert list(result) == ["BLEU-1", "BLEU-2", "BLEU-3", "BLEU-4", "ROUGE-L", "CIDEr"]
    assert result["Bleu_4"] == result["bleu4"] == result["BLEU-4"]
    assert type(result["cider"]) is float
    assert "SPICE" not in result
    assert result.get(3) is None
    with pytest.raises(KeyError, match="CIDEr"):
        result["METEOR"]
    with pytest.raises(TypeError):
        result["CIDEr"] = 1
    with pytest.raises(ValueError, match="read-only"):
        result.per_item["CIDEr"][0] = 1


def test_items_follow_the_candidates(result):
    assert result.ids == ["b", 7, "a"]
    as_lists = capscore.score(
        list(CANDIDATES.values()), [REFERENCES[id] for id in CANDIDATES], METRICS
    )
    assert as_lists.ids == [0, 1, 2]
    assert result.per_item["rouge_l"].dtype == np.float64
    assert result.per_item["CIDEr"].tolist() == as_lists.per_item["CIDEr"].tolist()


def test_details_are_found_but_not_listed(result):
    assert result.details["rouge_l_p"] == result["ROUGE-L-P"] == result.per_item["ROUGE-L-P"].mean()
    assert "ROUGE-L-P" not in list(result)


def test_a_result_pickles(result):
    copy = pickle.loads(pickle.dumps(result))
    assert (copy, copy.ids, copy.signature) == (result, result.ids, result.signature)
    assert copy.per_item["CIDEr"].tolist() == result.per_item["CIDEr"].tolist()


def test_references_without_a_candidate_leave_cider_alone(result):
    more = capscore.score(CANDIDATES, {**REFERENCES, "c": ["A heron in a tram."]}, METRICS)
    assert (dict(more), more.unused_references, result.unused_references) == (dict(result), 1, 0)


def test_a_scorer_equals_score_however_often_it_is_used(result):
    scorer = capscore.Scorer(REFERENCES, METRICS)
    scorer.score(dict.fromkeys(CANDIDATES, "words never seen before"))
    again = scorer.score(CANDIDATES)
    assert (dict(again), again.signature) == (dict(result), result.signature)


def test_every_setting_changes_the_signature():
    calls = [
        *({"metrics": Bleu(**one)} for one in ({}, {"n": 3}, {"smoothing": "none"})),
        {"metrics": Bleu(weights=[0.4, 0.2, 0.2, 0.2])},
        {"metrics": Bleu(reference_length="average")},
        {"metrics": Bleu(), "tokenizer": "whitespace"},
        {"metrics": Bleu(tokenizer="verbatim")},
        *({"metrics": RougeN(n)} for n in (1, 2)),
        *({"metrics": RougeL(**one)} for one in ({}, {"beta": 1}, {"references": "best"})),
        *(
            {"metrics": Cider(**one)}
            for one in ({}, {"sigma": None}, {"clip": False}, {"scale": 1})
        ),
    ]
    signatures = {capscore.score(CANDIDATES, REFERENCES, **call).signature for call in calls}
    assert len(signatures) == len(calls)
    assert not any("\n" in signature for signature in signatures)


def test_a_tokenizer_that_no_metric_uses_is_refused():
    with pytest.raises(capscore.InputError, match="'char' would not be used"):
        capscore.score(CANDIDATES, REFERENCES, "bleu-sacre", tokenizer="char")


def test_a_callable_tokenizes():
    result = capscore.score(["a-b"], [["b-a"]], "rouge-1", tokenizer=lambda text: text.split("-"))
    assert result["ROUGE-1"] == 1


@pytest.mark.parametrize("tokenizer", ["ptb", "whitespace"])
@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r", "\v", "\f", "\u2028", "\u2029"])
def test_a_line_break_is_a_space(line_break, tokenizer):
    broken = {id: text.replace(" ", line_break) for id, text in CANDIDATES.items()}
    plain, found = (
        capscore.score(one, REFERENCES, METRICS, tokenizer=tokenizer)
        for one in (CANDIDATES, broken)
    )
    assert dict(found) == dict(plain)


def test_tokenize():
    assert capscore.tokenize(["A man's hat.", "", "odd\ud800text"]) == [
        ["a", "man", "'s", "hat"],
        [],
        ["odd", "text"],
    ]
    assert capscore.tokenize([]) == []
    with pytest.raises(capscore.InputError, match="list of captions"):
        capscore.tokenize("A man's hat.")


def test_cider_on_one_item_says_why_it_is_undefined():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert math.isnan(capscore.score(["a dog"], [["a dog"]], "cider")["CIDEr"])
    (warning,) = caught
    assert warning.category is capscore.CapscoreWarning
    assert "CIDEr" in str(warning.message)
    assert warning.filename == __file__


@pytest.mark.parametrize(
    ("candidates", "references", "message"),
    [
        ({"x": "a", "y": "b"}, {"x": ["a"]}, "'y'"),
        ({"x": "a", "y": "b"}, {"x": ["a"], "y": []}, "'y'.*no references"),
        (["a", "b"], [["a"], "b c"], "item 1.*not a list"),
        ({"x": "a", "y": None}, {"x": ["a"], "y": ["b"]}, "'y'.*None"),
        ({"x": "a"}, {"x": ["a", float("nan")]}, "'x'.*nan"),
        ([b"a"], [["a"]], "item 0.*Decode"),
        (["a"], [[["a", "b"]]], "item 0.*join tokens"),
        (["a"], [None], "item 0.*None"),
        (["a", "b"], [["a"]], "2.*1"),
        ([], [], "no candidates|empty|nothing"),
        ("missing.json", [["a"]], "missing.json"),
        (["a " * 100_001], [["a"]], "item 0.*limit is 100000"),
        (["a"], [["a" * 1_000_001]], "item 0.*limit is 1000000"),
        (["a"], [["a"] * 100_001], "item 0.*limit is 100000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_captions(candidates, references, message):
    with pytest.raises(capscore.CapscoreError, match=message) as caught:
        capscore.score(candidates, references, METRICS)
    assert isinstance(caught.value, ValueError)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metrics": ["blue"]}, "unknown metric 'blue'.*'bleu'"),
        ({"metrics": []}, "no metric"),
        ({"metrics": [Cider]}, "not a metric"),
        ({"metrics": [Cider(), Cider(sigma=3)]}, "both give 'CIDEr'"),
        ({"metrics": Cider(name=None)}, "name must be"),
        ({"tokenizer": "moses"}, "unknown tokenizer"),
        ({"threads": 0}, "threads"),
        ({"threads": 1.5}, "threads"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(capscore.InputError, match=message):
        capscore.score(CANDIDATES, REFERENCES, **{"metrics": METRICS, **options})


@pytest.mark.parametrize(
    ("metric", "settings"),
    [
        (Bleu, {"n": 0}),
        (Bleu, {"n": 33}),
        (Bleu, {"weights": []}),
        (Bleu, {"weights": [1, -1]}),
        (Bleu, {"n": 3, "weights": [1]}),
        (Bleu, {"reference_length": "longest"}),
        (RougeN, {"n": -1}),
        (RougeL, {"beta": float("nan")}),
        (RougeL, {"references": "all"}),
        (Cider, {"sigma": 0}),
        (Cider, {"scale": "10"}),
    ],
)
def test_bad_parameters(metric, settings):
    with pytest.raises(capscore.InputError):
        metric(**settings)
