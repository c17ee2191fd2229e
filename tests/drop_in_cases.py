"""Captions and helpers for the tests of the stand-ins for pycocoevalcap."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

# The ids are not sorted, as numbers or as text.
RAW = {
    30: ("A dog runs on the grass.", ["A brown dog runs across the grass.", "The dog's running!"]),
    4: ("Two cats sleep on a sofa", ["Two cats asleep on a couch.", "Cats (two) on a red sofa."]),
    200: (
        "A man rides a red bike.",
        ["A man riding a bike", "A cyclist, downhill.", "A red bike."],
    ),
    1: ("a pizza", ["A large pizza on a wooden table.", "Somebody's lunch -- a pizza..."]),
}
GTS = {
    30: ["a brown dog runs across the grass", "the dog 's running"],
    4: ["two cats asleep on a couch", "cats -lrb- two -rrb- on a red sofa"],
    200: ["a man riding a bike", "a cyclist downhill", "a red bike"],
    1: ["a large pizza on a wooden table", "somebody 's lunch a pizza"],
}
RES = {
    1: ["a pizza"],
    4: ["two cats sleep on a sofa"],
    30: ["a dog runs on the grass"],
    200: ["a man rides a red bike"],
}
KEYS = ["Bleu_1", "Bleu_2", "Bleu_3", "Bleu_4", "METEOR", "ROUGE_L", "CIDEr", "SPICE"]


def annotations():
    """`RAW`'s references as a COCO annotation file holds them."""
    pairs = [(key, text) for key, (_, references) in RAW.items() for text in references]
    return {
        "info": {},
        "images": [{"id": key} for key in RAW],
        "annotations": [
            {"id": number, "image_id": key, "caption": text}
            for number, (key, text) in enumerate(pairs)
        ],
    }


def results():
    return [{"image_id": key, "caption": candidate} for key, (candidate, _) in RAW.items()]


def cocos():
    """`RAW` as pycocotools holds references and results."""
    coco = pytest.importorskip("pycocotools.coco").COCO()
    coco.dataset = annotations()
    coco.createIndex()
    return coco, coco.loadRes(results())


def assert_same(ours, theirs, where="the answer"):
    """Equal in type, order and value, all the way down."""
    assert type(ours) is type(theirs), where
    if isinstance(theirs, dict):
        assert list(ours) == list(theirs), where
        for key in theirs:
            assert_same(ours[key], theirs[key], f"{where}[{key!r}]")
    elif isinstance(theirs, list | tuple):
        assert len(ours) == len(theirs), where
        for at, pair in enumerate(zip(ours, theirs, strict=True)):
            assert_same(*pair, f"{where}[{at}]")
    elif isinstance(theirs, float | np.ndarray):
        np.testing.assert_allclose(ours, theirs, 1e-12, 1e-14, err_msg=where, strict=True)
    else:
        assert ours == theirs, where


def installed_copy():
    """The folder of the real pycocoevalcap."""
    return Path(next(iter(pytest.importorskip("pycocoevalcap").__path__)))


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text), encoding="utf-8")


def launch(*options):
    """The start of a command line that runs Python under `capscore run`."""
    return [sys.executable, "-m", "capscore", "run", *options, "--", sys.executable]


def run_script(folder, script, *, command=None, env=None, status=0):
    """Run `script` in `folder`, under `capscore run` unless there is another `command`."""
    write(folder, {"main.py": script})
    done = subprocess.run(
        [*(command or launch()), "main.py"],
        cwd=folder,
        env={**os.environ, **(env or {})},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == status, done.stderr
    return done
