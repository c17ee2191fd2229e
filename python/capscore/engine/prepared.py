"""References that are tokenized and prepared once, for any number of candidates."""

from collections.abc import Sequence
from typing import Any

from capscore import _native
from capscore.batch import Batch
from capscore.engine.encoded import Encoded, encode_candidates, encode_references
from capscore.engine.evidence import Evidence, evidence_of_references
from capscore.engine.paired import Paired
from capscore.engine.plan import Plan
from capscore.errors import NamingItems


class Prepared:
    """Each metric's work on the references alone. It is safe to share between threads.

    Attributes:
        evidence: About the references, if they are text that a metric reads.
    """

    def __init__(self, plan: Plan, references: Encoded, evidence: Evidence | None = None) -> None:
        self.plan = plan
        self.references = references
        self.evidence = evidence
        self._states: dict[int, Any] = {}

    @classmethod
    def of(
        cls, plan: Plan, references: Sequence[Sequence[str]], ids: Sequence[Any] | None = None
    ) -> "Prepared":
        """The references are tokenized now, and each metric prepares them when first asked."""
        with NamingItems(range(len(references)) if ids is None else ids):
            encoded = encode_references(plan, references, ids)
        return cls(plan, encoded, evidence_of_references(plan, encoded))

    def __reduce__(self) -> tuple[Any, ...]:
        packed = [_native.pack([corpus]) for corpus in self.references.tokens]
        references = self.references._replace(tokens=())
        return _prepare_again, (self.plan, packed, references, self.evidence)

    def state(self, number: int) -> Any:
        """What the plan's metric of this number has prepared."""
        if number not in self._states:
            references = self.references.for_metric(self.plan.readings[number])
            with NamingItems(self.references.given.ids):
                state = self.plan.metrics[number].prepare(references, self.plan.threads)
            self._states[number] = state
        return self._states[number]

    def ready(self) -> "Prepared":
        """Have every metric prepare now, so that no later call waits or fails for it."""
        for number in self.plan.order:
            self.state(number)
        return self

    def pair(self, batch: Batch, owners: Sequence[int] | None = None) -> Paired:
        """A batch's candidates, tokenized. `owners` is as in `Paired`."""
        candidates = encode_candidates(self.plan, batch, self.references)
        return Paired.of(self.plan, self.references, candidates, owners)

    def score(self, paired: Paired) -> Paired:
        """Candidates for these references, with every metric's rows."""
        plan, rows = self.plan, list(paired.rows)
        paired.check_items(plan)
        for number in plan.order:
            if rows[number] is None:
                metric, state = plan.metrics[number], self.state(number)
                rows[number] = paired.take_rows(plan, number, metric, state)
        return Paired(paired.references, paired.candidates, paired.owners, rows)

    def explain(self, number: int, candidate: Encoded, item: int) -> dict[str, Any]:
        """What the metric of this number makes of one candidate, against the item's references."""
        tokens = candidate.for_metric(self.plan.readings[number])
        return self.plan.metrics[number].explain(self.state(number), tokens, item)


def _prepare_again(
    plan: Plan, packed: list[bytes], references: Encoded, evidence: Evidence | None
) -> Prepared:
    tokens = [_native.unpack(one)[0] for one in packed]
    return Prepared(plan, references._replace(tokens=tokens), evidence).ready()
