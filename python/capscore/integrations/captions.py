"""A module for Hugging Face evaluate, which copies this file to its cache and imports it there."""

from typing import Any

import datasets
import evaluate

import capscore


class Captions(evaluate.Metric):  # type: ignore[misc]
    """BLEU, METEOR, ROUGE-L, CIDEr and SPICE, or any other metrics of capscore."""

    def _info(self) -> Any:
        text = datasets.Value("string")
        return evaluate.MetricInfo(
            description=self.__doc__,
            citation="",
            inputs_description="predictions, references, and the options of capscore.score",
            features=[
                datasets.Features({"predictions": text, "references": references})
                for references in (datasets.Sequence(text), text)
            ],
        )

    def _compute(self, predictions: Any, references: Any, **options: Any) -> dict[str, float]:
        groups = [[one] if isinstance(one, str) else one for one in references]
        return dict(capscore.score(list(predictions), groups, **options))
