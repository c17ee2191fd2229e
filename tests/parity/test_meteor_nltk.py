import importlib
import random
import zipfile
from pathlib import Path

import numpy as np
import pytest

import capscore
from capscore.metrics import MeteorNltk
from capscore.readers import load_items
from capscore.resources import wordnet
from shared_data import RECORDED_SETS, recorded

nltk = pytest.importorskip("nltk")
theirs = importlib.import_module("nltk.translate.meteor_score")
ours = importlib.import_module("capscore.compat.nltk.meteor_score")

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")

RELATED = (
    "a A the is be are dog Dogs frank hot_dog wiener car auto machine run running ran go "
    "big large great bad men man wolves wolf leaf leaves us america in inch at as best"
)
WORDS = [*RELATED.split(), "", "hot dog", "İ", "猫", "."]


@pytest.fixture(autouse=True, scope="module")
def database():
    try:
        nltk.corpus.wordnet.ensure_loaded()
    except LookupError:
        pytest.skip("needs nltk's WordNet")


def generated(seed, count):
    rng = random.Random(seed)

    def tokens():
        return rng.choices(WORDS, k=rng.choice([0, 1, 3, 6, 12, 12, 12, 70, 260]))

    return [([tokens() for _ in range(rng.randint(1, 3))], tokens()) for _ in range(count)]


@pytest.mark.parametrize(
    "options",
    [
        dict,
        lambda: {"alpha": 0.3, "beta": 0.7, "gamma": 0.9},
        lambda: {"preprocess": str},
        lambda: {"stemmer": nltk.stem.LancasterStemmer()},
        lambda: {"wordnet": nltk.corpus.wordnet},
    ],
)
def test_generated_token_lists(options):
    options = options()
    for references, hypothesis in generated(9, 60):
        expected = theirs.meteor_score(references, hypothesis, **options)
        assert ours.meteor_score(references, hypothesis, **options) == expected
        expected = theirs.single_meteor_score(references[0], hypothesis, **options)
        assert ours.single_meteor_score(iter(references[0]), hypothesis, **options) == expected


@pytest.mark.parametrize("name", RECORDED_SETS)
def test_real_captions(name):
    items, _ = load_items(*recorded(name)[:2])
    count = 12 if "msvd" in name or "llava" in name else 80
    candidates, references = list(items.candidates)[:count], list(items.references)[:count]
    expected = [
        theirs.meteor_score([reference.split() for reference in group], candidate.split())
        for candidate, group in zip(candidates, references, strict=True)
    ]
    result = capscore.score(candidates, references, "meteor-nltk", tokenizer="whitespace")
    np.testing.assert_allclose(result.per_item["METEOR-nltk"], expected, 0, 1e-12)
    assert result["METEOR-nltk"] == pytest.approx(np.mean(expected), abs=1e-12)


def test_synonyms_are_those_of_nltks_reader():
    reader, database = nltk.corpus.wordnet, wordnet.load(wordnet.find()).database
    rng = random.Random(3)
    lemmas = rng.sample(sorted(reader.all_lemma_names()), 400)
    endings = ["", "s", "es", "ed", "ing", "er", "est"]
    for word in [*(lemma + rng.choice(endings) for lemma in lemmas), "axes", "offer", "involucra"]:
        synsets = set(reader.synsets(word))
        numbers = set(database.synsets(word))
        assert len(numbers) == len(synsets), word
        for name in (name for synset in synsets for name in synset.lemma_names()):
            assert numbers & set(database.own_synsets(name)), (word, name)


def test_a_zipped_wordnet_is_read_and_a_cut_one_is_refused(tmp_path):
    folder = Path(wordnet.find())
    if not folder.is_dir():
        pytest.skip("the installed WordNet is zipped, so the other tests read a zip")
    for name, size in ("whole.zip", None), ("cut.zip", 2_000_000):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            for file in folder.glob("*.*"):
                archive.writestr(f"wordnet/{file.name}", file.read_bytes()[:size])
    result = capscore.score(["red car"], [["red auto"]], MeteorNltk(wordnet=tmp_path / "whole.zip"))
    assert result["METEOR-nltk"] == theirs.meteor_score([["red", "auto"]], ["red", "car"]) > 0.9
    assert "wordnet=3.0" in result.signature
    with pytest.raises(capscore.CapscoreError, match=r"cut\.zip.*do not agree"):
        capscore.score(["car"], [["auto"]], MeteorNltk(wordnet=tmp_path / "cut.zip"))
