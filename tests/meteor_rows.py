"""METEOR 1.5's statistics for text that reaches it untokenized, as it reaches the Java tool."""

from capscore._native import Corpus, Totals
from capscore.metrics import Meteor
from capscore.tokenizers import resolve


def statistics_and_scores(candidates, references):
    """Each item's 23 counts, each item's score, and the corpus score."""
    metric, verbatim = Meteor(), resolve("verbatim")
    known = Corpus.of_references(references, verbatim, 2)
    encoded = Corpus.of_candidates(candidates, known, verbatim, 2)
    rows = metric.statistics(metric.prepare(known, 2), encoded, None, 2)
    totals = Totals(rows.width)
    totals.add(rows)
    counts = [row[:23] for row in rows.tolist()]
    return counts, metric.formula.items(rows, 1).column(0), metric.formula.corpus(totals)[0]
