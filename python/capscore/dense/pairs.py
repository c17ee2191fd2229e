"""Pairs of sentences, scored singly or in small groups that are each a corpus of their own."""

from collections.abc import Sequence

from capscore._native import Rows
from capscore.engine import NamingItems, Plan, Prepared, Views
from capscore.engine.subset import Subset, corpus_scores

Group = tuple[int, ...]


class Pairs(dict[tuple[str, str], int]):
    """Numbers for the distinct pairs of a candidate and one reference, given on first look-up."""

    def __missing__(self, pair: tuple[str, str]) -> int:
        number = self[pair] = len(self)
        return number

    def _measure(self, plan: Plan) -> tuple[Prepared, Views, list[int], list[Rows]]:
        """The distinct references, the candidates, the place of each one's reference, and rows."""
        places: dict[str, int] = {}
        items = [places.setdefault(reference, len(places)) for _, reference in self]
        candidates = [candidate for candidate, _ in self]
        prepared = Prepared.of(plan, [(text,) for text in places])
        with NamingItems([text[:60] for text in candidates], "the events' sentences"):
            views = prepared.encode(candidates)
            return prepared, views, items, prepared.statistics(views, items)

    def scores(self, plan: Plan) -> list[float]:
        """Each pair's own score under the plan's first key."""
        if not self:
            return []
        return plan.metrics[0].formula.items(self._measure(plan)[3][0], plan.threads).column(0)

    def score_groups(self, plan: Plan, groups: Sequence[Group]) -> dict[Group, list[float]]:
        """For each group of pair numbers, the corpus scores of `plan.keys`. No pairs score 0."""
        scores: dict[Group, list[float]] = {(): [0.0] * len(plan.keys)}
        if not self:
            return scores
        prepared, views, items, whole = self._measure(plan)
        formulas = [(metric.formula, len(metric.keys)) for metric in plan.metrics]
        for group in groups:
            if group not in scores:
                subset = Subset(plan, prepared.references, [items[pair] for pair in group])
                found = scores[group] = []
                for (formula, kept), rows in zip(
                    formulas, subset.statistics(views, whole, group), strict=True
                ):
                    found += corpus_scores(formula, rows)[:kept]
        return scores
