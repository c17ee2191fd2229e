"""Choosing the baseline, and which systems are tied with it."""

import json
import math
import random

import pytest

import capscore
from capscore.analysis.steps import in_order_of_steps
from capscore.cli import main
from corpora import generate

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")

MIDDLING, REFERENCES = generate(60, references=(2, 4))
GOOD = [group[0] for group in REFERENCES]
SYSTEMS = {"middling": MIDDLING, "good": GOOD, "nearly": [MIDDLING[0], *GOOD[1:]]}


class Value(capscore.metrics.TextMetric):
    """The number that a caption spells."""

    percent = False

    def score_batch(self, batch):
        return list(map(float, batch.candidates))


class Loss(Value):
    higher_is_better = False


def compare(systems=SYSTEMS, metrics="rouge-l,cider", **options):
    return capscore.compare(systems, REFERENCES, metrics, **{"resamples": 999, **options})


def compare_values(means, seed=0, items=60, metrics=None, **options):
    chance = random.Random(seed)
    systems = {
        name: [repr(chance.gauss(mean, 1)) for _ in range(items)] for name, mean in means.items()
    }
    options = {"baseline": "best", "resamples": 999, "threads": 1, **options}
    return capscore.compare(systems, [["a dog"]] * items, metrics or [Value()], **options)


def test_the_best_is_the_baseline_and_keeps_its_place():
    comparison = compare(baseline="best")
    assert (comparison.baseline, list(comparison)) == ("good", list(SYSTEMS))
    assert comparison.tied("cider") == comparison.tied() == ["good", "nearly"]
    assert comparison.signature.endswith("|best-by:CIDEr")
    document = comparison.to_dict()
    assert (document["baseline"], document["best_by"]) == ("good", "CIDEr")
    assert document["tied"]["CIDEr"] == ["good", "nearly"]
    assert "Not significantly worse by it: nearly." in comparison.to_text()
    starred = [line.split()[0] for line in comparison.to_text().splitlines() if line[-1:] == "*"]
    assert starred == ["ROUGE-L", "CIDEr"]  # The rows of the first system start with the key.


def test_a_named_baseline_gives_what_naming_it_first_gives():
    named = compare(baseline="nearly")
    first = compare({"nearly": SYSTEMS["nearly"], **SYSTEMS})
    assert named.baseline == first.baseline == "nearly"
    assert {name: dict(own) for name, own in named.items()} == {
        name: dict(own) for name, own in first.items()
    }
    assert compare().tied("CIDEr") == list(SYSTEMS)  # The better ones are not worse.


def test_choosing_raises_only_the_corrected_p():
    means = {"a": 0, "b": 0.3, "c": 0.35, "d": 0.7}
    chosen = compare_values(means)
    named = compare_values(means, baseline=chosen.baseline)
    others = [name for name in means if name != chosen.baseline]
    pairs = [(chosen[name]["Value"], named[name]["Value"]) for name in others]
    assert all(one.p == other.p and one.p_adjusted >= other.p_adjusted for one, other in pairs)
    one, other = max(pairs, key=lambda pair: pair[0].p)
    assert one.p_adjusted == pytest.approx(min(1, 4 / 2 * other.p_adjusted))


def test_twelve_equal_systems_are_rarely_told_apart():
    """Holm's correction alone gives about 15%."""
    means = dict.fromkeys("abcdefghijkl", 0)
    alarms = sum(len(compare_values(means, seed, 40).tied()) < 12 for seed in range(200))
    assert 1 <= alarms <= 13


def test_a_wide_gap_counts_though_the_resamples_cannot_show_so_small_a_p():
    means = {**dict.fromkeys("abcdefghijk", 0), "poor": -2}
    assert compare_values(means).tied() == list("abcdefghijk")


def test_directions_and_undefined_scores():
    means = {"none": math.nan, "high": 2, "low": 0, "also low": 0.05}
    both = [Value(), Loss()]
    by_value = compare_values(means, metrics=both)
    assert (by_value.baseline, by_value.tied()) == ("high", ["high"])
    assert by_value.tied("Loss") == ["high", "low", "also low"]
    assert compare_values(means, metrics=both, best_by="loss").tied() == ["low", "also low"]
    with pytest.raises(capscore.InputError, match="undefined for every system"):
        compare_values({"a": math.nan, "b": math.nan})


def test_where_neither_end_is_better_any_difference_unties():
    systems = {"long": [f"{one} and more words" for one in GOOD], "good": GOOD, "same": GOOD}
    comparison = compare(systems, "length,rouge-l", baseline="best")
    assert (comparison.baseline, comparison.tied("Length")) == ("good", ["good", "same"])


def test_groups_share_the_whole_sets_best_and_people_never_win():
    halves = {"first": GOOD[:40] + MIDDLING[40:], "second": MIDDLING[:40] + GOOD[40:]}
    comparison = compare(halves, baseline="best", by=["a"] * 40 + ["b"] * 20)
    assert [own.baseline for own in (comparison, *comparison.groups.values())] == ["first"] * 3
    assert [own.tied() for own in comparison.groups.values()] == [["first"], ["first", "second"]]
    poor = {"worst": ["zebras"] * 60, "poor": ["dog"] * 60}
    comparison = compare(poor, baseline="best", human=True)
    assert comparison["Human"]["CIDEr"].score > comparison["poor"]["CIDEr"].score
    assert (comparison.baseline, comparison.tied()) == ("poor", ["poor"])


def test_runs_are_judged_by_their_mean():
    systems = {"lucky": [GOOD, MIDDLING, MIDDLING], "steady": [SYSTEMS["nearly"]] * 2}
    assert compare(systems, baseline="best", runs=True).baseline == "steady"


def test_steps_are_put_in_order():
    names = ["step-1000", "other", "step-1500", "step-500", "t=0.5", "t=0.25", "e2-s9", "e10-s1"]
    ordered = ["step-500", "other", "step-1000", "step-1500", "t=0.25", "t=0.5", "e2-s9", "e10-s1"]
    assert in_order_of_steps(names) == ordered


def test_checkpoints_in_files(tmp_path, capsys):
    for step, captions in zip((500, 1000, 1500), SYSTEMS.values(), strict=True):
        (tmp_path / f"step-{step}.json").write_text(json.dumps(dict(enumerate(captions))))
    references = tmp_path / "references.json"
    references.write_text(json.dumps(dict(enumerate(REFERENCES))))
    steps = ["step-500", "step-1000", "step-1500"]
    comparison = capscore.compare(tmp_path / "step-*.json", references, "cider", baseline="best")
    assert (list(comparison), comparison.tied()) == (steps, steps[1:])
    expanded = sorted(map(str, tmp_path.glob("step-*")))
    flags = ["--references", str(references), "--metrics", "cider", "--json", "--baseline", "best"]
    assert main(["compare", *expanded, *flags]) == 0
    assert json.loads(capsys.readouterr().out) == comparison.to_dict()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"baseline": "god"}, "'god' is not one of the systems: 'middling'"),
        ({"baseline": "Human", "human": True}, "not one of the systems"),
        ({"best_by": "CIDEr"}, "is for --baseline best"),
        ({"baseline": "best", "best_by": "SPICE"}, "Choose from ROUGE-L, CIDEr"),
        ({"baseline": "best", "best_by": "length", "metrics": "length,cider"}, "Choose from CIDEr"),
        ({"baseline": "best", "metrics": "length"}, "neither more nor less"),
        ({"baseline": "best", "systems": {"best": GOOD, "last": GOOD}}, "could mean it or"),
        ({"baseline": "best", "systems": [], "human": True}, "no system to be the baseline"),
    ],
)
def test_bad_baselines(options, message):
    with pytest.raises(capscore.InputError, match=message):
        compare(**options)


def test_another_task_has_a_best_too_and_keeps_its_noun_in_a_table():
    def videos(captions, start=0):
        return {n: [{"timestamp": [start, 10], "sentence": one}] for n, one in enumerate(captions)}

    systems = {"late": videos(GOOD, 6), "on time": videos(GOOD)}
    comparison = capscore.compare(
        systems, videos(GOOD), "rouge-l", baseline="best", best_by="recall"
    )
    assert comparison.tied() == ["on time"]
    assert "A: 60 videos; baseline on time" in str(capscore.table({"A": comparison.to_dict()}))
