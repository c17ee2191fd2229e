"""Scoring many small groups of sentence pairs, each as if it were a corpus of its own."""

from collections.abc import Iterable, Iterator, Sequence

from capscore import tokenizers
from capscore._native import Corpus, Rows, Totals
from capscore.engine import Plan
from capscore.metrics.base import Metric
from capscore.tokenizers import Tokenizer

Group = tuple[int, ...]


class Pairs(dict[tuple[str, str], int]):
    """Numbers for the distinct pairs of a candidate and one reference, given on first look-up."""

    def __missing__(self, pair: tuple[str, str]) -> int:
        number = self[pair] = len(self)
        return number

    def encode(self, tokenizer: Tokenizer, threads: int) -> tuple[Corpus, Corpus, list[int]]:
        """The distinct references, each pair's candidate, and the place of its reference."""
        places: dict[str, int] = {}
        items = [places.setdefault(reference, len(places)) for _, reference in self]
        references = Corpus.of_references([(text,) for text in places], tokenizer, threads)
        texts = [candidate for candidate, _ in self]
        return references, Corpus.of_candidates(texts, references, tokenizer, threads), items

    def scores(self, metric: Metric, tokenizer: Tokenizer, threads: int) -> list[float]:
        """Each pair's own score."""
        if not self:
            return []
        references, candidates, items = self.encode(tokenizer, threads)
        rows = metric.statistics(metric.prepare(references, threads), candidates, items, threads)
        return metric.formula.items(rows, threads).column(0)


def score_groups(plan: Plan, pairs: Pairs, groups: Sequence[Group]) -> dict[Group, list[float]]:
    """For each group of pair numbers, the corpus scores of `plan.keys`. No pairs score 0."""
    nothing: dict[Group, list[float]] = {(): [0.0] * len(plan.keys)}
    if not pairs:
        return nothing
    scores: dict[Group, list[float]] = {group: [] for group in groups if group}
    encoded = [pairs.encode(one, plan.threads) for one in plan.tokenizers]
    for metric, view in zip(plan.metrics, plan.views, strict=True):
        grouped = _pooled_rows if metric.pools_references else _shared_rows
        formula, kept = metric.formula, len(metric.keys)
        width = formula.width
        for found, rows in zip(
            scores.values(), grouped(metric, *encoded[view], scores, plan.threads), strict=True
        ):
            totals = Totals(width)
            totals.add(rows)
            found += formula.corpus(totals)[:kept]
    return scores | nothing


def _shared_rows(
    metric: Metric,
    references: Corpus,
    candidates: Corpus,
    items: list[int],
    groups: Iterable[Group],
    threads: int,
) -> Iterator[Rows]:
    """A pair's statistics are the same in every group, so they are taken once."""
    rows = metric.statistics(metric.prepare(references, threads), candidates, items, threads)
    width, data = rows.__getnewargs__()  # As bytes, which regroup faster than lists of floats.
    size = len(data) // len(rows)
    table = [data[start : start + size] for start in range(0, len(data), size)]
    for group in groups:
        yield Rows(width, b"".join(map(table.__getitem__, group)))


def _pooled_rows(
    metric: Metric,
    references: Corpus,
    candidates: Corpus,
    items: list[int],
    groups: Iterable[Group],
    threads: int,
) -> Iterator[Rows]:
    """CIDEr's document frequencies are the group's own, so each group is prepared apart."""
    verbatim = tokenizers.resolve("verbatim")
    distinct = [(text,) for text in references.texts()]
    theirs, ours = [distinct[item] for item in items], candidates.texts()
    for group in groups:
        own = Corpus.of_references([theirs[pair] for pair in group], verbatim, threads)
        scored = Corpus.of_candidates([ours[pair] for pair in group], own, verbatim, threads)
        yield metric.statistics(metric.prepare(own, threads), scored, None, threads)
