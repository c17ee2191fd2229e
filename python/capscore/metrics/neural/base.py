"""What the neural metrics share: one copy of each model, and each input embedded once."""

import os
import threading
from abc import ABC, abstractmethod
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from capscore._progress import progress
from capscore.errors import ResourceError, checked_count, warn
from capscore.metrics.neural.loading import find_device, find_revision, loading, need
from capscore.metrics.text import TextBatch, TextMetric

Array = NDArray[Any]
Key = TypeVar("Key", bound=Hashable)

# Under roberta-large, 2 GiB hold the 25,010 references of COCO's test split and two systems.
CACHE_BYTES = 2 << 30
_ENTRY_BYTES = 400  # What Python spends on a caption, an array and their slot
# Items are embedded about this many tokens at a time, which is 256 MB under roberta-large.
STEP_TOKENS = 1 << 16


class Encoder(ABC):
    """A loaded model, with the embeddings that it gave or was asked for last.

    Attributes:
        limit: The most tokens that it reads of a text, special ones included.
        lock: Held during use, since a tokenizer keeps its options as state.
    """

    def __init__(self, network: Any, tokenizer: Any, limit: int, device: str) -> None:
        if len(tokenizer) <= len(tokenizer.all_special_tokens):
            raise ValueError("it has no tokenizer's files")
        self.network = network.float().to(device).eval()
        self.tokenizer, self.device = tokenizer, device
        self.limit = min([limit, *_positions(network)])
        self.lock = threading.Lock()
        self.cache: OrderedDict[Hashable, Array] = OrderedDict()
        self._bytes = 0

    @abstractmethod
    def embed_texts(self, texts: list[str]) -> Iterable[Array]:
        """Run the network once."""

    def tokens(self, texts: Sequence[str], *, truncation: bool) -> Iterator[list[int]]:
        options = {"truncation": True, "max_length": self.limit} if truncation else {}
        for part in _parts(texts, 1024):
            with self.lock:
                encoded = self.tokenizer(part, verbose=False, **options)
            yield from encoded["input_ids"]

    def inputs(self, texts: list[str]) -> Any:
        return self.tokenizer(
            texts, padding=True, truncation=True, max_length=self.limit, return_tensors="pt"
        ).to(self.device)

    def keep(self, key: Hashable, embedding: Array) -> None:
        self.cache[key] = embedding
        self._bytes += embedding.nbytes + _ENTRY_BYTES
        while self._bytes > CACHE_BYTES:
            self._bytes -= self.cache.popitem(last=False)[1].nbytes + _ENTRY_BYTES


def _positions(network: Any) -> Iterator[int]:
    """RoBERTa and its kin count positions from after the padding's, so have fewer than they say."""
    for name, table in network.named_modules():
        padding = getattr(table, "padding_idx", None)
        if name.endswith("position_embeddings") and padding is not None:
            yield len(table.weight) - padding - 1


# A model lives as long as some metric uses it.
_encoders: WeakValueDictionary[Hashable, Encoder] = WeakValueDictionary()
_loading = threading.Lock()


class NeuralMetric(TextMetric):
    """A metric on the embeddings of a model, which is loaded on first use and never pickled."""

    _encoder: Any = None

    def __init__(
        self,
        model: str | os.PathLike[str],
        revision: str | None,
        device: str | None,
        batch_size: int,
        name: str | None,
    ) -> None:
        super().__init__(name=name)
        self.keys = (self.name,)
        model = os.path.expanduser(model)
        self.model = os.path.abspath(model) if os.path.isdir(model) else model
        self.revision, self.batch_size = revision, checked_count("batch_size", batch_size)
        self.device = None if device is None else str(device)
        self._found_revision: str | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_encoder": None}

    @abstractmethod
    def _recipe(self) -> tuple[Any, ...]:
        """The encoder's class, and the arguments that follow model, revision and device."""

    def _revision(self) -> str:
        """Found once and pickled, so that a cluster's workers load what the signature names."""
        if self._found_revision is None:
            with _loading, loading(self.model):
                self._found_revision = find_revision(self.model, self.revision)
        return self._found_revision

    def _load(self) -> Any:
        if self._encoder is None:
            kind, *options = self._recipe()
            device = find_device(self.device)
            signed = self._found_revision
            key = (kind, self.model, self._revision(), device, *options)
            with _loading, loading(self.model):
                if signed and key not in _encoders:
                    self._check_unchanged(signed)
                self._encoder = _encoders[key] = _encoders.get(key) or kind(*key[1:])
        return self._encoder

    def _check_unchanged(self, signed: str) -> None:
        if os.path.isdir(self.model) and find_revision(self.model, None) != signed:
            raise ResourceError(
                f"the files in {self.model} are not those that {self.name} has signed. Make the "
                "metric anew, and give every machine the same files."
            )

    def check(self) -> None:
        self._load()

    def settings(self) -> dict[str, object]:
        model = os.path.basename(self.model) if os.path.isabs(self.model) else self.model
        return {"model": model, "revision": self._revision()[:12]}

    def _texts(self, batch: TextBatch, prepare: Callable[[str], str]) -> Iterator[list[Array]]:
        """For each item, the embeddings of its candidate and of any references that are needed."""
        encoder = self._load()
        groups = [
            [prepare(text) for text in (candidate, *(references if self.needs_references else ()))]
            for candidate, references in zip(batch.candidates, batch.references, strict=True)
        ]
        texts = list(dict.fromkeys(chain.from_iterable(groups)))
        lengths = dict(zip(texts, map(len, encoder.tokens(texts, truncation=False)), strict=True))
        longest = (max(map(lengths.__getitem__, group)) for group in groups)
        if cut := [id_ for id_, n in zip(batch.ids, longest, strict=True) if n > encoder.limit]:
            warn(
                f"{self.name} reads only the first {encoder.limit} tokens of a text, so "
                f"{len(cut):,} of {len(batch):,} items are truncated, the first being {cut[0]!r}. "
                "Shorten them, or choose a model that reads more."
            )
        return self._embed(groups, lengths, encoder.embed_texts, "item")

    def _embed(
        self,
        groups: Sequence[Sequence[Key]],
        lengths: Mapping[Key, int],
        run: Callable[[list[Key]], Iterable[Array]],
        unit: str,
    ) -> Iterator[list[Array]]:
        """Each group's embeddings. `run` makes those not cached, in batches of like length."""
        encoder = self._load()
        with progress(self.name, len(groups), unit) as advance:
            for step in _steps(groups, lengths):
                keys = dict.fromkeys(chain.from_iterable(step))
                with encoder.lock, need("torch").inference_mode():
                    found = {key: encoder.cache[key] for key in keys if key in encoder.cache}
                    for key in found:
                        encoder.cache.move_to_end(key)
                    new = sorted((k for k in keys if k not in found), key=lambda k: -lengths[k])
                    parts, done = _parts(new, self.batch_size), 0
                    for number, part in enumerate(parts, 1):
                        for key, embedding in zip(part, run(part), strict=True):
                            found[key] = embedding.copy()  # A view would keep its whole batch.
                            encoder.keep(key, found[key])
                        advance(share := len(step) * number // len(parts) - done)
                        done += share
                advance(len(step) - done)
                yield from ([found[key] for key in group] for group in step)


def _parts(values: Sequence[Key], size: int) -> list[list[Key]]:
    return [list(values[start : start + size]) for start in range(0, len(values), size)]


def _steps(
    groups: Sequence[Sequence[Key]], lengths: Mapping[Key, int]
) -> Iterator[Sequence[Sequence[Key]]]:
    start = tokens = 0
    for end, group in enumerate(groups, 1):
        tokens += sum(lengths[key] for key in group)
        if tokens >= STEP_TOKENS or end == len(groups):
            yield groups[start:end]
            start, tokens = end, 0


def unit_vectors(tensor: Any) -> Array:
    """A tensor's last axis scaled to length 1, so that products are cosines."""
    return np.asarray(need("torch").nn.functional.normalize(tensor, dim=-1).cpu())
