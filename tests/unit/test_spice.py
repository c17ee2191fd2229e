"""SPICE, SPICE-plain and SPIDEr as users call them."""

import json
import math
import pickle
import subprocess
import sys
import warnings
from functools import partial
from importlib.util import find_spec

import numpy as np
import pytest

import capscore
from capscore import CapscoreWarning, InputError, ResourceError
from capscore._spice import extractor as _extractor
from capscore._spice import splitting
from capscore._spice.extractor import Extractor
from capscore._spice.model import Model, guess_lemma
from capscore._spice.parsers import Network, Stanford
from capscore.engine.encoded import encode_references
from capscore.engine.plan import Plan
from capscore.engine.prepared import Prepared
from capscore.metrics import Cider, Spice, SpicePlain, Spider
from capscore.metrics.spice import SpiceApprox, categories
from capscore.scenegraph import score_graphs
from spice_trees import written

GIRL = "A young girl standing on top of a tennis court."
GIRAFFE = "A giraffe standing on top of a green field."
CANDIDATES = ["A man is riding a bike.", "Two brown dogs on a couch.", "A red barn."]
REFERENCES = [
    ["A man is riding a bicycle.", "A man with a helmet."],
    ["Two black dogs on a sofa.", "A dog with a ball."],
    ["A plate of food."],
]

needs_general_pipeline = pytest.mark.skipif(
    find_spec("en_core_web_sm") is None, reason="en_core_web_sm is not installed"
)


def test_scene_graph():
    graph = capscore.scene_graph("Two brown dogs are on a couch.")
    assert graph.tuples == written("dog; couch; dog,two; dog,brown; dog,on,couch")
    assert sorted(graph.objects) == ["couch", "dog"]
    assert sorted(graph.attributes) == [("dog", "brown"), ("dog", "two")]
    assert graph.relations == [("dog", "on", "couch")]
    assert capscore.scene_graph("").tuples == set()


@pytest.mark.parametrize(("text", "metric"), [(["a dog"], "spice"), ("a dog", "cider")])
def test_scene_graph_refuses(text, metric):
    with pytest.raises(InputError, match=r"scene.graph"):
        capscore.scene_graph(text, metric=metric)


def test_the_java_tools_misparse_is_imitated():
    assert capscore.score([GIRAFFE], [[GIRL]], "spice")["SPICE"] == pytest.approx(4 / 13)


@needs_general_pipeline
def test_plain_follows_the_paper():
    expected = "girl; court; girl,young; girl,standing; court,tennis; girl,on top of,court"
    assert capscore.scene_graph(GIRL, metric="spice-plain").tuples == written(expected)
    result = capscore.score([GIRAFFE, GIRL], [[GIRL], [GIRL]], "spice-plain")
    assert result.per_item["SPICE-plain"].tolist() == [0, 1]
    assert "parser=en_core_web_sm-3." in result.signature


def test_scores_and_categories():
    result = capscore.score(CANDIDATES, REFERENCES, "spice")
    assert result.per_item["SPICE"] == pytest.approx([3 / 4, 2 / 3, 0])
    assert result.per_item["SPICE-P"] == pytest.approx([1, 4 / 5, 0])
    assert result.per_item["SPICE-R"] == pytest.approx([3 / 5, 4 / 7, 0])
    np.testing.assert_equal(result.per_item["SPICE-Cardinality"], [math.nan, 1, math.nan])
    assert (result["SPICE-Cardinality"], result["SPICE-Color"]) == (1, 0)
    assert math.isnan(result["SPICE-Size"])
    assert "SPICE(parser=stanford-pcfg-3.6.0)" in result.signature


def test_the_network_has_its_own_name():
    result = capscore.score(CANDIDATES, REFERENCES, "spice-approx")
    assert result.per_item["SPICE-approx"] == pytest.approx([3 / 4, 2 / 3, 0])
    assert "SPICE-approx(parser=capscore-" in result.signature


@pytest.mark.parametrize("make", [SpiceApprox, SpicePlain, partial(Spice, nlp="en_core_web_sm")])
def test_no_other_parser_is_exact(make):
    with pytest.raises(InputError, match="exact=True"):
        make(exact=True)


@pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")
def test_empty_captions_score_0():
    result = capscore.score(["", "...", "a dog"], [["a dog"], ["a dog"], ["on the"]], "spice")
    assert result.per_item["SPICE"].tolist() == [0, 0, 0]


def test_explain():
    references = ["a gray cat on a mat", "a grey cat"]
    found = capscore.explain("a gray cat with a hat", references, "spice").metrics["SPICE"]
    assert json.loads(json.dumps(found, allow_nan=False)) == found
    assert found["matched"] == [["cat"], ["cat", "gray"]]
    assert found["found"] == [["cat"], ["cat", "gray/grey"]]
    assert found["extra"] == [["cat", "with", "hat"], ["hat"]]
    assert found["missed"] == [["cat", "on", "mat"], ["mat"]]
    assert found["categories"]["All"]["f"] == 0.5
    assert found["categories"]["Color"] == dict(tp=0, fp=1, fn=0, pr=None, re=None, f=None)  # noqa: C408


def test_several_candidates_make_one_graph():
    plan = Plan("spice", "ptb", 1)
    prepared = Prepared.of(plan, [["a red barn", "a dog"]])
    (candidates,) = encode_references(plan, [["a dog", "a barn"]]).tokens
    rows = Spice().statistics(prepared.state(0), candidates, None, 1)
    assert [categories(rows)[0]["All"][key] for key in ("tp", "fp", "fn")] == [2, 0, 1]


@pytest.mark.filterwarnings("ignore:CIDEr is unreliable")
def test_spider_is_the_mean():
    result = capscore.score(CANDIDATES, REFERENCES, ["cider", "spice", "spider"])
    items = result.per_item
    assert items["SPIDEr"].tolist() == ((items["CIDEr"] + items["SPICE"]) / 2).tolist()
    assert (result["SPIDEr-CIDEr"], result["SPIDEr-SPICE"]) == (result["CIDEr"], result["SPICE"])
    assert Cider().signature in Spider().signature
    with pytest.raises(InputError, match="same tokens"):
        Spider(spice=SpicePlain())


def test_metrics_pickle():
    for metric in (Spice(), SpiceApprox(), SpicePlain(), Spider(cider=Cider(sigma=3))):
        assert pickle.loads(pickle.dumps(metric)) == metric


@pytest.mark.parametrize(
    ("candidate", "references", "expected"),
    [
        ("man,ride,bike", ["man,ride,bicycle", "man,ride,motorcycle"], 0.75),
        ("man,ride,bike", ["man,ride,bike", "man,ride,bicycle", "man,ride,motorcycle"], 1),
        ("cup,be on,shelf", ["cup,on,shelf"], 1),
        ("man", ["person"], 0),
        ("", ["dog"], 0),
        ("dog", [""], 0),
    ],
)
def test_given_graphs(candidate, references, expected):
    graphs = [sorted(written(one)) for one in references]
    assert score_graphs([written(candidate)], [graphs])["SPICE"] == pytest.approx(expected)


def test_recall_can_pass_1_as_in_java():
    assert score_graphs([[("bicycle",), ("motorcycle",)]], [[[("bike",)]]])["SPICE"] == 4 / 3


def test_given_graphs_score_as_their_captions():
    candidates = dict(zip("abc", map(capscore.scene_graph, CANDIDATES), strict=True))
    graphs = ([capscore.scene_graph(text) for text in group] for group in [*REFERENCES, ["hay"]])
    result = score_graphs(candidates, dict(zip("abcd", graphs, strict=True)))
    assert result["SPICE"] == capscore.score(CANDIDATES, REFERENCES, "spice")["SPICE"]
    assert (result.ids, result.unused_references) == (["a", "b", "c"], 1)
    assert "parser=none" in result.signature


def test_any_graph_of_a_caption_can_be_scored():
    graph = capscore.scene_graph("1 1/2 apples")
    assert any("\xa0" in part for parts in graph for part in parts)
    assert score_graphs([graph], [[graph]])["SPICE"] == 1
    odd = [(f"x{mark}y",) for mark in "\0\t\n\xad\u200b"]
    assert score_graphs([odd[:2]], [[odd]])["SPICE-R"] == 2 / 5


def test_given_graphs_are_paired_as_captions_are():
    dog, hay = [("dog",)], [("hay",)]
    result = score_graphs({1: dog, "2.0": dog}, {2: [hay], "1": [dog], 3: [dog]})
    assert (list(result.per_item["SPICE"]), result.unused_references) == ([1, 0], 1)


@pytest.mark.parametrize(
    ("candidates", "references", "message"),
    [
        ({1: [], "1": []}, {1: [[]]}, "candidates: 1 and '1' are the same id"),
        ({1: []}, {1: [[]], "1": [[]]}, "references: 1 and '1' are the same id"),
        ({"x": [("dog",)]}, {"x": [[("dog",)][0]]}, "item 'x': 'dog' is not a tuple"),
        (
            {"x": [("dog",)]},
            {"y": [[("dog",)]]},
            "no references for 1 of the 1 ids in the candidates: 'x'",
        ),
        ([[("a", "b", "c", "d")]], [[[("dog",)]]], "item 0: .* one to three"),
        ([[("dog", 2)]], [[[("dog",)]]], "item 0"),
        ([[("\ud800",)]], [[[("dog",)]]], "item 0"),
        (["a dog"], [["a dog"]], "item 0: 'a dog' is not a tuple"),
        ([[], []], [[[]]], "2 candidate graphs"),
        ([[]], {0: [[]]}, "two lists or as two mappings"),
        ([], [], "no graphs"),
    ],
)
def test_bad_graphs(candidates, references, message):
    with pytest.raises(InputError, match=message):
        score_graphs(candidates, references)


@pytest.mark.parametrize("parser", [Stanford(), Network()])
def test_tuples_do_not_depend_on_batch_or_threads(parser, monkeypatch):
    things = ["dog", "old man", "tall blue vase", "bunch of keys"]
    links = ["on", "holding", "is next to", "and"]
    texts = [f"a {a} {link} the {b}" for a in things for link in links for b in things]
    alone = [Extractor(parser, False).tuples([text], 1)[0] for text in texts]
    for threads, characters in [(1, 10_000), (3, 10_000), (2, 300), (7, 100)]:
        monkeypatch.setattr(_extractor, "_BATCH_CHARACTERS", (characters, 2 * characters))
        assert Extractor(parser, False).tuples(texts, threads) == alone


def test_component_in_a_users_pipeline():
    import spacy

    import capscore._spice.component

    nlp = spacy.blank("en")
    nlp.add_pipe("capscore_parser")
    doc = nlp("A man is riding horses. The sky is blue.")
    assert [sentence.root.text for sentence in doc.sents] == ["riding", "blue"]
    assert (doc[4].tag_, doc[4].lemma_, doc[4].dep_, doc[4].head.i) == ("NNS", "horse", "dobj", 3)
    spaced = nlp(" \nA dog  (wet) runs.\n")
    assert [token.text for token in spaced if token.dep_ == "ROOT"] == ["runs"]
    assert [len(doc) for doc in nlp.pipe(["", " ", "hay"])] == [0, 1, 1]
    ours, theirs = (capscore.score(CANDIDATES, REFERENCES, m) for m in ("spice", Spice(nlp=nlp)))
    assert ours["SPICE"] == theirs["SPICE"]
    assert "parser=en_pipeline-0.0.0" in theirs.signature


def test_the_approximation_takes_no_pipeline():
    with pytest.raises(InputError, match="For nlp=, use Spice"):
        SpiceApprox(nlp="en_core_web_sm")


@needs_general_pipeline
def test_any_pipeline():
    graph = capscore.scene_graph("A man is sitting on a bench.", metric=Spice(nlp="en_core_web_sm"))
    assert graph.tuples == written("man; bench; man,sit on,bench")


def test_unusable_pipelines():
    import spacy

    with pytest.raises(ResourceError, match="python -m spacy download en_core_web_none"):
        capscore.score(CANDIDATES, REFERENCES, SpicePlain(nlp="en_core_web_none"))
    with pytest.raises(InputError, match="a tagger and a parser"):
        capscore.score(CANDIDATES, REFERENCES, Spice(nlp=spacy.blank("en")))
    with pytest.raises(InputError, match="nlp must be"):
        Spice(nlp=str.split)


def test_damaged_weights(tmp_path):
    (tmp_path / "parser.npz").write_bytes(b"PK\x03\x04 cut short")
    with pytest.raises(ResourceError, match="Reinstall"):
        Model(tmp_path / "parser.npz")


def test_untokenized_text_is_tokenized_as_java_does():
    raw = capscore.score(["A man's hat. Red shoes!"], [["a hat"]], "spice", tokenizer="verbatim")
    assert raw["SPICE-R"] == 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a man 's hat", "a man 's hat"),
        ("at&t on the blvd.", "at & t on the blvd. ."),
        ("a bus. a car", "a bus . | a car"),
        ("wow !! ' a cat ?! yes", "wow !! ' | a cat ?! | yes"),
        ("The Dog (wet)", "The Dog -LRB- wet -RRB-"),
        ("here they 're", "here they ` re"),
        ("class of '99", "class of ' 99"),
        ("o’clock", "o'clock"),
        ("", ""),
    ],
)
def test_tokens_and_sentences(text, expected):
    sentences = splitting.sentences(splitting.words(text), 300, 100)
    assert " | ".join(map(" ".join, sentences)) == expected


def test_long_text_is_cut_without_losing_words():
    words = ("a wet dog runs after the red ball " * 4000).split()
    pieces = list(splitting.pieces(" ".join(words)))
    assert max(map(len, pieces)) <= 5000
    assert " ".join(pieces).split() == words
    assert "".join(splitting.pieces("x" * 12000)) == "x" * 12000
    assert splitting.sentences(words[:300], 300, 100) == [words[:300]]
    parts = splitting.sentences([*words[:300], ".", "hay"], 300, 100)
    assert [word for part in parts for word in part] == [*words[:300], ".", "hay"]
    assert (max(map(len, parts)), parts[-1]) == (96, ["hay"])


def test_a_cut_sentence_is_reported_each_time():
    long = "a wet dog runs after the red ball " * 38 + "near a barn"
    for _ in range(2):
        with pytest.warns(CapscoreWarning, match="'a wet dog .* over 300 tokens"):
            assert capscore.score([long], [["a barn"]], "spice")["SPICE-R"] == 1
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*over 300")
        stopped = long.replace("ball", "ball.")
        assert capscore.score([stopped], [["a barn"]], "spice@verbatim")["SPICE-R"] == 1


@pytest.mark.parametrize(
    ("word", "tag", "lemma"),
    [
        ("geese", "NNS", "goose"),
        ("sashes", "NNS", "sash"),
        ("aviaries", "NNS", "aviary"),
        ("whittling", "VBG", "whittle"),
        ("yanked", "VBD", "yank"),
        ("whittling", "NN", "whittling"),
    ],
)
def test_lemmas_of_unseen_words(word, tag, lemma):
    assert guess_lemma(word, tag) == lemma


def test_the_default_needs_neither_spacy_nor_numpy():
    program = (
        "import sys, capscore; from capscore.scenegraph import score_graphs\n"
        "capscore.score(['a dog'], [['a dog']], 'bleu,meteor,spice'); capscore.scene_graph('hay')\n"
        "score_graphs([[('dog',)]], [[[('dog',)]]]); print({'numpy', 'spacy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
