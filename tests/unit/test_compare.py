import json
import math
import shutil
from pathlib import Path

import pytest

import capscore
from capscore.analysis.significance import holm
from capscore.analysis.systems import name_systems
from shared_data import shared

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
BASELINE, OURS, REFERENCES = (
    json.loads((EXAMPLES / f"{name}.json").read_text("utf-8"))
    for name in ("baseline", "candidates", "references")
)
ALL = "bleu,meteor,rouge-l,cider,spice"


def compare(systems=None, metrics="rouge-l,cider", **options):
    systems = systems or {"baseline": BASELINE, "ours": OURS}
    return capscore.compare(systems, REFERENCES, metrics, **options)


def test_scores_are_those_of_score():
    comparison = compare(metrics=ALL)
    ours, baseline = (capscore.score(one, REFERENCES, ALL) for one in (OURS, BASELINE))
    assert list(comparison) == ["baseline", "ours"]
    assert list(comparison["ours"]) == list(ours)
    for key, estimate in comparison["ours"].items():
        assert estimate.low < estimate.score == ours[key] < estimate.high
        assert estimate.difference == ours[key] - baseline[key]
        assert estimate.difference_low < estimate.difference < estimate.difference_high
    assert comparison["ours"]["rouge_l_p"].score == ours["ROUGE-L-P"]
    assert comparison.signature == f"{ours.signature}|resampling(n=10000,confidence=0.95,seed=0)"


@pytest.mark.parametrize("resamples", [200, 10_000])
def test_a_system_does_not_differ_from_itself(resamples):
    shuffled = dict(reversed(OURS.items()))
    for estimates in compare([OURS, shuffled], ALL, resamples=resamples).values():
        for one in estimates.values():
            assert (one.difference, one.difference_low, one.difference_high) == (0, 0, 0)
            assert (one.p, one.p_adjusted) == (1, 1)


def test_the_order_of_items_and_systems_changes_only_the_sign():
    forward = compare(resamples=300)["ours"]["CIDEr"]
    turned = {"ours": dict(reversed(OURS.items())), "baseline": BASELINE}
    backward = compare(turned, resamples=300)["baseline"]["CIDEr"]
    assert (backward.difference, backward.p) == (-forward.difference, forward.p)
    assert backward.difference_low == pytest.approx(-forward.difference_high)


def test_the_correction_covers_every_system_and_key():
    mixed = {**OURS, "cat": BASELINE["cat"], "tram": BASELINE["tram"]}
    comparison = compare({"baseline": BASELINE, "ours": OURS, "mixed": mixed})
    tests = [one for name in ("ours", "mixed") for one in comparison[name].values()]
    assert [one.p_adjusted for one in tests] == holm([one.p for one in tests])


def test_ids_may_be_spelled_differently():
    references = dict(enumerate(REFERENCES.values()))
    numbers = dict(enumerate(OURS.values()))
    strings = {str(n): caption for n, caption in numbers.items()}
    assert capscore.compare([numbers, strings], references, "cider")["system 1"]["CIDEr"].p == 1


def test_systems_with_other_items_are_refused_unless_asked():
    fewer = {key: caption for key, caption in OURS.items() if key != "heron"}
    for systems in ({"all": BASELINE, "fewer": fewer}, {"fewer": fewer, "all": BASELINE}):
        with pytest.raises(
            capscore.InputError, match=r"'fewer' has no .* 1 of .*'heron'.*--common"
        ):
            compare(systems)
    comparison = compare({"all": BASELINE, "fewer": fewer}, common=True)
    expected = capscore.score(fewer, {item: REFERENCES[item] for item in fewer}, "cider")
    assert comparison["fewer"]["CIDEr"].score == expected["CIDEr"]
    assert comparison.results["all"].ids == list(fewer)


def test_a_warning_names_its_system():
    with pytest.warns(capscore.CapscoreWarning, match="'mute'.*empty"):
        compare({"ours": OURS, "mute": {**OURS, "cat": ""}})


@pytest.mark.parametrize(("items", "p"), [(1, 1.0), (2, 0.5)])
def test_one_or_two_items_prove_nothing(items, p):
    systems = [["a cat"] * items, ["a dog runs"] * items]
    with pytest.warns(capscore.CapscoreWarning, match="much too narrow"):
        comparison = capscore.compare(systems, [["a dog runs"]] * items, "rouge-l")
    one = comparison["system 1"]["ROUGE-L"]
    assert (one.low, one.score, one.high, one.p) == (1, 1, 1, p)


def test_categories_that_are_rare_or_absent():
    references = [["a dog"]] * 11 + [["a red car"]]
    systems = [["a dog"] * 12, ["a dog"] * 11 + ["a red car"]]
    comparison = capscore.compare(systems, references, "spice")
    colour, size = (comparison["system 1"][f"SPICE-{name}"] for name in ("Color", "Size"))
    assert (colour.low, colour.score, colour.high, colour.p) == (1, 1, 1, 1)
    assert all(map(math.isnan, vars(size).values()))
    document = json.loads(json.dumps(comparison.to_dict(details=True), allow_nan=False))
    assert set(document["systems"][0]["scores"]["SPICE-Size"].values()) == {None}
    for table in (comparison.to_text, comparison.to_markdown, comparison.to_latex):
        assert "n/a" in table(details=True)
        assert "nan" not in table(details=True)


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["a/old.json", "a/new.json.gz"], ["old", "new"]),
        (["a/x/out.json", "b/x/out.json", "c/y/out.json"], ["a/x/out", "b/x/out", "y/out"]),
        (["out.json", "out.csv"], ["out.json", "out.csv"]),
        (["old/*.json", "new/**/*.jsonl.gz", "a/rank*.json"], ["old", "new", "rank*"]),
        (["a/*.json", "a/*.csv"], ["*.json", "*.csv"]),
        (["out.json", "./out.json"], ["out", "out (2)"]),
    ],
)
def test_files_get_distinct_names(paths, names):
    assert name_systems(paths) == dict(zip(names, paths, strict=True))


def test_one_file_alone_gets_intervals(tmp_path):
    path = shutil.copy(EXAMPLES / "candidates.json", tmp_path / "my run.json")
    comparison = compare(path)
    assert comparison["my run"]["CIDEr"].low == compare()["ours"]["CIDEr"].low
    assert "Difference" not in str(comparison)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"systems": OURS}, "is a caption, not a system"),
        ({"systems": list(OURS.values())}, "is a caption, not a system"),
        ({"systems": 3}, "no systems"),
        ({"systems": [OURS, {"moon": "a moon"}]}, "system 'system 1': no references"),
        ({"systems": [{"cat": "a cat"}, {"tram": "a tram"}], "common": True}, "no item has"),
        ({"systems": [OURS, {**OURS, "cat": None}]}, "'cat'"),
        ({"resamples": 0}, "resamples"),
        ({"resamples": 10**9}, "at most"),
        ({"confidence": 95}, "such as 0.95"),
        ({"confidence": math.nan}, "confidence"),
        ({"seed": -1}, "seed"),
        ({"seed": None}, "seed"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(capscore.InputError, match=message):
        compare(**arguments)


def test_names_stay_text_in_every_table():
    comparison = compare({"[a]_b|c\n<i>*": BASELINE, r"50% & $x^2$ #1 {\relax}--~": OURS}, "cider")
    markdown = comparison.to_markdown().splitlines()
    assert markdown[2].startswith(r"| CIDEr | \[a\]\_b\|c\\n&lt;i&gt;\* | ")
    assert r"| 50% &amp; \$x^2\$ #1 {\\relax}--\~ | " in markdown[3]
    assert "<i>" not in comparison.to_markdown() + comparison._repr_html_()
    latex = comparison.to_latex()
    first = r"{[}a{]}\_b\textbar{}c\textbackslash{}n\textless{}i\textgreater{}{*}"
    assert latex.count(first) == 2
    assert (
        r"50\% \& \$x\textasciicircum{}2\$ \#1 \{\textbackslash{}relax\}-{}-\textasciitilde{} & "
    ) in latex
    assert r"c\n<i>" in comparison.to_text()


def test_tables_show_the_numbers_and_the_signature():
    comparison = compare()
    one = comparison["ours"]["CIDEr"]
    assert one.p_adjusted < 0.05
    (line,) = (line for line in str(comparison).splitlines() if f"{100 * one.score:.2f}" in line)
    assert f"[{100 * one.low:.2f}, {100 * one.high:.2f}]" in line
    assert line.split()[-3:] == [f"{one.p:.4f}", f"{one.p_adjusted:.4f}", "*"]
    assert rf"{100 * one.score:.1f}\rlap{{$^{{*}}$}}" in comparison.to_latex()
    for table in (str(comparison), comparison.to_markdown(), comparison.to_latex()):
        assert comparison.signature in table


def test_a_result_is_a_table_in_notebooks():
    result = capscore.score(OURS, REFERENCES, [capscore.metrics.Cider(name="<b>")])
    page = result._repr_html_()
    assert f">{100 * result['<b>']:.2f}</td>" in page
    assert "&lt;b&gt;</th>" in page
    assert "<b>" not in page


def test_blip2_is_ahead_of_puret_except_on_unigrams():
    systems = [shared(f"data/coco/{name}.json") for name in ("puret", "blip2")]
    references = shared("data/coco/references.json")
    blip2 = capscore.compare(systems, references, "bleu,cider", resamples=1000)["blip2"]
    assert blip2["CIDEr"].score == pytest.approx(1.455502, abs=1e-6)
    assert blip2["CIDEr"].p_adjusted < 0.01 < 0.5 < blip2["BLEU-1"].p
