"""Pairing a trainer's rows with their items, which needs no framework."""

import random

import pytest

from capscore import InputError
from capscore.integrations._labels import Labels

CAPTIONS = [[f"Bus {n} waits.", f"A café at stop {n}."] for n in range(10, 30)]


def rows_of(labels, captions=CAPTIONS):
    return list(Labels(captions).rows_of_items(labels, reordered=False))


def test_a_label_may_be_preprocessed_or_cut_short():
    labels = [f"a cafe at stop {n}" if n % 2 else f"BUS {n} wa" for n in range(10, 30)]
    assert rows_of(labels) == list(range(20))
    assert rows_of(labels[::-1]) == list(range(20))[::-1]


def test_a_few_odd_labels_stop_nothing_but_two_swapped_rows_are_noticed():
    labels = [own[0] for own in CAPTIONS]
    assert rows_of(["", "odd", *labels[2:]]) == list(range(20))
    assert rows_of([labels[1], labels[0], *labels[2:]])[:3] == [1, 0, 2]
    with pytest.raises(InputError, match="3 of 20 labels are not among"):
        rows_of(["", "odd", "odder", *labels[3:]])


def test_a_caption_of_two_items_belongs_to_the_one_that_is_left():
    assert rows_of(["a dog", "an owl"], [["a dog", "an owl"], ["a dog", "a cat"]]) == [1, 0]


def test_shuffled_rows_are_paired_rightly_or_refused():
    rng, verdicts = random.Random(0), set()
    for _ in range(300):
        captions = [[f"<{rng.randrange(100, 140)}>" for _ in range(2)] for _ in range(8)]
        items = rng.sample(range(8), 8)
        labels = [rng.choice(captions[item]) for item in items]
        try:
            rows = Labels(captions).rows_of_items(labels, reordered=True)
        except InputError:
            verdicts.add("refused")
        else:
            verdicts.add("paired")
            assert [items[row] for row in rows] == list(range(8))
    assert verdicts == {"refused", "paired"}
