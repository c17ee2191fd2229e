"""3D dense captioning's m@kIoU: a caption metric, where a caption counts only with a good box."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from capscore._native import Formula, summed
from capscore.batch import Batch
from capscore.engine.arrays import Array, to_array, to_rows
from capscore.engine.encoded import encode_candidates, encode_references
from capscore.engine.measured import Measured, Series
from capscore.engine.paired import Paired
from capscore.engine.plan import Plan
from capscore.errors import NamingItems
from capscore.tasks.regions.annotations import Run

METRICS = ("bleu", "meteor", "rouge-l", "cider")
THRESHOLDS = (0.25, 0.5)

# Both programs put these around every caption, and score them as words.
_START, _END = "sos", "eos"
_MISSED = f"{_START} {_END}"
_LONGEST_REFERENCE = 30


def _with_ends(caption: str) -> str:
    words = caption.split()
    start = "" if words[:1] == [_START] else f"{_START} "
    end = "" if words[-1:] == [_END] else f" {_END}"
    return f"{start}{caption}{end}"


def _cut(reference: str) -> str:
    words = reference.split()[1:-1]
    if len(words) <= _LONGEST_REFERENCE:
        return reference
    return " ".join([_START, *words[:_LONGEST_REFERENCE], _END])


class Scenes:
    """One run, matched with the objects. The objects with descriptions are a corpus of captions."""

    def __init__(
        self,
        plan: Plan,
        run: Run,
        references: list[list[str]],
        protocol: str,
        thresholds: Sequence[float],
    ) -> None:
        self._plan, self._sides, self._thresholds = plan, run.sides, thresholds
        self._is_benchmark = protocol == "scan2cap"
        objects, predictions = run.sides.references, run.sides.predictions
        is_described = np.array(list(map(bool, references)))
        counts = np.bincount(objects.owners[is_described], minlength=len(objects.counts))
        self._objects = objects._replace(numbers=objects.numbers[is_described], counts=counts)
        # Under vote2cap, an object without a description can take a prediction from one with.
        rivals = self._objects if self._is_benchmark else objects
        matches = rivals.native().match_objects(predictions.native(), protocol, plan.threads)
        partners, self._overlaps = (m if self._is_benchmark else m[is_described] for m in matches)
        self._candidates = [
            _MISSED if partner < 0 else _with_ends(run.captions[partner])
            for partner in partners.tolist()
        ]
        self._references = [list(map(_with_ends, own)) for own in references if own]
        if not self._is_benchmark:
            self._references = [list(map(_cut, own)) for own in self._references]

    def measure(self, items: Sequence[int] | None) -> Measured:
        """All the scenes, or those at these positions. Each is an item, with its objects' sums."""
        scenes = range(len(self._sides.ids)) if items is None else items
        positions, objects = self._objects.positions(scenes), self._objects.select(scenes)
        ids = [self._sides.ids[scene] for scene in scenes]
        owners = [ids[owner] for owner in objects.owners.tolist()]
        candidates = self._objects.of_items(self._candidates, scenes)
        references = self._objects.of_items(self._references, scenes)
        overlaps = self._overlaps[positions]
        # The programs compare in 32 bits.
        bars = {level: float(np.float32(level)) for level in self._thresholds}

        series = []
        if self._is_benchmark:
            measured = self._score(candidates, references, owners)
            predictions = self._sides.predictions.select(scenes).counts
            for level, bar in bars.items():
                series.append(
                    _shares(measured, overlaps >= bar, objects.counts, predictions, level)
                )
        else:
            for level, bar in bars.items():
                found = zip(candidates, (overlaps > bar).tolist(), strict=True)
                counted = [candidate if is_hit else _MISSED for candidate, is_hit in found]
                measured = self._score(counted, references, owners)
                series += [_by_scene(one, objects.counts, level) for one in measured]
        return Measured(ids, series)

    def _score(
        self, candidates: list[str], lists: list[list[str]], ids: Sequence[Any]
    ) -> Sequence[Series]:
        plan = self._plan
        with NamingItems(ids, self._sides.predictions.name):
            references = encode_references(plan, lists, ids)
            encoded = encode_candidates(plan, Batch(ids, candidates, ()), references)
            paired = Paired.of(plan, references, encoded)
            paired.check_items(plan)
        return paired.measure(plan).series


def _sums(rows: Array, counts: Any) -> Array:
    """For each scene, the sums of the rows of its `counts` objects."""
    sums = np.zeros((len(counts), rows.shape[1]))
    np.add.at(sums, np.repeat(np.arange(len(counts)), counts), rows)
    return sums


def _by_scene(series: Series, objects: Any, level: float) -> Series:
    """The same corpus scores, from a row for each scene."""
    keys = [
        None if key is None or key.detail else key._replace(name=f"{key.name}@{level:g}")
        for key in series.keys
    ]
    rows = _sums(to_array(series.rows), objects)
    if series.skips_undefined:  # Its rows hold their own counts.
        return series._replace(keys=keys, rows=to_rows(rows))
    return Series(keys, summed(series.formula), to_rows(np.column_stack([objects, rows])))


def _shares(
    measured: Sequence[Series], is_hit: Any, objects: Any, predictions: Any, level: float
) -> Series:
    """The benchmark's F1, precision and recall: the hits' own scores, summed and then divided."""
    main = {
        key._replace(name=f"{key.name}@{level:g}"): one.item_scores().array(column)
        for one in measured
        for column, key in enumerate(one.keys)
        if key is not None and not key.detail
    }
    keys = [
        key._replace(name=key.name + suffix, detail=bool(suffix))
        for suffix in ("", "-P", "-R")
        for key in main
    ]
    sums = _sums(np.where(is_hit[:, None], np.column_stack(list(main.values())), 0), objects)
    # The harmonic mean of two shares of one sum is its share of the mean of their two counts.
    counts = np.column_stack([(objects + predictions) / 2, predictions, objects])
    rows = np.hstack([np.tile(sums, 3), np.repeat(counts, len(main), axis=1)])
    return Series(keys, Formula.defined_mean(len(keys)), to_rows(rows))
