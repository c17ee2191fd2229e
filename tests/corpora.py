"""Generated captions that share many n-grams, and plain counting to check tables against."""

import json
import random
from collections import Counter

TEXT = "a the dog cat man runs sits on in red park with ball 22\u00a03/4 Dog. café"
COMMON = TEXT.split(" ")


def generate(items, seed=0, references=(1, 4), words=COMMON):
    """Candidates and their references. Some words are rare, and a few captions are one word."""
    chance = random.Random(seed)

    def word():
        return chance.choice(words) if chance.random() < 0.9 else f"w{chance.randrange(items)}"

    def caption():
        return " ".join(word() for _ in range(chance.randint(1, 11)))

    groups = [[caption() for _ in range(chance.randint(*references))] for _ in range(items)]
    return [caption() for _ in groups], groups


def count(references, n=4):
    counts = Counter()
    for group in references:
        sentences = [text.split() for text in group]
        counts.update(
            {
                tuple(words[start : start + order])
                for words in sentences
                for order in range(1, n + 1)
                for start in range(len(words) - order + 1)
            }
        )
    return dict(counts)


def records(candidates, references, ids=None):
    return [
        {"id": id_, "candidate": candidate, "references": group}
        for id_, candidate, group in zip(
            ids or range(len(candidates)), candidates, references, strict=True
        )
    ]


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def assert_identical(found, expected):
    """Two results are the same to the last bit."""
    assert found.signature == expected.signature
    assert found.ids == expected.ids
    assert found.unused_references == expected.unused_references
    assert list(found) == list(expected)
    for key in (*expected, *expected.details):
        assert repr(found[key]) == repr(expected[key]), key
        assert found.per_item[key].tobytes() == expected.per_item[key].tobytes(), key
