"""`compute_metrics` for Hugging Face's `Seq2SeqTrainer`."""

from collections.abc import Callable
from typing import Any

import capscore
from capscore.errors import InputError

__all__ = ["compute_metrics"]


def compute_metrics(
    decoder: Any, references: Any = None, metrics: Any = None, **options: Any
) -> Callable[[Any], dict[str, float]]:
    """Make the function that scores a trainer's generated ids.

    `decoder` is the model's tokenizer or processor. `references` has a list of captions for each
    row of the evaluation set, in its order; without them, each row's label is its one reference.
    `metrics` and the other options are those of `score`.
    """

    def decode(rows: Any) -> list[str]:
        rows = rows[0] if isinstance(rows, tuple) else rows
        if rows is None or rows.ndim != 2 or rows.dtype.kind not in "iu":
            raise InputError(
                "compute_metrics needs token ids. Use Seq2SeqTrainer with "
                "predict_with_generate=True, and give references if the rows have no labels."
            )
        # The trainer pads with -100, which no tokenizer decodes.
        return list(decoder.batch_decode([row[row >= 0] for row in rows], skip_special_tokens=True))

    def compute(output: Any) -> dict[str, float]:
        groups = [[text] for text in decode(output.label_ids)] if references is None else references
        return dict(capscore.score(decode(output.predictions), groups, metrics, **options))

    return compute
