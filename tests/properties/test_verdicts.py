"""A corpus that lies near a stop's threshold gets one verdict, however it is ordered and cut."""

import random

import pytest

import capscore
import roads
from capscore.engine.samples import SAMPLED_ITEMS
from capscore.readers import columns
from doubtful import FAULTS, clean

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")
NEAR = ["unsegmented", "reasoning", "marked references", "joined by &&", "tokens"]


def corpus(fault, size, share, seed):
    """That share of the items has the fault. Some items are alike, as in real sets."""
    chance, rows = random.Random(seed), []
    for n in range(size):
        candidate, references = (fault.item if n < share * size else clean)(n % 40)
        word = (
            chr(0x4E00 + chance.randrange(size))
            if not candidate.isascii()
            else f"x{chance.randrange(size)}"
        )
        rows.append(
            {"id": n, "candidate": candidate, "references": [references[0] + word, *references[1:]]}
        )
    return rows


def verdict(road, rows, folder, threads):
    folder.mkdir()
    try:
        road(rows, folder, metrics="rouge-l", threads=threads)
    except capscore.InputError as error:
        return str(error).rpartition("add --allow")[2]
    return "scored"


@pytest.mark.parametrize("size", [60, 3 * SAMPLED_ITEMS])
@pytest.mark.parametrize("fault", [one for one in FAULTS if one.name in NEAR], ids=lambda f: f.name)
def test_one_verdict_near_the_threshold(fault, size, tmp_path, monkeypatch):
    chance, verdicts = random.Random(size), set()
    ways = [roads.records, roads.shards, roads.lines, roads.accumulators, roads.scorer]
    for seed, share in enumerate([0.44, 0.49, 0.5, 0.51, 0.58]):
        rows, found = corpus(fault, size, share, seed), set()
        for turn, road in enumerate(ways):
            monkeypatch.setattr(columns, "BATCH_ITEMS", chance.choice([17, 200, 700]))
            chance.shuffle(rows)
            for row in rows:
                chance.shuffle(row["references"])
            found.add(verdict(road, rows, tmp_path / f"{seed}-{turn}", chance.choice([1, 3])))
        assert len(found) == 1, share
        verdicts |= found
    assert len(verdicts) == 2  # The threshold does lie among these shares.
