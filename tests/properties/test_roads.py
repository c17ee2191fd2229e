"""However items arrive, their scores are the same to the last bit, and those of release 0.1.0."""

import hashlib
import platform

import pytest

import capscore
import roads
from capscore import _spool
from capscore.metrics import Cider, Column
from capscore.readers import columns
from corpora import assert_identical, generate, records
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
    spelled = [(key, result[key].hex(), result.per_item[key].tobytes()) for key in keys]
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
