"""Sentence-BERT similarity."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from capscore.metrics.neural.base import Array, Encoder, NeuralMetric, unit_vectors
from capscore.metrics.neural.loading import need, refusing_absent_weights
from capscore.metrics.text import TextBatch


class _SentenceEncoder(Encoder):
    def __init__(self, model: str, revision: str, device: str) -> None:
        load = need("sentence_transformers").SentenceTransformer
        with refusing_absent_weights():
            network = load(model, revision=revision, device=device)
        super().__init__(network, network.tokenizer, network.max_seq_length, device)
        if self.limit != network.max_seq_length:
            network.max_seq_length = self.limit

    def embed_texts(self, texts: list[str]) -> Iterable[Array]:
        return unit_vectors(
            self.network.encode(
                texts, batch_size=len(texts), convert_to_tensor=True, show_progress_bar=False
            )
        )


class Sbert(NeuralMetric):
    """The mean cosine between the candidate's sentence embedding and each reference's.

    This is not FENSE (Zhou et al. 2022), which has another model and a penalty for disfluent text.

    Args:
        model: A name on the Hugging Face hub, or a folder. The signature holds its commit, or a
            digest of the folder.
        revision: A branch, tag or commit on the hub.
        device: As PyTorch names it. By default a GPU, if there is one.
        batch_size: How many texts go through the model at once.
    """

    name = "SBERT"

    def __init__(
        self,
        model: str | os.PathLike[str] = "sentence-transformers/all-MiniLM-L6-v2",
        *,
        revision: str | None = None,
        device: str | None = None,
        batch_size: int = 64,
        name: str | None = None,
    ) -> None:
        super().__init__(model, revision, device, batch_size, name)

    def _recipe(self) -> tuple[Any, ...]:
        return (_SentenceEncoder,)

    def score_batch(self, batch: TextBatch) -> list[float]:
        return [
            float(np.mean(references @ candidate))
            for candidate, *references in self._texts(batch, str.strip)
        ]
