"""A comparison's tables, and what LaTeX makes of them."""

import json
import re
import shlex
from pathlib import Path

import pytest

import capscore
from capscore.cli import main
from corpora import generate
from typesetting import cells, compile_latex

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")

ROOT = Path(__file__).resolve().parents[2]
MIDDLING, REFERENCES = generate(60)
REFERENCES = [[*group, "a picture"] for group in REFERENCES]
SYSTEMS = {
    "base": MIDDLING,
    "good": [group[0] for group in REFERENCES],
    "bad": ["some zebras"] * 60,
    "twin": [group[0] for group in REFERENCES],
}
HALVES = ["near", "far"] * 30


def compare(systems=SYSTEMS, keys="BLEU-4,CIDEr", metrics="bleu,cider", **options):
    return capscore.compare(systems, REFERENCES, metrics, keys=keys, resamples=999, **options)


def test_the_manuals_command_makes_a_table_that_compiles(tmp_path, monkeypatch, capsys):
    manual = (ROOT / "docs" / "compare.md").read_text("utf-8").replace("\\\n", "")
    (command,) = re.findall(r"^\$ capscore (compare .*--latex.*)", manual, re.MULTILINE)
    monkeypatch.chdir(ROOT / "examples")
    assert main(shlex.split(command)) == 0
    table = capsys.readouterr().out
    assert (table.count(r"\multicolumn"), table.count(r" \\")) == (3, 2 + 3)
    assert "Overfull" not in compile_latex(table, tmp_path)


def test_a_compact_table_marks_the_best_the_better_and_the_worse():
    comparison = compare(by=HALVES)
    table = cells(comparison.to_markdown(compact=True, decimals=3))
    assert list(table) == list(SYSTEMS)
    assert list(table["base"]) == [
        f"{group} {key}" for group in ("far", "near", "Overall") for key in ("BLEU-4", "CIDEr")
    ]
    near = {
        name: f"{100 * own['CIDEr'].score:.3f}" for name, own in comparison.groups["near"].items()
    }
    assert [row["near CIDEr"] for row in table.values()] == [
        near["base"],
        f"**{near['good']}**↑",
        f"{near['bad']}↓",
        f"**{near['twin']}**↑",
    ]
    latex = comparison.to_latex(compact=True, decimals=3)
    assert rf"\textbf{{{near['good']}}}\rlap{{$^{{\uparrow}}$}}" in latex
    assert rf" {near['bad']}\rlap{{$^{{\downarrow}}$}}" in latex
    assert r"\cmidrule(lr){2-3} \cmidrule(lr){4-5} \cmidrule(lr){6-7}" in latex
    assert f"{near['bad']}↓" in comparison.to_text(compact=True, decimals=3)


def test_a_long_table_has_a_block_for_each_group():
    comparison = compare(by=HALVES)
    header, first, *others = comparison.to_text().splitlines()
    score = comparison.groups["far"]["base"]["BLEU-4"].score
    assert header.split()[:3] == ["Group", "Metric", "System"]
    assert first.split()[:4] == ["far", "BLEU-4", "base", f"{100 * score:.2f}"]
    assert others.index("") == 3 * 2 * 4 - 1


def test_scores_that_only_smoothing_keeps_above_0_get_no_mark():
    systems = {"few": ["a x b y c"] * 30, "more": ["a b c x d"] * 30}
    comparison = capscore.compare(systems, [["a b c d e"]] * 30, "bleu")
    row = cells(comparison.to_markdown(compact=True))["more"]
    assert (row["BLEU-3"][-1], row["BLEU-4"]) == ("↑", "**0.0**")


def test_published_rows(tmp_path):
    rows = {"Paper": {"cider": 999.9, "near BLEU-4": 1.25, "BLEU-4": None}}
    (tmp_path / "rows.json").write_text(json.dumps(rows))
    sheet = "Method;CIDEr;near BLEU-4;BLEU-4\r\nPaper;999,9;1,25;-\r\n"
    (tmp_path / "rows.csv").write_bytes(sheet.encode("utf-16"))
    comparison = compare(by=HALVES)
    for given in (rows, tmp_path / "rows.json", tmp_path / "rows.csv"):
        table = cells(comparison.to_markdown(compact=True, decimals=2, published=given))
        assert list(table["Paper"].values()) == ["-", "-", "1.25", "-", "-", "**999.90**"]
        assert "**" not in table["good"]["Overall CIDEr"]
    with pytest.warns(capscore.CapscoreWarning, match="no column for 'CIDRr'"):
        comparison.to_text(published={"Paper": {"CIDRr": 1}})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"published": {"Paper": {"CIDEr": "high"}}}, "'CIDEr' of 'Paper'.*not a number"),
        ({"published": {"Paper": 3}}, "expected"),
        ({"published": "absent.csv"}, "absent.csv"),
        ({"decimals": -1}, "decimals"),
        ({"decimals": 1.5}, "decimals"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(capscore.InputError, match=message):
        compare().to_latex(**options)


class Errors(capscore.metrics.TextMetric):
    percent = higher_is_better = False

    def score_batch(self, batch):
        pairs = zip(batch.candidates, batch.references, strict=True)
        return [-1.5 + (ours != theirs[0]) for ours, theirs in pairs]


def test_units_and_directions_of_other_metrics():
    comparison = compare(keys=None, metrics=["cider", Errors(), "length"])
    markdown = comparison.to_markdown(compact=True)
    assert cells(markdown)["good"]["Errors"] == "**-1.5**↓"
    assert not any("**" in row["Length"] for row in cells(markdown).values())
    assert "x100 (except Errors, Length)" in markdown


@pytest.mark.parametrize("compact", [False, True])
def test_any_names_compile(tmp_path, compact):
    names = ["[β=0.5] Ω-net ±", "通义千问 модель 🙂", r'*50% & $x^2$ #1 {\relax}--~ "é ą ß" `<|>']
    systems = dict(zip(names, [[MIDDLING, SYSTEMS["bad"]], MIDDLING, MIDDLING], strict=True))
    comparison = compare(systems, by=["域内", "a_b%"] * 30, runs=True, human=True, keys=None)
    with pytest.warns(capscore.CapscoreWarning, match="XeLaTeX"):
        table = comparison.to_latex(compact=compact, published={names[1] + "ε": {"CIDEr": 1}})
    assert r"{[}$\beta$=0.5{]} $\Omega$-net $\pm$ & " in table
    assert table.startswith("% Note: ")
    assert "通义千问" in table
    assert "Missing character" not in compile_latex(table, tmp_path)


def test_greek_and_accents_need_nothing():
    table = compare({"λ-Réseau": MIDDLING}).to_latex()
    assert table.isascii()
    assert "Note" not in table
