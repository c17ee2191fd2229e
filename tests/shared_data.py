"""Real captions and recorded outputs, which are kept outside the repository."""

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
