"""Dividing items into groups, by a field or by a mapping from their ids."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from capscore.batch import Batch
from capscore.engine.doubts import about_group, decide, review_groups, stops_of_group
from capscore.engine.evidence import Survey, join_surveys
from capscore.engine.plan import Plan
from capscore.engine.sums import Sums
from capscore.errors import InputError
from capscore.readers.ids import canonical, show, tidy
from capscore.result import Result
from capscore.signature import Signature

By: TypeAlias = str | Mapping[Any, Any] | Sequence[Any]


class Grouping:
    """`by` is a field's name, a mapping from id to group, or a group for each position."""

    def __init__(self, by: By) -> None:
        self._field = by if isinstance(by, str) else ""
        self._labels: dict[str, Any] = {}
        self._by_position = not (isinstance(by, str) or hasattr(by, "items"))
        if not by.strip() if isinstance(by, str) else not isinstance(by, Iterable):
            raise InputError(f"by must be a field, or a mapping from id to group, not {by!r}")
        if not isinstance(by, str):
            entries = by.items() if hasattr(by, "items") else enumerate(by)
            self._labels = {canonical(id_): label for id_, label in entries}
        # A frame's rows are numbered as they stand, while its columns keep their old index.
        index = getattr(by, "index", ()) if hasattr(by, "iloc") else ()
        self._reordered = list(index) != list(range(len(index)))

    def check_size(self, items: int) -> None:
        """Refuse a list of groups that is not as long as the corpus."""
        if self._by_position and len(self._labels) != items:
            raise InputError(
                f"by lists {len(self._labels):,} groups for {items:,} items. Give one for each."
            )

    @property
    def columns(self) -> tuple[str, ...]:
        """The field that the readers must carry, if any."""
        return (self._field,) if self._field else ()

    @property
    def name(self) -> str:
        """What a signature calls it."""
        return self._field or "given"

    def column(self, batch: Batch) -> Sequence[Any]:
        """The field's values, if there is a field. The references' own win over a system's."""
        if not self._field:
            return ()
        if self._field in batch.reference_columns:
            return batch.reference_columns[self._field]
        return batch.columns[self._field]

    def divide_whole(self, items: Batch) -> dict[Any, list[int]]:
        """The positions of each group's items in a whole corpus, with the groups in order."""
        self.check_size(len(items))
        groups = self.divide(items.ids, self.column(items))
        return {label: groups[label] for label in in_order(groups)}

    def divide(self, ids: Sequence[Any], column: Sequence[Any]) -> dict[Any, list[int]]:
        """The positions of each group's items among some. `column` is what `column` gave."""
        spellings = map(str if isinstance(ids, range) else canonical, ids)
        labels: Iterable[Any] = column if self._field else map(self._labels.get, spellings)
        if self._by_position and not isinstance(ids, range):
            raise InputError("the items have ids, so by must be a field or a mapping from them.")
        if self._reordered and isinstance(ids, range):
            raise InputError(
                "the groups have an index of their own but the items have no ids, so they could "
                "be paired by index or in order. Call .tolist() to pair them in order."
            )
        groups: dict[Any, list[int]] = {}
        checked: dict[str | int, list[int]] = {}
        for position, given in enumerate(labels):
            is_plain = type(given) is str or type(given) is int
            members = checked.get(given) if is_plain else None
            if members is None:
                members = groups.setdefault(self._checked(given, ids[position]), [])
                if is_plain:
                    checked[given] = members
            members.append(position)
        return groups

    def _checked(self, given: Any, id_: Any) -> Any:
        label = tidy(given.item() if getattr(given, "ndim", None) == 0 else given)
        if not isinstance(label, str | int | float) or label != label or label == "":
            raise InputError(
                f"item {show(id_)} has {show(label)} for its group in {self._field or 'by'!r}. "
                "Give every item one name or number."
            )
        return label


def join_into(surveys: dict[Any, Survey], label: Any, more: Survey) -> None:
    """Add a survey of further items to that of their group."""
    surveys[label] = join_surveys([surveys[label], more]) if label in surveys else more


def review_surveys(plan: Plan, surveys: Mapping[Any, Survey]) -> None:
    """Stop for the first group whose own scores would mean nothing."""
    for label in in_order(surveys):
        decide(plan, stops_of_group(plan, surveys[label]), about_group(label))


def group_results(
    groups: Mapping[Any, Sums], pooled: Sequence[str], signature: Signature, remarks: Sequence[str]
) -> dict[Any, Result]:
    """Each group's result, in order. `pooled` names the metrics that count on each group alone."""
    if not groups:
        return {}
    labels = in_order(groups)
    review_groups(pooled, {label: len(groups[label]) for label in labels})
    return {label: groups[label].result(signature, remarks) for label in labels}


def in_order(labels: Iterable[Any]) -> list[Any]:
    """The groups as results list them. Two spellings of one are refused."""
    ordered = sorted(labels, key=lambda label: (isinstance(label, str), label))
    spelled: dict[str, Any] = {}
    for label in ordered:
        if (other := spelled.setdefault(str(label), label)) is not label:
            raise InputError(f"there are groups {other!r} and {label!r}. Spell each in one way.")
    return ordered
