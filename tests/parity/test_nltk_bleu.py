import pytest

import capscore
from capscore.compat.nltk import bleu_score as ours
from capscore.metrics import Bleu
from evaluator_inputs import SETS, close, inputs

theirs = pytest.importorskip("nltk.translate.bleu_score")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

WEIGHTS = [(0.25,) * 4, (1,), (0.5, 0.5), (0, 0.99, 0, 0.01), (0.2,) * 5]


def split(name):
    candidates, references = inputs(name)
    return [[text.split() for text in texts] for texts in references], [
        text.split() for text in candidates
    ]


def outcome(module, function, method, *arguments, **options):
    smoothing = getattr(module.SmoothingFunction(0.2, 3, 4), f"method{method}")
    try:
        return getattr(module, function)(*arguments, smoothing_function=smoothing, **options)
    except AssertionError:
        return -1


@pytest.mark.parametrize("reweigh", [False, True])
@pytest.mark.parametrize("method", range(8))
def test_smoothing(method, reweigh):
    references, candidates = split("few words")
    calls = [("sentence_bleu", method, *pair) for pair in zip(references, candidates, strict=True)]
    for start in range(0, 90, 3):
        few = slice(start, start + 3)
        calls.append(("corpus_bleu", method, references[few], candidates[few]))
    options = {"auto_reweigh": True} if reweigh else {"weights": WEIGHTS}
    for call in calls:
        assert outcome(ours, *call, **options) == close(outcome(theirs, *call, **options))


@pytest.mark.parametrize("name", SETS)
def test_items_and_corpus(name):
    references, candidates = split(name)
    items = list(map(theirs.sentence_bleu, references, candidates))
    corpus = theirs.corpus_bleu(references, candidates)
    assert list(map(ours.sentence_bleu, references, candidates)) == close(items)
    assert ours.corpus_bleu(references, candidates) == close(corpus)
    result = capscore.score(*inputs(name), "bleu-nltk", tokenizer="whitespace")
    assert result.per_item["BLEU-nltk-4"] == close(items)
    assert result["BLEU-nltk-4"] == close(corpus)


@pytest.mark.parametrize(("smoothing", "method"), [("floor", 1), ("add-k", 2), ("exp", 3)])
def test_smoothing_as_a_parameter(smoothing, method):
    metric = Bleu(smoothing=smoothing, missing_orders="count-one")
    result = capscore.score(*inputs("few words"), metric, tokenizer="whitespace")
    function = getattr(theirs.SmoothingFunction(), f"method{method}")
    assert result.per_item["BLEU-4"] == close(
        [
            theirs.sentence_bleu(*pair, smoothing_function=function)
            for pair in zip(*split("few words"), strict=True)
        ]
    )


def test_any_hashable_is_a_token():
    hypothesis = [1, "1", 1.0, "", "a b", None, (1, 2), "\ud800", "\ud801", "\n", "a"]
    references = [(True, "1", "", "a", "b", None, (1, 2), "\ud801", "\ud800"), hypothesis[3:8]]
    for module in (ours, theirs):
        found = [module.modified_precision(references, hypothesis, n) for n in (1, 2, 3)]
        assert [(p.numerator, p.denominator) for p in found] == [(9, 11), (5, 10), (3, 9)]
        assert module.modified_precision([[7, "\x002"]], ["\x000", 8], 1).numerator == 0


def test_smoothing_methods_of_nltk_itself_can_be_passed():
    references, candidates = split("long")
    for method in range(8):
        function = getattr(theirs.SmoothingFunction(), f"method{method}")
        arguments = (references, candidates, (0.25,) * 4, function)
        assert ours.corpus_bleu(*arguments) == close(theirs.corpus_bleu(*arguments))
