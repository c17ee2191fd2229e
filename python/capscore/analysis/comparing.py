"""From systems' captions to a comparison."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, get_args

from capscore.analysis.aligning import align
from capscore.analysis.captions import Captions, Several
from capscore.analysis.comparison import Comparison
from capscore.analysis.findings import Findings
from capscore.analysis.measured import Lineup
from capscore.analysis.significance import CONFIDENCE, RESAMPLES, Resampling, estimate
from capscore.analysis.systems import Systems, distinct, name_runs
from capscore.analysis.videos import Videos
from capscore.batch import Batch
from capscore.dense.scoring import METRICS, Protocol, Rules
from capscore.dense.soda import Soda
from capscore.dense.videos import hold_events
from capscore.engine import AnyTokenizer, Plan
from capscore.engine.checks import review_groups
from capscore.engine.groups import By, Grouping, in_order
from capscore.errors import InputError
from capscore.metrics.base import Metric
from capscore.metrics.registry import Metrics, resolve
from capscore.readers import ReadOptions, References
from capscore.result import fold

Keys = str | Iterable[str] | None


def compare(
    systems: Systems,
    references: References | None = None,
    metrics: Metrics = None,
    *,
    keys: Keys = None,
    by: By | None = None,
    resample_by: By | None = None,
    runs: bool = False,
    several: Several | None = None,
    human: bool = False,
    protocol: Protocol | None = None,
    soda: Soda | None = None,
    thresholds: Iterable[float] | None = None,
    resamples: int = RESAMPLES,
    confidence: float = CONFIDENCE,
    seed: int = 0,
    common: bool = False,
    tokenizer: AnyTokenizer = "ptb",
    threads: int | None = None,
    read: ReadOptions | None = None,
) -> Comparison:
    """Give each system's scores confidence intervals, and test them against the first system's.

    `systems` maps names to candidates in any form that `score` takes, or lists candidates. One
    system alone gets its intervals. All must have the same items, in any order; with `common`,
    only the items that all have are used. The arguments not named here are those of `score`.

    `keys` chooses the scores to show and test. `resample_by`, a field or a mapping like `by`, says
    which items belong together, as those of one video do. With `runs`, a system is a list, pattern
    or folder of runs, whose scores are averaged. `several` lets an item have several candidates,
    scored as their `"mean"` or their `"best"`. `human` adds a row that scores each reference
    against its item's others. References that hold timed events are scored as by `score_dense`,
    with its `protocol`, `soda` and `thresholds`.
    """
    design = Design(keys, by, resample_by, Resampling(resamples, confidence, seed))
    if several not in (None, *get_args(Several)):
        raise InputError(f"several must be 'mean' or 'best', not {several!r}")
    alone = human and references is not None and isinstance(systems, Sequence) and not systems
    named = {} if alone else name_runs(systems, runs)
    design.resampling.check(sum(map(len, named.values())))
    given: dict[str, Any] = {"protocol": protocol, "soda": soda, "thresholds": thresholds}
    rules = {name: value for name, value in given.items() if value is not None}
    split = read.split if read else None
    if not rules:
        chosen = design.metrics(metrics)
        try:
            aligned = align(chosen, named, references, read, design.fields, common, bool(several))
        except InputError:
            if not hold_events(references, read):
                raise
        else:
            plan = Plan(chosen, tokenizer, threads, split)
            people = distinct([*named, "Human"])[-1] if human else None
            captions = Captions(plan, aligned, several, people)
            return Comparison(design.find(plan, captions, aligned.items))

    if design.fields or several or human or common or references is None:
        raise InputError(
            "dense videos need references, and take no --several, --human, --common or field. "
            "Groups of them are given in Python, as a mapping from video to group."
        )
    plan = Plan(METRICS if metrics is None else metrics, tokenizer, threads, split)
    videos = Videos(plan, named, references, Rules(**rules), read)
    return Comparison(design.find(plan, videos, Batch(videos.ids, (), ())))


class Design:
    """What is tested, in which groups, and how it is resampled."""

    def __init__(
        self, keys: Keys, by: By | None, resample_by: By | None, resampling: Resampling
    ) -> None:
        listed = keys.split(",") if isinstance(keys, str) else keys
        self._keys = [str(key).strip() for key in listed] if isinstance(listed, Iterable) else []
        if keys is not None and not self._keys:
            raise InputError(f"keys must name one or more scores, such as 'BLEU-4', not {keys!r}")
        self._by, self._units = (
            None if one is None else Grouping(one) for one in (by, resample_by)
        )
        self.resampling = resampling
        self.fields = [one for one in (by, resample_by) if isinstance(one, str)]
        self._signature = "".join(
            f"|{option}:{one if isinstance(one, str) else 'given'}"
            for option, one in (("by", by), ("resample-by", resample_by))
            if one is not None
        )

    def metrics(self, metrics: Metrics) -> Sequence[Metric]:
        """The metrics, less any that are known to give none of the keys."""
        wanted, given = set(map(fold, self._keys)), resolve(metrics)
        outputs = [set(map(fold, (*metric.keys, *metric.details))) for metric in given]
        if wanted and wanted <= set().union(*outputs):
            return [metric for metric, own in zip(given, outputs, strict=True) if own & wanted]
        return given

    def groups(self, items: Batch) -> dict[Any, list[int]]:
        found = _divide(self._by, items)
        return {label: found[label] for label in in_order(found)}

    def find(self, plan: Plan, measured: Captions | Videos, items: Batch) -> Findings:
        related = _divide(self._units, items)
        units = {item: unit for unit, members in enumerate(related.values()) for item in members}

        def lineup(some: list[int] | None = None) -> Lineup:
            own = [units[item] for item in some or range(len(items))] if units else None
            return replace(measured.lineup(some), units=own)

        groups = {label: lineup(some) for label, some in self.groups(items).items()}
        whole = replace(lineup(), groups=groups)
        found = estimate(whole, self.resampling, plan.threads, self._keys, self._signature)
        firsts = {label: next(iter(own.results.values())) for label, own in found.groups.items()}
        review_groups(plan, firsts)
        return found


def _divide(grouping: Grouping | None, items: Batch) -> dict[Any, list[int]]:
    if grouping is None:
        return {}
    grouping.check_size(len(items))
    return grouping.divide(items.ids, items.columns)
