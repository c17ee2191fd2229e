"""Rewards for generated text, in the call shapes of TRL and verl."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from capscore.batch import Batch
from capscore.engine import doubts
from capscore.engine.doubts.references import about_joined_alone
from capscore.engine.plan import Allowed, AnyTokenizer, Plan
from capscore.engine.prepared import Prepared
from capscore.errors import InputError, ItemError, NamingItems, warn
from capscore.readers import ReadOptions, References, load_references, match_candidates
from capscore.rewards.completions import answer, still_reasoning, text_of
from capscore.rewards.mix import (
    refuse_one_document,
    review_references,
    sign,
    weighted_scores,
    weights_of,
)

# Several times the longest captions that people score, and quick for every metric.
_MOST_CHARACTERS = 20_000
# A metric that fails on a caption this short does not fail for its length.
_FEW_CHARACTERS = 500


class TextReward:
    """A reward function for TRL as it stands, and for verl as `compute_score`.

    `references` are those of the whole training set, and are prepared once. They, `tokenizer`,
    `read` and `allow` are as in `score`. `metrics` is any metric, or a mapping from metrics to
    their weights in a sum; one with several keys gives its last, such as BLEU-4.

    `id_field` names the data set's column of ids, and `name` the reward in a trainer's log.

    The caption of a completion is what is inside `<answer>`, or else the text without `<think>`
    blocks. `reasoning_opened` says whether the prompts open such a block, for callers that do not
    pass them. `extract`, a function from a completion's text to its caption, replaces all that. A
    caption is cut at 20,000 characters, or sooner if a metric refuses it.
    """

    def __init__(
        self,
        references: References,
        metrics: Any = "cider",
        *,
        id_field: str = "image_id",
        name: str | None = None,
        extract: Callable[[str], str | None] | None = None,
        reasoning_opened: bool | None = None,
        tokenizer: AnyTokenizer = "ptb",
        threads: int | None = 1,
        read: ReadOptions | None = None,
        allow: Allowed = None,
    ) -> None:
        if extract is not None and not callable(extract):
            raise InputError(f"extract must be a function from text to text, not {extract!r}")
        if extract is not None and reasoning_opened is not None:
            raise InputError("extract= finds the caption by itself. Leave reasoning_opened out.")
        if name is not None and not (isinstance(name, str) and name):
            raise InputError(f"name must be some text, not {name!r}")
        mix = weights_of(metrics, signed=True)
        plan = Plan([metric.as_reward() for metric in mix], tokenizer, threads, allow=allow)
        self._weights, self._id_field = list(mix.values()), id_field
        self._extract, self._reasoning_opened = extract or answer, reasoning_opened
        self._split = read.split_name if read else None
        self._references = load_references(references, read, columns=plan.columns)
        ids, captions = self._references.ids, list(map(_without_blanks, self._references.captions))
        prepared = Prepared.of(plan, captions, ids)
        evidence = prepared.evidence
        review_references(
            plan, [*doubts.about_references(plan, evidence), *about_joined_alone(evidence)]
        )
        refuse_one_document(mix, captions)
        for metric, weight in mix.items():
            if weight > 0 > metric.outputs[len(metric.keys) - 1].better:
                warn(
                    f"a lower {metric.keys[-1]} is better. To reward that, give a negative weight."
                )
        self._prepared = prepared.ready()
        # Each metric's lowest weighted score so far. It starts at the worse end of 0 to 1.
        self._lowest = [min(weight, 0.0) for weight in self._weights]
        # Trainers log a reward under its function's name.
        self.__name__ = name or "+".join(metric.name for metric in mix)

    def __len__(self) -> int:
        """The number of items."""
        return len(self._references.ids)

    @property
    def signature(self) -> str:
        """One line that pins every setting that a reward depends on."""
        extract = getattr(self._extract, "__name__", type(self._extract).__name__)
        plan = self._prepared.plan
        settings = {
            "tokenizer": plan.tokenizer.name,
            "extract": extract,
            "reasoning": {True: "opened", False: "unopened", None: None}[self._reasoning_opened],
            "split": self._split,
        }
        return sign(plan, self._weights, len(self), settings)

    def __call__(self, completions: Any = None, **fields: Any) -> Any:
        """A float for each completion: a string, or chat messages that end with the assistant's.

        `fields` has a list under `id_field`, and one for each column that a metric reads. A row
        without an id gets None, which tells TRL that the reward does not apply to it. With verl's
        keywords, this is `compute_score`.
        """
        if completions is None and fields.keys() & {"solution_str", "solution_strs"}:
            return self.compute_score(**fields)
        completions = _listed("completions", completions)
        if self._id_field not in fields:
            raise InputError(
                f"the reward needs the ids in {self._id_field!r}, but was given "
                f"{', '.join(fields) or 'no field'}. Set id_field to the data set's column of ids."
            )
        names = [name for name in (self._id_field, *self._prepared.plan.columns) if name in fields]
        columns = {name: _listed(name, fields[name], len(completions)) for name in names}
        captions = self._captions(completions, fields)
        rows = [row for row, id_ in enumerate(columns[self._id_field]) if not _is_missing(id_)]
        own_columns = {name: [column[row] for row in rows] for name, column in columns.items()}
        rewards = self._rewards([captions[row] for row in rows], own_columns) if rows else []
        by_row = dict(zip(rows, rewards, strict=True))
        return [by_row.get(row) for row in range(len(completions))]

    def compute_score(
        self,
        data_source: Any = None,
        solution_str: Any = None,
        ground_truth: Any = None,
        extra_info: Mapping[str, Any] | None = None,
        **batch: Any,
    ) -> Any:
        """verl's call, for one completion or, with `solution_strs` and its kin, for a list.

        The id is `extra_info[id_field]`, or else `ground_truth`.
        """
        texts = _listed("solution_strs", batch.get("solution_strs", [solution_str]))
        count = len(texts)
        truths = _listed("ground_truths", batch.get("ground_truths", [ground_truth] * count), count)
        infos = _listed("extra_infos", batch.get("extra_infos", [extra_info] * count), count)
        rows = list(map(self._row_of_verl, truths, infos))
        names = (self._id_field, *self._prepared.plan.columns)
        known = [name for name in names if all(name in row for row in rows)]
        rewards = self(texts, **{name: [row[name] for row in rows] for name in known})
        return rewards if "solution_strs" in batch else rewards[0]

    def _row_of_verl(self, ground_truth: Any, extra_info: Any) -> dict[str, Any]:
        row = dict(extra_info or {})
        if _is_missing(row.get(self._id_field)):
            row[self._id_field] = ground_truth
        if _is_missing(row[self._id_field]):
            raise InputError(
                f"a row has no id. Put it in extra_info[{self._id_field!r}] or in ground_truth."
            )
        return row

    def _captions(self, completions: list[Any], fields: Mapping[str, Any]) -> list[str]:
        captions = [self._extract(text_of(completion)) for completion in completions]
        for caption in captions:
            if not isinstance(caption, str | None):
                raise InputError(f"extract must return a string or None, not {caption!r:.60}")
        if self._extract is answer:
            absent = [None] * len(completions)
            prompts, token_ids = (
                absent if fields.get(name) is None else _listed(name, fields[name], len(absent))
                for name in ("prompts", "completion_ids")
            )
            unfinished = still_reasoning(completions, prompts, token_ids, self._reasoning_opened)
            captions = ["" if cut else one for one, cut in zip(captions, unfinished, strict=True)]
        return [_cut(caption or "", _MOST_CHARACTERS) for caption in captions]

    def _rewards(self, captions: list[str], columns: dict[str, list[Any]]) -> list[float]:
        """`columns` holds the ids, and those of the metrics' columns that the trainer has."""
        ids = columns[self._id_field]
        try:
            places = {id_: place for place, id_ in enumerate(dict.fromkeys(ids))}
        except TypeError:
            raise InputError(
                f"{self._id_field} must hold numbers or strings, not {ids[0]!r:.60}"
            ) from None
        # Any other columns come from the references.
        lacking = [name for name in self._prepared.plan.columns if name not in columns]
        found, positions = match_candidates(
            dict.fromkeys(places, ""), self._references, repeats=True, columns=lacking
        )
        if len(positions) < len(places):
            raise InputError(
                "every reference of an item in this batch is flagged. Leave it out of the data set."
            )
        for name in lacking:
            columns[name] = [found.columns[name][places[id_]] for id_ in ids]
        items = [positions[places[id_]] for id_ in ids]
        with NamingItems(ids):
            while True:
                try:
                    batch = Batch(ids, captions, (), columns, borrowed=lacking)
                    paired = self._prepared.pair(batch, items)
                    return self._add(weighted_scores(self._prepared, self._weights, paired))
                except ItemError as error:
                    refused = captions[error.index]
                    if len(refused) <= _FEW_CHARACTERS:
                        raise
                    captions[error.index] = _cut(refused, len(refused) // 2)

    def _add(self, terms: list[NDArray[np.float64]]) -> list[float]:
        """The sum of the metrics' terms. An undefined one counts as that metric's lowest so far.

        Under a negative weight, 0 would be the best term of all. The lowest is kept between calls
        because verl scores the completions that it compares one at a time.
        """
        total = np.zeros(len(terms[0]))
        for metric, term in enumerate(terms):
            lowest = float(np.fmin.reduce(term, initial=self._lowest[metric]))
            self._lowest[metric] = lowest
            total += np.where(np.isnan(term), lowest, term)
        return list(total.tolist())


def _without_blanks(references: Sequence[str]) -> Sequence[str]:
    """A blank that fills up a row of references is not one, and would lower CIDEr."""
    written = [text for text in references if not isinstance(text, str) or text.strip()]
    return written or references


def _is_missing(id_: Any) -> bool:
    if isinstance(id_, (int, str)):
        return False
    if isinstance(id_, float | np.floating):
        return math.isnan(id_)
    return id_ is None or type(id_).__name__ == "NAType"  # pandas' NA


def _listed(name: str, values: Any, count: int | None = None) -> list[Any]:
    if isinstance(values, str | bytes | Mapping) or not hasattr(values, "__len__"):
        raise InputError(f"{name} must be a list, with one for each completion, not {values!r:.60}")
    if count not in (None, len(values)):
        raise InputError(f"there are {count:,} completions but {len(values):,} of {name}")
    return [one.item() if getattr(one, "ndim", None) == 0 else one for one in values]


def _cut(caption: str, characters: int) -> str:
    if len(caption) > characters:
        warn("a completion is too long to score whole, so its reward is that of its beginning")
    return caption[:characters]
