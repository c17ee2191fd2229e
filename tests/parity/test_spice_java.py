"""SPICE against the Java tool, stage by stage and as a whole."""

import gzip
import json
import shutil
import subprocess
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

import capscore
from capscore._spice.dependencies import convert
from capscore._spice.splitting import words
from capscore.metrics.spice import Spice, SpiceApprox, categories, merge
from capscore.readers import load_items
from shared_data import recorded, shared
from spice_trees import recorded_tuples, tuples_of


@pytest.fixture(scope="module")
def cases():
    return [json.loads(line) for line in shared("spec/spice-cases.jsonl").read_bytes().splitlines()]


def differs(row):
    """Java's matcher ignores case, and so do our tuples."""
    return set(recorded_tuples(row)) != {tuple(map(str.lower, one)) for one in row["tuples"]}


def test_rules_on_written_cases(cases):
    assert [row["text"] for row in cases if differs(row)] == []


def parsed(name):
    with gzip.open(shared(f"data/spice/stanford-{name}.jsonl.gz")) as lines:
        yield from map(json.loads, lines)


def test_rules_on_real_captions():
    assert [row["text"] for row in islice(parsed("parses"), 20_000) if differs(row)] == []


def test_tokens_heads_labels_and_lemmas_on_the_java_tools_phrase_trees():
    wrong = 0
    for row in parsed("dependencies"):
        assert words(row["text"]) == row["words"]
        expected = {tuple(map(str.lower, parts)) for parts in row["tuples"]}
        wrong += set(tuples_of(map(convert, row["tree"]))) != expected
    assert wrong <= 7


def agreement(name, metric, count=None):
    """Our scores of the first `count` items of a recorded set, and the Java tool's."""
    candidates, references, expected = recorded(name)
    theirs = dict(zip(map(str, expected["ids"]), expected["per_item"]["SPICE"], strict=True))
    items, _ = load_items(candidates, references)
    ours = capscore.score(list(items.candidates)[:count], list(items.references)[:count], metric)
    return ours.per_item[metric.name], np.array([theirs[str(key)] for key in items.ids[:count]])


@pytest.mark.parametrize(("name", "gap"), [("coco/blip2", 0.00005), ("refcoco/human", 0.0002)])
def test_recorded_scores(name, gap):
    ours, theirs = agreement(name, Spice(exact=True))
    assert np.mean(abs(ours - theirs) < 1e-9) >= 0.998
    assert ours.mean() == pytest.approx(theirs.mean(), abs=gap)


def test_the_network_comes_close():
    ours, theirs = agreement("coco/blip2", SpiceApprox(), 1000)
    assert np.corrcoef(ours, theirs)[0, 1] >= 0.97
    assert ours.mean() == pytest.approx(theirs.mean(), abs=0.003)


@pytest.fixture
def java_spice():
    """The command that runs the Java tool."""
    package, java = find_spec("pycocoevalcap"), shutil.which("java")
    if package and java:
        folder = Path(next(iter(package.submodule_search_locations)), "spice")
        version = subprocess.run([java, "-version"], capture_output=True, text=True).stderr
        if '"1.8' in version and (folder / "lib/stanford-corenlp-3.6.0-models.jar").exists():
            return [java, "-Xmx4G", "-jar", folder / "spice-1.0.jar"]
    pytest.skip("the Java SPICE is not set up; see benches/spice_oracle.py")


def test_matcher_on_the_java_tools_tuples(java_spice, cases, tmp_path):
    groups = [[row, *cases[n + 1 : n + 6], *cases[::9]] for n, row in enumerate(cases)]
    items = [
        {"image_id": n, "test": first["text"], "refs": [row["text"] for row in rest]}
        for n, (first, *rest) in enumerate(groups)
    ]
    (tmp_path / "in.json").write_text(json.dumps(items))
    options = ["in.json", "-out", "out.json", "-cache", ".", "-subset", "-silent"]
    subprocess.run([*java_spice, *options], cwd=tmp_path, capture_output=True, check=True)

    references = merge([[t for row in group[1:] for t in row["tuples"]] for group in groups], 1)
    ours = categories(references.statistics(merge([row["tuples"] for row in cases], 1), None, 1))
    theirs = json.loads((tmp_path / "out.json").read_bytes())
    assert len(theirs) == len(ours)
    for item in theirs:
        for category, fields in ours[item["image_id"]].items():
            expected = np.array([item["scores"][category][key] for key in fields], float)
            np.testing.assert_equal(list(fields.values()), expected)
