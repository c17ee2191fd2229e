"""A torchmetrics `Metric`, for Lightning."""

import inspect
import json
from collections.abc import Sequence
from typing import Any

import torch
from torchmetrics import Metric
from torchmetrics.utilities import dim_zero_cat

import capscore
from capscore.errors import InputError
from capscore.integrations._scoring import check_options, flatten

__all__ = ["CaptionScores"]

# An item's "candidate", and its "id" and "references" if the batch had them.
Item = dict[str, Any]


class CaptionScores(Metric):  # type: ignore[misc, unused-ignore]
    """The scores that one call of `score` would give the items of every batch and every rank.

    `metrics` are those of `score`, and so are `references`, unless each batch brings its own.
    Options that `score` has go to it, and the others to torchmetrics.

    A batch brings its references as the second argument of `update`, with a list for each item.
    PyTorch's default collation does not give that shape.
    """

    is_differentiable = False
    higher_is_better = True
    full_state_update = False

    # A line of JSON for each batch, as bytes: torchmetrics gathers only tensors.
    lines: Any

    def __init__(self, metrics: Any = None, *, references: Any = None, **options: Any) -> None:
        names = options.keys() & inspect.signature(capscore.score).parameters.keys()
        scoring = {name: options.pop(name) for name in names}
        super().__init__(**options)
        check_options(metrics, references, scoring)
        self._settings = {"references": references, "metrics": metrics, **scoring}
        self.add_state("lines", [], dist_reduce_fx="cat")

    def update(self, candidates: Sequence[str], references: Any = None, ids: Any = None) -> None:
        """Add a caption, a list of references and an id for each item.

        A distributed sampler repeats items to even out the ranks. Of each id, the first counts.
        """
        if (references is None) == (self._settings["references"] is None):
            raise InputError("give the references either to CaptionScores or with every batch")
        if ids is None and references is None:
            raise InputError("give each batch's ids, so that its references can be found")
        if _is_transposed(references, len(candidates)):
            raise InputError(
                "the references are a list of tuples, as PyTorch's default collation makes when "
                "it transposes them. Give a list (not a tuple) of references for each item: "
                "[list(own) for own in zip(*references)] undoes the collation."
            )
        given = {"id": ids, "candidate": candidates, "references": references}
        columns = {name: column for name, column in given.items() if column is not None}
        for name, column in columns.items():
            if isinstance(column, str | dict) or len(column) != len(candidates):
                raise InputError(
                    f"a batch needs a list with the {name} of each of its items, not {column!r:.80}"
                    ". PyTorch's default collation transposes lists of references."
                )
        rows = zip(*columns.values(), strict=True)
        self._append([dict(zip(columns, row, strict=True)) for row in rows])

    def _append(self, items: list[Item]) -> None:
        line = json.dumps({"rank": _rank(), "items": items}, default=_plain)
        data = bytearray(f"{line}\n".encode())
        self.lines.append(torch.frombuffer(data, dtype=torch.uint8).to(self.device))

    def sync(self, *arguments: Any, **options: Any) -> None:
        if isinstance(self.lines, list) and not self.lines:
            self._append([])  # A rank without batches would otherwise send floats.
        super().sync(*arguments, **options)

    def compute(self) -> dict[str, torch.Tensor]:
        text = dim_zero_cat(self.lines).cpu().numpy().tobytes() if len(self.lines) else b""
        by_rank: dict[int, list[Item]] = {}
        for batch in map(json.loads, text.splitlines()):
            by_rank.setdefault(batch["rank"], []).extend(batch["items"])
        result = capscore.score(_without_repeats(list(by_rank.values())), **self._settings)
        precision = torch.float32 if self.device.type == "mps" else torch.float64
        return {
            key: torch.tensor(value, dtype=precision, device=self.device)
            for key, value in flatten(result).items()
        }


def _is_transposed(references: Any, items: int) -> bool:
    """Whether these may be a tuple of every item's first reference, one of every second, and so on.

    If there are as many references as items, only the types show it.
    """
    if items < 2 or not isinstance(references, list):
        return False
    return all(isinstance(row, tuple) and len(row) == items for row in references)


def _without_repeats(ranks: list[list[Item]]) -> list[Item]:
    """Every rank's items, each once. A sampler repeats fewer items than there are ranks."""
    items = [item for own in ranks for item in own]
    with_ids = sum("id" in item for item in items)
    if with_ids == 0:
        _refuse_possible_repeats(ranks)
        return items
    if with_ids < len(items):
        raise InputError("some batches have ids and others have none. Pass ids every time.")
    first: dict[str, Item] = {}
    differing = []
    for item in items:
        if first.setdefault(repr(item["id"]), item) != item:
            differing.append(item["id"])
    if len(differing) >= len(ranks):
        raise InputError(
            f"{len(differing):,} items repeat an id, such as {differing[0]!r}, with other "
            "captions, which is more than a sampler adds. Give each item of the set its own id, "
            "and call reset between epochs."
        )
    return list(first.values())


def _refuse_possible_repeats(ranks: list[list[Item]]) -> None:
    """A sampler's repeat is the last item of one rank, and has the references of another's."""
    for own in filter(None, ranks):
        others = (item for other in ranks if other is not own for item in other)
        if any(item["references"] == own[-1]["references"] for item in others):
            raise InputError(
                "two ranks have an item with the same references, which a distributed sampler "
                "may have repeated. Pass ids to update, so that each item counts once."
            )


def _rank() -> int:
    distributed = torch.distributed.is_available() and torch.distributed.is_initialized()
    return torch.distributed.get_rank() if distributed else 0


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise InputError(f"captions must be strings, and ids strings or numbers, not {value!r:.60}")
    return value.tolist()
