import json
import re
import shutil
import warnings
from pathlib import Path

import pytest

import capscore
from capscore.cli import main

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
SYSTEMS = ["baseline.json", "candidates.json"]
REFERENCES = ["--references", "references.json"]
METRICS = ["--metrics", "bleu,cider"]


@pytest.fixture(autouse=True)
def in_examples(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def printed(capsys):
    def run(*arguments):
        assert main(arguments) == 0
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize("files", [SYSTEMS + REFERENCES, REFERENCES + SYSTEMS])
def test_compare_prints_json(printed, files):
    options = ["--seed", "7", "--resamples", "500", "--confidence", "0.9"]
    document = json.loads(printed("compare", *files, *METRICS, *options, "--json"))
    expected = capscore.compare(
        SYSTEMS, REFERENCES[1], METRICS[1], seed=7, resamples=500, confidence=0.9
    )
    assert document == expected.to_dict()
    assert [system["name"] for system in document["systems"]] == ["baseline", "candidates"]
    for system in document["systems"]:
        assert list(system["scores"]) == ["BLEU-1", "BLEU-2", "BLEU-3", "BLEU-4", "CIDEr"]
        assert {"score", "low", "high", "difference", "p"} <= set(system["scores"]["CIDEr"])


@pytest.mark.parametrize("form", ["text", "markdown", "latex"])
def test_compare_prints_tables(printed, form):
    flags = ["--name", "old", "--name", "new", "--details", *[f"--{form}"] * (form != "text")]
    expected = capscore.compare({"old": SYSTEMS[0], "new": SYSTEMS[1]}, REFERENCES[1], METRICS[1])
    table = getattr(expected, f"to_{form}")(details=True)
    assert printed("compare", *SYSTEMS, *REFERENCES, *METRICS, *flags) == table + "\n"
    assert "BLEU-BP" in table


def test_explain_takes_weights_from_a_corpus_or_a_table(printed):
    references = json.loads(Path("references.json").read_text("utf-8"))
    capscore.DocumentFrequencies.from_references(references).save("table.df")
    given = [flag for text in references["cat"] for flag in ("--reference", text)]
    alone, in_corpus, with_table = (
        json.loads(printed("explain", "a sleeping cat", *METRICS, "--json", *flags))["scores"]
        for flags in (
            given,
            ["--corpus", "references.json", "--id", "cat"],
            [*given, "--df", "table.df"],
        )
    )
    assert in_corpus["CIDEr"] > 0
    assert with_table == pytest.approx(in_corpus)
    assert alone == {**in_corpus, "CIDEr": None}


def test_compare_takes_a_table_of_frequencies(printed):
    table = capscore.DocumentFrequencies.from_references(
        [["a cat on the grass"], ["a tram in a street"]]
    )
    table.save("table.df")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", capscore.CapscoreWarning)
        flags = [*REFERENCES, *METRICS, "--df", "table.df", "--json"]
        (system,) = json.loads(printed("compare", SYSTEMS[0], *flags))["systems"]
        expected = capscore.score(SYSTEMS[0], REFERENCES[1], capscore.metrics.Cider(df=table))
    assert system["scores"]["CIDEr"]["score"] == expected["CIDEr"]


def test_report_writes_only_its_file(printed, tmp_path):
    before = set(tmp_path.iterdir())
    assert printed("report", *SYSTEMS, *REFERENCES, *METRICS, "--output", "out.html") == ""
    assert set(tmp_path.iterdir()) - before == {tmp_path / "out.html"}
    assert "<h1>candidates against baseline</h1>" in Path("out.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", *REFERENCES], "no system"),
        (["compare", "baseline.json", "absent.json", *REFERENCES], "absent.json"),
        (["compare", *SYSTEMS, *REFERENCES, "--name", "one"], "once for each system"),
        (["compare", *SYSTEMS, *REFERENCES, "--confidence", "95"], "such as 0.95"),
        (["explain", "a cat", "--corpus", "references.json"], "go together"),
        (["explain", "a cat", "--corpus", "references.json", "--id", "moon"], "moon"),
        (["explain", "a cat", "--reference", "a cat", "--df", "absent.df"], "absent.df"),
        (["report", *SYSTEMS, *REFERENCES, "--output", "./baseline.json"], "replace"),
        (["report", "base*.json", *REFERENCES, "--output", "baseline.json"], "replace"),
        (["compare", *SYSTEMS, *REFERENCES, "--published", "absent.csv"], "absent.csv"),
        (["compare", *SYSTEMS, *REFERENCES, "--compact", "--json"], "for tables"),
        (["report", *SYSTEMS, *REFERENCES, "--output", "absent/out.html"], "cannot write"),
        (["report", *SYSTEMS, *REFERENCES, "--images", "absent"], "not a folder"),
        (["report", "absent.json", *REFERENCES], "absent.json"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(capsys, tmp_path, arguments, message):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert main([*arguments, *METRICS]) == 2
    out, err = capsys.readouterr()
    assert out == ""
    assert message in err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_system_after_the_references_flag_stops(capsys):
    assert main(["compare", SYSTEMS[0], *REFERENCES, SYSTEMS[1], *METRICS]) == 2
    assert "Put the systems before --references" in capsys.readouterr().err


@pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")
def test_further_references_after_the_flag_are_never_taken_for_systems(printed, capsys):
    references = json.loads(Path("references.json").read_text("utf-8"))
    for n in 0, 1:
        Path(f"{n}.json").write_text(json.dumps({id_: [own[n]] for id_, own in references.items()}))
    for words in (
        ["--human", *REFERENCES, "0.json"],
        ["--references", "0.json", "1.json", SYSTEMS[0]],
    ):
        assert main(["compare", *words, *METRICS]) == 2
        assert "a system or a further file of references" in capsys.readouterr().err
    apart = ["--references", "0.json", "--references", "1.json"]
    assert "Human" in printed("compare", "--human", *apart, *METRICS)
    assert printed("compare", *REFERENCES, *SYSTEMS, *METRICS) == printed(
        "compare", *SYSTEMS, *REFERENCES, *METRICS
    )


def test_an_alignment_past_the_limit_is_refused_but_leaves_a_report(capsys):
    long = "a dog " * 16_500
    Path("long.json").write_text(json.dumps({"long": long, "short": "a dog"}))
    assert (
        main(["explain", long, "--corpus", "long.json", "--id", "long", "--metrics", "rouge-l"])
        == 2
    )
    assert re.search("item 'long'.*limit.*leave ROUGE-L out", capsys.readouterr().err)
    with pytest.warns(capscore.CapscoreWarning) as caught:
        comparison = capscore.report(
            "long.json", "long.json", "rouge-l", output="out.html", allow="references"
        )
    assert any("explanation of 1 item ('long')" in str(one.message) for one in caught)
    assert comparison["long"]["ROUGE-L"].score == 1
    assert Path("out.html").exists()


def test_explain_shows_users_metrics_in_their_units(printed):
    rows = [{"id": id_, "references": ["a dog"], "clip": 0.25} for id_ in "ab"]
    Path("rows.json").write_text(json.dumps(rows))
    flags = ["--corpus", "rows.json", "--id", "b", "--metrics", "length,column:clip"]
    lines = printed("explain", "a small dog", *flags).splitlines()
    assert "Length 3.00" in lines
    assert json.loads(printed("explain", "a", *flags, "--json"))["scores"] == {
        "Length": 1,
        "clip": 0.25,
    }
    assert main(["explain", "a", "--reference", "a", "--metrics", "column:clip"]) == 2


def test_dense_help_names_its_own_default_metrics(capsys):
    with pytest.raises(SystemExit):
        main(["dense", "--help"])
    assert "(default:bleu,meteor,rouge-l,cider)" in "".join(capsys.readouterr().out.split())
