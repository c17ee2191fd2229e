"""Paired items as the `Batch` that the metrics take."""

from collections.abc import Sequence
from typing import Any

from capscore._native import Column
from capscore.batch import Batch
from capscore.errors import InputError
from capscore.readers.columns import concat
from capscore.readers.ids import show
from capscore.readers.items import CANDIDATES, REFERENCES, Items
from capscore.readers.limits import REFERENCES_PER_ITEM


def to_batch(candidates: Items, references: Items | None, columns: Sequence[str]) -> Batch:
    """Rows of one item each. `references` are those of the same items, if they were given apart."""
    sides = [candidates] if references is None else [candidates, references]
    apart = {} if references is None else references.values
    values = apart | candidates.values
    for name in columns:
        if name not in values:
            each = dict.fromkeys(side.notes.fields for side in sides if side.notes.fields)
            fields = "; ".join(each)
            raise InputError(
                f"there is no field {name!r} in {' or '.join(side.name for side in sides)}. "
                + (f"The fields are {fields}." if fields else "Give records that have it.")
            )
    lists = values[REFERENCES] if REFERENCES in values else [()] * candidates.size
    check_references(lists, candidates.main_ids, sides[-1].name)
    reference_columns = {name: apart[name] for name in columns if name in apart}
    return Batch(
        candidates.main_ids,
        values[CANDIDATES],
        lists,
        {name: values[name] for name in columns},
        reference_columns=reference_columns,
        borrowed=[name for name in reference_columns if name not in candidates.values],
    )


def check_references(references: Sequence[Any], ids: Sequence[Any], name: str) -> None:
    """Refuse an item of a file that has too many."""
    most = references.extremes[1] if isinstance(references, Column) else 0
    if most > REFERENCES_PER_ITEM:
        raise InputError(
            f"{name}: item {show(ids[list(map(len, references)).index(most)])} has {most:,} "
            f"references, over the limit of {REFERENCES_PER_ITEM:,}. Check --id-field."
        )


def join_ids(parts: Sequence[Sequence[Any]]) -> Sequence[Any]:
    """The ids of batches, in one sequence. Items that have none are numbered throughout."""
    if all(isinstance(part, range) for part in parts):
        return range(sum(map(len, parts)))
    joined = concat([part for part in parts if len(part)])
    return joined if isinstance(joined, Column) else tuple(joined)
