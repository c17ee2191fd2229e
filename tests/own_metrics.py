"""Metrics as users write them. They are in a module of their own so that they pickle."""

import math
from collections import Counter

from capscore.metrics import TextMetric


class Overlap(TextMetric):
    def score_batch(self, batch):
        return [
            len(set(ours.split()) & set(" ".join(theirs).split())) / len(ours.split())
            for ours, theirs in zip(batch.candidates, batch.references, strict=True)
        ]


class Rarity(TextMetric):
    """Pools the references, and gives two keys that it does not declare."""

    percent = False

    def count(self, batch):
        return Counter(word for group in batch.references for word in " ".join(group).split())

    def score_batch(self, batch):
        seen = [[batch.counts[word] for word in text.split()] for text in batch.candidates]
        return {"Rarest": map(min, seen), "Commonest": map(max, seen)}


class Weighted(TextMetric):
    """Reads ids and a column, needs no references, and is undefined for every third item."""

    columns = ("weight",)
    needs_references = False

    def __init__(self, factor=1):
        self.factor = factor

    def score_batch(self, batch):
        pairs = zip(batch.ids, batch.columns["weight"], strict=True)
        return [self.factor * weight if id_ % 3 else math.nan for id_, weight in pairs]
