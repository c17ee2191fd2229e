import random
from collections import Counter

import pytest

import capscore
from capscore.metrics import RougeN

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")


def ngrams(words, n):
    return Counter(tuple(words[start : start + n]) for start in range(len(words) - n + 1))


@pytest.mark.parametrize("n", [1, 2, 3, 9, 32])
def test_common_ngrams_across_block_ends(n):
    rng = random.Random(n)
    lengths = [0, 1, 5, 33, 63, 64, 65, 66, 127, 128, 129, 384, 385]
    pairs = [
        [rng.choices("abc", [rng.choice([1, 40]), 1, 1], k=length) for length in (own, other)]
        for own in lengths
        for other in lengths
    ]
    result = capscore.score(
        [" ".join(own) for own, _ in pairs], [[" ".join(other)] for _, other in pairs], RougeN(n)
    )
    assert result.per_item[f"ROUGE-{n}"].tolist() == [
        (ngrams(own, n) & ngrams(other, n)).total() / max(1, len(other) - n + 1)
        for own, other in pairs
    ]
