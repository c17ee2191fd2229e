"""CLIPScore and RefCLIPScore (Hessel et al. 2021), which look at the picture."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from capscore.metrics.neural.base import Array, Encoder, NeuralMetric, unit_vectors
from capscore.metrics.neural.loading import need, pretrained
from capscore.metrics.neural.pictures import Picture, StrictFolder, find_sources
from capscore.metrics.text import TextBatch

PROMPT = "A photo depicts "
FACTOR = 2.5


class _ClipEncoder(Encoder):
    def __init__(self, model: str, revision: str, device: str) -> None:
        transformers = need("transformers")
        config = transformers.AutoConfig.from_pretrained(model, revision=revision)
        if config.model_type != "clip":
            raise ValueError(f"it is a {config.model_type} model, not a CLIP")
        processor = transformers.CLIPProcessor.from_pretrained(model, revision=revision)
        self._pixels = processor.image_processor
        network = pretrained("CLIPModel", model, revision)
        limit = config.text_config.max_position_embeddings
        super().__init__(network, processor.tokenizer, limit, device)

    def embed_texts(self, texts: list[str]) -> Iterable[Array]:
        inputs = self.inputs(texts)
        output = self.network.text_model(inputs["input_ids"], inputs["attention_mask"])
        return unit_vectors(self.network.text_projection(output.pooler_output))

    def embed_pictures(self, pictures: Iterable[Picture]) -> Iterable[Array]:
        # One at a time, so that only one is held at its full size.
        small = [self._pixels(each.open(), return_tensors="pt").pixel_values for each in pictures]
        output = self.network.vision_model(need("torch").cat(small).to(self.device))
        return unit_vectors(self.network.visual_projection(output.pooler_output))


class ClipScore(NeuralMetric):
    """2.5 times the cosine between the picture and the prompted candidate, or 0 if negative.

    In a folder, an item's name must end a picture's relative path, or the reverse, and their
    extensions may differ. The id 42 also finds `0042.jpg` and `COCO_val2014_000000000042.jpg`. A
    tie or a missing picture is an error before any metric scores that batch, which is all data in
    memory, or up to 16,384 rows of a file. EXIF rotation is applied.

    `Sbert` describes the other arguments.

    Args:
        images: A folder of pictures, named after the items' ids or, with `column`, as it says.
        column: The field that holds each item's picture: a path, bytes, a PIL image or a Hugging
            Face image record. Without `images`, it is "image" by default.
    """

    name = "CLIPScore"
    needs_references = False

    def __init__(
        self,
        model: str | os.PathLike[str] = "openai/clip-vit-base-patch32",
        *,
        images: str | os.PathLike[str] | None = None,
        column: str | None = None,
        revision: str | None = None,
        device: str | None = None,
        batch_size: int = 64,
        name: str | None = None,
    ) -> None:
        super().__init__(model, revision, device, batch_size, name)
        self._folder = None if images is None else StrictFolder(images)
        self.columns = () if column is None and images is not None else (column or "image",)

    def _recipe(self) -> tuple[Any, ...]:
        return (_ClipEncoder,)

    def _sources(self, ids: Sequence[Any], columns: Mapping[str, Sequence[Any]]) -> list[Any]:
        values = columns[self.columns[0]] if self.columns else list(map(str, ids))
        return find_sources(ids, values, self._folder)

    def check_items(self, ids: Sequence[Any], columns: Mapping[str, Sequence[Any]]) -> None:
        self._sources(ids, columns)

    def score_batch(self, batch: TextBatch) -> list[float]:
        return [score for score, _ in self._scores(batch)]

    def _scores(self, batch: TextBatch) -> Iterator[tuple[float, list[Array]]]:
        """Each item's CLIPScore, and its texts' embeddings."""
        pictures = list(map(Picture, batch.ids, self._sources(batch.ids, batch.columns)))
        encoder = self._load()
        by_key = {picture.key: picture for picture in pictures}
        embedded = self._embed(
            [[picture.key] for picture in pictures],
            dict.fromkeys(by_key, 1),
            lambda keys: encoder.embed_pictures(by_key[key] for key in keys),
            "picture",
        )
        all_texts = self._texts(batch, lambda text: PROMPT + text.strip())
        for (picture,), texts in zip(list(embedded), all_texts, strict=True):
            yield FACTOR * max(float(picture @ texts[0]), 0.0), texts


class RefClipScore(ClipScore):
    """The harmonic mean of `ClipScore` and the candidate's highest cosine with a reference."""

    name = "RefCLIPScore"
    needs_references = True

    def score_batch(self, batch: TextBatch) -> list[float]:
        scores = []
        for score, (candidate, *references) in self._scores(batch):
            closest = max(float(np.max(references @ candidate)), 0.0)
            scores.append(2 * score * closest / (score + closest) if score + closest else 0.0)
        return scores
