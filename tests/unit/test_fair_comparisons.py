"""What is tested is what is printed, and no system sets the terms of its own score."""

import itertools
import json
import math
import random

import numpy as np
import pytest

import capscore
import roads
from capscore import InputError, ReadOptions
from capscore.cli import main
from capscore.metrics import Meteor, Spice
from corpora import assert_identical, write_lines
from doubtful import Corpus, clean

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")
ROWS = Corpus("clean", clean).rows()
CANDIDATES = {row["id"]: row["candidate"] for row in ROWS}
REFERENCES = {row["id"]: row["references"] for row in ROWS}
SHORT = {id_: " ".join(text.split()[:2]) for id_, text in CANDIDATES.items()}
LONG = {id_: f"{text} {text} today" for id_, text in CANDIDATES.items()}


@pytest.mark.parametrize(("before", "after"), [(1, 2), (2, 2), (2, 3)])
def test_p_of_runs_is_that_of_the_printed_difference(before, after):
    """With seven items every swap is tried, here by scoring each afresh."""
    chance, ids = random.Random(before + after), list(CANDIDATES)[:7]
    references = {id_: REFERENCES[id_] for id_ in ids}
    old, new = (
        [{id_: chance.choice([side, CANDIDATES])[id_] for id_ in ids} for side in sides]
        for sides in ([LONG, SHORT][:before], [SHORT, LONG, SHORT][:after])
    )
    pairs = [(old[n % before], new[n % after]) for n in range(math.lcm(before, after))]

    def gap(swapped):
        def score(own, other):
            mixed = {id_: (other if id_ in swapped else own)[id_] for id_ in ids}
            return capscore.score(mixed, references, "bleu")["BLEU-1"]

        return np.mean([score(second, first) - score(first, second) for first, second in pairs])

    swaps = [set(some) for size in range(8) for some in itertools.combinations(ids, size)]
    found = capscore.compare({"old": old, "new": new}, references, "bleu", runs=True)["new"][
        "BLEU-1"
    ]
    assert found.difference == pytest.approx(gap(set()))
    assert found.p == np.mean([abs(gap(one)) >= abs(found.difference) - 1e-12 for one in swaps])


@pytest.mark.parametrize("metric", ["bleu", "meteor", "rouge-l", "cider"])
def test_the_mean_of_several_candidates_is_the_mean_of_their_scores(metric):
    several = {id_: [SHORT[id_], LONG[id_]] for id_ in CANDIDATES}
    comparison = capscore.compare({"a": several, "b": SHORT}, REFERENCES, metric, several="mean")
    short, long = (capscore.score(one, REFERENCES, metric) for one in (SHORT, LONG))
    for key, estimate in comparison["a"].items():
        assert estimate.score == pytest.approx((short[key] + long[key]) / 2)
        assert comparison["b"][key].score == short[key]


def test_items_with_fewer_candidates_keep_the_mean_between_the_scores():
    several = {id_: [SHORT[id_], LONG[id_]][: 1 + n % 4 // 2] for n, id_ in enumerate(CANDIDATES)}
    found = capscore.compare({"a": several}, REFERENCES, "bleu", several="mean")["a"]["BLEU-1"]
    ends = [
        capscore.score({k: v[n] for k, v in several.items()}, REFERENCES, "bleu") for n in (0, -1)
    ]
    assert found.score == pytest.approx((ends[0]["BLEU-1"] + ends[1]["BLEU-1"]) / 2)


def with_scores(score):
    return [{**row, "q": score(n)} for n, row in enumerate(ROWS)]


@pytest.mark.parametrize("runs", [False, True])
def test_systems_are_compared_on_the_items_that_both_have(runs):
    whole, easy = with_scores(lambda n: n), with_scores(lambda n: n + 1 if n >= 20 else None)
    systems = {"whole": [whole], "easy": [easy, easy]} if runs else {"whole": whole, "easy": easy}
    comparison = capscore.compare(systems, None, "column:q", runs=runs)
    found = comparison["easy"]["q"]
    assert (comparison["whole"]["q"].score, found.score) == (19.5, 30.5)
    assert (found.difference, found.difference_low, found.difference_high) == pytest.approx([1] * 3)
    assert found.p < 0.001
    assert "over the 20 that both have" in comparison.warnings[-1]


def test_a_systems_column_never_comes_from_the_references():
    references = [{"id": row["id"], "references": row["references"], "q": 1} for row in ROWS]
    for call in (
        lambda: capscore.score(CANDIDATES, references, "column:q"),
        lambda: capscore.Scorer(references, "column:q").score(CANDIDATES),
        lambda: capscore.Accumulator("column:q").update(CANDIDATES, references),
        lambda: capscore.compare({"a": CANDIDATES}, references, "column:q"),
        lambda: capscore.TextReward(references, "column:q", id_field="id")(["a"], id=["i0"]),
    ):
        with pytest.raises(InputError, match="candidates have no field 'q'"):
            call()
    own, _ = roads.apart(with_scores(lambda n: 2))
    assert capscore.score(own, references, "column:q")["q"] == 2


def test_groups_come_from_the_references_where_they_have_the_field(tmp_path):
    true = {id_: "ab"[n % 2] for n, id_ in enumerate(CANDIDATES)}
    rows = [{"id": id_, "references": REFERENCES[id_], "domain": true[id_]} for id_ in true]
    references = write_lines(tmp_path / "references.jsonl", rows)
    upload = [{"id": id_, "caption": text, "domain": "a"} for id_, text in CANDIDATES.items()]
    path = write_lines(tmp_path / "upload.jsonl", upload)
    total = capscore.Accumulator("cider", by="domain")
    total.update(upload, references)
    compared = capscore.compare([path], references, "cider", by="domain").groups
    expected = capscore.score(CANDIDATES, REFERENCES, "cider", by=true).groups
    for groups in (
        capscore.score(path, references, "cider", by="domain").groups,
        capscore.Scorer(references, "cider").score(upload, by="domain").groups,
        total.compute().groups,
        {name: own.results["upload"] for name, own in compared.items()},
    ):
        assert list(groups) == ["a", "b"]
        assert_identical(groups["a"], expected["a"])


def test_an_items_candidates_cannot_be_in_two_groups():
    rows = [
        {"id": id_, "caption": side[id_], "decoding": name}
        for id_ in CANDIDATES
        for name, side in (("beam", SHORT), ("nucleus", LONG))
    ]
    with pytest.raises(InputError, match="item 'i0' differ in 'decoding'"):
        capscore.compare({"a": rows}, REFERENCES, "bleu", several="mean", by="decoding")


def test_meteor_refuses_any_system_before_spice_parses(monkeypatch):
    monkeypatch.setattr(Spice, "tuples", lambda *_, **__: pytest.fail("SPICE began"))
    endless = {**CANDIDATES, "i7": "a " * 60_000}
    with pytest.raises(InputError, match=r"'i7' of system 'b'.*METEOR"):
        capscore.compare({"a": CANDIDATES, "b": endless}, REFERENCES, [Spice(), Meteor()])


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    events = {"v": [{"timestamp": [0, 5], "sentence": "a goat climbs"}]}
    documents = {"a": CANDIDATES, "b": SHORT, "r": REFERENCES, "p": events, "e": events}
    for name, document in documents.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(document))


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("score a.json r.json --metrics bleu --metrics cider", "--metrics is given twice"),
        ("score a.json r.json --output a.csv --output b.csv", "--output is given twice"),
        ("compare a.json --references r.json --by x --by y", "--by is given twice"),
        ("report a.json --references r.json --title x --title y", "--title is given twice"),
        ("dense p.json e.json --thresholds 0.3 --thresholds 0.5", "with commas"),
        ("explain goat --corpus r.json --id i0 --id i1", "--id is given twice"),
        ("score a.json r.json --metrics bleu --images .", "--images is for CLIPScore"),
        ("score a.json r.json --metrics bleu-sacre --tokenizer char", "would not be used"),
        ("score a.json r.json --scheduler x --output a.csv --per-item", "Leave --per-item out"),
        ("compare a.json b.json --references r.json --runs", "each system has only one"),
        ("compare a.json --references r.json --protocol 2021", "expected a list of"),
        ("compare p.json --references e.json --caption-field x", "--caption-field does not apply"),
        ("compare p.json --references e.json --common", "--common does not apply"),
        ("dense p.json e.json --metrics bleu --soda merged", "needs METEOR"),
        ("explain goat --reference goat --reference-separator |", "--reference-separator does not"),
    ],
)
@pytest.mark.usefixtures("files")
def test_an_option_that_would_be_ignored_is_an_error(command, message, capsys):
    try:
        status = main(command.split())
    except SystemExit as exit:
        status = exit.code
    assert (status, message in capsys.readouterr().err) == (2, True)


@pytest.mark.usefixtures("files")
def test_and_in_python():
    weights = {"bleu": 1, "cider": 2}
    for call in (
        lambda: capscore.score(CANDIDATES, REFERENCES, weights),
        lambda: capscore.Scorer(REFERENCES, weights),
        lambda: capscore.Accumulator(weights),
        lambda: capscore.compare([CANDIDATES], REFERENCES, weights),
        lambda: capscore.score_dense("p.json", "e.json", weights),
        lambda: capscore.explain("a goat", ["a goat"], weights),
    ):
        with pytest.raises(InputError, match="weights would be ignored"):
            call()
    with pytest.raises(InputError, match="--id-field does not apply to timed events"):
        capscore.score_dense("p.json", "e.json", read=ReadOptions(id_field="video"))
