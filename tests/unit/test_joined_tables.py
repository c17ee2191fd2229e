"""One table of several data sets, from objects and from saved JSON of every version."""

import json
from pathlib import Path

import pytest

import capscore
from capscore.cli import main
from corpora import generate
from typesetting import cells, compile_latex

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
MIDDLING, REFERENCES = generate(60, references=(2, 4))
GOOD, BAD = [group[0] for group in REFERENCES], [f"dog {n}" for n in range(60)]


@pytest.fixture(scope="module")
def sets():
    systems = {"base": MIDDLING, "good": GOOD}
    others = {"bad": BAD[:40], "good": GOOD[:40], "base": [MIDDLING[:40], BAD[:40]]}
    return {
        "One": capscore.compare(systems, REFERENCES, "rouge-l,cider", human=True, resamples=999),
        "Two": capscore.compare(
            others, REFERENCES[:40], "cider,length", runs=True, baseline="best"
        ),
        "Three": {name: capscore.score(own, REFERENCES, "bleu") for name, own in systems.items()},
    }


def saved(given):
    return given.to_dict() if hasattr(given, "to_dict") else {n: saved(x) for n, x in given.items()}


def test_sets_may_differ_in_systems_and_keys(sets):
    joined = capscore.table(sets, keys="bleu4,cider,length", decimals=2)
    table = cells(joined.to_markdown())
    assert list(table) == ["base", "good", "bad", "Human"]
    assert list(table["good"].items()) == [
        ("One CIDEr", f"**{100 * sets['One']['good']['CIDEr'].score:.2f}**↑"),
        ("Two CIDEr", f"**{100 * sets['Two']['good']['CIDEr'].score:.2f}**"),
        ("Two Length", f"{sets['Two']['good']['Length'].score:.2f}"),
        ("Three BLEU-4", "**100.00**"),
    ]
    assert [cell[-1] for cell in table["bad"].values()] == ["-", "↓", "↓", "-"]
    assert " ± " in table["base"]["Two CIDEr"]
    for form in joined.to_text(), joined.to_markdown(), joined.to_latex():
        assert "One: 60 items; baseline base" in form
        assert "Two: 40 items; baseline good" in form
        assert "Three: 60 items; not tested" in form
        assert f"Two: {sets['Two'].signature}" in form
        assert f"Three: {sets['Three']['base'].signature}" in form


def test_saved_json_gives_the_same_table(sets, tmp_path, capsys):
    expected = capscore.table(sets).to_latex()
    assert capscore.table(saved(sets)).to_latex() == expected
    documents = [saved(sets["One"]), saved(sets["Two"]), *saved(sets["Three"]).values()]
    files = [tmp_path / f"{number}.json" for number in range(4)]
    for path, document in zip(files, documents, strict=True):
        path.write_text(json.dumps(document), "utf-16")  # As PowerShell's `>` writes it.
    names = [f"--name={name}" for name in ("One", "Two", "Three", "Three")]
    systems = [f"--system={name}" for name in ("", "", "base", "good")]
    command = ["table", *map(str, files), *names, *systems]
    assert main([*command, "--latex"]) == 0
    assert capsys.readouterr().out == expected + "\n"
    assert main([*command, "--output", str(tmp_path / "table.tex")]) == 0
    assert (tmp_path / "table.tex").read_text("utf-8") == expected + "\n"


@pytest.mark.parametrize("version", [0, 1])
def test_every_stored_version_opens(version):
    files = {name: FIXTURES / f"{name}-{version}.json" for name in ("score", "compare")}
    text = capscore.table(files).to_markdown()
    table = {name: list(row.values()) for name, row in cells(text).items()}
    compared = [["71.3", "7.0"], ["**173.1**↑", "8.8↑"]]
    if version:
        compared = [["71.3↓", "7.0↓"], ["**173.1**", "8.8"]]
    assert table == {
        "Score": ["36.1", "6.9", "-", "-"],
        "baseline": ["-", "-", *compared[0]],
        "candidates": ["-", "-", *compared[1]],
        "Human": ["-", "-", "63.3", "9.9"],
    }
    assert ("score: 12 items" if version else "score: size not recorded") in text
    assert "Human: each reference against" in text


def test_the_first_release_did_not_save_scales():
    document = {"scores": {"clip": 0.5, "Own": 0.25}, "signature": "c:1|clip(column=clip)|Own()"}
    with pytest.warns(capscore.CapscoreWarning, match="the scale of 'Own' was not saved"):
        table = cells(capscore.table({"A": document}).to_markdown())
    assert table == {"Score": {"A clip": "0.5", "A Own": "25.0"}}


def test_results_that_are_not_alike_say_so():
    results = {
        "all": capscore.score(GOOD, REFERENCES, "rouge-l"),
        "few": capscore.score(GOOD[:9], REFERENCES[:9], "rouge-l,rouge-1"),
    }
    with pytest.warns(capscore.CapscoreWarning, match=r"A: .* numbers of items \(all 60, few 9\)"):
        joined = capscore.table({"A": results})
    assert cells(joined.to_markdown())["all"]["A ROUGE-1"] == "-"
    assert "A: 9 to 60 items" in joined.to_text()
    assert f"% A, few: {results['few'].signature}" in joined.to_latex()
    assert "% Note: A: the systems were scored" in joined.to_latex()


def test_published_rows(sets, tmp_path):
    (sheet := tmp_path / "rows.csv").write_text("Method,One CIDEr,Three BLEU-4\nPaper,999.9,1\n")
    nested = {"Paper": {"One": {"CIDEr": 999.9}, "Three": {"BLEU-4": 1}}}
    for given in sheet, nested:
        table = cells(capscore.table(sets, keys="CIDEr,BLEU-4", published=given).to_markdown())
        assert list(table["Paper"].values()) == ["**999.9**", "-", "1.0"]


@pytest.mark.parametrize("packages", ["booktabs", "booktabs,graphicx"])
def test_it_compiles_whatever_the_names(sets, tmp_path, packages):
    odd = r"50% & $x^2$ #1 {\relax} a_b"
    joined = capscore.table(
        {**sets, odd: {odd: sets["Three"]["base"]}},
        caption=f"# {odd}\n\nand more",
        label="tab:a_b",
        published={"[1]": {"One CIDEr": 1}},
    )
    table = joined.to_latex()
    assert r"\cmidrule(lr){2-3} \cmidrule(lr){4-5} \cmidrule(lr){6-9} \cmidrule(lr){10-13}" in table
    assert r"\caption{\# 50\% \& \$x" in table
    assert r"\label{tab:a_b}" in table
    log = compile_latex(table, tmp_path, packages=packages)
    assert "graphicx" not in packages or "Overfull" not in log
    assert "\n\n\\# 50% &amp; \\$x^2\\$" in joined.to_markdown()


SCORE = json.loads((FIXTURES / "score-1.json").read_bytes())
COMPARISON = json.loads((FIXTURES / "compare-1.json").read_bytes())


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        ({}, {}, "give a mapping"),
        (SCORE, {}, "give a mapping"),
        ({"A": 3}, {}, "the set 'A' holds no saved scores"),
        ({"A": "absent.json"}, {}, "absent.json"),
        ({"A": {**SCORE, "version": 2}}, {}, "version 2.*Upgrade"),
        ({"A": {**SCORE, "scores": {"ROUGE-L": "high"}}}, {}, "damaged"),
        ({"A": {**SCORE, "scales": {}}}, {}, "lacks 'ROUGE-L'"),
        ({"A": {**COMPARISON, "baseline": "other"}}, {}, "damaged"),
        ({"A": {**COMPARISON, "systems": []}}, {}, "damaged"),
        ({"A": {"ours": COMPARISON}}, {}, "as a set by itself"),
        ({"A": SCORE}, {"keys": "Length,SPICE"}, "no set has the key 'SPICE'"),
        ({"A": SCORE, "B": COMPARISON}, {"keys": "CIDEr"}, "'A' has none of the keys"),
        ({"A": SCORE}, {"label": "a}b"}, "would not compile"),
    ],
)
def test_bad_input(given, options, message):
    with pytest.raises(capscore.InputError, match=message):
        capscore.table(given, **options)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--label", "a"], "is for LaTeX"),
        (["--output", "saved.txt"], "is also an input"),
        (["--output", "other.json"], "must end in .tex or .md or .txt"),
        (["--output", "a.md", "--latex"], "must end in .tex,"),
        (["--name", "a", "--name", "b"], "1 files and 2 of --name"),
        (["--system", "a"], "needs each file's data set"),
    ],
)
def test_bad_flags(flags, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("saved.txt").write_text(json.dumps(SCORE))
    assert main(["table", "saved.txt", *flags]) == 2
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["saved.txt"]
