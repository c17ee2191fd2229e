"""Samples of items that are chosen by hash, and so are the same in any order."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from capscore._native import Needles, Text
from capscore.readers.columns import take
from capscore.readers.ids import examples

# A share of a larger corpus is then known to within about two points in a hundred.
SAMPLED_ITEMS = 512
# How many ids a message can name.
EXAMPLES = 4


class Found(NamedTuple):
    """How often something was found, the ids of the first few items with it, and an instance."""

    times: int = 0
    ids: Sequence[Any] = ()
    instance: str = ""

    @property
    def items(self) -> str:
        """The items, for a message."""
        return f"{'item' if len(self.ids) == 1 else 'items'} {examples(self.ids)}"


NOTHING = Found()


class Sample(NamedTuple):
    """Distinct items, in the order in which they first stand.

    Attributes:
        times: How often each stands among the items that were sampled.
        complete: Whether there was no other distinct item.
        size: How many items were sampled from.
    """

    text: Text
    ids: Sequence[Any]
    times: Sequence[int]
    complete: bool
    size: int

    @classmethod
    def of(cls, text: Text, ids: Sequence[Any]) -> "Sample":
        sampled, positions, times, complete = text.sample(SAMPLED_ITEMS)
        if len(positions) < len(ids):
            ids = take(ids, positions)
        return cls(sampled, ids, times, complete, len(text))

    @classmethod
    def join(cls, parts: Sequence["Sample"]) -> "Sample":
        """The sample that the parts' items would give, one after another."""
        ids = [id_ for part in parts for id_ in part.ids]
        text, positions, times, complete = Text.concatenate([part.text for part in parts]).sample(
            SAMPLED_ITEMS, [times for part in parts for times in part.times]
        )
        complete = complete and all(part.complete for part in parts)
        size = sum(part.size for part in parts)
        return cls(text, [ids[position] for position in positions], times, complete, size)

    def tally(self, positions: Sequence[int], instance: str = "") -> Found:
        """How many of the `size` items those at these positions stand for.

        If some distinct items were left out, all that were drawn count alike. One that stands a
        thousand times would otherwise decide every share whenever it happened to be drawn.
        """
        if self.complete:
            times = sum(self.times[position] for position in positions)
        else:
            times = round(self.size * len(positions) / len(self.ids))
        return Found(times, [self.ids[position] for position in positions[:EXAMPLES]], instance)

    def where(self, test: Callable[[list[str]], object], needles: Needles | None = None) -> Found:
        """The items whose captions pass `test`, of those that hold one of any `needles`."""
        tried = range(len(self.ids)) if needles is None else self.text.holding(needles)
        return self.tally([position for position in tried if test(self.text.captions(position))])
