"""Real captions and recorded outputs, which are kept outside the repository."""

import gzip
import json
import os
from pathlib import Path

import pytest

ROOT = Path(os.environ.get("CAPSCORE_TEST_DATA", Path(__file__).resolve().parents[2] / "shared"))


def shared(name):
    """The path of an outside file, such as `data/coco/blip2.json`. Skips the test without it."""
    path = ROOT / name
    if not path.exists():
        pytest.skip(f"{name} is not in the repository; set CAPSCORE_TEST_DATA to its folder")
    return path


# Candidates with recorded pycocoevalcap scores, each beside its references.json.
RECORDED_SETS = [
    "coco/blip2",
    "coco/instructblip",
    "coco/puret",
    "coco/llava-long",
    "msvd/dlsg",
    "refcoco/human",
    "iu-xray/system",
    "flickr8k-expert/candidates",
]


def recorded(name):
    """The paths of a set's candidates and references, and what pycocoevalcap gave for them."""
    candidates = shared(f"data/{name}.json")
    expected = json.loads(gzip.decompress(shared(f"data/{name}.expected.json.gz").read_bytes()))
    return candidates, candidates.with_name("references.json"), expected
