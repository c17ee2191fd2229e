"""Any metric's marked words, in an explanation."""

import json
from dataclasses import dataclass

import capscore
from capscore.cli import main
from capscore.metrics import RougeL

MARKS = [
    {"start": 6, "end": 9, "note": "an \x1b animal"},
    {"start": 2, "end": 9, "note": "too much"},
]


@dataclass(frozen=True, kw_only=True)
class Marking(RougeL):
    def explain(self, prepared, candidates, item):
        return {**super().explain(prepared, candidates, item), "marks": MARKS}


def test_marks_are_shown_in_text_and_json():
    explanation = capscore.explain("🙂 big dog runs", ["a dog"], [Marking(), "bleu"])
    text = str(explanation)
    assert text.count("marked") == 1
    assert "🙂 [[big [[dog]]]] runs\n" in text
    assert text.index("[[big dog]] too much") < text.index("[[dog]] an \\x1b animal")
    assert json.loads(json.dumps(explanation.to_dict()))["metrics"]["ROUGE-L"]["marks"] == MARKS


def test_references_may_be_left_out_only_if_no_metric_needs_any(capsys):
    assert main(["explain", "a big dog", "--metrics", "length"]) == 0
    assert "Length 3.00" in capsys.readouterr().out
    for flags in [], ["--id", "1"]:
        assert main(["explain", "a big dog", "--metrics", "bleu", *flags]) == 2
        assert "--reference, or --corpus and --id" in capsys.readouterr().err
