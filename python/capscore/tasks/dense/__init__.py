"""Dense video captioning: timed events, each with a sentence."""

import os
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from capscore.batch import Batch
from capscore.engine import doubts
from capscore.engine.groups import By
from capscore.engine.lineup import Lineup
from capscore.engine.plan import Allowed, AnyTokenizer, Plan
from capscore.errors import InputError
from capscore.metrics.registry import Metrics
from capscore.readers import ReadOptions
from capscore.readers.options import DEFAULTS
from capscore.result import Result
from capscore.tasks.dense.events import Videos, hold_events
from capscore.tasks.dense.scoring import METRICS, THRESHOLDS, Protocol, Rules, measure_videos
from capscore.tasks.dense.soda import Soda, meteor_of
from capscore.tasks.dense.videos import Annotations
from capscore.tasks.task import ALONE, Request, Task, refuse_unused_options, score_task

__all__ = ["DENSE", "score_dense"]


def score_dense(
    predictions: Videos,
    references: Videos | Sequence[Videos],
    metrics: Metrics = None,
    *,
    protocol: Protocol = "2018",
    soda: Soda = "best",
    thresholds: Iterable[float] = THRESHOLDS,
    tokenizer: AnyTokenizer = "ptb",
    threads: int | None = None,
    read: ReadOptions | None = None,
    allow: Allowed = None,
    complete: bool = False,
    by: By | None = None,
    output: str | os.PathLike[str] | None = None,
    keep: str | Sequence[str] = (),
    details: bool = False,
) -> Result:
    """Score timed events in videos, as the ActivityNet Captions challenge does.

    `predictions` and each of `references` is a path or a mapping in the challenge's layout. The
    default `metrics` are BLEU, METEOR, ROUGE-L and CIDEr. Each is averaged over the videos and the
    `thresholds` of temporal overlap, as are detection `Precision` and `Recall`. The result also has
    `Coverage`, `Paragraph-` scores and, with METEOR, `SODA_c`. Its items are the reference videos,
    and its details include each threshold's scores, such as `METEOR@0.5`.

    `protocol` is the year of the challenge's script. `soda` says what SODA_c makes of several
    reference files: each video's `"best"`, or as SODA's program does by default (`"merged"`), in
    PDVC (`"pdvc"`) or with its flag `"multi-reference"`. Those three skip unpredicted videos.

    The other arguments are those of `score`. Fields are those of a video in the references.
    """
    options = {"protocol": protocol, "soda": soda, "thresholds": thresholds, "complete": complete}
    request = Request(
        {ALONE: [predictions]},
        references,
        metrics=metrics,
        tokenizer=tokenizer,
        threads=threads,
        read=read,
        allow=allow,
        options=options,
    )
    return score_task(DENSE, request, by, output, keep, details)


def _line_up(request: Request) -> Lineup:
    options: dict[str, Any] = dict(request.options)
    complete = options.pop("complete", False)
    rules = Rules(**options)
    refuse_unused_options(request.read, DENSE.name, used=("encoding", "split"))
    metrics = METRICS if request.metrics is None else request.metrics
    plan = Plan(metrics, request.tokenizer, request.threads, request.read, request.allow)
    if plan.columns:
        raise InputError(f"events have no field {plan.columns[0]!r}. Leave out the metric of it.")
    if rules.soda != "best" and not meteor_of(plan):
        raise InputError("--soda is for SODA_c, which needs METEOR. Add it, or leave --soda out.")

    annotations = Annotations(request.references, request.read or DEFAULTS, plan)
    systems, found = {}, []
    for name, runs in request.systems.items():
        lined_up = [annotations.line_up(name, predictions, complete) for predictions in runs]
        systems[name] = [partial(measure_videos, plan, videos, rules) for videos, _ in lined_up]
        found += [(name, own) for _, own in lined_up]
    doubts.review_systems(plan, annotations.doubts, found)
    items = Batch(annotations.ids, (), (), annotations.columns(request.fields))
    return Lineup(items, systems, rules.sign(plan), plan.pooled, review=annotations.review_group)


DENSE = Task(
    name="timed events",
    noun="video",
    options=("protocol", "soda", "thresholds", "complete"),
    fits=hold_events,
    line_up=_line_up,
)
