"""The figures on the manual's page about variants are the product's own."""

import re
from pathlib import Path

import pytest

import capscore
from shared_data import recorded

ROOT = Path(__file__).resolve().parents[2]
ROWS = re.findall(
    r"(?m)^\| \**`(\S+)`\** \| `(\S+)` \| ([\d.]+) \| ([\d.]+) \| ([\d.]+) \|",
    (ROOT / "docs/why-numbers-differ.md").read_text(encoding="utf-8"),
)


def scored(key, tokenizer, *files):
    result = capscore.score(*files, key.removesuffix("-4"), tokenizer=tokenizer)
    return [f"{100 * value:.1f}" for value in (result[key], result.per_item[key].mean())]


@pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")
@pytest.mark.parametrize("on_coco", [False, True])
def test_the_table(on_coco):
    examples = (ROOT / "examples/candidates.json", ROOT / "examples/references.json")
    files = recorded("coco/blip2")[:2] if on_coco else examples
    assert len(ROWS) == 18
    for key, tokenizer, small, *large in ROWS:
        found = scored(key, tokenizer, *files)
        assert found == large if on_coco else found[0] == small, key
