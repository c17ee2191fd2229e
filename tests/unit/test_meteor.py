import json
import pickle
import random

import pytest

import capscore
from capscore.compat.nltk.meteor_score import meteor_score, single_meteor_score
from capscore.metrics import Meteor, Meteor2005, MeteorNltk
from capscore.resources import descriptions, wordnet
from meteor_rows import statistics_and_scores

ALL = [Meteor(), Meteor2005(), MeteorNltk()]

pytestmark = pytest.mark.filterwarnings("ignore:nltk's WordNet was not found")


def score(metric, candidate, *references):
    return capscore.score(
        [candidate], [references], metric, tokenizer="whitespace", allow="references"
    )[metric.name]


def explain(metric, candidate, *references):
    explanation = capscore.explain(candidate, references, metric, tokenizer="verbatim")
    return {key: part for key, part in explanation.metrics[metric.name].items() if key != "scores"}


def test_a_score_worked_by_hand():
    # "a" and "the" are function words. "kite" matches exactly and "flies" by stem, in one chunk.
    precision = 0.75 * 1.6 / (0.75 * 2 + 0.25)
    recall = 0.75 * 1.6 / (0.75 * 3 + 0.25)
    mean = precision * recall / (0.85 * precision + 0.15 * recall)
    expected = mean * (1 - 0.6 * 0.5**0.2)
    assert score(Meteor(), "a kite flies", "the red kite flying") == pytest.approx(expected)


def test_the_corpus_pools_counts_and_a_full_match_adds_no_chunk():
    counts, scores, corpus = statistics_and_scores(
        ["red kite", "blue boat"], [["red kite"], ["boat blue"]]
    )
    assert [row[20] for row in counts] == [1, 2]
    assert scores == pytest.approx([1, 0.4])
    assert corpus == pytest.approx(1 - 0.6 * (2 / 4) ** 0.2)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("A red\nkite\r\nflies", "a red kite flies"),
        ("red|||kite", "red | | | kite"),
        ("The cat's toy isn't new.", "the cat 's toy isn 't new ."),
        ("x,y,z and 2,500", "x , y,z and 2,500"),
        ("ready-to-go, U.S.A. Mr. Fox...", "ready to go , usa mr. fox ..."),
    ],
)
def test_the_words_that_meteor_sees(text, words):
    assert explain(Meteor(), text, "a kite")["candidate_words"] == words.split()


def test_bars_do_not_split_a_reference_and_line_breaks_are_spaces():
    _, scores, _ = statistics_and_scores(["red kite"] * 2, [["red kite ||| boat"], ["red\nkite"]])
    assert 0 < scores[0] < scores[1] == 1


@pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")
@pytest.mark.parametrize("metric", ALL)
def test_empty_text_scores_zero(metric):
    assert [score(metric, "", "kite"), score(metric, "kite", ""), score(metric, "", "")] == [0] * 3


def test_explain_gives_each_module_and_the_chunks():
    reference = "a number of red kites on a sofa"
    explanation = explain(Meteor(), "several red kite on the couch", "a boat", reference)
    assert (explanation["reference"], explanation["reference_words"]) == (1, reference.split())
    assert [[tuple(match.values()) for match in chunk] for chunk in explanation["chunks"]] == [
        [
            ("paraphrase", [0, 1], [0, 3]),
            ("exact", [1, 2], [3, 4]),
            ("stem", [2, 3], [4, 5]),
            ("exact", [3, 4], [5, 6]),
        ],
        [("synonym", [5, 6], [7, 8])],
    ]


@pytest.mark.parametrize("metric", ALL)
def test_the_parts_of_an_explanation_give_the_score(metric):
    texts = "big dogs sat near the gate", "one boat", "near a gate sits a large dog"
    parts = json.loads(json.dumps(explain(pickle.loads(pickle.dumps(metric)), *texts)))
    assert parts["f_mean"] * (1 - parts["penalty"]) == parts["score"] == score(metric, *texts) > 0


@pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")
@pytest.mark.parametrize("metric", ALL)
def test_threads_and_the_company_of_other_items_change_nothing(metric):
    rng = random.Random(4)
    words = "a the man men's dog dogs runs running big large next to beside 1,5 x-ray"
    captions = [" ".join(rng.choices(words.split(), k=rng.randint(1, 12))) for _ in range(2400)]
    candidates, references = captions[:600], [captions[600 + n :: 600] for n in range(600)]
    one, four = (
        capscore.score(candidates, references, metric, tokenizer="whitespace", threads=threads)
        for threads in (1, 4)
    )
    assert one[metric.name] == four[metric.name]
    for n in range(0, 600, 7):
        alone = max(score(metric, candidates[n], reference) for reference in references[n])
        assert one.per_item[metric.name][n] == four.per_item[metric.name][n] == alone


@pytest.mark.parametrize("metric", ALL)
def test_a_degenerate_candidate_is_scored(metric):
    chunks = explain(metric, "a " * 5000, "a man with a hat on a horse")["chunks"]
    assert [chunk[0]["module"] for chunk in chunks] == ["exact"] * 3


@pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")
@pytest.mark.parametrize("metric", ALL)
@pytest.mark.parametrize(
    ("lengths", "problem"),
    [((50_001, 2), "has 50001 words"), ((5001, 5000), "product"), ((1500, 1400), "2000000 ways")],
)
def test_text_past_a_limit_is_refused_by_its_id(metric, lengths, problem):
    candidates = {"fine": "a kite", "huge": "go " * lengths[0]}
    references = {"fine": ["a kite"], "huge": ["go " * lengths[1]]}
    with pytest.raises(ValueError, match=f"'huge'.*{problem}"):
        capscore.score(candidates, references, metric)


@pytest.mark.parametrize("metric", ALL)
@pytest.mark.parametrize("filler", [62, 63, 64, 254, 255, 256, 1000])
def test_synonyms_are_found_at_any_position_of_a_long_candidate(metric, filler):
    chunks = explain(metric, "take " * filler + "red car", "cut red auto")["chunks"]
    assert [[tuple(match.values()) for match in chunk] for chunk in chunks][-1] == [
        ("exact", [filler, filler + 1], [1, 2]),
        ("synonym", [filler + 1, filler + 2], [2, 3]),
    ]


def test_the_textbook_example_of_2005():
    assert score(Meteor2005(), "B A D C", "A B C D") == 0.5
    assert len(explain(Meteor2005(), "B A D C", "A B C D")["chunks"]) == 4
    assert score(Meteor2005(gamma=0.25), "B A D C", "A B C D") == 0.75
    assert score(Meteor2005(alpha=0.5, beta=1), "A B", "A B C D") == pytest.approx(2 / 3 * 0.75)


def test_2005_pools_counts_and_nltk_takes_the_mean():
    result = capscore.score(["red kite", "boat"], [["red kite"], ["tall tree"]], ALL[1:])
    precision, recall = 2 / 3, 2 / 4
    pooled = 10 * precision * recall / (recall + 9 * precision) * (1 - 0.5 / 8)
    assert result["METEOR-2005"] == pytest.approx(pooled)
    assert result["METEOR-nltk"] == pytest.approx((1 - 0.5 / 8) / 2)


def test_2005_says_when_it_cannot_try_every_alignment_and_still_matches_all_it_can():
    rng = random.Random(2)
    colours = ["red", "blue", "green", "pink", "brown"]
    texts = [rng.choices(colours, k=length) for length in (400, 380)]
    with pytest.warns(capscore.CapscoreWarning, match="1 of 1 items have too many"):
        ours = score(Meteor2005(alpha=1, gamma=0), *map(" ".join, texts))
    assert ours == pytest.approx(sum(min(t.count(c) for t in texts) for c in colours) / 380)


@pytest.mark.parametrize("kind", [Meteor2005, MeteorNltk])
@pytest.mark.parametrize("option", [{"alpha": 1.5}, {"beta": 0}, {"gamma": -1}, {"beta": "3"}])
def test_parameters_are_checked(kind, option):
    with pytest.raises(ValueError, match=next(iter(option))):
        kind(**option)


@pytest.mark.parametrize(
    "road",
    [
        lambda: capscore.score(["red car"], [["red auto"]], "meteor-nltk"),
        lambda: capscore.Accumulator("meteor-nltk"),
        lambda: descriptions.as_nltk(None),
        lambda: descriptions.nltk_thesaurus(None),
    ],
)
def test_without_wordnet_there_is_no_meteor_of_nltks(road, monkeypatch):
    monkeypatch.setattr(wordnet, "find", lambda: None)
    with pytest.raises(capscore.ResourceError, match=r"nltk\.downloader wordnet.*NLTK_DATA"):
        road()


def test_a_wordnet_that_is_installed_after_a_failed_search_is_found(monkeypatch):
    answers = iter([None, "installed"])
    monkeypatch.setattr(wordnet, "_found", {})
    monkeypatch.setattr(wordnet, "_search", lambda _: next(answers))
    assert [wordnet.find() for _ in range(3)] == [None, "installed", "installed"]


def test_a_wordnet_that_is_not_there_is_an_error(tmp_path):
    with pytest.raises(capscore.CapscoreError, match="cannot read WordNet from"):
        score(MeteorNltk(wordnet=tmp_path), "car", "auto")


def test_nltks_functions_refuse_strings_for_token_lists():
    assert single_meteor_score(["Red", "kites"], ["red", "kite"]) == 1 - 0.5 / 8
    for references, hypothesis in ([["red"]], "red"), (["red"], ["red"]), ("red", ["red"]):
        with pytest.raises(TypeError, match="must be a list of tokens"):
            meteor_score(references, hypothesis)
    with pytest.raises(ValueError, match="references is empty"):
        meteor_score([], ["red"])


@pytest.mark.parametrize(
    ("reference", "hypothesis"), [(["a dog runs"], ["a", "dog"]), (["a", "dog"], ["a dog runs"])]
)
def test_nltks_functions_warn_of_a_sentence_as_one_token(reference, hypothesis):
    with pytest.warns(capscore.CapscoreWarning, match="one token"):
        assert single_meteor_score(reference, hypothesis) == 0


@pytest.mark.parametrize("hypothesis", [[["a", "dog"]], [1, 2], [None], ["\ud800"]])
def test_nltks_functions_refuse_tokens_that_are_not_text(hypothesis):
    with pytest.raises(capscore.InputError, match="list of strings"):
        meteor_score([["a", "dog"]], hypothesis)
