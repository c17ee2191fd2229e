"""Pairs of sentences, scored singly or in small groups that are each a corpus of their own."""

from collections.abc import Sequence

from capscore.batch import Batch
from capscore.engine.encoded import encode_references
from capscore.engine.measured import score_rows
from capscore.engine.paired import Paired
from capscore.engine.plan import Plan
from capscore.engine.prepared import Prepared
from capscore.errors import NamingItems

Group = tuple[int, ...]


class Pairs(dict[tuple[str, str], int]):
    """Numbers for the distinct pairs of a candidate and one reference, given on first look-up."""

    def __missing__(self, pair: tuple[str, str]) -> int:
        number = self[pair] = len(self)
        return number

    def _scored(self, plan: Plan) -> Paired:
        """The pairs with their rows. Each distinct reference is prepared once."""
        places: dict[str, int] = {}
        owners = [places.setdefault(reference, len(places)) for _, reference in self]
        candidates = [candidate for candidate, _ in self]
        prepared = Prepared(plan, encode_references(plan, [(text,) for text in places]))
        with NamingItems([text[:60] for text in candidates], "the events' sentences"):
            paired = prepared.pair(Batch(range(len(self)), candidates, ()), owners)
            return prepared.score(paired)

    def scores(self, plan: Plan) -> list[float]:
        """Each pair's own score under the plan's first key."""
        if not self:
            return []
        return self._scored(plan).measured(plan).series[0].item_scores(plan.threads).column(0)

    def score_groups(self, plan: Plan, groups: Sequence[Group]) -> dict[Group, list[float]]:
        """For each group of pair numbers, the corpus scores of `plan.keys`. No pairs score 0.

        As in the challenge, each pair is an item of its own even if another has its reference, and
        a group of one pair has a CIDEr of 0.
        """
        scores: dict[Group, list[float]] = {(): [0.0] * len(plan.keys)}
        if not self:
            return scores
        references, candidates, owners, rows = self._scored(plan)
        references = references._replace(text=None).select(owners or ())
        candidates = candidates._replace(text=None).select(range(len(self)), references)
        every = Paired(references, candidates, None, rows)
        formulas = [(metric.formula, len(metric.keys)) for metric in plan.metrics]
        for group in groups:
            if group not in scores:
                rows = every.select(plan, group).scored(plan, plan.metrics).rows
                scores[group] = [
                    score
                    for (formula, main), own in zip(formulas, rows, strict=True)
                    if own is not None
                    for score in score_rows(formula, own)[:main]
                ]
        return scores
