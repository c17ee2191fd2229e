"""What a task hands to the middle, which then groups, writes and compares it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from capscore.batch import Batch
from capscore.engine.doubts import FEWEST_IN_A_PART, about_group
from capscore.engine.groups import Grouping
from capscore.engine.measured import Measured
from capscore.errors import InputError
from capscore.signature import Signature

# Measures one run of a system: on all the items, or on those at some positions as a corpus of
# their own.
Measure: TypeAlias = Callable[[Sequence[int] | None], Measured]


@dataclass(frozen=True)
class Lineup:
    """Each system's runs, all on the same items in the same order.

    Attributes:
        items: Their ids, and the fields that were asked for.
        pooled: The names of the metrics that are unreliable on few items.
        unused: How many items have references and are left out.
        untested: The names of systems that are shown, but not compared with the baseline.
        review: Raises the stops of the items at some positions, which are to be a group.
        units: For each item, what it shares with the items that must be resampled with it.
    """

    items: Batch
    systems: Mapping[str, Sequence[Measure]]
    signature: Signature
    pooled: Sequence[str] = ()
    unused: int = 0
    untested: frozenset[str] = frozenset()
    review: Callable[[Sequence[int]], None] = lambda items: None
    units: Sequence[Any] | None = None

    def groups(self, grouping: Grouping | None) -> dict[Any, list[int]]:
        """The positions of each group's items."""
        groups = grouping.divide_whole(self.items) if grouping else {}
        for label, items in groups.items():
            try:
                if len(items) >= FEWEST_IN_A_PART:
                    self.review(items)
            except InputError as error:
                raise InputError(f"{about_group(label)}{error}") from None
        return groups
