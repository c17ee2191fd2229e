"""However items arrive, their scores are the same to the last bit, as are remarks and stops."""

import hashlib
import math
import platform
import random

import numpy as np
import pytest

import capscore
import roads
from capscore import _spool
from capscore.metrics import Cider, Column
from capscore.readers import columns
from capscore.scenegraph import score_graphs
from corpora import assert_identical, generate, records
from doubtful import FAULTS
from own_metrics import Overlap, Rarity, Weighted

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")

OURS = ["bleu", "rouge-l", "rouge-2", "cider", Cider(n=5, tokenizer="13a", name="Other")]
# By seed: what 0.1.0 gave for `items(seed)` under `OURS`, as `digest` spells it.
RELEASED = [
    "b00e000f67740550",
    "05a94e408460f29d",
    "11c42413abb2d0a9",
    "3134a01bed5059b6",
    "6b72d055a20fecee",
    "f8e1b398a7ecb1b8",
    "627b60b4d1cc9077",
    "4428a501b29940cf",
]


def items(seed):
    rows = records(*generate([1, 2, 37, 400][seed % 4], seed))
    return [
        {**row, "weight": row["id"] / 7, "domain": "abc"[row["id"] ** 2 % 5 % 3]} for row in rows
    ]


def digest(result):
    keys = [*result, *result.details]
    # CIDEr of one item, which is undefined, was 0 in that release.
    spelled = [
        (
            key,
            float(np.nan_to_num(result[key])).hex(),
            np.nan_to_num(result.per_item[key]).tobytes(),
        )
        for key in keys
    ]
    return hashlib.sha256(repr((result.ids, spelled)).encode()).hexdigest()[:16]


@pytest.fixture(autouse=True)
def _small_batches_on_disk(monkeypatch):
    monkeypatch.setattr(columns, "BATCH_ITEMS", 23)
    monkeypatch.setattr(_spool, "ROOM", 20_000)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("road", roads.ALL)
def test_scores_are_the_released_ones(road, seed, tmp_path):
    found = road(items(seed), tmp_path, metrics=OURS)
    assert_identical(found, capscore.score(items(seed), metrics=OURS))
    if platform.libc_ver()[0] == "glibc":  # Other libraries round exp and log otherwise.
        assert digest(found) == RELEASED[seed]
    if len(found.ids) == 1:
        assert math.isnan(found["CIDEr"])


@pytest.mark.parametrize("road", roads.ALL)
def test_own_metrics_beside_cider(road, tmp_path):
    metrics = ["cider", Overlap(), Rarity(), Weighted(2), Column("weight"), "length"]
    found = road(items(3), tmp_path, metrics=metrics)
    assert list(found) == [
        "CIDEr",
        "Overlap",
        "Rarest",
        "Commonest",
        "Weighted",
        "weight",
        "Length",
    ]
    assert_identical(found, capscore.score(items(3), metrics=metrics))


@pytest.mark.parametrize("road", roads.GROUPING)
@pytest.mark.parametrize("by_field", [True, False])
def test_each_group_is_a_call_on_its_items_alone(road, by_field, tmp_path):
    rows, metrics = items(3), [*OURS, Rarity(), Weighted()]
    by = "domain" if by_field else {str(row["id"]): row["domain"] for row in rows}
    found = road(rows, tmp_path, metrics=metrics, by=by)
    assert_identical(found, capscore.score(rows, metrics=metrics))
    assert list(found.groups) == ["a", "b"]
    for name, group in found.groups.items():
        alone = [row for row in rows if row["domain"] == name]
        assert_identical(group, capscore.score(alone, metrics=metrics))


def test_a_comparisons_groups_are_calls_on_their_items_alone(tmp_path):
    rows, metrics = items(3), [*OURS, Rarity(), Weighted()]
    groups = roads.comparison(rows, tmp_path, metrics=metrics, by="domain").groups
    assert list(groups) == ["a", "b"]
    for name, group in groups.items():
        alone = [row for row in rows if row["domain"] == name]
        assert_identical(group.results["b"], capscore.score(alone, metrics=metrics))


def test_the_small_sizes_do_make_batches_and_spill_them(monkeypatch, tmp_path):
    kept, keep = [], _spool.Spool.keep
    monkeypatch.setattr(_spool.Spool, "keep", lambda *given: kept.append(keep(*given)) or kept[-1])
    roads.lines(items(3), tmp_path, metrics="cider")
    assert sum(isinstance(one, _spool.Spilled) for one in kept) > 10


@pytest.mark.parametrize("road", roads.ALL)
def test_remarks_agree(road, tmp_path):
    rows = items(3)
    for row in rows[::50]:
        row["candidate"] += " <eos>"
    rows[77]["candidate"], rows[301]["references"] = "...", ["a dog", ""]
    expected = capscore.score(rows, metrics=OURS).warnings
    assert len(expected) == 3
    assert set(road(rows, tmp_path, metrics=OURS).warnings) == set(expected)


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.name)
@pytest.mark.parametrize("road", roads.ALL)
def test_stops_agree_and_allow_lifts_them(road, fault, tmp_path):
    rows, metrics = fault.rows(), fault.metrics()
    with pytest.raises(capscore.InputError, match=fault.cause) as expected:
        capscore.score(rows, metrics=metrics)
    if road is roads.shuffled_files and fault.name == "empty references":
        return  # A table cannot spell them.
    with pytest.raises(capscore.InputError) as found:
        road(rows, tmp_path, metrics=metrics)
    assert str(found.value).removeprefix("system 'a': ") == str(expected.value)
    allowed = road(rows, tmp_path, metrics=metrics, allow=fault.allow)
    assert_identical(allowed, capscore.score(rows, metrics=metrics, allow=fault.allow))


def videos(seed):
    """Predictions and references of 30 videos, a few of them unpredicted."""
    chance, (captions, _) = random.Random(seed), generate(200, seed)

    def events(fewest):
        starts = [chance.randint(0, 9) for _ in range(chance.randint(fewest, 4))]
        return [
            {
                "timestamp": [start, start + chance.randint(4, 9)],
                "sentence": chance.choice(captions),
            }
            for start in starts
        ]

    return [{f"v{n}": events(fewest) for n in range(30)} for fewest in (0, 1)]


def graphs(seed):
    chance = random.Random(seed)
    facts = [("dog",), ("cat",), ("sofa",), ("dog", "red"), ("cat", "two"), ("dog", "on", "couch")]
    candidates = {f"g{n}": chance.sample(facts, 3) for n in range(30)}
    return candidates, {id_: [chance.sample(facts, 2) for _ in "ab"] for id_ in candidates}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("make", "score"), [(videos, capscore.score_dense), (graphs, score_graphs)]
)
def test_other_tasks_agree_alone_compared_and_in_groups(make, score, seed):
    system, references = make(seed)
    by = {id_: "ab"[n % 3 == 0] for n, id_ in enumerate(references)}
    whole = score(system, references, by=by)
    comparison = capscore.compare({"a": system, "b": system}, references, by=by, resamples=20)
    assert_identical(whole, score(system, references))
    assert_identical(comparison.results["b"], whole)
    assert set(comparison.results["b"].warnings) == set(whole.warnings)
    for label, group in whole.groups.items():
        sides = (
            {id_: side[id_] for id_ in side if by[id_] == label} for side in (system, references)
        )
        assert_identical(group, score(*sides))
        assert_identical(comparison.groups[label].results["b"], group)
