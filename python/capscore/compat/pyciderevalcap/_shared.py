"""What the fork's plain CIDEr and its CIDEr-D have in common."""

from collections.abc import Mapping
from copy import copy
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from capscore.compat._arrays import Scores, with_mean
from capscore.compat._cider import Source, load, scores
from capscore.compat._errors import CaptionsError, Partial
from capscore.compat._scoring import Groups, only_captions, statistics
from capscore.compat.pycocoevalcap.cider.cider_scorer import CiderScorer


class TableScorer(CiderScorer):
    """`df_mode` is `"corpus"` or a stored table, whose frequencies and `ref_len` stay fixed."""

    def __init__(
        self,
        df_mode: Source = "corpus",
        test: Any = None,
        refs: Any = None,
        n: int = 4,
        sigma: float = 6.0,
    ) -> None:
        super().__init__(test, refs, n, sigma)
        self.df_mode = df_mode
        if df_mode != "corpus":
            self._fix(load(df_mode, n))

    def copy_empty(self) -> "TableScorer":
        """A scorer with the same frequencies and no items."""
        twin = copy(self)
        twin.clear()
        return twin

    def _set_ref_len(self) -> None:
        if self.df_mode == "corpus":
            super()._set_ref_len()

    def compute_score(self, option: object = None, verbose: int = 0) -> Scores:
        self._check_option(option)
        if self.df_mode == "corpus":
            self.document_frequency = None
            self.compute_doc_freq()
        return with_mean(self._scores())


def entries(res: Any) -> tuple[list[Any], list[Any]]:
    """The ids and the captions of a list of records, or of a mapping."""
    if isinstance(res, Mapping):
        return list(res), list(res.values())
    try:
        pairs = [(entry["image_id"], entry["caption"]) for entry in res]
    except (LookupError, TypeError):
        raise CaptionsError(
            f"the candidates must be a list of {{'image_id', 'caption'}}, not {res!r:.80}"
        ) from None
    return [key for key, _ in pairs], [group for _, group in pairs]


class TableCider(Partial):
    """No method changes `cider_scorer`, so frequencies that the caller counted there survive."""

    def __init__(self, scorer: TableScorer) -> None:
        self._n, self._df, self.cider_scorer = scorer.n, scorer.df_mode, scorer

    def compute_score(self, gts: Any, res: Any) -> Scores:
        """The mean, and the score of each entry of `res`, in which an id may repeat."""
        ids, groups = entries(res)
        gts = dict(enumerate(gts)) if isinstance(gts, list | tuple) else gts
        if not hasattr(gts, "get"):
            raise CaptionsError(f"the references must be a dict from id to list, not {gts!r:.80}")
        candidates, references = only_captions(groups, ids), list[Any](map(gts.get, ids))
        for key in (key for key, group in zip(ids, references, strict=True) if group is None):
            raise CaptionsError(f"item {key!r} has a candidate but no references")
        scorer = self.cider_scorer
        metric = scorer._metric(scorer.df_mode != "corpus", candidates, *references)
        return with_mean(scores(metric, candidates, references, ids))

    def _tables(self, res: Groups, gts: Groups) -> list[NDArray[np.float64]]:
        """For each item, each candidate's score against each reference, by `cider_scorer`."""
        if len(res) != len(gts) or any(isinstance(group, str) for group in (*res, *gts)):
            raise CaptionsError("give a list of captions for each item")
        pairs = list(zip(res, gts, accumulate(map(len, gts)), strict=True))
        candidates = [one for ours, theirs, _ in pairs for one in ours for _ in theirs]
        items = [at for a, b, end in pairs for _ in a for at in range(end - len(b), end)]
        references = [[one] for group in gts for one in group]
        metric = self.cider_scorer._metric(True, *res, *gts)
        values = iter(statistics(metric, candidates, references, None, items).column(0))
        return [
            np.fromiter(values, float, len(a) * len(b)).reshape(len(a), len(b)) for a, b, _ in pairs
        ]

    def my_self_cider(self, res: Groups) -> list[NDArray[np.float64]]:
        """For each group of captions, the square array of each one's score against each other."""
        return self._tables(res, res)

    def my_compute_score(self, gts: Groups, res: Groups) -> Scores:
        """The mean, and a row for each item with the scores of its equally many candidates."""
        rows = np.array([table.mean(axis=1) for table in self._tables(res, gts)])
        return rows.mean(), rows
