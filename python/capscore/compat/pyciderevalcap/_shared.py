"""What the fork's plain CIDEr and its CIDEr-D have in common."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from capscore.compat._arrays import Scores, with_mean
from capscore.compat._errors import CaptionsError, Partial
from capscore.compat._scoring import Captions, only_captions
from capscore.compat.pycocoevalcap.cider.cider_scorer import CiderScorer
from capscore.errors import InputError
from capscore.frequencies import DocumentFrequencies

Source = str | os.PathLike[str]


class MissingTableError(InputError, FileNotFoundError):
    """What the original raises, and what capscore would."""


def _load(name: Source) -> DocumentFrequencies:
    """The fork opens `data/NAME.p`. Oscar's copy takes a whole path."""
    paths = os.path.join("data", f"{os.fspath(name)}.p"), os.fspath(name)
    for path in paths:
        if os.path.isfile(path):
            return DocumentFrequencies.load(path)
    raise MissingTableError(
        f"found no document frequencies at {paths[0]} or {paths[1]} (from {os.getcwd()}). "
        "Give a table's name or path, or 'corpus' to count them on the references."
    )


class TableScorer(CiderScorer):
    """`df_mode` is `"corpus"` or a stored table, whose frequencies and `ref_len` stay fixed."""

    def __init__(
        self,
        df_mode: Source = "corpus",
        test: str | None = None,
        refs: Sequence[str] | None = None,
        n: int = 4,
        sigma: float = 6.0,
    ) -> None:
        super().__init__(test, refs, n, sigma)
        self.df_mode = df_mode
        if df_mode != "corpus":
            self._loaded = _load(df_mode)
            self.ref_len = np.log(float(self._loaded.documents))

    def copy_empty(self) -> "TableScorer":
        """A scorer with the same frequencies and no items."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin.clear()
        return twin

    def _set_ref_len(self) -> None:
        if self.df_mode == "corpus":
            super()._set_ref_len()

    def _score_items(self, ids: Sequence[Any] | None) -> Scores:
        if self.df_mode == "corpus":
            self._forget_frequencies()
            self.compute_doc_freq()
        return with_mean(self._scores(ids))

    def compute_score(self, option: object = None, verbose: int = 0) -> Scores:
        return self._score_items(None)


def _entries(res: Any) -> tuple[list[Any], list[Any]]:
    if isinstance(res, Mapping):
        return list(res), list(res.values())
    try:
        entries = [(entry["image_id"], entry["caption"]) for entry in res]
    except (LookupError, TypeError):
        raise CaptionsError(
            "the candidates must be a list of {'image_id': id, 'caption': [text]}, "
            f"not {res!r:.80}"
        ) from None
    return [key for key, _ in entries], [group for _, group in entries]


class TableCider(Partial):
    def __init__(self, scorer: TableScorer) -> None:
        self._n = scorer.n
        self._df = scorer.df_mode
        self.cider_scorer = scorer

    def compute_score(self, gts: Captions, res: Sequence[Mapping[str, Any]] | Captions) -> Scores:
        """The mean, and the score of each entry of `res`, in which an id may repeat."""
        ids, groups = _entries(res)
        scorer = self.cider_scorer.copy_empty()
        for key, candidate in zip(ids, only_captions(groups, ids), strict=True):
            if gts.get(key) is None:
                raise CaptionsError(f"item {key!r} has a candidate but no references")
            scorer.cook_append(candidate, gts[key])
        scores = scorer._score_items(ids)
        self.cider_scorer = scorer
        return scores
