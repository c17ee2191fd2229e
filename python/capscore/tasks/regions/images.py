"""Dense captioning's mean average precision, as DenseCap defines it (Johnson et al. 2016)."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from capscore._native import Ranking, Regions, Rows
from capscore.batch import Batch
from capscore.engine.encoded import encode_candidates, encode_references
from capscore.engine.lineup import Measure
from capscore.engine.measured import Measured, WholeSeries
from capscore.engine.paired import Paired
from capscore.engine.plan import Plan
from capscore.errors import NamingItems
from capscore.result import Key
from capscore.tasks.regions.annotations import Run

_MAIN = ("mAP", "Detection")
KEYS = (
    *map(Key, _MAIN),
    *(Key(f"{name}@{level}", detail=True) for name in _MAIN for level in Regions.OVERLAPS),
)
_PAIRS_PER_BATCH = 100_000


def measure_images(plan: Plan, run: Run, references: list[list[str]], protocol: str) -> Measure:
    """Match the run's boxes and score their captions once, for all groups and resamples."""
    predictions, ids = run.sides.predictions, run.sides.ids
    regions = Regions(run.sides.references.native(), protocol, plan.threads)
    taken, overlaps = regions.take(predictions.native(), run.scores, plan.threads)
    captions, owners = list(chain.from_iterable(references)), predictions.owners

    meteors = np.zeros(len(taken))
    hits = np.flatnonzero(overlaps >= min(Regions.OVERLAPS))
    for start in range(0, len(hits), _PAIRS_PER_BATCH):
        some = hits[start : start + _PAIRS_PER_BATCH]
        candidates = [run.captions[hit] for hit in some.tolist()]
        lists = regions.gather(taken[some].tolist(), captions)
        with NamingItems([ids[owner] for owner in owners[some].tolist()], predictions.name):
            meteors[some] = _meteors(plan, candidates, lists)

    as_given = np.argsort(np.array(run.turns)[owners], kind="stable")
    columns = (column[as_given] for column in (run.scores, overlaps, meteors))
    ranking = regions.rank(owners[as_given].astype(np.uint32), *columns)
    return partial(_measure, ids, ranking, ranking.item_scores(plan.threads))


def _meteors(plan: Plan, candidates: list[str], lists: list[list[str]]) -> list[float]:
    references = encode_references(plan, lists)
    encoded = encode_candidates(plan, Batch(range(len(lists)), candidates, ()), references)
    (series,) = Paired.of(plan, references, encoded).measure(plan).series
    return series.item_scores(plan.threads).column(0)


def _measure(
    ids: Sequence[Any], ranking: Ranking, scores: Rows, items: Sequence[int] | None
) -> Measured:
    if items is not None:
        ids = [ids[item] for item in items]
        ranking, scores = ranking.select(items), scores.select(items)
    return Measured(ids, [], [WholeSeries(KEYS, [ranking], scores)])
