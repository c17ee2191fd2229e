"""SPICE against the Java tool: its rules and matcher exactly, its scores closely."""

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
from capscore.metrics.spice import categories, merge
from capscore.readers import load_items
from shared_data import shared
from spice_trees import recorded_tuples


@pytest.fixture(scope="module")
def cases():
    return [json.loads(line) for line in shared("spec/spice-cases.jsonl").read_bytes().splitlines()]


def differs(row):
    return set(recorded_tuples(row)) != set(map(tuple, row["tuples"]))


def test_rules_on_written_cases(cases):
    assert [row["text"] for row in cases if differs(row)] == []


def test_rules_on_real_captions():
    with gzip.open(shared("data/spice/stanford-parses.jsonl.gz")) as lines:
        wrong = [differs(json.loads(line)) for line in islice(lines, 20_000)]
    assert np.mean(wrong) < 0.001


@pytest.mark.parametrize(("name", "pearson"), [("coco/blip2", 0.975), ("refcoco/human", 0.95)])
def test_recorded_scores(name, pearson):
    """The bounds guard the figures in docs/spice.md."""
    path = shared(f"data/{name}.json")
    recorded = json.loads(gzip.decompress(shared(f"data/{name}.expected.json.gz").read_bytes()))
    theirs = dict(zip(map(str, recorded["ids"]), recorded["per_item"]["SPICE"], strict=True))
    items, _ = load_items(path, path.with_name("references.json"))
    ours = capscore.score(items.candidates, items.references, "spice")
    expected = [theirs[str(key)] for key in items.ids]
    assert np.corrcoef(ours.per_item["SPICE"], expected)[0, 1] >= pearson
    assert ours["SPICE"] == pytest.approx(recorded["scores"]["SPICE"], abs=0.003)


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
