"""BERTScore and SBERT against the packages that define them, and what all neural metrics share."""

import json
import pickle
import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import tiny_models
from capscore import CapscoreWarning, InputError, ResourceError
from capscore.metrics.neural import BertScore, Sbert, base
from tiny_models import scores, transformers, watch

bert_score = pytest.importorskip("bert_score")
sentence_transformers = pytest.importorskip("sentence_transformers")

WORDS = ["a", "A", "dog", "dogs", "runs", "on", "the", "café", "grass.", "🙂", " ", "</s>", "\n"]


def corpus(seed, size=24):
    rng = random.Random(seed)

    def text():
        return " ".join([*rng.choices(WORDS, k=rng.randrange(7)), rng.choice(["cat", "red "])])

    return [text() for _ in range(size)], [
        [text() for _ in range(rng.randint(1, 4))] for _ in range(size)
    ]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return tiny_models.roberta(tmp_path_factory.mktemp("roberta"))


@pytest.fixture
def model(built, tmp_path):
    """A copy, so that no test meets another's cached embeddings."""
    return str(shutil.copytree(built, tmp_path / "tiny"))


def encode_as_version_4(tokenizer, text, add_prefix_space=False, **options):
    """bert-score asks for a leading space in a way that transformers 5 ignores."""
    return tokenizer(f" {text}" if add_prefix_space else text, **options)["input_ids"]


def assert_as_bert_score(metric, candidates, references, **options):
    with mock.patch.object(transformers.RobertaTokenizer, "encode", encode_as_version_4):
        p, r, f = bert_score.score(
            candidates, references, metric.model, num_layers=metric.layer, nthreads=0, **options
        )
    ours = scores(metric, candidates, references)
    for key, theirs in [("BERTScore", f), ("BERTScore-P", p), ("BERTScore-R", r)]:
        np.testing.assert_allclose(ours[key], theirs, rtol=0, atol=1e-5)


@pytest.mark.parametrize(("layer", "idf"), [(0, False), (2, False), (2, True), (3, True)])
def test_bertscore_is_the_packages(model, layer, idf):
    metric = BertScore(model, layer=layer, idf=idf, batch_size=7)
    assert_as_bert_score(metric, *corpus(layer), idf=idf)


def test_rescaling(model, tmp_path):
    path = tmp_path / "baseline.tsv"
    path.write_text("LAYER,P,R,F\n0,0.1,0.2,0.3\n1,0.4,0.5,0.6\n2,0.7,0.8,0.9\n")
    metric = BertScore(model, layer=1, baseline=path)
    options = {"lang": "en", "rescale_with_baseline": True, "baseline_path": str(path)}
    assert_as_bert_score(metric, *corpus(0), **options)
    assert metric.settings()["baseline"] == "0.6/0.4/0.5"


def test_long_text_is_cut_as_the_package_cuts_it_with_a_warning_each_time(model):
    metric = BertScore(model, layer=2)
    for _ in range(2):
        with pytest.warns(CapscoreWarning, match="first 77 tokens.*1 of 2 items.*first being 1"):
            assert_as_bert_score(metric, ["a", "a dog " * 40], [["dog"], ["a cat"]])


def test_empty_text_has_a_bertscore_of_0(model):
    found = scores(BertScore(model, layer=2), ["", " \n", "a", "a"], [["a"], [""], [""], ["", "a"]])
    for values in found.values():
        assert list(values) == pytest.approx([0, 0, 0, 1])


def test_idf_of_a_lone_reference_weighs_nothing(model):
    assert list(scores(BertScore(model, layer=2, idf=True), ["a"], [["a"]])["BERTScore"]) == [0]


@pytest.mark.parametrize(("options", "spaced"), [({}, True), ({"prefix_space": False}, False)])
def test_roberta_reads_a_leading_space_unless_told_not_to(model, options, spaced):
    metric = BertScore(model, layer=2, **options)
    runs = watch(metric, "embed_texts")
    scores(metric, ["  a dog"], [["cat"]])
    assert runs == [[" " * spaced + "a dog", " " * spaced + "cat"]]
    assert metric.settings()["prefix_space"] is spaced


def test_the_default_sentence_model():
    metric = Sbert()
    try:
        metric.check()
    except ResourceError as error:
        pytest.skip(f"the model cannot be fetched: {error}")
    candidates, references = corpus(0, 8)
    theirs = sentence_transformers.SentenceTransformer(metric.model)
    expected = [
        theirs.similarity(theirs.encode([candidate]), theirs.encode(group)).mean().item()
        for candidate, group in zip(candidates, references, strict=True)
    ]
    assert scores(metric, candidates, references)["SBERT"] == pytest.approx(expected, abs=1e-5)
    pinned = Sbert(revision=metric._revision())
    assert pinned.settings() == metric.settings()
    assert pinned.settings()["model"] == "sentence-transformers/all-MiniLM-L6-v2"
    assert_as_bert_score(BertScore(metric.model, layer=4), candidates, references)


@pytest.fixture(params=["bertscore", "sbert"])
def make(request, model):
    if request.param == "sbert":
        return lambda **options: Sbert(model, **options)
    return lambda **options: BertScore(model, layer=2, **options)


def test_each_text_is_embedded_once_in_batches_of_like_length(make):
    metric = make(batch_size=5)
    runs = watch(metric, "embed_texts")
    candidates, references = corpus(0)
    scores(metric, candidates, references)
    lengths = [len(text.replace("</s>", "1").encode()) for run in runs for text in run]
    assert lengths == sorted(lengths, reverse=True)
    assert max(map(len, runs)) == 5
    scores(metric, other := corpus(1)[0], references)
    distinct = {text.strip() for group in (candidates, other, *references) for text in group}
    assert sorted(text.strip() for run in runs for text in run) == sorted(distinct)


def test_small_steps_and_a_small_cache_change_no_score(make, monkeypatch):
    metric = make()
    expected = scores(metric, *corpus(0))[metric.name]
    monkeypatch.setattr(base, "CACHE_BYTES", 8000)
    monkeypatch.setattr(base, "STEP_TOKENS", 100)
    scores(metric, ["evicts"], [["the rest"]])
    runs = watch(metric, "embed_texts")
    np.testing.assert_allclose(scores(metric, *corpus(0))[metric.name], expected, atol=1e-5)
    assert len(runs) > 5
    assert 0 < sum(array.nbytes for array in metric._load().cache.values()) <= 8000


def test_pickles_are_small_and_threads_may_share_a_model(make):
    metric = make()
    scores(metric, *corpus(9))
    packed = pickle.dumps(metric)
    assert len(packed) < 1000
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda n: scores(pickle.loads(packed), *corpus(n % 2)), range(4)))
    for seed, each in enumerate(found):
        expected = scores(metric, *corpus(seed % 2))
        np.testing.assert_allclose(each[metric.name], expected[metric.name], atol=1e-5)


def test_a_folder_is_signed_by_its_contents(make, model):
    metric = make()
    before, old = metric.settings(), scores(metric, ["a dog"], [["a cat"]])[metric.name][0]
    assert before["model"] == "tiny"
    assert make().settings() == before
    tiny_models.roberta(Path(model), seed=1)
    assert make().settings()["revision"] != before["revision"]
    assert scores(make(), ["a dog"], [["a cat"]])[metric.name][0] != pytest.approx(old)


@pytest.mark.parametrize("pattern", ["*.safetensors", "config.json", "[tvm][oe][kcr]*", "*"])
def test_a_folder_that_lacks_files(make, model, pattern):
    for path in Path(model).glob(pattern):
        path.unlink()
    with pytest.raises(ResourceError, match=r"cannot load the model .*tiny"):
        make().check()


def test_a_folder_that_is_not_there(tmp_path):
    with pytest.raises(ResourceError, match=r"cannot load the model .*absent.*or a folder"):
        Sbert(tmp_path / "absent").check()


@pytest.mark.parametrize("kind", [partial(BertScore, layer=4), Sbert])
def test_absent_weights_are_not_made_up(model, kind):
    loader = vars(transformers.PreTrainedModel)["from_pretrained"]
    config = Path(model, "config.json")
    config.write_text(config.read_text().replace('hidden_layers": 3', 'hidden_layers": 4'))
    with pytest.raises(ResourceError, match=r"lacks 16 weights, such as encoder\.layer\.3"):
        kind(model).check()
    assert vars(transformers.PreTrainedModel)["from_pretrained"] is loader


def test_a_copy_refuses_a_folder_that_has_changed_since_it_was_signed(make, model):
    metric = make()
    metric._revision()
    packed = pickle.dumps(metric)
    tiny_models.roberta(Path(model), seed=1)
    for stale in metric, pickle.loads(packed):
        with pytest.raises(ResourceError, match=r"files in .*tiny are not those"):
            stale.check()
    tiny_models.roberta(Path(model))
    assert pickle.loads(packed).settings() == make().settings()
    pickle.loads(packed).check()


def test_the_limit_is_the_networks_if_the_tokenizer_states_none(make, model):
    def long_text():
        with pytest.warns(CapscoreWarning, match="first 77 tokens"):
            return scores(metric := make(), ["a dog " * 40], [["a cat"]])[metric.name]

    expected = long_text()
    path = Path(model, "tokenizer_config.json")
    settings = json.loads(path.read_text())
    del settings["model_max_length"]
    path.write_text(json.dumps(settings))
    assert long_text() == pytest.approx(expected)


def test_a_layer_or_a_device_that_is_not_there(model):
    with pytest.raises(InputError, match=r"layer is 4, but .* has 3"):
        BertScore(model, layer=4).check()
    with pytest.raises(ResourceError, match="cannot use device='abacus'"):
        Sbert(model, device="abacus").check()
