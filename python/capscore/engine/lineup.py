"""What a task hands to the middle, which then groups, writes and compares it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from capscore.batch import Batch
from capscore.engine.measured import Measured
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
    """

    items: Batch
    systems: Mapping[str, Sequence[Measure]]
    signature: Signature
    pooled: Sequence[str] = ()
    unused: int = 0
    untested: frozenset[str] = frozenset()
