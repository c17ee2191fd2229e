"""`diagnose`: lengths, habits, the length penalty and scores by length."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

import capscore
from capscore import InputError
from capscore.cli import main
from capscore.metrics import Cider
from corpora import generate
from doubtful import FAULTS
from roads import apart
from shared_data import recorded

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
ANIMALS = ["dog", "cat", "horse", "bird", "goat", "cow", "fox", "duck", "frog", "bear"]
REFERENCES = {
    animal: [f"The {animal} is running.", f"One {animal} is asleep here."] for animal in ANIMALS
}


def profile(spell, references=REFERENCES, metrics=None):
    return capscore.diagnose({"ours": {a: spell(a) for a in ANIMALS}}, references, metrics)["ours"]


def counts(habits):
    return [(habit.text, habit.count) for habit in habits]


def test_a_hand_worked_system():
    def spell(animal):
        stutter = "a view of " if animal in ("cat", "fox") else ""
        return f"A view of {stutter}{animal} running" if len(animal) < 5 else "The horse is running"

    diagnosis = capscore.diagnose({"ours": {a: spell(a) for a in ANIMALS}}, REFERENCES)
    ours = diagnosis["ours"]
    assert (ours.captions.mean_length, diagnosis.references.mean_length) == (5.5, 4.5)
    assert (ours.captions.short_length, ours.captions.long_length) == (4, 8)
    assert (ours.captions.repeating, diagnosis.references.repeating) == (0.2, 0)
    (opening,), (repeat,) = ours.openings, ours.repeats
    assert vars(opening) == {
        "text": "a view of",
        "count": 9,
        "share": 0.9,
        "reference_share": 0,
        "examples": ["dog", "cat", "bird"],
    }
    assert (repeat.text, repeat.examples) == ("a view of", ["cat", "fox"])
    assert counts(ours.overused) == [("a", 11), ("view", 11), ("of", 11)]
    assert ours.overused[0].share == 11 / 55
    assert diagnosis.summary("ours") == [
        "Its captions are 1.22 times as long as the references: 5.5 tokens against 4.5.",
        '90.0% of its captions open with "a view of", against 0.0% of the references.',
        '20.0% of its captions repeat a phrase, against 0.0% of the references: "a view of" in 2 '
        "captions.",
    ]


def test_a_missing_word_names_items_whose_references_have_it():
    ours = profile(
        lambda animal: f"the {animal} {'is' if animal == 'dog' else 'was'} " + "x y " * 3
    )
    (missing,) = (habit for habit in ours.underused if habit.text == "is")
    assert (missing.count, missing.reference_share) == (1, 20 / 90)
    assert missing.examples == ["cat", "horse", "bird"]


def test_a_system_that_writes_as_the_references_do_has_no_summary():
    ours = {animal: own[place % 2] for place, (animal, own) in enumerate(REFERENCES.items())}
    diagnosis = capscore.diagnose({"ours": ours}, REFERENCES)
    assert diagnosis.summary("ours") == diagnosis["ours"].overused == []
    assert "Nothing stands out" in str(diagnosis)


def test_a_few_captions_that_open_alike_are_listed_but_do_not_stand_out():
    ours = {animal: f"The {animal} is running" for animal in ANIMALS}
    ours |= {animal: f"Just a small {animal}" for animal in ANIMALS[:3]}
    diagnosis = capscore.diagnose({"ours": ours}, REFERENCES)
    assert counts(diagnosis["ours"].openings) == [("just a small", 3)]
    assert diagnosis.summary("ours") == []


@pytest.mark.parametrize(
    ("template", "opening"),
    [
        ("Answer {} runs", "answer"),
        ("In this image we can see {}", "in this image we can see"),
        ("Two words", "two words"),
        ("w " * 30, " ".join("w" * 10)),
    ],
)
def test_an_opening_is_as_long_as_the_habit(template, opening):
    assert counts(profile(template.format).openings) == [(opening, 10)]


@pytest.mark.parametrize(
    ("template", "repeats"),
    [
        ("a big big big big {}", [("big", 10)]),
        ("{} in red in red", [("in red", 10)]),
        ("on the grass a {} on the grass", [("on the grass", 10)]),
        ("a {} on a mat on a bed", []),
    ],
)
def test_a_stutter_is_listed_once(template, repeats):
    assert counts(profile(template.format).repeats) == repeats


def test_the_penalty_is_that_of_each_cider_with_its_other_settings():
    candidates, references = generate(60)
    narrow = Cider(2, sigma=2, name="narrow", tokenizer="whitespace")
    metrics = ["bleu", "cider", narrow, "cider-plain"]
    ours = capscore.diagnose({"ours": candidates}, references, metrics)["ours"]
    real = capscore.score(candidates, references, metrics)
    lenient = [Cider(sigma=None), Cider(2, sigma=None, name="narrow", tokenizer="whitespace")]
    without = capscore.score(candidates, references, lenient)
    assert (dict(ours.scores), list(ours.penalties)) == (dict(real), ["CIDEr", "narrow"])
    for key, penalty in ours.penalties.items():
        assert (penalty.without, penalty.cost) == (without[key], without[key] - real[key])
        losses = without.per_item[key] - real.per_item[key]
        assert penalty.examples == np.argsort(-losses, kind="stable")[:3].tolist()


def test_bands_keep_the_whole_sets_weights_and_each_metrics_formula():
    candidates, references = generate(200)
    systems = {"ours": candidates, "long": [f"{text} and so on" for text in candidates]}
    diagnosis = capscore.diagnose(systems, references, "bleu,cider")
    for name, own in systems.items():
        bands, whole = diagnosis[name].bands, capscore.score(own, references, "cider")
        lengths = list(map(len, capscore.tokenize(own)))
        assert sum(band.count for band in bands) == 200
        assert sum(band.reference_share for band in bands) == pytest.approx(1)
        for band in bands:
            items = [n for n, size in enumerate(lengths) if band.shortest <= size <= band.longest]
            alone = capscore.score([own[n] for n in items], [references[n] for n in items], "bleu")
            assert band.scores["BLEU-4"] == alone["BLEU-4"]
            assert band.scores["CIDEr"] == pytest.approx(whole.per_item["CIDEr"][items].mean())


@pytest.mark.parametrize(
    ("candidates", "references", "metrics"),
    [
        ([""], [["a dog"]], None),
        (["", ""], [["a dog"], ["a cat"]], "bleu,cider"),
        (["a dog", "a dog a dog"], None, "length"),
        (["a dog", "a cat"], [["a dog"], ["a big cat"]], "length"),
        (["a dog", "a cat"], [["a dog"], ["a big cat"]], "bleu-sacre"),
    ],
)
def test_odd_sets_give_text_and_json(candidates, references, metrics):
    ours = dict(enumerate(candidates))
    diagnosis = capscore.diagnose(
        {"ours": ours}, references and dict(enumerate(references)), metrics
    )
    document = json.loads(json.dumps(diagnosis.to_dict(), allow_nan=False))
    assert document["systems"][0]["captions"]["count"] == len(candidates)
    assert math.isnan(diagnosis.references.mean_length) == (references is None)
    assert "nan" not in str(diagnosis)


def test_names_ids_and_words_cannot_steer_a_terminal():
    ours = {f"\x1b[{n}": "\x1b[2J one two" for n in range(3)}
    references = {id_: ["one two"] for id_ in ours}
    text = str(capscore.diagnose({"\x1b\n": ours}, references, tokenizer="whitespace"))
    assert "\x1b" not in text
    assert "\\x1b[2J one two" in text


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.name)
def test_it_stops_where_compare_does(fault):
    system, references = apart(fault.rows())
    with pytest.raises(InputError, match=fault.cause):
        capscore.diagnose({"a": system}, references, fault.metrics())


def test_remarks_and_shared_items_are_those_of_compare():
    systems = {"a": dict.fromkeys(ANIMALS, "a dog"), "b": dict.fromkeys(ANIMALS[1:], "")}
    with pytest.raises(InputError, match="--common"):
        capscore.diagnose(systems, REFERENCES)
    diagnosis = capscore.diagnose(systems, REFERENCES, common=True)
    comparison = capscore.compare(systems, REFERENCES, "cider", common=True)
    assert diagnosis.references.count == 18
    assert diagnosis.to_dict()["warnings"] == comparison.warnings[:-1] != []


def test_timed_events_are_refused():
    references = {"v": {"timestamps": [[0, 1]], "sentences": ["a dog"], "duration": 2}}
    with pytest.raises(InputError, match="only captions"):
        capscore.diagnose({"a": {"v": "a dog"}}, references)


def test_the_command_prints_the_same(capsys):
    systems = [str(EXAMPLES / name) for name in ("template.csv", "candidates.json")]
    references = str(EXAMPLES / "references.json")
    diagnosis = capscore.diagnose(systems, references)
    assert main(["diagnose", *systems, "--references", references]) == 0
    assert capsys.readouterr().out == f"{diagnosis}\n"
    assert main(["diagnose", *systems, "--references", references, "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == diagnosis.to_dict()


def test_why_instructblip_is_behind_blip2():
    blip2, references, _ = recorded("coco/blip2")
    instructblip, _, expected = recorded("coco/instructblip")
    diagnosis = capscore.diagnose([blip2, instructblip], references)
    worse = diagnosis["instructblip"]
    assert worse.scores["CIDEr"] == pytest.approx(expected["scores"]["CIDEr"], abs=1e-9)
    assert counts(worse.openings)[0] == ("a photo of", 2775)
    assert counts(worse.repeats)[0] == ("a photo of", 817)
    assert "1.45 times as long" in diagnosis.summary("instructblip")[0]
    assert diagnosis.summary("blip2") == []
