"""Measuring systems' dense captions. The items are the reference videos."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from capscore._native import Formula
from capscore.analysis.findings import Scale
from capscore.analysis.measured import Lineup, Measured, Series, scales, to_rows
from capscore.dense.scoring import PARAGRAPH, Rules, score_videos
from capscore.dense.videos import Video, load_videos
from capscore.engine import Plan
from capscore.readers import ReadOptions
from capscore.readers.options import DEFAULTS


class Videos:
    """Each run's events, lined up with the references'."""

    def __init__(
        self,
        plan: Plan,
        systems: Mapping[str, Sequence[Any]],
        references: Any,
        rules: Rules,
        read: ReadOptions | None,
    ) -> None:
        self._plan, self._rules = plan, rules
        self._systems = {
            name: [load_videos(run, references, read or DEFAULTS, plan) for run in runs]
            for name, runs in systems.items()
        }
        self.ids = [video.id for video in next(iter(self._systems.values()))[0]]

    def lineup(self, items: Sequence[int] | None = None) -> Lineup:
        """The systems on all the videos, or on some."""
        kept = range(len(self.ids)) if items is None else items
        systems = {
            name: [self._measure([run[item] for item in kept]) for run in runs]
            for name, runs in self._systems.items()
        }
        known, result = scales(self._plan), next(iter(systems.values()))[0].result
        own = {
            key: known.get(key.removeprefix(PARAGRAPH))
            or known.get(key.rpartition("@")[0], Scale())
            for key in (*result, *result.details)
        }
        return Lineup(systems, own, "video")

    def _measure(self, videos: list[Video]) -> Measured:
        result, weights, paragraphs = score_videos(self._plan, videos, self._rules)
        values = np.transpose([result.per_item[key] for key in weights])
        counted = np.transpose(list(weights.values())) * ~np.isnan(values)
        rows = to_rows(np.hstack([np.nan_to_num(values) * counted, counted]))
        series = [Series(list(weights), Formula.defined_mean(len(weights)), rows)]
        for metric, own in zip(self._plan.metrics, paragraphs, strict=True):
            keys = [*(PARAGRAPH + key for key in metric.keys), *[None] * len(metric.details)]
            series.append(Series(keys, metric.formula, own))
        return Measured(result, series)
