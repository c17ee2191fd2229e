"""METEOR 2005's alignment against trying every alignment."""

import itertools
import random

import pytest

from capscore import resources
from capscore._native import Corpus, snowball_stem
from capscore.metrics import Meteor2005
from capscore.tokenizers import resolve

RELATIONS = {
    "exact": lambda a, b: a == b,
    "stem": lambda a, b: snowball_stem(a) == snowball_stem(b),
    "synonym": lambda a, b: {*resources.lexicon().synsets(a)} & {*resources.lexicon().synsets(b)},
}


def aligned(candidate, reference):
    metric, tokenizer = Meteor2005(), resolve("whitespace")
    references = Corpus.of_references([[" ".join(reference)]], tokenizer, 1)
    encoded = Corpus.of_candidates([" ".join(candidate)], references, tokenizer, 1)
    explanation = metric.explain(metric.prepare(references, 1), encoded, 0)
    matches = itertools.chain(*explanation["chunks"])
    return {(one["candidate"][0], one["reference"][0]): one["module"] for one in matches}


def matchings(pairs):
    if not pairs:
        yield []
        return
    (i, j), *rest = pairs
    yield from matchings(rest)
    for others in matchings([(x, y) for x, y in rest if x != i and y != j]):
        yield [(i, j), *others]


def cost(pairs):
    crossings = sum((a[0] - b[0]) * (a[1] - b[1]) < 0 for a, b in itertools.combinations(pairs, 2))
    chunks = sum((i - 1, j - 1) not in pairs for i, j in pairs)
    return -len(pairs), crossings, chunks


@pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")
@pytest.mark.parametrize(
    "words",
    [
        "red blue green",
        "dog dogs run runs running the",
        "car auto machine gondola simple_machine cable_car the",
        "big large great heavy bad small little minor as c5",
    ],
)
def test_each_stage_has_the_most_matches_then_the_fewest_crossings_then_chunks(words):
    rng = random.Random(words)
    for _ in range(250):
        candidate, reference = (rng.choices(words.split(), k=rng.randint(1, 8)) for _ in range(2))
        ours, settled = aligned(candidate, reference), []
        for module, related in RELATIONS.items():
            possible = [
                (i, j)
                for (i, a), (j, b) in itertools.product(enumerate(candidate), enumerate(reference))
                if all(i != x and j != y for x, y in settled) and related(a, b)
            ]
            best = min(cost(settled + pairs) for pairs in matchings(possible))
            chosen = [pair for pair in ours if ours[pair] == module]
            assert set(chosen) <= set(possible)
            settled += chosen
            assert cost(settled) == best, (candidate, reference, module)


@pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")
@pytest.mark.parametrize("shared_words", [55, 60, 63, 64, 65, 130])
def test_a_long_common_start_does_not_change_how_the_rest_aligns(shared_words):
    rng = random.Random(shared_words)
    start = [f"w{n}" for n in range(shared_words)]
    for _ in range(40):
        texts = [rng.choices(["red", "blue", "green"], k=rng.randint(1, 12)) for _ in range(2)]
        short = cost([(-1, -1), *aligned(*texts)])
        long = cost(list(aligned(*(start + text for text in texts))))
        assert long == (short[0] + 1 - shared_words, *short[1:])
