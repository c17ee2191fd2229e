"""Rewards for training, straight from token ids."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from capscore._native import TokenEncoder, TokenRules
from capscore.batch import Given
from capscore.engine.encoded import Encoded
from capscore.engine.paired import Paired
from capscore.engine.plan import Allowed, Plan
from capscore.engine.prepared import Prepared
from capscore.errors import InputError
from capscore.metrics import Bleu, Cider, Metric, RougeL, RougeN
from capscore.rewards.mix import (
    refuse_one_document,
    review_references,
    sign,
    weighted_scores,
    weights_of,
)

_LOWEST, _HIGHEST = -(2**63), 2**63 - 1
_NO_TEXT = Given((), (), {})


class Reward:
    """Scores batches of token ids against references that are prepared once.

    `references` has an entry for each item, which holds a row of token ids for each reference.
    Rows may be padded arrays or lists of any lengths.

    A row ends at its first `end_token`; give None if rows have none. The end token is scored as
    the last word, as self-critical training usually does, unless `count_end` is false. Negative
    ids and those in `skip_tokens`, such as a start or padding token, are left out. A row of the
    references that then has no word is not a reference.

    `metrics` is CIDEr, BLEU or ROUGE, by name or as an object, or a mapping from those to their
    weights in a sum. BLEU stands for its highest order. CIDEr's document frequencies are those of
    all the references given here, unless it has a `df`. A table of another vocabulary is
    refused, unless `allow="table"`. More `threads` pay off only for batches of thousands.
    """

    _signature: str

    def __init__(
        self,
        references: Iterable[Any],
        metrics: str | Metric | Mapping[str | Metric, float] = "cider",
        *,
        end_token: int | None,
        count_end: bool = True,
        skip_tokens: Iterable[int] = (),
        threads: int = 1,
        allow: Allowed = None,
    ) -> None:
        end = None if end_token is None else _token("end_token", end_token)
        if not isinstance(skip_tokens, Iterable):
            raise InputError(f"skip_tokens must be a list of token ids, not {skip_tokens!r}")
        skipped = sorted({_token("each of skip_tokens", token) for token in skip_tokens} - {end})
        mix = weights_of(metrics, signed=False)
        for metric in mix:
            if not isinstance(metric, Cider | Bleu | RougeL | RougeN) or metric.tokenizer:
                raise InputError(
                    f"{metric.name} needs text, but a Reward has only token ids. Use CIDEr, BLEU "
                    "or ROUGE without a tokenizer, or decode the samples and use TextReward."
                )
        self._weights = list(mix.values())
        self._rules = TokenRules(end, bool(count_end), skipped)
        plan = Plan(list(mix), "verbatim", threads, allow=allow)
        corpus = self._rules.references(*_flatten(references))
        if end is not None and count_end and not corpus.count(str(end)):
            raise InputError(
                f"no reference has the end token {end}, so a sample would lose reward by ending. "
                "Append it to the references, or pass count_end=False."
            )
        refuse_one_document(mix, map(corpus.texts, range(len(corpus))))
        doubts = (metric.reference_doubts("verbatim", lambda: corpus) for metric in mix)
        review_references(plan, chain.from_iterable(doubts))
        prepared = Prepared(
            plan, Encoded([corpus], None, Given(range(len(corpus)), (), {}))
        ).ready()
        settings = {
            "end": "none" if end is None else f"{end},{'counted' if count_end else 'cut'}",
            "skip": "/".join(map(str, skipped)) or None,
        }
        signature = sign(plan, self._weights, len(corpus), settings)
        self.__setstate__((self._rules, self._weights, prepared, signature))

    def __getstate__(self) -> tuple[Any, ...]:
        return self._rules, self._weights, self._prepared, self._signature

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._rules, self._weights, self._prepared, self._signature = state
        self._encoder = TokenEncoder(self._rules, self._prepared.references.tokens[0])

    def __len__(self) -> int:
        """The number of items."""
        return len(self._prepared.references.tokens[0])

    @property
    def signature(self) -> str:
        """One line that pins every setting that a reward depends on."""
        return self._signature

    def __call__(self, samples: Any, items: Any) -> NDArray[np.float64]:
        """The reward of each row of `samples`, against the item at the same place in `items`.

        `samples` has the shape (n, length) and `items` the shape (n,). Each is an array, a tensor
        on the CPU or a list, of integers.
        """
        ids, positions = _integers("samples", _padded(samples), 2), _integers("items", items, 1)
        if len(ids) != len(positions):
            raise InputError(
                f"there are {len(ids):,} samples but {len(positions):,} items. Give an item for "
                "each sample; with several samples of each, use items.repeat."
            )
        wanted = positions.tolist()
        if wanted and not 0 <= min(wanted) <= max(wanted) < len(self):
            row = next(row for row, item in enumerate(wanted) if not 0 <= item < len(self))
            raise InputError(
                f"sample {row} is of item {wanted[row]}, but the items go from 0 to "
                f"{len(self) - 1:,}. Give positions in the references, not image ids."
            )
        candidates = self._encoder.samples(ids.ravel(), len(ids))
        prepared, encoded = self._prepared, Encoded([candidates], None, _NO_TEXT)
        paired = Paired.of(prepared.plan, prepared.references, encoded, wanted)
        terms = weighted_scores(prepared, self._weights, paired)
        return sum(terms, np.zeros(len(wanted)))


def _token(option: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise InputError(f"{option} must be one token id, not {value!r}")
    if not _LOWEST <= int(value) <= _HIGHEST:
        raise InputError(f"{option} must fit in 64 bits")
    return int(value)


def _integers(name: str, given: Any, dimensions: int) -> NDArray[np.int64]:
    """Any array of integers, as one that the native code can read."""
    try:
        array = np.asarray(given)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(
            f"{name} cannot be read as an array ({error}). Give integers; move a tensor to the "
            "CPU with .cpu()."
        ) from None
    if array.size and array.dtype.kind not in "iu":
        raise InputError(f"{name} must be integers, not {array.dtype.name}")
    if array.ndim != dimensions:
        wanted = ("(n,)", "(n, length)")[dimensions - 1]
        raise InputError(f"{name} must have the shape {wanted}, not {array.shape}. Reshape them.")
    if array.dtype.itemsize == 8 and array.dtype.kind == "u" and array.max(initial=0) > _HIGHEST:
        raise InputError(f"{name} hold an id of 2**63 or more. Give signed integers.")
    # A copy, so that no other thread changes it while it is read.
    return np.array(array, np.int64, order="C")


def _is_ragged(rows: Any) -> bool:
    return isinstance(rows, list | tuple) and all(hasattr(row, "__len__") for row in rows)


def _padded(samples: Any) -> Any:
    """Lists of different lengths as one array. Anything else is left as it is."""
    if not _is_ragged(samples):
        return samples
    rows = [_integers("each sample", row, 1) for row in samples]
    padded = np.full((len(rows), max(map(len, rows), default=0)), _LOWEST)
    for place, row in enumerate(rows):
        padded[place, : len(row)] = row
    return padded


def _flatten(references: Any) -> tuple[NDArray[np.int64], Sequence[int], Sequence[int]]:
    """All the ids end to end, the length of each row, and the number of rows of each item."""
    if hasattr(references, "__array__") and not isinstance(references, Iterable):
        references = np.atleast_1d(references)
    if isinstance(references, str | bytes | Mapping) or not isinstance(references, Iterable):
        raise InputError(
            f"the references must be a list with an entry for each item, not a "
            f"{type(references).__name__}. For text, use TextReward."
        )
    blocks, lengths, sizes = [], [], []
    for item, rows in enumerate(references):
        name = f"the references of item {item}"
        if _is_ragged(rows):
            widths = list(map(len, rows))
            plain = all(type(row) is list for row in rows)
            parts = [list(chain.from_iterable(rows))] if plain else rows
            blocks += [_integers(name, part, 1) for part in parts]
        else:
            block = _integers(name, rows, 2)
            widths = [block.shape[1]] * len(block)
            blocks.append(block.ravel())
        lengths += widths
        sizes.append(len(widths))
    if not sizes:
        raise InputError("the references are empty. Give at least one item.")
    return np.concatenate([np.zeros(0, np.int64), *blocks]), lengths, sizes
