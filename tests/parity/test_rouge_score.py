import numpy as np
import pytest

import capscore
from capscore.compat.rouge_score import RougeScorer, scoring
from evaluator_inputs import SETS, close, inputs

theirs = pytest.importorskip("rouge_score.rouge_scorer")
pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")

TYPES = ["rouge1", "rouge2", "rouge4", "rougeL", "rougeLsum"]


def table(scorer, candidates, references):
    """Precision, recall and F-score, by item and type."""
    rows = map(scorer.score_multi, references, candidates)
    return np.array([list(scores.values()) for scores in rows])


@pytest.mark.parametrize("stem", [False, True])
@pytest.mark.parametrize("name", SETS)
def test_items_and_corpus(name, stem):
    captions = inputs(name)
    expected = table(theirs.RougeScorer(TYPES, stem), *captions)
    assert table(RougeScorer(TYPES, stem), *captions) == close(expected)
    names = [f"rouge-{kind[5:]}-google" + "-stem" * stem for kind in TYPES]
    result = capscore.score(*captions, names)
    for place, metric in enumerate(names):
        for column, key in enumerate([f"{metric}-P", f"{metric}-R", metric]):
            assert result.per_item[key] == close(expected[:, place, column])
            assert result[key] == close(expected[:, place, column].mean())


class AtSpaces:
    """Gives empty tokens, and tokens with line ends in them."""

    def tokenize(self, text):
        return text.split(" ")


@pytest.mark.parametrize("split_summaries", [False, True])
@pytest.mark.parametrize("tokenizer", [None, AtSpaces()])
@pytest.mark.parametrize("name", ["few words", "long"])
def test_options(name, tokenizer, split_summaries, monkeypatch):
    monkeypatch.setattr("nltk.sent_tokenize", lambda text: text.split(". "))
    arguments = ([*TYPES, "rouge9"], True, split_summaries, tokenizer)
    assert table(RougeScorer(*arguments), *inputs(name)) == close(
        table(theirs.RougeScorer(*arguments), *inputs(name))
    )


def test_bootstrap_under_the_same_seed():
    candidates, references = inputs("few words")
    answers = []
    for module in (scoring, pytest.importorskip("rouge_score.scoring")):
        aggregator = module.BootstrapAggregator(0.9, 50)
        for candidate, texts in zip(candidates, references, strict=True):
            aggregator.add_scores(RougeScorer(TYPES).score(texts[0], candidate))
        np.random.seed(1)
        answers.append(np.array(list(aggregator.aggregate().values())))
    assert answers[0] == close(answers[1])
