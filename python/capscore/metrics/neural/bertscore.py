"""BERTScore (Zhang et al. 2020), with the numbers of the `bert-score` package."""

import csv
import math
import os
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from capscore.errors import InputError
from capscore.metrics.neural.base import Array, Encoder, NeuralMetric, unit_vectors
from capscore.metrics.neural.loading import need, pretrained
from capscore.metrics.text import TextBatch

# The layers that bert-score's authors chose on WMT16, for the models in most use.
LAYERS = {
    "bert-base-chinese": 8,
    "bert-base-multilingual-cased": 9,
    "bert-base-turkish-cased": 10,
    "bert-base-uncased": 9,
    "bert-large-uncased": 18,
    "deberta-large-mnli": 18,
    "deberta-xlarge-mnli": 40,
    "distilbert-base-multilingual-cased": 5,
    "distilbert-base-uncased": 5,
    "distilroberta-base": 5,
    "roberta-base": 10,
    "roberta-large": 17,
    "scibert_scivocab_uncased": 8,
    "xlm-roberta-base": 9,
    "xlm-roberta-large": 17,
}


class _TokenEncoder(Encoder):
    def __init__(self, model: str, revision: str, device: str, layer: int) -> None:
        transformers = need("transformers")
        config = transformers.AutoConfig.from_pretrained(model, revision=revision)
        if layer > config.num_hidden_layers:
            raise InputError(f"layer is {layer}, but {model} has {config.num_hidden_layers}.")
        config.num_hidden_layers = layer  # Later layers are neither loaded nor run.
        network = pretrained("AutoModel", model, revision, config=config)
        network = network.get_encoder() if config.is_encoder_decoder else network
        tokenizer = transformers.AutoTokenizer.from_pretrained(model, revision=revision)
        # A tokenizer that states no limit says 1e30, and a network without one says -1 or nothing.
        positions = getattr(config, "max_position_embeddings", -1)
        limit = min(tokenizer.model_max_length, positions if positions > 0 else 1 << 20)
        super().__init__(network, tokenizer, limit, device)

    def embed_texts(self, texts: list[str]) -> Iterator[Array]:
        """For each text, a record for each token."""
        inputs = self.inputs(texts)
        tokens, mask = inputs["input_ids"], inputs["attention_mask"]
        vectors = unit_vectors(self.network(tokens, attention_mask=mask)[0])
        records = np.empty(tokens.shape, [("token", "i4"), ("vector", "f4", vectors.shape[-1:])])
        records["token"], records["vector"] = tokens.cpu().numpy(), vectors
        return (row[real] for row, real in zip(records, mask.bool().cpu().numpy(), strict=True))


class BertScore(NeuralMetric):
    """Each token's best cosine with a token of the other text, as F1, precision and recall.

    Each of the three is the highest over the references, and is 0 for empty text. The precision and
    the recall are the details `-P` and `-R`. `Sbert` describes the other arguments.

    Args:
        layer: The layer to read, counted from 1. By default bert-score's, for well-known models.
            Other models need it.
        idf: Weigh tokens by how few of the corpus's references have them.
        baseline: A file with the columns LAYER, P, R and F, to rescale by. bert-score has such
            files in its folder `rescale_baseline`.
        prefix_space: Whether RoBERTa reads a space before the first word, as in published scores.
            bert-score asks for one, but transformers 5 ignores the request: False matches that.
    """

    name = "BERTScore"

    def __init__(
        self,
        model: str | os.PathLike[str] = "roberta-large",
        *,
        layer: int | None = None,
        idf: bool = False,
        baseline: str | os.PathLike[str] | None = None,
        prefix_space: bool = True,
        revision: str | None = None,
        device: str | None = None,
        batch_size: int = 64,
        name: str | None = None,
    ) -> None:
        super().__init__(model, revision, device, batch_size, name)
        self.details = (f"{self.name}-P", f"{self.name}-R")
        layer = LAYERS.get(os.path.basename(self.model)) if layer is None else layer
        if not isinstance(layer, int) or layer < 0:
            raise InputError(
                f"give layer= the number of the layer of {self.model!r} to read. "
                f"There is a default only for the models {', '.join(LAYERS)}."
            )
        if not isinstance(prefix_space, bool):
            raise InputError(f"prefix_space must be True or False, not {prefix_space!r}")
        self.layer, self.prefix_space = layer, prefix_space
        self.idf = self.counts_corpus = idf
        self.baseline = None if baseline is None else _read_baseline(baseline, layer)

    def _recipe(self) -> tuple[Any, ...]:
        return (_TokenEncoder, self.layer)

    def _spaced(self) -> bool:
        return self.prefix_space and self._load().network.config.model_type == "roberta"

    def _prepare(self, text: str) -> str:
        text = text.strip()
        return f" {text}" if text and self._spaced() else text

    def settings(self) -> dict[str, object]:
        own = {"layer": self.layer, "idf": self.idf, "prefix_space": self._spaced()}
        rescaled = {"baseline": "/".join(map(str, self.baseline))} if self.baseline else {}
        return {**super().settings(), **own, **rescaled}

    def count(self, batch: TextBatch) -> Counter[Any]:
        texts = [self._prepare(text) for references in batch.references for text in references]
        counts: Counter[Any] = Counter(references=len(texts))
        for tokens in self._load().tokens(texts, truncation=True):
            counts.update(set(tokens))
        return counts

    def score_batch(self, batch: TextBatch) -> dict[str, Array]:
        tokenizer = self._load().tokenizer
        marks = (tokenizer.cls_token_id, tokenizer.sep_token_id)

        @cache
        def weight(token: int) -> float:
            """The marks around a text count for nothing, though words may match them."""
            if token in marks:
                return 0.0
            counts = batch.counts
            return math.log((counts["references"] + 1) / (counts[token] + 1)) if self.idf else 1.0

        def mean(cosines: Array, text: Array) -> float:
            weights = list(map(weight, text["token"].tolist()))
            return float(cosines @ weights) / total if (total := sum(weights)) else 0.0

        def match(candidate: Array, reference: Array) -> tuple[float, float, float]:
            if min(len(candidate), len(reference)) <= empty:
                return 0.0, 0.0, 0.0
            cosines = candidate["vector"] @ reference["vector"].T
            p, r = mean(cosines.max(1), candidate), mean(cosines.max(0), reference)
            return 2 * p * r / (p + r) if p + r else 0.0, p, r

        empty = tokenizer.num_special_tokens_to_add()
        best = [
            np.max([match(candidate, reference) for reference in references], axis=0)
            for candidate, *references in self._texts(batch, self._prepare)
        ]
        floor = np.array(self.baseline or 0.0)
        scores = (np.reshape(best, (-1, 3)) - floor) / (1 - floor)
        return dict(zip((self.name, *self.details), scores.T, strict=True))


def _read_baseline(path: str | os.PathLike[str], layer: int) -> tuple[float, ...]:
    """The F1, precision and recall that are rescaled to 0."""
    try:
        with open(path, encoding="utf-8-sig", newline="") as file:
            rows = {int(row["LAYER"]): row for row in csv.DictReader(file)}
        floor = tuple(float(rows[layer][column]) for column in "FPR")
        if all(-1 <= value < 1 for value in floor):
            return floor
    except OSError as error:
        raise InputError(f"cannot read the baseline {path}: {error.strerror}") from error
    except (KeyError, TypeError, ValueError, csv.Error):
        pass
    raise InputError(
        f"{path} has no baseline for layer {layer}. Give a comma-separated file with the columns "
        "LAYER, P, R and F, and scores below 1, as in bert-score's folder rescale_baseline."
    )
