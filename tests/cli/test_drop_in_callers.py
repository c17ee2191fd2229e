"""The ways in which well-known programs call pycocoevalcap, each run under `capscore run`.

There is no real Java on the path, and the real pycocoevalcap cannot be imported. Each script prints
JSON on its last line, which must agree with capscore's own interface.
"""

import json
import pickle
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import capscore
from capscore import DocumentFrequencies
from capscore.metrics import Cider
from capscore.resources import lexicon
from drop_in_cases import GTS, KEYS, RAW, RES, annotations, results, run_script, write
from shared_data import recorded

pytest.importorskip("pycocotools")
pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")

PRELUDE = f"""
import json, sys
from importlib.machinery import PathFinder
import numpy as np

find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name == "pycocoevalcap" else find(name, *rest)
RAW, GTS, RES = {RAW!r}, {GTS!r}, {RES!r}
"""
CANDIDATES = {key: candidate for key, (candidate, _) in RAW.items()}
REFERENCES = {key: references for key, (_, references) in RAW.items()}


@pytest.fixture
def call(tmp_path):
    lexicon()
    write(tmp_path, {"gt.json": json.dumps(annotations()), "res.json": json.dumps(results())})

    def run(script):
        script = f"{PRELUDE}{textwrap.dedent(script)}\nprint(json.dumps(answer))"
        path = str(Path(sys.executable).parent / "none")
        # Some of these programs do score single items, or raw text.
        quiet = "ignore:CIDEr is 0,ignore:the candidates have full stops"
        done = run_script(tmp_path, script, env={"PATH": path, "PYTHONWARNINGS": quiet})
        assert all(line.startswith("capscore: replacing") for line in done.stderr.splitlines())
        return json.loads(done.stdout.splitlines()[-1])

    return run


@pytest.fixture(scope="module")
def standard():
    return capscore.score(CANDIDATES, REFERENCES, "bleu,meteor,rouge-l,cider,spice")


def approx(result, keys):
    return pytest.approx({key: result[key] for key in keys}, abs=1e-12)


def test_open_flamingo_and_lavis_evaluate_two_files(call, standard):
    answer = call("""
        from pycocoevalcap.eval import COCOEvalCap
        from pycocotools.coco import COCO
        truth = COCO("gt.json")
        everything = COCOEvalCap(truth, truth.loadRes("res.json"))
        everything.evaluate()
        some = truth.loadRes(json.load(open("res.json"))[:3])
        part = COCOEvalCap(truth, some)
        part.params["image_id"] = some.getImgIds()
        part.evaluate()
        answer = everything.eval, part.eval["CIDEr"] + part.eval["Bleu_4"]
        """)
    assert list(answer[0]) == KEYS
    assert answer[0] == approx(standard, KEYS)
    part = capscore.score(dict(list(CANDIDATES.items())[:3]), REFERENCES, "bleu,cider")
    assert answer[1] == pytest.approx(part["CIDEr"] + part["BLEU-4"])


def test_lmms_eval_builds_every_scorer_for_each_metric(call, standard):
    answer = call("""
        from pycocoevalcap.eval import Bleu, Cider, COCOEvalCap, Meteor, Rouge, Spice
        from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer
        from pycocotools.coco import COCO
        answer = {}
        for key in ["Bleu_4", "Bleu_1", "METEOR", "ROUGE_L", "CIDEr"]:
            made = {f"Bleu_{n}": Bleu(4) for n in range(1, 5)}
            made.update(METEOR=Meteor(), ROUGE_L=Rouge(), CIDEr=Cider(), SPICE=Spice())
            truth = COCO("gt.json")
            holder = COCOEvalCap(truth, truth.loadRes("res.json"))
            sides = [
                PTBTokenizer().tokenize({i: side.imgToAnns[i] for i in holder.params["image_id"]})
                for side in (holder.coco, holder.cocoRes)
            ]
            value = made[key].compute_score(*sides)[0]
            answer[key] = value[int(key[-1]) - 1] if type(value) == list else value
        """)
    assert len(answer) == 5
    assert answer == approx(standard, answer)


def test_pdvc_and_youcook2_score_each_video_alone(call):
    videos = [[30, 4, 200], [1]]
    answer = call(f"""
        from pycocoevalcap.bleu.bleu import Bleu
        from pycocoevalcap.cider.cider import Cider
        from pycocoevalcap.meteor.meteor import Meteor
        from pycocoevalcap.rouge.rouge import Rouge
        from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer
        paired = {{i: "abc123!@#" if i == 4 else RAW[i][1][0] for i in RAW}}
        split = PTBTokenizer().tokenize
        wanted = split({{i: [{{"caption": text}}] for i, text in paired.items()}})
        given = split({{i: [{{"caption": RAW[i][0]}}] for i in RAW}})
        answer = {{}}
        for scorer in Bleu(4), Meteor(), Rouge(), Cider():
            each = [
                scorer.compute_score({{i: wanted[i] for i in ids}}, {{i: given[i] for i in ids}})[0]
                for ids in {videos}
            ]
            answer[scorer.method()] = np.mean(each, axis=0).tolist()
        """)
    paired = {key: ["abc123!@#"] if key == 4 else REFERENCES[key][:1] for key in RAW}
    each = [
        capscore.score({key: CANDIDATES[key] for key in ids}, paired, "bleu,meteor,rouge-l,cider")
        for ids in videos
    ]
    # The stand-in gives a video of one pair a CIDEr of 0, as pycocoevalcap does.
    wanted = np.nan_to_num([list(result.values()) for result in each]).mean(axis=0)
    assert list(answer) == ["Bleu", "METEOR", "Rouge", "CIDEr"]
    np.testing.assert_allclose(np.hstack(list(answer.values())), wanted, 1e-12)


def test_vlmevalkit_and_r2gen_do_not_tokenize(call):
    answer = call("""
        from pycocoevalcap.bleu.bleu import Bleu
        from pycocoevalcap.cider.cider import Cider
        from pycocoevalcap.meteor import Meteor
        from pycocoevalcap.rouge import Rouge
        wanted = {str(i): references for i, (_, references) in RAW.items()}
        given = {str(i): [candidate] for i, (candidate, _) in RAW.items()}
        answer = []
        for scorer in Bleu(4), Meteor(), Rouge(), Cider():
            try:
                value, _ = scorer.compute_score(wanted, given, verbose=0)
            except TypeError:
                value, _ = scorer.compute_score(wanted, given)
            answer += value if type(value) == list else [value]
        """)
    metrics = "bleu,meteor,rouge-l,cider"
    wanted = capscore.score(CANDIDATES, REFERENCES, metrics, tokenizer="whitespace")
    assert answer == pytest.approx(list(wanted.values()), abs=1e-12)


def test_clipscore_tokenizes_lists_for_each_scorer(call, standard):
    answer = call("""
        from pycocoevalcap.meteor.meteor import Meteor
        from pycocoevalcap.spice.spice import Spice
        from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer
        def numbered(groups):
            wrapped = ([{"caption": text} for text in group] for group in groups)
            return PTBTokenizer().tokenize(dict(enumerate(wrapped)))
        answer = [
            scorer.compute_score(
                numbered(item[1] for item in RAW.values()),
                numbered(item[:1] for item in RAW.values()),
            )
            for scorer in (Meteor(), Spice())
        ]
        """)
    assert answer[0] == [standard["METEOR"], standard.per_item["METEOR"].tolist()]
    assert [item["All"]["f"] for item in answer[1][1]] == standard.per_item["SPICE"].tolist()


def test_imagecaptioning_rewards_token_ids(call, tmp_path):
    rng = np.random.default_rng(6)
    truth = [
        [" ".join(map(str, [*rng.integers(1, 12, 6), 0])) for _ in range(5)] for _ in range(30)
    ]
    samples = [" ".join(map(str, [*rng.integers(1, 12, 5), 0])) for _ in range(12)]
    table = DocumentFrequencies.from_references(truth, tokenizer="whitespace")
    (tmp_path / "data").mkdir()
    stored = {"document_frequency": table.to_dict(), "ref_len": len(truth)}
    (tmp_path / "data/train-idxs.p").write_bytes(pickle.dumps(stored, 2))
    images = [0, 0, 0, 1, 1, 1, 2, 2, 2, 0, 1, 2]
    answer = call(f"""
        sys.path += ["cider", "coco-caption"]
        from pyciderevalcap.cider.cider import Cider
        from pyciderevalcap.ciderD.ciderD import CiderD
        from pycocoevalcap.bleu.bleu import Bleu
        truth, samples, images = {truth}, {samples}, {images}
        wanted = {{row: truth[image] for row, image in enumerate(images)}}
        listed = [{{"image_id": row, "caption": [text]}} for row, text in enumerate(samples)]
        reward = CiderD(df="train-idxs").compute_score(wanted, listed)[1]
        given = {{entry["image_id"]: entry["caption"] for entry in listed}}
        reward += 0.5 * np.array(Bleu(4).compute_score(wanted, given)[1][3])
        (square,) = Cider(df="train-idxs").my_self_cider([samples[:3]])
        answer = (reward[:9].reshape(3, 3) - reward[9:, None]).tolist(), square.diagonal().tolist()
        """)
    references = [truth[image] for image in images]
    items = capscore.score(samples, references, [Cider(df=table), "bleu"], tokenizer="whitespace")
    reward = items.per_item["CIDEr"] + 0.5 * items.per_item["BLEU-4"]
    np.testing.assert_allclose(answer[0], reward[:9].reshape(3, 3) - reward[9:, None], 1e-9)
    assert answer[1] == pytest.approx([10] * 3)


def test_imagecaptioning_reads_spice_by_category(call, standard):
    answer = call("""
        from pycocoevalcap.eval import COCOEvalCap
        from pycocotools.coco import COCO
        truth = COCO("gt.json")
        evaluator = COCOEvalCap(truth, truth.loadRes("res.json"))
        evaluator.evaluate()
        for i, (candidate, _) in RAW.items():
            evaluator.imgToEval[i]["caption"] = candidate
        answer = evaluator.evalImgs
        """)
    assert [(item["image_id"], item["caption"]) for item in answer] == list(CANDIDATES.items())
    for name in ("Object", "Attribute", "Relation", "Color", "Cardinality", "Size"):
        mean = np.nanmean([item["SPICE"][name]["f"] for item in answer])
        assert mean == pytest.approx(standard[f"SPICE-{name}"])


def test_transform_and_tell_drives_the_inner_scorers_and_the_pipe(call, standard):
    answer = call("""
        import types
        from pycocoevalcap.bleu.bleu_scorer import BleuScorer
        from pycocoevalcap.cider.cider_scorer import CiderScorer
        from pycocoevalcap.meteor.meteor import Meteor
        from pycocoevalcap.rouge.rouge import Rouge

        def send(meteor, *fields):
            meteor.meteor_p.stdin.write((" ||| ".join(fields) + "\\n").encode())
            meteor.meteor_p.stdin.flush()

        def counts(self, candidate, references):
            send(self, "SCORE", *references, candidate)
            return self.meteor_p.stdout.readline().decode().strip()

        bleu, cider, meteor = BleuScorer(n=4), CiderScorer(n=4, sigma=6.0), Meteor()
        meteor._stat = types.MethodType(counts, meteor)
        meteor.lock.acquire()
        for i in GTS:
            bleu += (RES[i][0], GTS[i])
            cider += (RES[i][0], GTS[i])
        send(meteor, "EVAL", *(meteor._stat(RES[i][0], GTS[i]) for i in GTS))
        lines = [float(meteor.meteor_p.stdout.readline().strip()) for _ in range(len(GTS) + 1)]
        meteor.lock.release()
        assert meteor.compute_score(GTS, RES) == (lines[-1], lines[:-1])
        meteor.meteor_p.kill()
        rouge = np.mean([Rouge().calc_score(RES[i], GTS[i]) for i in GTS])
        answer = [*bleu.compute_score(option="closest")[0], lines[-1], rouge]
        answer.append(cider.compute_score()[0])
        """)
    assert answer == pytest.approx([standard[key] for key in KEYS[:-1]], abs=1e-12)


def test_all_eight_numbers_on_the_coco_set(call):
    candidates, references, expected = recorded("coco/blip2")
    scores, items = call(f"""
        from pycocoevalcap.eval import COCOEvalCap
        from pycocotools.coco import COCO
        truth = COCO({str(references)!r})
        truth.dataset.setdefault("info", {{}})
        result = truth.loadRes({str(candidates)!r})
        evaluator = COCOEvalCap(truth, result)
        evaluator.params["image_id"] = {expected["ids"][::-1]}
        evaluator.evaluate()
        answer = evaluator.eval, evaluator.evalImgs[::-1]
        """)
    assert list(scores) == KEYS
    assert [item["image_id"] for item in items] == expected["ids"]
    recorded_keys = [key.replace("Bleu", "BLEU").replace("_", "-") for key in KEYS]
    for key, theirs in zip(KEYS[:-1], recorded_keys, strict=False):
        assert scores[key] == pytest.approx(expected["scores"][theirs], abs=1e-12)
        ours = [item[key] for item in items]
        np.testing.assert_allclose(ours, expected["per_item"][theirs], 0, 1e-12)
    assert scores["SPICE"] == pytest.approx(expected["scores"]["SPICE"], abs=0.003)
    spice = [item["SPICE"]["All"]["f"] for item in items]
    assert np.corrcoef(spice, expected["per_item"]["SPICE"])[0, 1] > 0.9
