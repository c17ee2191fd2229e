"""What the stand-ins do beyond pycocoevalcap 1.2: its mended faults, its forks, and refusals."""

import math
import pickle
import subprocess
import sys
import warnings
from collections import defaultdict
from types import SimpleNamespace

import numpy as np
import pytest

import capscore
from capscore import CapscoreError, CapscoreWarning, InputError
from capscore.compat import _remarks, _scoring, meshed_memory
from capscore.compat.nlgeval import NLGEval
from capscore.compat.pyciderevalcap.cider.cider import Cider as PlainCider
from capscore.compat.pyciderevalcap.ciderD.ciderD import CiderD
from capscore.compat.pyciderevalcap.ciderD.ciderD_scorer import CiderScorer as ForkScorer
from capscore.compat.pyciderevalcap.tokenizer.ptbtokenizer import PTBTokenizer as ForkTokenizer
from capscore.compat.pycocoevalcap.bleu.bleu_scorer import BleuScorer
from capscore.compat.pycocoevalcap.cider.cider_scorer import CiderScorer, cook_refs, precook
from capscore.compat.pycocoevalcap.eval import (
    WMD,
    Bleu,
    Cider,
    COCOEvalCap,
    Meteor,
    PTBTokenizer,
    Rouge,
    Spice,
)
from capscore.compat.pycocoevalcap.eval_spice import COCOEvalCapSpice
from capscore.compat.pycocoevalcap.tokenizer import ptbtokenizer
from capscore.compat.refer import RefEvaluation
from drop_in_cases import GTS, KEYS, RAW, RES, cocos

pytestmark = pytest.mark.filterwarnings(
    "error::capscore.CapscoreWarning",
    "ignore:.*(are empty once|only empty references|0 for a single item)",
)

PAIR = (
    {
        "dog": ["a dog runs on the grass", "a brown dog is running"],
        "cat": ["two cats sleep on a sofa", "cats lying on a couch"],
    },
    {"dog": ["a dog runs on grass"], "cat": ["a cat on a sofa"]},
)


def entries(res):
    return [{"image_id": key, "caption": caption} for key, caption in res.items()]


def expected(metric):
    """Our own interface on `GTS` and `RES`, in the order of `GTS`."""
    candidates = {key: RES[key][0] for key in GTS}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", CapscoreWarning)
        return capscore.score(candidates, GTS, [metric], tokenizer="whitespace")


def test_scores_recorded_from_the_originals():
    assert Bleu().compute_score(*PAIR)[0][3] == pytest.approx(0.499999999869792, abs=1e-14)
    assert Meteor().compute_score(*PAIR)[0] == pytest.approx(0.3465808212956118, abs=1e-14)
    assert Rouge().compute_score(*PAIR)[0] == pytest.approx(0.7155425219941349, abs=1e-14)
    listed = PAIR[0], entries(PAIR[1])
    for score in Cider().compute_score(*PAIR)[0], CiderD(sigma=1).compute_score(*listed)[0]:
        assert score == pytest.approx(2.56296455215878, abs=1e-13)
    assert PlainCider().compute_score(*listed)[0] == pytest.approx(2.5941010074817012, abs=1e-13)


def test_constructors_load_nothing():
    script = (
        "import sys, capscore.compat\n"
        "capscore.compat.install()\n"
        "assert not {'numpy', 'dataclasses', 'capscore.metrics'} & set(sys.modules)\n"
        "from pycocoevalcap.eval import *\n"
        "Bleu(), Meteor(), Rouge(), Cider(), Spice(), PTBTokenizer()\n"
        "assert 'spacy' not in sys.modules and not capscore.resources._opened"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("make", [Bleu, Meteor, Rouge, Cider, Spice, CiderD, meshed_memory.Cider])
def test_scorers_pickle_after_use(make):
    scorer = make()
    score = scorer.compute_score(GTS, RES)[0]
    assert pickle.loads(pickle.dumps(scorer)).compute_score(GTS, RES)[0] == score


@pytest.mark.parametrize("n", [1, 2, 5, 6])
def test_any_number_of_orders(n):
    assert Bleu(n).compute_score(GTS, RES)[0] == list(expected(capscore.metrics.Bleu(n)).values())
    long = {1: ["a b c d e f g"], 2: ["h i j k l m n"]}
    assert Cider(n=n).compute_score(long, long)[0] == pytest.approx(10)


def test_empty_references_score_zero_in_cider():
    assert Cider().compute_score({1: [""], 2: [""]}, {1: ["a"], 2: [""]})[1].tolist() == [0, 0]


@pytest.mark.parametrize("look", [False, True])
def test_counting_again_does_not_double_the_frequencies(look):
    scorer = CiderScorer()
    for key in GTS:
        scorer += (RES[key][0], GTS[key])
        score = scorer.compute_score()[0]
        if look:
            assert scorer.document_frequency[("a",)] == scorer.size()
    assert score == scorer.compute_score()[0] == Cider().compute_score(GTS, RES)[0]


def test_the_length_ratio():
    scorer = BleuScorer("a b c d", ["a b c d e"])
    assert scorer.ratio() == pytest.approx(0.8)
    assert scorer.score_ratio_str() == f"{math.exp(-0.25):.4f} (0.80)"


@pytest.mark.parametrize("gap", ["\r", "\r\n", "\u2028", "\u2029", "\x0b", "\x0c"])
def test_a_line_break_moves_no_caption(gap):
    captions = {1: [{"caption": f"A dog{gap}runs"}], 2: [{"caption": "A cat."}]}
    assert PTBTokenizer(verbose=False).tokenize(captions) == {1: ["a dog runs"], 2: ["a cat"]}


def test_r2gens_choice_of_length(capsys):
    shortest = expected(capscore.metrics.Bleu(reference_length="shortest"))
    assert Bleu(4).compute_score(GTS, RES, "shortest", 0)[0] == list(shortest.values())
    assert capsys.readouterr().out == ""


def test_spice_is_in_sorted_order_and_lands_on_the_right_images():
    evaluator = COCOEvalCap(*cocos(), "corpus")
    evaluator.evaluate()
    alone = {key: Spice().compute_score({key: GTS[key]}, {key: RES[key]})[0] for key in GTS}
    orders = (GTS, sorted(GTS), sorted(GTS, key=str))
    assert len({tuple(map(alone.get, order)) for order in orders}) == len(orders)
    assert {item["image_id"]: item["SPICE"]["All"]["f"] for item in evaluator.evalImgs} == alone
    assert list(evaluator.imgToEval) == list(GTS)
    in_order = [item["All"]["f"] for item in Spice().compute_score(GTS, RES)[1]]
    assert in_order == [alone[key] for key in sorted(GTS)]


def test_several_candidates_make_one_graph():
    def coco(*captions):
        annotations = {7: [{"caption": caption} for caption in captions]}
        return SimpleNamespace(getImgIds=lambda: [7], imgToAnns=annotations)

    references = coco("a black cat", "a brown dog", "a white horse")
    evaluator = COCOEvalCapSpice(coco("A brown dog.", "A black cat."), references)
    evaluator.evaluate()
    assert evaluator.eval == {"SPICE": pytest.approx(0.8)}
    counts = evaluator.imgToEval[7]["SPICE"]
    assert [counts["All"][field] for field in ("tp", "fp", "fn", "numImages")] == [4, 2, 0, 1]
    assert math.isnan(counts["Size"]["f"])


def test_audio_names_and_spider(capsys):
    def audio(coco):
        return SimpleNamespace(getAudioIds=coco.getImgIds, audioToAnns=coco.imgToAnns)

    evaluator = COCOEvalCap(*map(audio, cocos()))
    evaluator.params["audio_id"] = [200, 4]
    capsys.readouterr()
    evaluator.evaluate(verbose=False)
    assert capsys.readouterr().out == ""
    scores, item = evaluator.eval, evaluator.audioToEval[4]
    assert list(scores) == [*KEYS, "SPIDEr"]
    assert scores["SPIDEr"] == (scores["CIDEr"] + scores["SPICE"]) / 2
    assert item["SPIDEr"] == (item["CIDEr"] + item["SPICE"]["All"]["f"]) / 2
    assert [one["audio_id"] for one in evaluator.evalAudios] == [200, 4]


def test_a_missing_result_says_what_to_set():
    coco, result = cocos()
    del result.imgToAnns[4]
    with pytest.raises(AssertionError, match=r"no candidate, such as 4\b.*params\['image_id'\]"):
        COCOEvalCap(coco, result).evaluate()


def plain_cider(candidate, references, frequencies, documents):
    def vector(caption, order):
        return {
            ngram: count * math.log(documents / max(1, frequencies.get(ngram, 0)))
            for ngram, count in precook(caption).items()
            if len(ngram) == order
        }

    def cosine(left, right):
        norms = math.hypot(*left.values()) * math.hypot(*right.values())
        return sum(value * right.get(ngram, 0) for ngram, value in left.items()) / (norms or 1)

    pairs = [(vector(candidate, n), vector(one, n)) for one in references for n in (1, 2, 3, 4)]
    return 10 * np.mean([cosine(*pair) for pair in pairs])


@pytest.fixture
def frequencies(tmp_path, monkeypatch):
    """Those of `GTS`, also stored as data/words.p for 50 items."""
    scorer = ForkScorer(df_mode="corpus")
    for references in GTS.values():
        scorer.cook_append(None, references)
    scorer.compute_doc_freq()
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    stored = {"document_frequency": scorer.document_frequency, "ref_len": 50}
    (tmp_path / "data/words.p").write_bytes(pickle.dumps(stored, 2))
    assert (stored["document_frequency"][("a",)], stored["document_frequency"][("red",)]) == (4, 2)
    return stored["document_frequency"]


@pytest.mark.parametrize("name", ["words", "data/words.p"])
def test_a_stored_table_by_name_or_path(frequencies, name):
    cider = PlainCider(df=name)
    wanted = [plain_cider(RES[key][0], GTS[key], frequencies, 50) for key in RES]
    for _ in range(2):
        np.testing.assert_allclose(cider.compute_score(GTS, entries(RES))[1], wanted, 1e-12)
        assert cider.cider_scorer.document_frequency == frequencies
    assert cider.compute_score(GTS, entries(RES)[2:3])[0] == pytest.approx(wanted[2])


def test_a_repeated_id_counts_again():
    listed = [*entries(RES), {"image_id": 4, "caption": ["a red sofa"]}]
    gts = {at: GTS[entry["image_id"]] for at, entry in enumerate(listed)}
    res = {at: entry["caption"] for at, entry in enumerate(listed)}
    scores = CiderD().compute_score({**GTS, 5: ["unused"]}, listed)[1]
    assert scores.tolist() == Cider().compute_score(gts, res)[1].tolist()


def test_self_cider(frequencies):
    groups = [GTS[200], [], [*GTS[4], *RES[4], ""]]
    counted = PlainCider(df="corpus")
    for references in GTS.values():
        counted.cider_scorer += (None, references)
    counted.cider_scorer.compute_doc_freq()
    with pytest.raises(InputError, match="ref_len must be the logarithm"):
        counted.my_self_cider(groups)
    counted.cider_scorer.ref_len = np.log(float(len(counted.cider_scorer.crefs)))
    for cider, documents in (counted, 4), (PlainCider(df="words"), 50):
        for group, square in zip(groups, cider.my_self_cider(groups), strict=True):
            wanted = [plain_cider(a, [b], frequencies, documents) for a in group for b in group]
            np.testing.assert_allclose(square, np.reshape(wanted, [len(group)] * 2), 1e-12)


def test_words_against_a_table_of_ids_warn(tmp_path, monkeypatch):
    monkeypatch.setattr(_scoring, "_reviewed", set())
    monkeypatch.setattr(_remarks, "_warned", set())
    table = defaultdict(float, {(str(number),) * n: 2.0 for number in range(500) for n in (1, 4)})
    (tmp_path / "ids.p").write_bytes(pickle.dumps({"document_frequency": table, "ref_len": 9}, 2))
    with pytest.warns(CapscoreWarning, match="token ids"):
        CiderD(df=tmp_path / "ids.p").compute_score(GTS, entries(RES))


@pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")
def test_a_table_without_the_longer_ngrams_scores_as_in_the_original(tmp_path):
    words = {("a",): 4.0, ("red",): 2.0}
    (tmp_path / "short.p").write_bytes(pickle.dumps({"document_frequency": words, "ref_len": 9}, 2))
    scores = PlainCider(df=tmp_path / "short.p").compute_score(GTS, entries(RES))[1]
    np.testing.assert_allclose(scores, [plain_cider(RES[k][0], GTS[k], words, 9) for k in RES])


def test_a_table_that_is_missing_or_would_run_code(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"nowhere\.p"):
        CiderD(df="nowhere")
    (tmp_path / "odd.p").write_bytes(pickle.dumps({"document_frequency": print}, 2))
    with pytest.raises(InputError, match="could run code"):
        CiderD(df=tmp_path / "odd.p")


def test_meshed_memory(capsys):
    tokenize = meshed_memory.PTBTokenizer.tokenize
    assert tokenize({key: references for key, (_, references) in RAW.items()}) == GTS
    assert tokenize(["A dog.", "A cat!"]) == {0: ["a dog"], 1: ["a cat"]}
    assert tokenize([["A dog.", "A cat!"]]) == {0: ["a dog", "a cat"]}
    corpus, items = meshed_memory.compute_scores(GTS, RES)
    assert capsys.readouterr().out == ""
    assert list(corpus) == list(items) == ["BLEU", "METEOR", "ROUGE", "CIDEr"]
    assert corpus["BLEU"] == list(expected("bleu").values())
    frozen = meshed_memory.Cider(GTS).compute_score({4: GTS[4]}, {4: RES[4]})[0]
    assert frozen == pytest.approx(items["CIDEr"][1], abs=1e-12)
    assert frozen > 0


def test_nlg_eval(capsys):
    evaluator = NLGEval(no_skipthoughts=True, no_glove=True, metrics_to_omit=["Bleu_3", "SPICE"])
    streams = [list(stream) for stream in zip(*PAIR[0].values(), strict=True)]
    scores = evaluator.compute_metrics(streams, [f"{text}\n" for (text,) in PAIR[1].values()])
    assert capsys.readouterr().out == ""
    assert list(scores) == ["Bleu_1", "Bleu_2", "METEOR", "ROUGE_L", "CIDEr"]
    assert scores["ROUGE_L"] == Rouge().compute_score(*PAIR)[0]
    assert evaluator.compute_individual_metrics(["a cat", "a dog"], "a dog")["ROUGE_L"] == 1
    with pytest.raises(InputError, match="one for each candidate"):
        evaluator.compute_metrics(streams, ["a dog"])


def test_refer():
    def region(references):
        return {"sentences": [{"sent": f"{text} é"} for text in references]}

    refer = SimpleNamespace(Refs={key: region(texts) for key, (_, texts) in RAW.items()})
    results = [{"ref_id": key, "sent": text} for key, (text, _) in RAW.items()]
    evaluator = RefEvaluation(refer, [{"ref_id": 30, "sent": "replaced"}, *results])
    evaluator.evaluate()
    assert list(evaluator.eval) == KEYS[:-1]
    assert [one["ref_id"] for one in evaluator.evalRefs] == list(GTS)
    scores = [evaluator.refToEval[key]["CIDEr"] for key in GTS]
    assert scores == expected("cider").per_item["CIDEr"].tolist()


def by_hand():
    scorer = CiderScorer("a", ["a"])
    scorer.crefs[0] = cook_refs(["b"])
    scorer.compute_score()


@pytest.mark.parametrize(
    ("use", "what"),
    [
        (WMD, "WMD"),
        (NLGEval, "embedding metrics"),
        (by_hand, "crefs"),
        (lambda: Meteor().meteor_cmd, "Meteor.meteor_cmd"),
        (lambda: Meteor().meteor_p.pid, "pid of METEOR's Java process"),
    ],
)
def test_what_is_not_provided_says_so(use, what):
    with pytest.raises(CapscoreError, match=f"does not provide .*{what}.*--keep"):
        use()


@pytest.mark.parametrize(
    "use",
    [
        lambda: Meteor("de"),
        lambda: Meteor(["-t", "hter"]),
        lambda: meshed_memory.Meteor("de"),
        lambda: Rouge(1.0),
        lambda: Spice("cache"),
        lambda: Bleu(4, "average"),
        lambda: Cider(GTS),
        lambda: Cider(3, 6.0),
        lambda: PTBTokenizer("zh"),
        lambda: ForkTokenizer("zh"),
        lambda: CiderScorer("a", ["a"]).compute_score("coco-val-df"),
        lambda: ForkScorer("corpus", "a", ["a"]).compute_score("coco-val-df"),
        lambda: COCOEvalCap(*cocos(), ["CIDEr"]),
        lambda: COCOEvalCap(*cocos()).evaluate([30, 4]),
        *(
            lambda make=make: make().compute_score(GTS, RES, [30, 4])
            for make in (Bleu, Meteor, Rouge, Cider, Spice)
        ),
    ],
)
def test_an_argument_that_would_be_misread_is_refused(use):
    with pytest.raises(InputError, match=r"was given .* where it takes .*--keep"):
        use()


def test_arguments_with_one_reading_are_taken():
    assert Meteor("en").compute_score(*PAIR) == Meteor(np.False_).compute_score(*PAIR, None)
    scores = {one.compute_score(*PAIR)[0] for one in (Cider(4), Cider(4, 6.0), Cider(*PAIR[::-1]))}
    assert scores == {Cider().compute_score(*PAIR)[0]}


def test_frequencies_are_counted_on_the_text_as_it_is_stored():
    scorer = CiderScorer("cafe\u0301", ["cafe\u0301"])
    scorer.compute_doc_freq()
    assert scorer.document_frequency == {("cafe\u0301",): 1}


def test_missing_attributes_are_still_attribute_errors():
    assert not hasattr(Meteor(), "meteor_cmd")
    assert not hasattr(ptbtokenizer, "anything")


def test_edited_punctuation_is_refused(monkeypatch):
    monkeypatch.setattr(ptbtokenizer, "PUNCTUATIONS", ["."])
    with pytest.raises(NotImplementedError, match="PUNCTUATIONS"):
        PTBTokenizer().tokenize({1: ["a, b"]})


def test_the_pipe_refuses_what_would_hang_java():
    pipe = Meteor().meteor_p
    with pytest.raises(InputError, match="no answer left"):
        pipe.stdout.readline()
    with pytest.raises(InputError, match="Remove line breaks"):
        pipe.stdin.write(b"a dog\n")
    with pytest.raises(InputError, match="23 counts"):
        pipe.stdin.write(b"EVAL ||| 1.0 nan\n")
    pipe.stdin.write("SCORE ||| dog ||| dog\n")
    assert pipe.stdout.readline().startswith("1.0 1.0 0.0")
    pipe.stdin.write("SCORE ||| a dog ||| a dog |||\n")
    assert pipe.stdout.readline().startswith("2.0 2.0 1.0")


@pytest.mark.parametrize("make", [Bleu, Meteor, Rouge, Cider, Spice, CiderD])
@pytest.mark.parametrize(
    ("references", "candidate"),
    [
        ("a dog", ["a"]),
        ([None], ["a"]),
        ([["a", "dog"]], ["a"]),
        ({"caption": "a"}, ["a"]),
        (None, ["a"]),
        (["a"], [{"caption": "a"}]),
        (["a"], {"caption": "a"}),
        (["a"], [b"a"]),
        (["a"], "a"),
    ],
)
def test_bad_captions_are_refused_by_id(make, references, candidate):
    with pytest.raises(AssertionError, match="item 'bad'"):
        make().compute_score({"a": ["a"], "bad": references}, {"a": ["a"], "bad": candidate})


@pytest.mark.parametrize("entry", ["a dog", {"caption": "a"}, [{"text": "a"}], [{"caption": 3}], 3])
def test_the_tokenizer_refuses_by_id(entry):
    with pytest.raises(InputError, match="item 'bad'"):
        PTBTokenizer().tokenize({"none": [], "bad": entry})
