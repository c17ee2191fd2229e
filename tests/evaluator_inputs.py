"""Candidates and references for comparing capscore with nltk, sacreBLEU and rouge-score."""

import os
import random
from itertools import accumulate

import pytest

from capscore.readers import load_items
from shared_data import RECORDED_SETS, recorded
from tokenizing import PIECES

SETS = ["few words", "long", "awkward", *RECORDED_SETS]
# The originals are slow, so a test sees as much of a real set as has this many characters.
_CHARACTERS = int(os.environ.get("CAPSCORE_TEST_CHARACTERS", 25_000))


def inputs(name):
    """The candidates of a set in `SETS`, and the references of each."""
    rng = random.Random(name)
    if name in RECORDED_SETS:
        items, _ = load_items(*recorded(name)[:2])
        pairs = list(zip(items.candidates, map(list, items.references), strict=True))
        rng.shuffle(pairs)
        sizes = accumulate(len(text) + sum(map(len, texts)) for text, texts in pairs)
        pairs = [pair for pair, size in zip(pairs, sizes, strict=True) if size <= _CHARACTERS]
        return [text for text, _ in pairs], [texts for _, texts in pairs]

    words = ["a ", "A ", "dog ", "dogs ", "runs. ", "running ", "\n"]
    pieces, lengths, count = {
        "few words": (words, range(10), 150),
        "long": (words, [63, 64, 65, 75, 76, 150, 500], 10),
        "awkward": ([*PIECES, *words * 40], range(30), 100),
    }[name]

    def texts(count):
        return ["".join(rng.choices(pieces, k=rng.choice(lengths))) for _ in range(count)]

    return texts(count), [texts(rng.randint(1, 4)) for _ in range(count)]


def close(expected):
    return pytest.approx(expected, rel=0, abs=1e-9)
