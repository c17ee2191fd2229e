"""A torchmetrics `Metric`, for Lightning."""

import json
from collections.abc import Sequence
from typing import Any

import torch
from torchmetrics import Metric
from torchmetrics.utilities import dim_zero_cat

import capscore
from capscore.errors import InputError, warn

__all__ = ["CaptionScores"]


class CaptionScores(Metric):  # type: ignore[misc, unused-ignore]
    """The scores that one call of `score` would give the items of every batch and every rank.

    `metrics` and `tokenizer` are those of `score`, and so are `references`, unless each batch
    brings its own. Other options are torchmetrics's.
    """

    is_differentiable = False
    higher_is_better = True
    full_state_update = False

    # Lines of JSON, as bytes: torchmetrics gathers only tensors.
    lines: Any

    def __init__(
        self, metrics: Any = None, *, references: Any = None, tokenizer: Any = "ptb", **options: Any
    ) -> None:
        super().__init__(**options)
        capscore.Accumulator(metrics, tokenizer=tokenizer)  # Fails now, not after an epoch.
        self._settings = {"references": references, "metrics": metrics, "tokenizer": tokenizer}
        self.add_state("lines", [], dist_reduce_fx="cat")

    def update(self, candidates: Sequence[str], references: Any = None, ids: Any = None) -> None:
        """Add a caption, a list of references and an id for each item.

        A distributed sampler repeats items to even out the ranks. Of each id, the first counts.
        """
        if (references is None) == (self._settings["references"] is None):
            raise InputError("give the references either to CaptionScores or with every batch")
        if ids is None and references is None:
            raise InputError("give each batch's ids, so that its references can be found")
        if ids is None and _ranks() > 1:
            warn("without ids, items that a distributed sampler repeats count twice. Pass ids.")
        given = {"id": ids, "candidate": candidates, "references": references}
        columns = {name: one for name, one in given.items() if one is not None}
        for name, column in columns.items():
            if isinstance(column, str | dict) or len(column) != len(candidates):
                raise InputError(
                    f"a batch needs a list with the {name} of each of its items, not {column!r:.80}"
                    ". PyTorch's default collation transposes lists of references."
                )
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        self._append("".join(f"{json.dumps(row, default=_plain)}\n" for row in rows))

    def _append(self, text: str) -> None:
        data = bytearray(f"{text}\n".encode())
        self.lines.append(torch.frombuffer(data, dtype=torch.uint8).to(self.device))

    def sync(self, *arguments: Any, **options: Any) -> None:
        if isinstance(self.lines, list) and not self.lines:
            self._append("")  # A rank without batches would otherwise send floats.
        super().sync(*arguments, **options)

    def compute(self) -> dict[str, torch.Tensor]:
        text = dim_zero_cat(self.lines).cpu().numpy().tobytes() if len(self.lines) else b""
        rows = [json.loads(line) for line in text.splitlines() if line]
        read = capscore.ReadOptions(duplicates="first")
        result = capscore.score(rows, **self._settings, read=read)
        if (repeats := len(rows) - len(result.ids)) >= _ranks():
            warn(
                f"{repeats:,} items repeat an id and are left out, more than a sampler adds. Give "
                "each item of the set its own id, and call reset between epochs."
            )
        return {key: torch.tensor(value, dtype=torch.float64) for key, value in result.items()}


def _ranks() -> int:
    distributed = torch.distributed.is_available() and torch.distributed.is_initialized()
    return torch.distributed.get_world_size() if distributed else 1


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise InputError(f"captions must be strings, and ids strings or numbers, not {value!r:.60}")
    return value.tolist()
