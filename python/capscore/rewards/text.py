"""Rewards for generated text, in the call shapes of TRL and verl."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from capscore.engine import AnyTokenizer, NamingItems, Plan, Prepared
from capscore.errors import InputError, ItemError, warn
from capscore.readers import ReadOptions, References, load_references, match_candidates
from capscore.rewards.mix import sign, warn_of_one_item, weighted_sum, weights_of

# Several times the longest captions that people score, and quick for every metric.
_MOST_CHARACTERS = 20_000
# A metric that fails on a caption this short does not fail for its length.
_FEW_CHARACTERS = 500


def answer(completion: str) -> str:
    """What is inside the last `<answer>`, or else the text without its `<think>` blocks.

    Either opening tag may be in the prompt, and either closing tag may have been cut off.
    """
    *thinking, rest = completion.split("</think>")
    text = " ".join([*(one.partition("<think>")[0] for one in thinking if "<think>" in one), rest])
    before, closed, _ = text.rpartition("</answer>")
    _, opened, inside = (before if closed else text).rpartition("<answer>")
    return (inside if opened or closed else text.partition("<think>")[0]).strip()


class TextReward:
    """A reward function for TRL as it stands, and for verl as `compute_score`.

    `references` are those of the whole training set, and are prepared once. They, `tokenizer` and
    `read` are as in `score`. `metrics` is any metric, or a mapping from metrics to their weights
    in a sum; one with several keys gives its last, such as BLEU-4.

    `id_field` names the data set's column of ids. `extract` turns a completion's text into the
    caption to score: by default what is inside `<answer>`, or else the text without `<think>`
    blocks. A caption is cut at 20,000 characters, or sooner if a metric refuses it.
    """

    def __init__(
        self,
        references: References,
        metrics: Any = "cider",
        *,
        id_field: str = "image_id",
        extract: Callable[[str], str | None] | None = None,
        tokenizer: AnyTokenizer = "ptb",
        threads: int | None = 1,
        read: ReadOptions | None = None,
    ) -> None:
        if extract is not None and not callable(extract):
            raise InputError(f"extract must be a function from text to text, not {extract!r}")
        mix = weights_of(metrics, signed=True)
        plan = Plan(list(mix), tokenizer, threads)
        self._weights, self._id_field = list(mix.values()), id_field
        self._extract = extract or answer
        self._split = [f"split:{read.split}"] if read and read.split else []
        self._references = given = load_references(references, read, columns=plan.columns)
        with NamingItems(given.ids):
            self._prepared = Prepared.of(plan, given.captions, given.ids)
        warn_of_one_item(mix, len(self))
        # Trainers log a reward under its function's name.
        self.__name__ = "+".join(metric.name for metric in mix)

    def __len__(self) -> int:
        """The number of items."""
        return len(self._references.ids)

    @property
    def signature(self) -> str:
        """One line that pins every setting that a reward depends on."""
        extract = getattr(self._extract, "__name__", type(self._extract).__name__)
        settings = f"tokenizer:{self._prepared.plan.tokenizer.name}", f"extract:{extract}"
        return sign(self._prepared, self._weights, len(self), *settings, *self._split)

    def __call__(self, completions: Any = None, **fields: Any) -> Any:
        """A float for each completion: a string, or chat messages that end with the assistant's.

        `fields` has a list under `id_field`, and one for each column that a metric reads. With
        verl's keywords, this is `compute_score`.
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
        captions = [self._caption(completion) for completion in completions]
        return self._rewards(captions, columns[self._id_field], columns) if captions else []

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
        truths = _listed("ground_truths", batch.get("ground_truths", [ground_truth] * len(texts)))
        infos = _listed("extra_infos", batch.get("extra_infos", [extra_info] * len(texts)))
        rows = [{self._id_field: a, **(b or {})} for a, b in zip(truths, infos, strict=True)]
        names = {self._id_field, *self._prepared.plan.columns}
        known = (name for name in names if all(name in row for row in rows))
        rewards = self(texts, **{name: [row[name] for row in rows] for name in known})
        return rewards if "solution_strs" in batch else rewards[0]

    def _caption(self, completion: Any) -> str:
        caption = self._extract(_text(completion))
        if not isinstance(caption, str | None):
            raise InputError(f"extract must return a string or None, not {caption!r:.60}")
        return _cut(caption or "", _MOST_CHARACTERS)

    def _rewards(self, captions: list[str], ids: list[Any], columns: dict[str, Any]) -> list[float]:
        prepared = self._prepared
        try:
            rows = {id_: row for row, id_ in enumerate(dict.fromkeys(ids))}
        except TypeError:
            raise InputError(
                f"{self._id_field} must hold numbers or strings, not {ids[0]!r:.60}"
            ) from None
        lacking = [name for name in prepared.plan.columns if name not in columns]
        found, positions = match_candidates(
            dict.fromkeys(rows, ""), self._references, repeats=True, columns=lacking
        )
        columns |= {name: [found.columns[name][rows[id_]] for id_ in ids] for name in lacking}
        items = [positions[rows[id_]] for id_ in ids]
        with NamingItems(ids):
            while True:
                try:
                    encoded = prepared.encode(captions, ids, columns)
                    return list(weighted_sum(prepared, self._weights, encoded, items).tolist())
                except ItemError as error:
                    if len(refused := captions[error.index]) <= _FEW_CHARACTERS:
                        raise
                    captions[error.index] = _cut(refused, len(refused) // 2)


def _listed(name: str, values: Any, count: int | None = None) -> list[Any]:
    if isinstance(values, str | bytes | Mapping) or not hasattr(values, "__len__"):
        raise InputError(f"{name} must be a list, with one for each completion, not {values!r:.60}")
    if count not in (None, len(values)):
        raise InputError(f"there are {count:,} completions but {len(values):,} of {name}")
    return [one.item() if getattr(one, "ndim", None) == 0 else one for one in values]


def _text(completion: Any) -> str:
    """A string, or what the assistant last wrote in a message or a list of them."""
    if isinstance(completion, str):
        return completion
    messages = [completion] if isinstance(completion, Mapping) else completion
    if not isinstance(messages, Sequence) or not all(isinstance(m, Mapping) for m in messages):
        raise InputError(
            f"a completion must be a string or chat messages, not {completion!r:.60}. For token "
            "ids, use Reward."
        )
    said = [one.get("content") for one in messages if one.get("role", "assistant") == "assistant"]
    content = next(filter(None, reversed(said)), "")
    return content if isinstance(content, str) else "".join(p.get("text") or "" for p in content)


def _cut(caption: str, characters: int) -> str:
    if len(caption) > characters:
        warn("a completion is too long to score whole, so its reward is that of its beginning")
    return caption[:characters]
