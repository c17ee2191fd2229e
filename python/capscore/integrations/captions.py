"""A module for Hugging Face evaluate, which copies this file to its cache and imports it there."""

from collections.abc import Iterable, Mapping
from typing import Any

import datasets
import evaluate

import capscore
from capscore.integrations._scoring import flatten


class Captions(evaluate.Metric):  # type: ignore[misc]
    """BLEU, METEOR, ROUGE-L, CIDEr and SPICE, or any other metrics of capscore."""

    def _info(self) -> Any:
        text = datasets.Value("string")
        return evaluate.MetricInfo(
            description=self.__doc__,
            citation="",
            inputs_description="predictions, references, and the options of capscore.score",
            features=datasets.Features(
                {"predictions": text, "references": datasets.Sequence(text)}
            ),
        )

    # evaluate checks only a batch's first row, and casts the others to its type: a list to the
    # string that spells it, or a string to a list of letters. So all are checked here first.
    def add_batch(self, *, predictions: Any = None, references: Any = None, **others: Any) -> None:
        """Add a caption for each item, and its references: a list of strings, or one string."""
        groups = [_group(one) for one in _listed("references", references)]
        captions = _strings("predictions", predictions)
        super().add_batch(predictions=captions, references=groups, **others)

    def add(self, *, prediction: Any = None, reference: Any = None, **others: Any) -> None:
        """Add one item. As in evaluate, the keywords may be plural."""
        self.add_batch(
            predictions=[others.pop("predictions", prediction)],
            references=[others.pop("references", reference)],
            **others,
        )

    def _compute(self, predictions: Any, references: Any, **options: Any) -> dict[str, float]:
        return flatten(capscore.score(list(predictions), list(references), **options))


def _group(references: Any) -> list[str]:
    if isinstance(references, str):
        return [references]
    return _strings("an item's references", references)


def _listed(name: str, values: Any) -> list[Any]:
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise capscore.InputError(f"{name} must be a list, not {values!r:.60}")
    return list(values)


def _strings(name: str, values: Any) -> list[str]:
    listed = _listed(name, values)
    for value in listed:
        if not isinstance(value, str):
            raise capscore.InputError(f"{name} must be strings, but one is {value!r:.60}")
    return listed
