import json
import random

import pytest

from capscore.tokenizers.porter import stem
from shared_data import shared

PARTS = """a e i o u y b l s t z w x d ll ss zz tt yy at bl iz s es ies ied eed ed ing ly alli logi
fulli ational tional enci anci izer bli entli eli ousli ization ation ator alism iveness fulness
ousness aliti iviti biliti icate ative alize iciti ical ful ness al ance ence er ic able ible ant
ement ment ent ion ou ism ate iti ous ive ize sky skies dying lying tying news howe inning outing
canning proceed exceed succeed hop Gen É İ 3 * '"""


def assert_same_as_nltk(words):
    original = pytest.importorskip("nltk.stem").PorterStemmer()
    assert {w: stem(w) for w in words} == {w: original.stem(w) for w in words}


def test_invented_words():
    rng, parts = random.Random(0), PARTS.split()
    words = {"".join(rng.choices(parts, k=rng.randint(0, 4))) for _ in range(40_000)}
    assert_same_as_nltk(words | {word + end for word in parts for end in parts})


def test_words_of_captions():
    captions = json.loads(shared("data/coco/references.json").read_bytes())["annotations"]
    assert_same_as_nltk({word for entry in captions for word in entry["caption"].split()})
