"""Dense captioning of images and of 3D scenes: boxes, each with a caption."""

import os
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, Literal, TypeAlias, get_args

from capscore.engine.groups import By
from capscore.engine.lineup import Lineup
from capscore.engine.plan import Allowed, AnyTokenizer, Plan
from capscore.errors import InputError
from capscore.metrics.registry import Metrics
from capscore.readers import ReadOptions
from capscore.readers.options import DEFAULTS
from capscore.result import Result
from capscore.signature import Signature, spell_method
from capscore.tasks.boxes.records import OPTIONS, without_collections
from capscore.tasks.regions import rows
from capscore.tasks.regions.annotations import Annotations
from capscore.tasks.regions.images import measure_images
from capscore.tasks.regions.layouts import glance
from capscore.tasks.regions.scenes import METRICS, THRESHOLDS, Scenes
from capscore.tasks.task import (
    ALONE,
    UNNAMED_TOKENIZER,
    Request,
    Task,
    checked_thresholds,
    given_options,
    refuse_other_options,
    refuse_unused_options,
    score_task,
)

__all__ = ["IMAGES", "SCENES", "Protocol", "score_regions"]

Protocol: TypeAlias = Literal["densecap", "python", "vote2cap", "scan2cap"]


def score_regions(
    predictions: Any,
    references: Any,
    metrics: Metrics = None,
    *,
    protocol: Protocol = "densecap",
    thresholds: Iterable[float] | None = None,
    predicted: str | None = None,
    reference: str | None = None,
    tokenizer: AnyTokenizer | None = None,
    threads: int | None = None,
    read: ReadOptions | None = None,
    allow: Allowed = None,
    complete: bool = False,
    by: By | None = None,
    output: str | os.PathLike[str] | None = None,
    keep: str | Sequence[str] = (),
    details: bool = False,
) -> Result:
    """Score boxes with captions. Each side is files, or maps each image or scene to its rows.

    Under the protocols `"densecap"` and `"python"`, a row is `{"bbox": [x, y, width, height],
    "caption", "score"}`, and the keys are `mAP` and `Detection`. `predicted` and `reference` name
    any other convention of a side's boxes, as for `score_grounding`.

    Under `"vote2cap"` and `"scan2cap"`, a row is `{"box", "caption"}`, where a box is its centre
    and size, or its eight corners. A reference may have several `"captions"`. The keys are each of
    the `metrics` at each of the `thresholds` of IoU, such as `CIDEr@0.5`.

    No protocol tokenizes, unless `tokenizer` names one. The other arguments are those of `score`.
    The items are the images or scenes.
    """
    if protocol not in get_args(Protocol):
        raise InputError(f"protocol must be one of {get_args(Protocol)}, not {protocol!r}")
    task = IMAGES if protocol in IMAGES.protocols else SCENES
    options = given_options(
        protocol=protocol,
        thresholds=thresholds,
        predicted=predicted,
        reference=reference,
        complete=complete,
    )
    refuse_other_options(task, options)
    request = Request(
        {ALONE: [predictions]},
        references,
        metrics=metrics,
        tokenizer=UNNAMED_TOKENIZER if tokenizer is None else tokenizer,
        threads=threads,
        read=read,
        allow=allow,
        options=options,
    )
    return score_task(task, request, by, output, keep, details)


def _plan(request: Request, task: Task, metrics: Metrics, own_tokenizer: str) -> Plan:
    """With the protocol's own tokenizer, unless the caller names one or no metric would use it."""
    named = Plan(metrics, request.tokenizer, request.threads, request.read, request.allow)
    refuse_unused_options(request.read, task.name, OPTIONS)
    if named.columns:
        raise InputError(f"boxes have no field {named.columns[0]!r}. Leave out the metric of it.")
    takes_it = any(one.tokenizer is None and not one.reads_text for one in named.metrics)
    if request.tokenizer is UNNAMED_TOKENIZER and takes_it:
        return Plan(named.metrics, own_tokenizer, request.threads, request.read, request.allow)
    return named


def _protocol(request: Request, task: Task, default: str | None) -> str:
    protocol = request.options.get("protocol", default)
    if protocol not in task.protocols:
        raise InputError(f"{task.name} need --protocol {' or '.join(task.protocols)}.")
    return str(protocol)


def _signed(plan: Plan, protocol: str, request: Request) -> Signature:
    signature = plan.signature.with_setting("regions", protocol)
    for option in "predicted", "reference":
        signature = signature.with_setting(option, request.options.get(option))
    return signature


@without_collections()
def _line_up_images(request: Request) -> Lineup:
    protocol = _protocol(request, IMAGES, "densecap")
    if request.metrics is not None:
        raise InputError(f"--metrics does not apply to {IMAGES.name}, whose mAP rests on METEOR.")
    plan = _plan(request, IMAGES, "meteor", "whitespace")
    found = Annotations(request, plan, 2)
    systems = {
        name: [measure_images(plan, run, found.captions, protocol) for run in runs]
        for name, runs in found.runs.items()
    }
    signature = _signed(plan, protocol, request)
    return Lineup(found.items, systems, signature, unused=found.unused, review=found.review_group)


def _line_up_scenes(request: Request) -> Lineup:
    protocol = _protocol(request, SCENES, None)
    levels = checked_thresholds(request.options.get("thresholds", THRESHOLDS))
    metrics = METRICS if request.metrics is None else request.metrics
    plan = _plan(request, SCENES, metrics, "verbatim")
    found = Annotations(request, plan, 3)
    systems = {
        name: [Scenes(plan, run, found.captions, protocol, levels).measure for run in runs]
        for name, runs in found.runs.items()
    }
    signature = _signed(plan, spell_method(protocol, {"IoU": tuple(levels)}), request)
    return Lineup(found.items, systems, signature, plan.pooled, review=found.review_group)


def _hold_boxes(dimensions: int, references: Any, read: ReadOptions | None) -> bool:
    images = glance(references, "references", read)
    return any(rows.dimensions_of(image.rows[0], "references") == dimensions for image in images)


def _detects(system: Any, read: ReadOptions | None) -> bool:
    """A system that describes the regions that it is given is scored by its captions alone."""
    images = glance(system, "predictions", read)
    return any(rows.are_detections(image.rows, read or DEFAULTS) for image in images)


IMAGES = Task(
    name="regions of images",
    noun="image",
    options=("protocol", "predicted", "reference", "complete"),
    fits=partial(_hold_boxes, 2),
    line_up=_line_up_images,
    fits_system=_detects,
    protocols=("densecap", "python"),
)
SCENES = Task(
    name="objects in 3D scenes",
    noun="scene",
    options=("protocol", "thresholds", "complete"),
    fits=partial(_hold_boxes, 3),
    line_up=_line_up_scenes,
    fits_system=_detects,
    protocols=("vote2cap", "scan2cap"),
)
