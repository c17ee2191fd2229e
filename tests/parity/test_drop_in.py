"""The real pycocoevalcap and ours, through the same calls: values, types, order and stdout."""

import inspect
import pickle
import random
from importlib import import_module

import numpy as np
import pytest

from capscore import CapscoreWarning, InputError
from capscore.compat.pycocoevalcap import eval as ours
from drop_in_cases import GTS, RAW, RES, assert_same, cocos
from java_tools import java_meteor, java_spice, need_java

theirs = pytest.importorskip("pycocoevalcap.eval")

SIDES = ("capscore.compat.pycocoevalcap", "pycocoevalcap")
WORDS = "a a the dog dogs cat runs running on in red big large sofa couch Dog . , é 猫".split()  # noqa: SIM905


@pytest.fixture
def both(capsys):
    """Calls `use` with each side's `module`, and compares what it returns and prints."""

    def compare(module, use):
        outcomes = []
        for side in SIDES:
            capsys.readouterr()
            answer = use(import_module(f"{side}.{module}"))
            outcomes.append((answer, capsys.readouterr().out))
        assert_same(*outcomes)

    return compare


def generated(seed, items, gaps=(" ",) * 12 + ("  ", "\t", "\xa0", " | ", " ||| ")):
    rng = random.Random(seed)

    def caption(shortest):
        words = rng.choices(WORDS, k=rng.randint(shortest, 12))
        return "".join(word + rng.choice(gaps) for word in words)[: rng.choice([-1, -1, None])]

    ids = rng.sample(range(10 * items), items)
    gts = {key: [caption(1), *(caption(0) for _ in range(rng.randint(0, 4)))] for key in ids}
    return gts, {key: [caption(0)] for key in sorted(ids)}


CORPORA = [(GTS, RES), *(generated(seed, size) for seed, size in enumerate([1, 1, 2, 3, 3, 200]))]
MODULES = [
    *("eval", "bleu.bleu", "bleu.bleu_scorer", "cider.cider", "cider.cider_scorer"),
    *("meteor.meteor", "rouge.rouge", "spice.spice", "tokenizer.ptbtokenizer"),
]


@pytest.mark.parametrize("name", MODULES)
def test_every_class_and_function_takes_the_same_arguments(name):
    mine, original = (import_module(f"{side}.{name}") for side in SIDES)
    pairs = []
    for key, value in vars(original).items():
        if getattr(value, "__module__", "").startswith("pycocoevalcap"):
            pairs.append((getattr(mine, key), value))
            methods = vars(value).items() if inspect.isclass(value) else ()
            public = [(n, f) for n, f in methods if inspect.isfunction(f) and n[0] != "_"]
            pairs += [(getattr(getattr(mine, key), n), f) for n, f in public]
    assert pairs
    for stand_in, function in pairs:
        given = inspect.signature(stand_in).parameters
        for parameter in inspect.signature(function).parameters.values():
            assert given[parameter.name].default == parameter.default, (function, parameter)


@pytest.mark.parametrize("corpus", CORPORA)
def test_bleu_rouge_and_cider(both, corpus):
    for n in (1, 2, 4):
        both("bleu.bleu", lambda m, n=n: m.Bleu(n).compute_score(*corpus))
    for verbose in (0, False, 1, 2):
        both("bleu.bleu", lambda m, v=verbose: m.Bleu().compute_score(*corpus, verbose=v))
        both("bleu.bleu", lambda m, v=verbose: m.Bleu().compute_score(*corpus, v))
    both("rouge.rouge", lambda m: m.Rouge().compute_score(*corpus))
    both("cider.cider", lambda m: m.Cider().compute_score(*corpus))
    both("cider.cider", lambda m: m.Cider("a", ["b"], sigma=2.5).compute_score(*corpus))


def test_attributes_and_names(both):
    both("eval", lambda m: [(vars(one), one.method()) for one in (m.Bleu(3), m.Rouge(), m.Cider())])
    both("tokenizer.ptbtokenizer", lambda m: m.PUNCTUATIONS)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_no_items(both):
    both("eval", lambda m: [m.Bleu().compute_score({}, {}), m.Rouge().compute_score({}, {})])


@pytest.mark.parametrize("scorer", ["Bleu", "Rouge", "Cider"])
@pytest.mark.parametrize(
    ("gts", "res"),
    [
        ({1: ["a"]}, {2: ["a"]}),
        ({1: ["a"], 2: ["b"]}, {1: ["a"]}),
        ({1: ["a"]}, {1: ["a", "b"]}),
        ({1: ["a"]}, {1: []}),
        ({1: ["a"]}, {1: "a"}),
        ({1: "a"}, {1: ["a"]}),
        ({1: []}, {1: ["a"]}),
    ],
)
def test_bad_input_is_an_assertion_error_on_both_sides(scorer, gts, res):
    with pytest.raises(AssertionError):
        getattr(theirs, scorer)().compute_score(gts, res)
    with pytest.raises(AssertionError, match=r"item 1|such as [12]") as caught:
        getattr(ours, scorer)().compute_score(gts, res)
    assert isinstance(caught.value, InputError)


def test_rouge_by_the_item(both):
    def use(module):
        rouge = module.Rouge()
        scores = [rouge.calc_score(RES[key], GTS[key]) for key in GTS]
        rouge.beta = 0.5
        lists = [([], ["a"]), (["a b", "", "c"], ["a", "b", "", "c"]), ("abcbdab", "bdcaba")]
        return scores, rouge.compute_score(GTS, RES), [module.my_lcs(*pair) for pair in lists]

    def subclass(module):
        halved = {"calc_score": lambda self, *item: module.Rouge.calc_score(self, *item) / 2}
        return type("Halved", (module.Rouge,), halved)().compute_score(GTS, RES)

    both("rouge.rouge", use)
    both("rouge.rouge", subclass)


def filled(scorer, gts=GTS, res=RES):
    for key in gts:
        scorer += (res[key][0], gts[key])
    return scorer


@pytest.mark.parametrize("option", [None, "closest", "shortest", "average"])
@pytest.mark.parametrize("corpus", CORPORA[:4])
def test_bleu_scorer(both, corpus, option):
    def use(module):
        scorer = filled(module.BleuScorer(n=3), *corpus)
        seen = [scorer.compute_score(option, 2), scorer.compute_score(), scorer.size()]
        seen += [scorer.reflen(), scorer.testlen(), scorer.single_reflen(), scorer.ctest[:]]
        scorer += scorer.copy()
        scorer.cook_append("a dog", ["a dog runs"])
        scorer.cook_append("no references", None)
        seen += [scorer.compute_score(option, verbose=1), scorer.recompute_score("shortest")]
        seen += [scorer.rescore(["a red dog"] * scorer.size()), scorer.crefs, scorer.ctest]
        special = module.BleuScorer("a dog runs", ["a dog"], special_reflen=5)
        return seen, special.compute_score(option, 1), module.BleuScorer(None, ["a"]).ctest

    both("bleu.bleu_scorer", use)


@pytest.mark.parametrize("eff", [None, "closest", "shortest", "average"])
def test_cooking(both, eff):
    def use(module):
        cooked = module.cook_refs(GTS[200], eff, 3)
        return module.precook("a dog a dog", 2), cooked, module.cook_test("a a bike a", cooked, eff)

    both("bleu.bleu_scorer", use)
    both("cider.cider_scorer", lambda m: (m.precook("a b a"), m.cook_refs(GTS[4]), m.cook_test("")))


def counted(scorer):
    """The original also keeps a zero for each n-gram that it has looked up."""
    return type(scorer.document_frequency), sorted(
        entry for entry in scorer.document_frequency.items() if entry[1]
    )


def test_cider_scorer(both):
    def use(module):
        scorer = filled(module.CiderScorer("a cat", ["a cat sleeps"], sigma=3.0))
        scorer += filled(module.CiderScorer(), *CORPORA[3])
        seen = [scorer.ref_len, scorer.size(), scorer.compute_score(), scorer.ref_len]
        return seen, scorer.compute_cider(), counted(scorer), scorer.crefs, scorer.ctest

    def count_early(module):
        scorer = filled(module.CiderScorer())
        scorer.compute_doc_freq()
        return filled(scorer, *CORPORA[4]).compute_cider()

    def reuse_after_cutting(module):
        scorer = filled(module.CiderScorer())
        scorer.crefs, scorer.ctest = [], []
        filled(scorer, *CORPORA[6])
        del scorer.crefs[:50], scorer.ctest[:50]
        scorer.ctest.reverse()
        return pickle.loads(pickle.dumps(scorer)).compute_score()

    for each in (use, count_early, reuse_after_cutting):
        both("cider.cider_scorer", each)


def test_cider_scorer_with_assigned_frequencies(both):
    def use(module):
        training = module.CiderScorer()
        for references in [*CORPORA[6][0].values(), *GTS.values()]:
            training += (None, references)
        training.compute_doc_freq()
        scorer = filled(module.CiderScorer())
        scorer.document_frequency = pickle.loads(pickle.dumps(training.document_frequency))
        scorer.ref_len = np.log(training.size())
        first = scorer.compute_cider()
        scorer.document_frequency[("pizza",)] = 3.0
        return first, scorer.ref_len, scorer.compute_cider()

    with pytest.warns(CapscoreWarning) as caught:
        both("cider.cider_scorer", use)
    assert sum("ref_len was set" in str(one.message) for one in caught) == 1


def test_tokenizer(both):
    need_java()
    captions = {key: [{"caption": text} for text in texts] for key, (_, texts) in RAW.items()}
    captions |= {"none": [], (1, 2): [{"caption": ""}, {"caption": "Two\nlines!", "id": 3}]}
    both("tokenizer.ptbtokenizer", lambda m: m.PTBTokenizer().tokenize(captions))


def meteor_of(module):
    return java_meteor() if module.__name__.startswith("pycocoevalcap") else module.Meteor()


@pytest.mark.parametrize("corpus", [*CORPORA, ({1: [], 2: ["a ||", "| b"]}, {1: ["a"], 2: ["b"]})])
def test_meteor(both, corpus):
    both("meteor.meteor", lambda m: (meteor_of(m).compute_score(*corpus), meteor_of(m).method()))


def test_meteor_through_its_pipe(both):
    def use(module):
        meteor = meteor_of(module)
        pipe = meteor.meteor_p

        def ask(line, answers):
            for piece in (line[:9], line[9:], "\n"):
                pipe.stdin.write(piece.encode())
            pipe.stdin.flush()
            return [pipe.stdout.readline() for _ in range(answers)]

        with meteor.lock:
            lines = [meteor._stat(RES[key][0], GTS[key]) for key in GTS]
            lines += [meteor._stat("a dog", ["a dog"]), meteor._stat("", ["a dog"])]
            direct = ask("SCORE ||| a couch ||| un café ||| a sofa, a café", 1)
            scores = ask(" ||| ".join(["EVAL", *lines]), len(lines) + 1)
        return lines, direct, [float(score.strip()) for score in scores]

    both("meteor.meteor", use)


def test_the_whole_evaluation(both, monkeypatch):
    """Both sides use our SPICE here, so that the test runs with any Java."""
    need_java()
    monkeypatch.setattr(theirs, "Meteor", java_meteor)
    monkeypatch.setattr(theirs, "Spice", ours.Spice)
    coco, result = cocos()

    def use(module):
        evaluator = module.COCOEvalCap(coco, result)
        before = {name: repr(value) for name, value in vars(evaluator).items()}
        evaluator.params["image_id"] = sorted(result.getImgIds())[1:]
        return before, evaluator.evaluate(), evaluator.eval, evaluator.imgToEval, evaluator.evalImgs

    both("eval", use)


def test_spice(both):
    """The captions are so simple that both parsers read them alike."""
    original = java_spice()
    gts = {
        2: ["a red car", "two dogs in a field", "a large dog"],
        10: ["a cat on a table"],
        1: ["a red car"],
    }
    res = {10: ["a dog on a table"], 1: [""], 2: ["a red car"]}

    def use(module):
        spice = original if module.__name__.startswith("pycocoevalcap") else module.Spice()
        return spice.compute_score(gts, res), spice.method()

    both("spice.spice", use)
