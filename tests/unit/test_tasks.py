"""A task needs only to read and measure. Groups, outputs and comparisons come from the middle."""

import json
from functools import partial

import pytest

import capscore
from capscore._native import Formula, Rows
from capscore.batch import Batch
from capscore.engine.lineup import Lineup
from capscore.engine.measured import Measured, Series
from capscore.result import Key
from capscore.signature import Signature
from capscore.tasks import choosing
from capscore.tasks.task import ALONE, Request, Task, score_task

KEYS = [Key("Error", factor=1, better=-1), Key("Exact", detail=True)]


def measure_counts(guesses, truths, items):
    ids = list(truths) if items is None else [list(truths)[item] for item in items]
    errors = [abs(guesses[id_] - truths[id_]["count"]) for id_ in ids]
    rows = Rows(2, [number for error in errors for number in (error, error == 0)])
    return Measured(ids, [Series(KEYS, Formula.mean(2), rows)])


def line_up_counts(request):
    truths = request.references
    columns = {field: [truth[field] for truth in truths.values()] for field in request.fields}
    systems = {
        name: [partial(measure_counts, run, truths) for run in runs]
        for name, runs in request.systems.items()
    }
    return Lineup(Batch(list(truths), (), (), columns), systems, Signature().with_setting("toy", 1))


def hold_counts(references, read):
    return isinstance(references, dict) and "count" in next(iter(references.values()))


COUNTING = Task("counts", "picture", (), hold_counts, line_up_counts)
TRUTHS = {f"p{n}": {"count": n, "size": "few" if n < 12 else "many"} for n in range(30)}
GOOD = {id_: min(truth["count"], 28) for id_, truth in TRUTHS.items()}
POOR = {id_: truth["count"] + 2 for id_, truth in TRUTHS.items()}


@pytest.fixture(autouse=True)
def _with_the_toy(monkeypatch):
    monkeypatch.setattr(choosing, "TASKS", [*choosing.TASKS, COUNTING])


def test_groups_and_an_output(tmp_path):
    request, path = Request({ALONE: [GOOD]}, TRUTHS), tmp_path / "items.jsonl"
    result = score_task(COUNTING, request, by="size", output=path, keep="size", details=True)
    assert (dict(result), dict(result.details)) == ({"Error": 1 / 30}, {"Exact": 29 / 30})
    assert {name: own["Error"] for name, own in result.groups.items()} == {"few": 0, "many": 1 / 18}
    assert result.signature.endswith("|toy:1")
    last = json.loads(path.read_text().splitlines()[-1])
    assert last == {"id": "p29", "size": "many", "Error": 1, "Exact": 0}


def test_a_comparison():
    systems = {"poor": [POOR], "good": [GOOD, GOOD]}
    comparison = capscore.compare(systems, TRUTHS, by="size", runs=True)
    error = comparison["good"]["Error"]
    assert error.difference == pytest.approx(1 / 30 - 2)
    assert error.p_adjusted < 0.001
    assert comparison.groups["few"]["good"]["Error"].score == 0
    assert "| good | **0.0** ± 0.0↓ |" in comparison.to_markdown(compact=True)
    assert "on 30 pictures" in comparison.to_text()


def test_references_that_fit_two_tasks_stop():
    timed = {"timestamps": [[0, 1]], "sentences": ["a goat"]}
    with pytest.raises(capscore.InputError, match="could be timed events or counts"):
        capscore.compare({"a": GOOD}, {id_: {**own, **timed} for id_, own in TRUTHS.items()})


def test_another_tasks_option_is_refused():
    with pytest.raises(capscore.InputError, match="--human does not apply to counts"):
        capscore.compare({"a": GOOD}, TRUTHS, human=True)
