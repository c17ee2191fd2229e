"""`TextMetric`, `Column` and `Length`: what they are given, and what is made of their answers."""

import json
import math
import pickle
import sys
from collections import Counter

import numpy as np
import pytest

import capscore
from capscore import CapscoreWarning, InputError, ReadOptions, cluster
from capscore.cli import main
from capscore.engine.plan import Plan
from capscore.engine.run import Job
from capscore.metrics import Column, TextMetric
from capscore.readers import find_shards
from corpora import write_lines
from own_metrics import Overlap, Rarity, Weighted

CANDIDATES = {"x": "A dog, wet", "y": "a cat", "z": "an owl sits there"}
REFERENCES = {"x": ["a dog,", "wet"], "y": ["a cat sits"], "z": ["an owl"]}


def giving(answer, **attributes):
    return type("Mine", (TextMetric,), {"score_batch": lambda _, b: answer(b), **attributes})()


def test_a_metric_sees_raw_text():
    result = capscore.score(CANDIDATES, REFERENCES, [Overlap(), Overlap(name="Again"), "length"])
    assert result.per_item["Overlap"].tolist() == [2 / 3, 1, 0.5]
    assert (result["Again"], result["Length"]) == (result["Overlap"], 3)
    assert result.signature.endswith("|Overlap()|Again()|Length()")
    assert "tokenizer" not in result.signature


def test_counts_are_of_the_whole_corpus_even_for_a_subset():
    assert capscore.score(CANDIDATES, REFERENCES, Rarity()).per_item["Commonest"].tolist() == [
        1,
        2,
        1,
    ]
    subset = capscore.Scorer(REFERENCES, Rarity()).score({"y": "a cat"})
    assert dict(subset) == {"Rarest": 1, "Commonest": 2}
    assert subset.signature.endswith("documents:3")


def test_counting_candidates_needs_all_of_them():
    def novel(batch):
        return [batch.counts[text.split()[0].lower()] for text in batch.candidates]

    metric = giving(novel, count=lambda _, b: Counter(t.split()[0].lower() for t in b.candidates))
    scorer = capscore.Scorer(REFERENCES, metric)
    assert scorer.score(CANDIDATES).per_item["Mine"].tolist() == [2, 2, 1]
    with pytest.raises(InputError, match="whole set"):
        scorer.score({"y": "a cat"})


def test_nan_is_left_out_of_the_mean_and_references_may_be():
    rows = [{"id": n, "caption": "a dog", "weight": n} for n in range(5)]
    result = capscore.score(rows, metrics=Weighted(2))
    assert result["Weighted"] == 2 * (1 + 2 + 4) / 3
    assert np.isnan(result.per_item["Weighted"]).tolist() == [True, False, False, True, False]
    assert "Weighted(factor=2)" in result.signature
    assert math.isnan(capscore.score(rows[:1], metrics=Weighted())["Weighted"])


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda b: [1, 2], r"item 'x'.*Mine gave 2 scores for the 3 items"),
        (lambda b: 0.5, "Mine gave 0.5 for the 3 items"),
        (lambda b: None, "Mine gave None"),
        (lambda b: [1, "2", 3], r"item 'y'.*Mine gave '2', not a finite number"),
        (lambda b: [1, 2, None], r"item 'z'.*Mine gave None"),
        (lambda b: [1, math.inf, 3], r"item 'y'.*Mine gave inf"),
        (lambda b: np.ones((3, 2)), r"item 'x'.*Mine gave \[1.0, 1.0\]"),
        (lambda b: {"P": [1, 2, 3], "R": [1]}, "Mine, for 'R', gave 1 scores"),
        (lambda b: {}, "Mine gave the keys"),
        (lambda b: {3: [1, 2, 3]}, "Mine gave the keys"),
        (lambda b: {"bleu-4": [1, 2, 3]}, "two metrics both give"),
        (lambda b: (1 / (len(t) - 5) for t in b.candidates), r"item 'y'.*Mine.*ZeroDivisionError"),
    ],
)
def test_bad_answers_name_the_metric_and_the_item(answer, message):
    with pytest.raises(InputError, match=message):
        capscore.score(CANDIDATES, REFERENCES, ["bleu", giving(answer)])


def test_the_users_exception_is_the_cause():
    with pytest.raises(InputError) as caught:
        capscore.score(CANDIDATES, REFERENCES, giving(lambda batch: batch.columns["absent"]))
    assert isinstance(caught.value.__cause__, KeyError)


@pytest.mark.parametrize(
    "road",
    [
        lambda metrics: capscore.score(CANDIDATES, REFERENCES, metrics),
        lambda metrics: capscore.Scorer(REFERENCES, metrics).score(CANDIDATES),
        lambda metrics: capscore.Accumulator(metrics).update(CANDIDATES, REFERENCES),
        lambda metrics: capscore.compare({"a": CANDIDATES, "b": CANDIDATES}, REFERENCES, metrics),
    ],
)
def test_items_are_refused_before_an_earlier_metric_scores_them(road):
    def refuse(_, ids, columns):
        raise InputError(f"no picture for {ids}")

    scored = []
    metrics = [giving(scored.append, name="Slow"), giving(scored.append, check_items=refuse)]
    with pytest.raises(InputError, match=r"no picture for \['x', 'y', 'z'\]"):
        road(metrics)
    assert scored == []


def test_keys_cannot_change_between_batches():
    accumulator = capscore.Accumulator(giving(lambda batch: {batch.ids[0]: [1]}))
    accumulator.update({"x": "a"}, REFERENCES)
    with pytest.raises(InputError, match="same keys"):
        accumulator.update({"y": "a"}, REFERENCES)


def test_a_metric_that_changes_its_batch_harms_nothing():
    def emptying(batch):
        for group in batch.references:
            group.clear()
        return np.zeros(len(batch), np.float32)

    found = capscore.score(CANDIDATES, REFERENCES, [giving(emptying), Overlap()])
    assert found["Overlap"] == capscore.score(CANDIDATES, REFERENCES, Overlap())["Overlap"] > 0


def test_what_is_not_a_caption_is_refused_without_a_tokenizer_too():
    with pytest.raises(InputError, match=r"item 1.*not a string"):
        capscore.score(["a", None], [["a"], ["b"]], "length")


def test_a_column_of_text_with_a_gap(tmp_path):
    (path := tmp_path / "a.csv").write_text("id,caption,clip\n1,a dog,0.5\n2,a cat,\n3,an owl,1\n")
    with pytest.warns(CapscoreWarning, match="no value in 'clip'"):
        assert capscore.score(path, metrics="column:clip")["clip"] == 0.75
    path.write_text("id,caption,clip\n1,a dog,high\n")
    with pytest.raises(InputError, match=r"item '?1'?: 'clip' is 'high'"):
        capscore.score(path, metrics=Column("clip"))


@pytest.mark.parametrize("kind", ["Float64", "Int64", "string", "category"])
def test_a_gap_in_a_nullable_pandas_column(kind):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(
        {"caption": ["a", "b", "c"], "judge": pandas.array([1, None, 2], kind)}
    )
    with pytest.warns(CapscoreWarning, match="no value in 'judge'"):
        assert capscore.score(frame, metrics="column:judge")["judge"] == 1.5


def test_the_command_loads_modules_and_entry_points(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "local_metrics.py").write_text("from own_metrics import Overlap as Mine\n")
    (info := tmp_path / "plugin-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: plugin\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[capscore.metrics]\nrarity = own_metrics:Rarity\n")
    rows = [{"candidate": "a wet dog", "references": ["a dog"], "clip": 31.5}]
    command = ["score", str(write_lines(tmp_path / "a.jsonl", rows * 2)), "--metrics"]
    assert main([*command, "local_metrics:Mine,rarity,column:clip", "--json"]) == 0
    scores = json.loads(capsys.readouterr().out)["scores"]
    assert scores == {"Overlap": 2 / 3, "Rarest": 0, "Commonest": 2, "clip": 31.5}
    assert main([*command, "local_metrics:Mine,length"]) == 0
    table = capsys.readouterr().out.split()
    assert (table[table.index("Overlap") + 1], table[table.index("Length") + 1]) == (
        "66.67",
        "3.00",
    )
    for name, message in [
        ("absent:X", "No module"),
        ("json:loads", "cannot load"),
        ("os:sep", "not a"),
    ]:
        assert main([*command, name]) == 2
        assert message in capsys.readouterr().err


def test_keys_that_clash_are_refused_once_they_are_known(tmp_path):
    def keyed(key):
        return giving(lambda batch: {key: [1] * len(batch)})

    with pytest.raises(InputError, match="both give"):
        capscore.compare({"a": CANDIDATES}, REFERENCES, ["rouge-l", keyed("ROUGE-L")])
    with pytest.raises(InputError, match="column 'id' already"):
        capscore.score(CANDIDATES, REFERENCES, keyed("id"), output=tmp_path / "items.csv")
    truth = {"v": {"duration": 9, "timestamps": [[0, 4]], "sentences": ["a dog runs"]}}
    predicted = {"results": {"v": [{"timestamp": [0, 4], "sentence": "a dog"}]}}
    with pytest.raises(InputError, match="'Precision' of their own"):
        capscore.score_dense(predicted, truth, keyed("Precision"))


class Position(TextMetric):
    def score_batch(self, batch):
        return batch.ids


def test_items_without_ids_are_numbered_throughout(tmp_path):
    accumulator = capscore.Accumulator(Position())
    for part in range(2):
        rows = [{"candidate": "a dog", "references": ["a cat"]}] * 2
        write_lines(tmp_path / f"{part}.jsonl", rows)
        accumulator.update(rows)
    for result in accumulator.compute(), capscore.score(tmp_path, None, Position()):
        assert result.per_item["Position"].tolist() == [0, 1, 2, 3]

    # A cluster's tasks for the second shard, whose result is spilled before it is sent.
    job = Job(Plan(Position(), "ptb", 1))
    held = cluster._read(find_shards(str(tmp_path), ReadOptions())[1], job)
    scored = cluster._score(None, {None: 4}, cluster._divide(2, held), {})
    sent = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(scored)))).sums[None]
    assert (list(*sent.ids), sent.scores[0][0].column(0)) == ([2, 3], [2, 3])
