"""What the copies of pycocoevalcap have that their parent lacks, and what evaluate reads."""

import copy
import math
import pickle
import re
import warnings
from types import SimpleNamespace

import numpy as np
import pytest

import capscore
from capscore import CapscoreWarning, DocumentFrequencies, InputError, metrics
from capscore.compat import _remarks, _scoring, meshed_memory, nlgeval, sacrebleu
from capscore.compat.nltk import meteor_score
from capscore.compat.pyciderevalcap.cider.cider import Cider as PlainCider
from capscore.compat.pyciderevalcap.ciderD.ciderD import CiderD
from capscore.compat.pycocoevalcap.cider.cider_scorer import CiderScorer
from capscore.compat.pycocoevalcap.eval import Bleu, Cider, COCOEvalCap, Meteor, Rouge, Spice
from capscore.compat.pycocoevalcap.eval_spice import COCOEvalCapSpice, SpiceEval
from capscore.compat.refer import RefEvaluation
from drop_in_cases import GTS, KEYS, RAW, RES, cocos, results

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")

TRAINING = [*GTS.values(), *([f"a bus number {n} on the grass"] for n in range(12))]
TABLE = DocumentFrequencies.from_references(TRAINING, tokenizer="whitespace")
SCORERS = [Bleu, Meteor, Rouge, Cider, Spice]


def with_table(candidates, references, **options):
    cider = metrics.Cider(df=TABLE, **options)
    return capscore.score(candidates, references, cider, tokenizer="whitespace").per_item["CIDEr"]


FIXED = with_table([RES[key][0] for key in GTS], list(GTS.values())).tolist()


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    content = {"document_frequency": TABLE.to_dict(), "ref_len": len(TRAINING)}
    (tmp_path / "data/train-df.p").write_bytes(pickle.dumps(content, 2))


@pytest.mark.usefixtures("stored")
def test_oscar_names_a_table_first():
    pooled = Cider().compute_score(GTS, RES)[1].tolist()
    assert Cider("corpus").compute_score(GTS, RES)[1].tolist() == pooled != FIXED
    assert Cider("train-df").compute_score(GTS, RES)[1].tolist() == FIXED
    assert Cider(df="train-df").compute_score(GTS, RES)[1].tolist() == FIXED
    with pytest.raises(FileNotFoundError, match="coco-val-df"):
        Cider("coco-val-df")
    evaluator = COCOEvalCap(*cocos(), "train-df")
    evaluator.tokenize()
    assert (evaluator.gts, evaluator.res) == (GTS, RES)
    evaluator.evaluate()
    assert [item["CIDEr"] for item in evaluator.evalImgs] == FIXED


def test_ruotianluo_spice_eval_and_the_order_of_meteor():
    references, candidates = (side.imgToAnns for side in cocos())
    mean, items = Spice().compute_score(GTS, RES)
    score, by_id = SpiceEval().evaluate(references, candidates)
    assert score == mean == SpiceEval().Spice.compute_score(GTS, RES)[0]
    assert [by_id[key]["spice"]["All"] for key in sorted(GTS)] == [one["All"] for one in items]
    assert COCOEvalCapSpice(*cocos()).Spice.method() == "SPICE"
    alone = [Meteor().compute_score({key: GTS[key]}, {key: RES[key]})[0] for key in GTS]
    assert Meteor().compute_score(GTS, RES)[1] == alone


@pytest.mark.parametrize(
    ("make", "options"), [(CiderD, {}), (PlainCider, {"clip": 0, "sigma": None})]
)
def test_ruotianluo_cider_keeps_what_the_caller_counted(make, options):
    cider = make(df="corpus")
    for references in TRAINING:
        cider.cider_scorer += (None, references)
    cider.cider_scorer.compute_doc_freq()
    cider.cider_scorer.ref_len = np.log(len(TRAINING))
    assert cider.compute_score(GTS, RES)[0] == make().compute_score(GTS, RES)[0]
    group = [*GTS[200], *RES[200]]
    pairs = [a for a in group for _ in group], [[b] for _ in group for b in group]
    (square,) = cider.my_self_cider([group])
    np.testing.assert_allclose(square.ravel(), with_table(*pairs, **options), 1e-12)
    samples = [[RES[key][0], "a red sofa"] for key in GTS]
    mean, rows = cider.my_compute_score(list(GTS.values()), samples)
    flat = [text for two in samples for text in two], [GTS[key] for key in GTS for _ in "ab"]
    np.testing.assert_allclose(rows, with_table(*flat, **options).reshape(4, 2), 1e-12)
    assert mean == rows.mean()
    assert cider.cider_scorer.document_frequency == TABLE.to_dict()


@pytest.mark.usefixtures("stored")
def test_ruotianluo_cider_finds_a_path_without_its_suffix():
    assert (
        CiderD(df="data/train-df").compute_score(GTS, {k: RES[k] for k in GTS})[1].tolist() == FIXED
    )


def test_nlg_eval(tmp_path, capsys):
    evaluator = nlgeval.NLGEval(no_skipthoughts=True, no_glove=True)
    assert evaluator.no_glove
    assert evaluator.valid_metrics > set(KEYS)
    assert [keys for _, keys in evaluator.scorers] == [KEYS[:4], *KEYS[4:]]
    candidates = [RES[key][0] for key in GTS]
    scores = evaluator.compute_metrics(zip(*GTS.values(), strict=False), candidates)
    two = {key: group[:2] for key, group in GTS.items()}
    assert scores["CIDEr"] == Cider().compute_score(two, RES)[0]
    nlgeval.Bleu().compute_score(GTS, RES)
    assert capsys.readouterr().out == ""

    paths = [tmp_path / name for name in "abc"]
    for path, lines in zip(paths, [candidates, *zip(*two.values(), strict=True)], strict=True):
        path.write_bytes("".join(f"{line}\r\n" for line in lines).encode("utf-8-sig"))
    with pytest.warns(CapscoreWarning, match="embedding metrics"):
        assert nlgeval.compute_metrics(paths[0], paths[1:]) == scores
    assert f"CIDEr: {scores['CIDEr']:.6f}\n" in capsys.readouterr().out

    plain = nlgeval.compute_individual_metrics(iter(["a cat", "a dog runs"]), "a dog runs")
    odd = nlgeval.compute_individual_metrics("a cat||<|>||a\x85dog\x1fruns", "a\u2028dog\u1680runs")
    assert plain["METEOR"] == odd["METEOR"] == 1


def test_r2gen_scores_a_subset_of_results():
    coco = cocos()[0]
    evaluator = COCOEvalCap(coco, coco.loadRes(results()[:3]))
    with pytest.warns(CapscoreWarning, match="only 3 of 4 items have a result"):
        evaluator.evaluate()
    some = [{key: side[key] for key in list(RAW)[:3]} for side in (GTS, RES)]
    assert evaluator.eval["CIDEr"] == pytest.approx(Cider().compute_score(*some)[0])


@pytest.mark.parametrize("make", SCORERS)
def test_language_evaluation_passes_verbose(make, capsys):
    quiet = make(verbose=False).compute_score(GTS, RES), make().compute_score(GTS, RES, verbose=0)
    assert capsys.readouterr().out == ""
    assert quiet[0][0] == quiet[1][0] == make().compute_score(GTS, RES)[0]


def test_language_evaluation_passes_verbose_to_the_evaluator(capsys):
    evaluator = COCOEvalCap(*cocos(), verbose=False)
    capsys.readouterr()
    evaluator.evaluate()
    assert (capsys.readouterr().out, list(evaluator.eval)) == ("", KEYS)


def test_meshed_memory(monkeypatch):
    frozen, assigned = meshed_memory.Cider(dict(enumerate(TRAINING))), meshed_memory.Cider()
    assert assigned.doc_frequency is assigned.ref_len is None
    several = {key: [*group, "a second beam"] for key, group in RES.items()}
    assert frozen.compute_score(GTS, several)[1].tolist() == FIXED
    assert (frozen.doc_frequency, frozen.ref_len) == (TABLE.to_dict(), math.log(len(TRAINING)))
    assigned.doc_frequency, assigned.ref_len = frozen.doc_frequency, frozen.ref_len
    assert assigned.compute_score(GTS, RES)[1].tolist() == FIXED
    assert "..." in meshed_memory.PTBTokenizer.punctuations
    monkeypatch.setattr(meshed_memory.PTBTokenizer, "punctuations", ["."])
    with pytest.raises(NotImplementedError, match="PUNCTUATIONS"):
        meshed_memory.PTBTokenizer.tokenize(["a, b"])


def test_refer_has_its_setters():
    evaluator = RefEvaluation(SimpleNamespace(), [])
    evaluator.setEval(0.5, "Own")
    evaluator.setRefToEvalRefs([0.25, 0.75], [8, 3], "Own")
    evaluator.setEvalRefs()
    assert evaluator.eval == {"Own": 0.5}
    assert evaluator.evalRefs == [{"ref_id": 8, "Own": 0.25}, {"ref_id": 3, "Own": 0.75}]


@pytest.mark.parametrize("make", SCORERS)
def test_change_agent_gives_lists(make):
    listed = make().compute_score(list(GTS.values()), [RES[key] for key in GTS])
    assert listed[0] == make().compute_score(GTS, RES)[0]
    with pytest.raises(InputError, match="no candidate"):
        make().compute_score([["a"], ["b"]], [["a"]])


def test_ids_that_differ_in_type():
    with pytest.raises(InputError, match=r"such as 7\. The other side has '7'.*only in type"):
        Bleu().compute_score({7: ["a goat"]}, {"7": ["a goat"]})


def test_what_evaluate_reads():
    reference, candidate = GTS[30][0].split(), RES[30][0].split()
    score = meteor_score([reference], candidate)
    assert meteor_score.single_meteor_score(reference, candidate) == score > 0
    assert meteor_score.meteor_score([reference], candidate) == score
    original = pytest.importorskip("sacrebleu")
    assert sacrebleu.__version__ == original.__version__
    assert sacrebleu.metrics.bleu.BLEU is sacrebleu.BLEU
    assert len(sacrebleu.BLEU.TOKENIZERS) == 5
    for name in sacrebleu.BLEU.TOKENIZERS:
        ours, theirs = (side.metrics.bleu._get_tokenizer(name)() for side in (sacrebleu, original))
        line = "A dog's (red) ball, 3.5 猫."
        assert ours(line).split() == theirs(line).split()


def sides(candidate=None, reference=None):
    gts = {key: [*group, *([] if reference is None else [reference])] for key, group in GTS.items()}
    return gts, {key: [candidate or text] for key, (text,) in RES.items()}


@pytest.mark.parametrize(
    ("make", "given", "message"),
    [
        (Cider, ({4: GTS[4]}, {4: RES[4]}), "CIDEr is 0 for a single item"),
        (CiderD, sides(candidate="a dog " * 20), "length penalty"),
        (Bleu, sides(candidate="A dog runs."), "full stops attached.*Run PTBTokenizer"),
        (Rouge, sides(candidate="A dog"), "capitals.*Run PTBTokenizer"),
        (Meteor, sides(reference=""), "4 of the references are empty.*30, 4"),
    ],
)
def test_the_warnings_of_score_are_given_once(make, given, message, monkeypatch):
    monkeypatch.setattr(_scoring, "_reviewed", set())
    monkeypatch.setattr(_remarks, "_warned", set())
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        make().compute_score(GTS, RES)
        Meteor().compute_score(*sides(candidate="A dog runs."))
        assert caught == []
        for scorer in make(), make(), Cider():
            scorer.compute_score(*given)
    (warning,) = caught
    assert re.search(message, str(warning.message))
    assert warning.filename == __file__


def test_a_shallow_copy_of_a_scorer_can_be_cut_without_harm_to_the_first():
    def filled(*captions):
        scorer = CiderScorer()
        for caption in captions:
            scorer += (caption, [f"{caption} runs"])
        return scorer

    whole = filled("a dog", "a cat", "one cow")
    part = copy.copy(whole)
    part.crefs, part.ctest = part.crefs[:2], part.ctest[:2]
    assert whole.compute_score()[0] == filled("a dog", "a cat", "one cow").compute_score()[0]
    assert part.compute_score()[0] == filled("a dog", "a cat").compute_score()[0]
    assert (whole.size(), part.size()) == (3, 2)


def test_the_forks_cider_takes_a_list_of_references_by_position():
    gts = [["a wet dog"], ["one cat"]]
    res = [{"image_id": 1, "caption": ["one cat"]}, {"image_id": 0, "caption": ["a dog"]}]
    expected = CiderD().compute_score(dict(enumerate(gts)), res)[1]
    assert list(CiderD().compute_score(gts, res)[1]) == list(expected)
    with pytest.raises(capscore.InputError, match="references must be a dict"):
        CiderD().compute_score(None, res)
