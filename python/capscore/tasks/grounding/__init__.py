"""Referring-expression comprehension: one box for each expression."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from capscore._native import Formula, Rows
from capscore.batch import Batch
from capscore.engine import doubts
from capscore.engine.arrays import to_rows
from capscore.engine.doubts.references import about_shared_file
from capscore.engine.groups import By
from capscore.engine.lineup import Lineup, Measure
from capscore.engine.measured import Measured, Series
from capscore.engine.plan import Allowed, Plan
from capscore.engine.samples import Found
from capscore.errors import Doubt, InputError, NamingItems
from capscore.readers import ReadOptions
from capscore.readers.ids import canonical, examples, show, tidy
from capscore.readers.options import DEFAULTS, ROW_ORDER, field_names
from capscore.result import Key, Result
from capscore.signature import Signature, spell_method
from capscore.tasks.boxes import frames
from capscore.tasks.boxes.coordinates import (
    Convention,
    Side,
    as_array,
    check_stated,
    in_one_frame,
    size_of,
)
from capscore.tasks.boxes.frames import Sides
from capscore.tasks.boxes.records import IMAGE_IDS, OPTIONS, is_list
from capscore.tasks.grounding.answers import Style, read_answers, styles_that_parse, unwrapped
from capscore.tasks.grounding.expressions import Expressions, pair
from capscore.tasks.task import (
    ALONE,
    UNNAMED_TOKENIZER,
    Request,
    Task,
    checked_thresholds,
    given_options,
    refuse_unused_options,
    score_task,
)

__all__ = ["ALLOWED", "GROUNDING", "THRESHOLDS", "score_grounding"]

THRESHOLDS = (0.5,)
ALLOWED = ("boxes", "references")
# So many answers that show one fault are no accident.
_TELLING_ANSWERS = 3


def score_grounding(
    boxes: Any,
    references: Any,
    *,
    predicted: str | None = None,
    reference: str | None = None,
    thresholds: Iterable[float] = THRESHOLDS,
    threads: int | None = None,
    read: ReadOptions | None = None,
    allow: Allowed = None,
    complete: bool = False,
    by: By | None = None,
    output: str | os.PathLike[str] | None = None,
    keep: str | Sequence[str] = (),
    details: bool = False,
) -> Result:
    """The share of expressions whose box reaches each of the `thresholds` of IoU: `Accuracy@0.5`.

    Each side is a list, a mapping from ids, or files. An answer is a box, a model's text or a
    record that holds one. None, and a text without a box, are misses.

    `predicted` and `reference` must say how each side writes a box: `"xyxy"`, `"xywh"`, `"cxcywh"`
    or `"yxyx"` in pixels, or as in `"xyxy/1000"` if 1000 spans the image. `predicted` may instead
    name a project, to parse and test as it does: `"lmms-eval"`, `"qwen-vl"`, `"internvl"`,
    `"minigpt-v2"`, `"mdetr"` or `"mattnet"`. If only one side is in pixels, the references need an
    `"image_width"` and an `"image_height"`.

    The other arguments are those of `score`. In `read`, `caption_field` names the answers' field.
    """
    options = given_options(
        predicted=predicted, reference=reference, thresholds=thresholds, complete=complete
    )
    request = Request(
        {ALONE: [boxes]}, references, threads=threads, read=read, allow=allow, options=options
    )
    return score_task(GROUNDING, request, by, output, keep, details)


class _Targets:
    """The reference boxes, against which any number of systems are measured."""

    def __init__(self, request: Request) -> None:
        options = request.options
        self._request, self._read = request, request.read or DEFAULTS
        self._style = Style.named(options.get("predicted"))
        self._convention = Convention.named(options.get("reference"), "reference")
        self._thresholds = checked_thresholds(options.get("thresholds", THRESHOLDS))
        # No caption is scored. The plan checks the settings, and says which stops are lifted.
        self._plan = Plan("length", "ptb", request.threads, request.read, request.allow)
        refuse_unused_options(request.read, GROUNDING.name, OPTIONS)
        is_for_text = request.metrics is not None or request.tokenizer is not UNNAMED_TOKENIZER
        if is_for_text or set(self._plan.allowed) - set(ALLOWED):
            raise InputError(
                "no text is scored for referring expressions. Leave out --metrics, --tokenizer, "
                f"and any --allow but {' or '.join(ALLOWED)}."
            )

        self._listed = listed = Expressions(request.references, "references", self._read)
        if listed.stated:
            check_stated(listed.stated, self._convention, listed.name)
        ids = next(iter(listed.distinct_ids().values()), None)
        self._ids = range(len(listed.rows)) if ids is None else list(map(tidy, ids))
        with NamingItems(self._ids, listed.name):
            numbers = as_array(list(map(unwrapped, listed.values)), 4)
        counts = np.ones(len(numbers), dtype=np.intp)
        self._boxes = Side(listed.name, numbers, self._convention.order, counts)
        self._sizes = np.array(list(map(size_of, listed.rows)))
        self._runs: list[tuple[str, Sides]] = []

    def lineup(self) -> Lineup:
        request, listed = self._request, self._listed
        systems: dict[str, list[Measure]] = {name: [] for name in request.systems}
        found = []
        for name, runs in request.systems.items():
            for run in runs:
                sides, own = self._line_up(name, run)
                self._runs.append((name, sides))
                found.append((name, [*own, *_about_boxes(sides)]))
                systems[name].append(partial(_measure, self._ids, *self._score(sides)))
        shared = frames.about_reversed(self._boxes, self._ids, "reference")
        doubts.review_systems(self._plan, shared, found)

        settings = {"IoU": tuple(self._thresholds)}
        settings |= {option: request.options[option] for option in ("predicted", "reference")}
        signature = Signature().with_methods([spell_method("grounding", dict(settings))])
        signature = signature.with_setting("allow", ",".join(self._plan.allowed) or None)
        items = Batch(self._ids, (), (), {field: self._column(field) for field in request.fields})
        images = next(iter(listed.filled(IMAGE_IDS).values()), [])
        units = list(map(canonical, images))
        share_images = len(set(units)) < len(units)
        return Lineup(
            items, systems, signature, review=self._review, units=units if share_images else None
        )

    def _column(self, field: str) -> list[Any]:
        column = self._listed.column(field)
        if all(value is None for value in column):
            raise InputError(
                f"{self._listed.name}: there is no field {field!r}. Give the references as records "
                "that have it, or give groups in Python, as a list or a mapping from id to group."
            )
        return column

    def _review(self, items: Sequence[int]) -> None:
        """Raise the stops that the expressions at these positions have."""
        stops = [
            (name, [doubt for doubt in _about_boxes(sides.select(items)) if doubt.allow])
            for name, sides in self._runs
        ]
        doubts.review_systems(self._plan, [], stops)

    def _line_up(self, system: str, source: Any) -> tuple[Sides, list[Doubt]]:
        style, ids = self._style, self._ids
        listed = Expressions(source, "predictions", self._read)
        if listed.stated:
            check_stated(listed.stated, style.convention, listed.name)
        named = set(field_names(self._read.id_field)) - {ROW_ORDER}
        if named and named.isdisjoint([*listed.ids, *self._listed.ids]):
            raise InputError(f"no input has a field {self._read.id_field!r}. Check --id-field.")
        places = pair(listed, self._listed)
        rows = self._row_of_each(listed, places)
        if "complete" in self._request.options:
            absent = [id_ for item, id_ in enumerate(ids) if item not in rows]
            about = doubts.about_system(system) if system else ""
            doubts.require_complete(Found(len(absent), absent[:4]), source=about)

        answers = [listed.values[rows[item]] if item in rows else None for item in range(len(ids))]
        with NamingItems(ids, listed.name):
            numbers, counts = read_answers(answers, style)
        found = list(_about_misses(listed.name, ids, answers, counts))
        if listed.field == self._listed.field:
            found += about_shared_file(source, self._request.references)

        sizes = self._sizes.copy()
        for item in np.flatnonzero(np.isnan(sizes[:, 0])).tolist():
            if item in rows:
                sizes[item] = size_of(listed.rows[rows[item]])
        boxes = Side(listed.name, numbers, style.convention.order, counts)
        spans = style.convention.span, self._convention.span
        boxes, references, sizes = in_one_frame(boxes, self._boxes, spans, sizes, ids)
        sides = Sides(boxes, references, ids, sizes)
        if listed.has_rivals and _are_copies(sides):
            message = (
                f"{listed.name}: the boxes in {listed.field!r} are the references themselves. Name "
                "the field that holds the model's with --caption-field."
            )
            found.append(Doubt("copied", message, "references"))
        return sides, found

    def _row_of_each(self, listed: Expressions, places: Sequence[int]) -> dict[int, int]:
        """By expression, the row that answers it. A distributed sampler may repeat a few."""
        rows: dict[int, int] = {}
        for row, item in enumerate(places):
            first = rows.setdefault(item, row)
            if first != row and repr(listed.values[first]) != repr(listed.values[row]):
                raise InputError(
                    f"{listed.name}: {show(self._ids[item])} has two different answers. Keep one, "
                    "or give each expression a reference of its own."
                )
        return rows

    def _score(self, sides: Sides) -> tuple[list[Key], Rows]:
        style, references = self._style, sides.references.native()

        def best_overlaps(depth: int, overlap: str) -> Any:
            predictions = _first(sides.predictions, depth).native()
            return references.closest(predictions, overlap, self._plan.threads)[1]

        columns = {}
        for depth in style.depths:
            overlaps = best_overlaps(depth, style.overlap)
            for level in self._thresholds:
                name = "Accuracy" if depth == 1 else f"Top-{depth}"
                columns[Key(f"{name}@{level:g}")] = style.passes(overlaps, level)
        columns[Key("IoU", detail=True)] = best_overlaps(1, "IoU")
        return list(columns), to_rows(np.column_stack(list(columns.values())))


def _first(side: Side, depth: int) -> Side:
    """Each item's first boxes."""
    ranks = np.arange(len(side.numbers)) - (np.cumsum(side.counts) - side.counts)[side.owners]
    return side._replace(numbers=side.numbers[ranks < depth], counts=np.minimum(side.counts, depth))


def _are_copies(sides: Sides) -> bool:
    return len(sides.ids) >= _TELLING_ANSWERS and bool((sides.closest()[1] > 1 - 1e-9).all())


def _about_boxes(sides: Sides) -> list[Doubt]:
    best = sides._replace(predictions=_first(sides.predictions, 1))
    reversed_ = frames.about_reversed(best.predictions, best.ids, "predicted")
    return [*reversed_, *frames.about_frames(best)]


def _about_misses(
    name: str, ids: Sequence[Any], answers: list[Any], counts: Any
) -> Iterator[Doubt]:
    missed = {item: unwrapped(answers[item]) for item in np.flatnonzero(counts == 0).tolist()}
    texts = {item: answer for item, answer in missed.items() if isinstance(answer, str) and answer}
    if absent := [ids[item] for item in missed if item not in texts]:
        yield Doubt(
            "unanswered",
            f"{name}: {len(absent):,} of {len(ids):,} expressions ({examples(absent)}) have no "
            "answer, and count as misses.",
        )
    if not texts:
        return
    fault = (
        f"{name}: {len(texts):,} of {len(ids):,} answers ({examples(ids[item] for item in texts)}) "
        f"do not parse as a box, such as {show(next(iter(texts.values())))}"
    )
    is_widespread = len(texts) >= _TELLING_ANSWERS and len(texts) > 9 * np.count_nonzero(counts)
    others = list(styles_that_parse(list(texts.values()))) if is_widespread else []
    if others:
        message = f"{fault}. They are written as --predicted {' or '.join(others)} would read them."
        yield Doubt("unparsed", message, "boxes")
    else:
        yield Doubt("unparsed", f"{fault}, and count as misses.")


def _measure(
    ids: Sequence[Any], keys: list[Key], rows: Rows, items: Sequence[int] | None
) -> Measured:
    if items is not None:
        ids, rows = [ids[item] for item in items], rows.select(items)
    return Measured(ids, [Series(keys, Formula.mean(len(keys)), rows)])


def _hold_bare_boxes(references: Any, read: ReadOptions | None) -> bool:
    """Records with a box may be those of captions, so only the option `predicted` tells them."""
    if not (isinstance(references, Mapping) or is_list(references)):
        return False
    values = references.values() if isinstance(references, Mapping) else references
    first: Any = next(iter(values), None)
    return is_list(first) and len(first) == 4 and all(isinstance(one, Real) for one in first)


GROUNDING = Task(
    name="referring expressions",
    noun="expression",
    options=("predicted", "reference", "thresholds", "complete"),
    fits=_hold_bare_boxes,
    line_up=lambda request: _Targets(request).lineup(),
)
