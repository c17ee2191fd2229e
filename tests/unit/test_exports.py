"""A comparison as a frame, as CSV and as a figure."""

import csv
import io
import math
import shutil
import sys
from dataclasses import asdict
from pathlib import Path

import pytest

import capscore
from capscore.analysis.steps import steps_of
from capscore.cli import main
from corpora import generate

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")

MIDDLING, REFERENCES = generate(60, references=(2, 4))
GOOD = [group[0] for group in REFERENCES]
STEPS = {"step-1000": GOOD, "step-1500": [MIDDLING[0], *GOOD[1:]], "step-500": MIDDLING}
COMMAND = "compare baseline.json candidates.json --references references.json --metrics cider"


def compare(systems=STEPS, **options):
    return capscore.compare(systems, REFERENCES, "rouge-l,cider", resamples=999, **options)


def marks(axes):
    """Each point, and whether it is hollow."""
    points = [line for line in axes.lines if len(line.get_xdata()) == 1]
    return [(*one.get_xydata()[0], one.get_markerfacecolor() == "white") for one in points]


@pytest.fixture
def matplotlib():
    return pytest.importorskip("matplotlib")


@pytest.fixture
def examples(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).resolve().parents[2] / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_a_frame_has_every_field_of_every_estimate():
    pytest.importorskip("pandas")
    comparison = compare(baseline="best", by=[1, 2] * 30, human=True)
    rows = comparison.to_pandas().to_dict("records")
    assert (
        len({(row["system"], row["key"], row["group"]) for row in rows}) == len(rows) == 4 * 2 * 3
    )
    for row in rows:
        own = comparison if row["group"] is None else comparison.groups[row["group"]]
        expected = asdict(own[row["system"]][row["key"]])
        assert {name: row[name] for name in expected} == pytest.approx(expected, nan_ok=True)
        assert (row["baseline"], row["tied"]) == (
            "step-1000",
            row["system"] in own.tied(row["key"]),
        )
    assert "ROUGE-L-P" in set(comparison.to_pandas(details=True)["key"])


def test_csv_in_a_file_or_printed(examples, capsys):
    command = [*COMMAND.split(), "--name", "=1+1", "--name", 'a,"b"']
    assert main([*command, "--csv"]) == 0
    printed = capsys.readouterr().out
    for _ in range(2):  # It replaces its own file.
        assert main([*command, "--csv", "rows.csv"]) == 0
        assert capsys.readouterr().out.startswith("Metric")
    assert Path("rows.csv").read_text("utf-8") == printed
    first, second = csv.DictReader(io.StringIO(printed))
    assert (first["system"], second["system"], second["baseline"]) == ("'=1+1", 'a,"b"', "'=1+1")
    expected = capscore.compare(["baseline.json", "candidates.json"], "references.json", "cider")
    for name, value in asdict(expected["candidates"]["CIDEr"]).items():
        assert second[name] == ("" if math.isnan(value) else repr(value))


def test_a_plot_by_step_shows_scores_and_differences(matplotlib):
    comparison = compare(baseline="best")
    scores, differences = comparison.plot("cider").axes
    estimates = [own["CIDEr"] for own in comparison.values()]
    steps = [500, 1000, 1500]
    assert marks(scores) == [
        (x, 100 * one.score, False) for x, one in zip(steps, estimates, strict=True)
    ]
    gaps = [100 * one.difference for one in estimates]
    assert marks(differences) == list(zip(steps, gaps, [False, False, True], strict=True))
    assert differences.get_xlabel() == "step"


def test_plots_by_system_and_by_group(matplotlib):
    comparison = compare({"a": MIDDLING, "b": GOOD}, by=["x", "y"] * 30, human=True)
    scores, differences = comparison.plot("CIDEr").axes
    assert [label.get_text() for label in scores.get_yticklabels()] == ["x", "y", "Overall"]
    parts = [*comparison.groups.values(), comparison]
    gaps = [100 * own["b"]["CIDEr"].difference for own in parts]
    assert ([x for x, *_ in marks(differences)], len(marks(scores))) == (gaps, 9)
    by_system = comparison.plot(by="system")
    assert len(by_system.axes) == 4
    one = comparison["a"]["ROUGE-L"]
    assert list(by_system.axes[0].lines[0].get_xdata()) == [100 * one.low, 100 * one.high]
    assert len(compare({"a": GOOD}).plot().axes) == 2
    for options, message in ({"by": "step"}, "differ only in a number"), ({"keys": "x"}, "'x' was"):
        with pytest.raises(capscore.InputError, match=message):
            comparison.plot(**options)


@pytest.mark.parametrize("by", ["system", "group", "step"])
def test_names_stay_text_in_plots(matplotlib, by):
    names = [r"$\nope$ 1", r"$\nope$ 2", r"_a\$b$"]
    comparison = compare(dict(zip(names, STEPS.values(), strict=True)), by=["$x^$", "y"] * 30)
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        comparison.plot(by=by).savefig(drawn := io.StringIO(), format="svg")
    assert r">_a\$b$<" in drawn.getvalue()
    assert r"from $\nope$ 1." in drawn.getvalue()


def test_which_number_is_the_step():
    def found(*names):
        return [tuple(step) for step in steps_of([*names, "BLIP-2"]).values()]

    assert found("e=0-step=5-loss=0.5", "e=1-step=9-loss=0.25") == [
        ("e=…-step=…-loss=…", 5, "step"),
        ("e=…-step=…-loss=…", 9, "step"),
    ]
    assert found("s1/ckpt5", "s2/ckpt5", "s1/ckpt9") == [
        ("s1/ckpt…", 5, "ckpt"),
        ("s2/ckpt…", 5, "ckpt"),
        ("s1/ckpt…", 9, "ckpt"),
    ]
    assert found("v2-beam3", "v2-beam5") == [("v2-beam…", 3, ""), ("v2-beam…", 5, "")]


@pytest.mark.parametrize(
    ("ending", "start"), [("png", b"\x89PNG"), ("PDF", b"%PDF"), ("svg", b"<?")]
)
def test_the_command_saves_a_plot(matplotlib, examples, ending, start):
    assert main([*COMMAND.split(), "--plot", f"scores.{ending}"]) == 0
    assert Path(f"scores.{ending}").read_bytes().startswith(start)


def test_without_matplotlib_the_command_says_what_to_install(examples, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    monkeypatch.delitem(sys.modules, "capscore.analysis._drawing", raising=False)
    monkeypatch.delitem(vars(capscore.analysis), "_drawing", raising=False)
    assert main([*COMMAND.split(), "--plot", "scores.png"]) == 2
    printed = capsys.readouterr()
    assert (printed.out, "capscore[plot]" in printed.err) == ("", True)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{COMMAND} --published template.csv --csv ./template.csv", "is also an input"),
        ("compare *.csv --references references.json --csv template.csv", "is also an input"),
        ("compare --csv template.csv baseline.json --references references.json", "no comparison"),
        (
            "compare --csv baseline.json candidates.json --references references.json",
            "ends in .csv",
        ),
        (f"{COMMAND} --csv absent/rows.csv", "does not exist"),
        (f"{COMMAND} --json --csv", "cannot both be printed"),
        (f"{COMMAND} --compact --csv", "Leave --csv out"),
        (f"{COMMAND} --plot template.csv", "End its name in .pdf"),
        (f"{COMMAND} --plot absent/a.png", "does not exist"),
        ("compare baseline.json --references references.json --plot linked.png", "also an input"),
        (f"{COMMAND} --plot-by step", "is for --plot"),
        (f"{COMMAND} --plot a.png --plot-by step", "differ only in a number"),
        (f"{COMMAND} --plot a.png --plot-by group", "needs groups"),
    ],
)
def test_what_cannot_be_written_is_refused_before_any_work(examples, command, message, capsys):
    (examples / "linked.png").hardlink_to("baseline.json")
    before = {path: path.read_bytes() for path in examples.iterdir()}
    assert main(command.split()) == 2
    printed = capsys.readouterr()
    assert message in printed.err
    assert not printed.out
    assert {path: path.read_bytes() for path in examples.iterdir()} == before
