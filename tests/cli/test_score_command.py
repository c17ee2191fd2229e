import json
import subprocess
import sys
from pathlib import Path

import pytest

import capscore
from capscore.cli import main

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
FILES = [str(EXAMPLES / "candidates.json"), str(EXAMPLES / "references.json")]
NGRAMS = ["--metrics", "bleu,rouge-l,cider"]

pytestmark = pytest.mark.filterwarnings("default::capscore.CapscoreWarning")


def test_json_holds_what_python_gives(capsys):
    assert main(["score", *FILES, *NGRAMS, "--json", "--per-item"]) == 0
    printed = json.loads(capsys.readouterr().out)
    result = capscore.score(*FILES, NGRAMS[1])
    assert list(printed) == ["scores", "signature", "size", "scales", "version", "items"]
    assert (printed["scores"], printed["signature"]) == (dict(result), result.signature)
    assert printed["items"][2] == {
        "id": "heron",
        **{key: result.per_item[key][2] for key in result},
    }


def test_the_table_says_that_it_is_times_100(capsys):
    assert main(["score", *FILES, *NGRAMS, "--per-item", "--details"]) == 0
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    result = capscore.score(*FILES, NGRAMS[1])
    assert ["Metric", "Score", "x100"] in lines
    assert ["CIDEr", f"{100 * result['CIDEr']:.2f}"] in lines
    assert ["ROUGE-L-R", f"{100 * result['ROUGE-L-R']:.2f}"] in lines
    assert lines[1][:2] == ["harbour", f"{100 * result.per_item['BLEU-1'][0]:.2f}"]


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["absent.json", FILES[1], *NGRAMS], "absent.json"),
        ([str(EXAMPLES), FILES[1], *NGRAMS], "examples"),
        ([*FILES, "--metrics", "cidre"], "'cider'"),
        ([*FILES, *NGRAMS, "--threads", "0"], "threads"),
    ],
)
def test_bad_input_exits_2_with_one_paragraph(arguments, named):
    command = [sys.executable, "-m", "capscore", "score", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert named in done.stderr


def test_warnings_go_to_stderr(tmp_path, capsys):
    (tmp_path / "one.json").write_text('{"cat": "A black cat."}')
    assert main(["score", str(tmp_path / "one.json"), FILES[1], *NGRAMS, "--json"]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["scores"]["CIDEr"] is None
    assert json.loads(printed.out)["warnings"][-1] in printed.err
    assert "capscore: warning: CIDEr" in printed.err
