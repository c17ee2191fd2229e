"""Lining up each system's predictions with the references, and the doubts about both."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, compress, repeat
from typing import Any, NamedTuple

import numpy as np

from capscore._native import Text
from capscore.batch import Batch, Given
from capscore.engine import doubts, evidence
from capscore.engine.doubts.references import about_shared_file
from capscore.engine.doubts.remarks import sign_of_raw_text
from capscore.engine.encoded import Encoded
from capscore.engine.evidence import Evidence, Survey
from capscore.engine.plan import Plan
from capscore.engine.samples import Found
from capscore.errors import Doubt, InputError, NamingItems
from capscore.readers import pair_ids
from capscore.readers.ids import examples
from capscore.readers.options import DEFAULTS
from capscore.tasks.boxes import frames
from capscore.tasks.boxes.coordinates import Convention, in_one_frame, size_of
from capscore.tasks.boxes.frames import CLOSE, LONGER_SIDE, LOOSE, Sides
from capscore.tasks.regions import rows
from capscore.tasks.regions.layouts import Image, Listing
from capscore.tasks.task import Request

# Rounding can take a box a few pixels past its image's edge.
_MARGIN = 1.02
# In one frame, the outermost boxes of two sides mostly end within this share of each other.
_SAME_REACH = 0.08


class Run(NamedTuple):
    """One run of a system, on the items that are scored.

    Attributes:
        sides: Its boxes and the references', in one frame.
        captions: One for each of its boxes.
        scores: One for each of its boxes.
        turns: For each item, its place in the run's own input. That order settles equal scores.
    """

    sides: Sides
    captions: list[str]
    scores: Any
    turns: list[int]


class _Submission(NamedTuple):
    """A run as it was read, with the doubts so far."""

    system: str
    source: Any
    name: str
    images: dict[str, Image]
    found: list[Doubt]


class Annotations:
    """Reads the references and every system, and decides the doubts about them all.

    Attributes:
        items: The images that any system has predictions for, or else all the scenes.
        unused: How many reference images are left out.
        captions: Those of each reference box.
        runs: By system.
    """

    def __init__(self, request: Request, plan: Plan, dimensions: int) -> None:
        self._request, self._plan, self._dimensions = request, plan, dimensions
        self._options = request.read or DEFAULTS
        self._noun = "image" if dimensions == 2 else "scene"
        self._predicted, self._reference = (
            Convention.named(request.options[option], option) if option in request.options else None
            for option in ("predicted", "reference")
        )
        self._listing = listing = Listing(request.references, "references", self._options)
        self._known = self._described(listing)
        self._has_named_id = listing.has_named_id
        submissions = [
            self._submit(system, run) for system, runs in request.systems.items() for run in runs
        ]
        if self._options.id_field and not self._has_named_id:
            raise InputError(f"no input has a field {self._options.id_field!r}. Check --id-field.")

        self._keys = self._scored(submissions)
        self.unused = len(self._known) - len(self._keys)
        self._images = [self._known[key] for key in self._keys]
        self._ids = [image.id for image in self._images]
        self._boxes, self.captions = self._read_references()
        self.runs: dict[str, list[Run]] = {system: [] for system in request.systems}
        for submission in submissions:
            self.runs[submission.system].append(self._line_up(submission))
        columns = {field: listing.column(field, self._keys) for field in request.fields}
        self.items = Batch(self._ids, (), (), columns)

        shared, found = self._doubts(range(len(self._ids)))
        for (_, own), submission in zip(found, submissions, strict=True):
            own += submission.found
        doubts.review_systems(plan, shared, found)
        del self._listing, self._known, self._images  # Their rows take most of the memory.

    def _described(self, listing: Listing) -> dict[str, Image]:
        """The images that have references. A scene may have boxes and yet no description."""
        images = {key: image for key, image in listing.images.items() if image.rows}
        self._check_dimensions(listing.name, list(images.values()), "references")
        if self._dimensions == 2:
            return images
        scenes = {key: one for key, one in images.items() if rows.is_described(one, self._options)}
        return scenes or images  # Without any, reading them says what is wrong.

    def _scored(self, submissions: Sequence[_Submission]) -> list[str]:
        """The programs for images skip one without predictions. Those for scenes do not."""
        if self._dimensions == 3:
            return list(self._known)
        return [key for key in self._known if any(key in one.images for one in submissions)]

    def _check_dimensions(self, name: str, images: Sequence[Image], side: str) -> None:
        if not images:
            raise InputError(f"there are no boxes in {name}. Give at least one.")
        first = images[0].rows[0]
        found = rows.dimensions_of(first, side) if isinstance(first, dict) else None
        if found not in (None, self._dimensions):
            choices = "densecap or python" if found == 2 else "vote2cap or scan2cap"
            raise InputError(
                f"the boxes in {name} are in {found} dimensions. If that is meant, choose "
                f"--protocol {choices}."
            )

    def _read_references(self) -> rows.Described:
        name = self._listing.name
        if self._dimensions == 3:
            return rows.read_objects(name, self._images, self._options)
        return rows.read_regions(name, self._images, self._reference, self._options)

    def _submit(self, system: str, source: Any) -> _Submission:
        listing, noun = Listing(source, "predictions", self._options), self._noun
        self._has_named_id |= listing.has_named_id
        name, (images, others) = listing.name, rows.with_results(list(listing.images.values()))
        found = []
        if others:
            message = f'{name}: {others:,} rows have no "pred_result", and are no predictions.'
            found.append(Doubt("no result", message))
        ids, known = ([one.id for one in own] for own in (images, self._known.values()))
        places = pair_ids(ids, known, names=(name, self._listing.name), allow_missing=True)
        if unknown := [id_ for id_, place in zip(ids, places, strict=True) if place < 0]:
            message = (
                f"{name}: {len(unknown):,} {noun}s ({examples(unknown)}) have no references and "
                "are left out. Add their references to score them."
            )
            found.append(Doubt("unknown", message))
        paired = zip(listing.images, images, strict=True)
        kept = {key: image for key, image in paired if key in self._known}
        if self._dimensions == 2:
            kept = {key: image for key, image in kept.items() if image.rows}
            self._check_dimensions(name, list(kept.values()), "predictions")
        if "complete" in self._request.options:
            absent = [image.id for key, image in self._known.items() if key not in kept]
            about = doubts.about_system(system) if system else ""
            doubts.require_complete(Found(len(absent), absent[:4]), source=about)
        return _Submission(system, source, name, kept, [*found, *self._about_unpredicted(kept)])

    def _about_unpredicted(self, predicted: dict[str, Image]) -> Iterator[Doubt]:
        with_rows = {key for key, image in predicted.items() if image.rows}
        ids = [image.id for key, image in self._known.items() if key not in with_rows]
        effect = "Their objects count as missed."
        if self._dimensions == 2:
            effect = (
                "As in the protocol's own program they are left out, so their regions do not "
                "count as missed. --complete refuses that."
            )
        if ids:
            yield Doubt(
                "unpredicted",
                f"{len(ids):,} of {len(self._known):,} reference {self._noun}s ({examples(ids)}) "
                f"have no predictions. {effect}",
            )

    def _line_up(self, submission: _Submission) -> Run:
        name, found = submission.name, submission.found
        images = [submission.images.get(key, Image(key, [], {})) for key in self._keys]
        boxes, captions, scores, is_grit = rows.read_predictions(
            name, images, self._dimensions, self._predicted, self._options
        )
        if scores is None and self._dimensions == 2:
            message = (
                f'{name}: no prediction has a "score", so they are ranked in the order given. '
                "Add each one's confidence, on which mAP depends."
            )
            found.append(Doubt("no scores", message))
        if captions == list(chain.from_iterable(self.captions)):
            found += about_shared_file(submission.source, self._request.references)

        sizes = np.array(list(map(_size, self._images, images)))
        spans = self._predicted and self._predicted.span, self._reference and self._reference.span
        boxes, references, sizes = in_one_frame(boxes, self._boxes, spans, sizes, self._ids)
        sides = Sides(boxes, references, self._ids, sizes)
        if is_grit and self._dimensions == 2 and self._predicted is None:
            sides = _out_of_grit_frame(sides, found)
        places = {key: place for place, key in enumerate(submission.images)}
        turns = [places.get(key, 0) for key in self._keys]
        return Run(sides, captions, np.ones(len(captions)) if scores is None else scores, turns)

    def review_group(self, items: Sequence[int]) -> None:
        """Raise the stops that the items at these positions have."""
        shared, found = self._doubts(items)
        stops = [(system, [one for one in own if one.allow]) for system, own in found]
        doubts.review_systems(self._plan, [one for one in shared if one.allow], stops)

    def _doubts(self, items: Sequence[int]) -> tuple[list[Doubt], list[tuple[str, list[Doubt]]]]:
        """About the boxes and captions of some items: of the references, and of each run."""
        ids, boxes = [self._ids[item] for item in items], self._boxes.select(items)
        lists = self._boxes.of_items(self.captions, items)
        references = self._evidence(lists, _repeated(ids, boxes.counts), boxes.name)
        shared = [
            *frames.about_reversed(boxes, ids, "reference"),
            *map(self._reworded, doubts.about_references(self._plan, references)),
        ]
        found = [
            (system, list(self._about_run(run, items, references)))
            for system, runs in self.runs.items()
            for run in runs
        ]
        return shared, found

    def _evidence(self, lists: list[list[str]], ids: list[Any], name: str) -> Evidence | None:
        """Each box's references are an item, under the id of its image or scene."""
        named = list(compress(ids, lists))
        if not (named and self._plan.needs_references):
            return None
        lists = list(filter(None, lists))
        if self._dimensions == 3:
            lists = [list(map(_without_ends, own)) for own in lists]
        with NamingItems(named, name):
            encoded = Encoded([], Text(lists), Given(named, (), {}))
        return evidence.evidence_of_references(self._plan, encoded)

    def _about_run(
        self, run: Run, items: Sequence[int], references: Evidence | None
    ) -> Iterator[Doubt]:
        plan, sides = self._plan, run.sides.select(items)
        yield from frames.about_reversed(sides.predictions, sides.ids, "predicted")
        yield from frames.about_frames(sides)
        captions = run.sides.predictions.of_items(run.captions, items)
        if not captions:
            return
        if self._dimensions == 3:
            captions = list(map(_without_ends, captions))
        ids = _repeated(sides.ids, sides.predictions.counts)
        if empty := [id_ for id_, text in zip(ids, captions, strict=True) if not text.strip()]:
            yield Doubt(
                "empty candidates",
                f"{len(empty):,} of {len(ids):,} predicted captions are empty (items "
                f"{examples(dict.fromkeys(empty))}). Check how they were generated or exported.",
            )
        with NamingItems(ids, sides.predictions.name):
            encoded = Encoded([], Text.of_candidates(captions), Given(ids, (), {}))
        candidates = evidence.evidence_of_candidates_alone(plan, encoded)
        yield from doubts.about_candidates(plan, Survey(references, candidates), corpus=False)
        is_as_given = any(one.name in ("verbatim", "whitespace") for one in plan.tokenizers)
        sign = sign_of_raw_text(references, candidates) if references and is_as_given else ""
        # METEOR, on which mAP rests, ignores capitals but counts a full stop as a word.
        if sign and (self._dimensions == 3 or "full stops" in sign):
            yield Doubt(
                "raw",
                f"{sign}, but the protocol takes text as tokenized already: 'Dog.' does not match "
                "'dog'. Tokenize it as the references are, or add --tokenizer ptb.",
            )

    def _reworded(self, doubt: Doubt) -> Doubt:
        """mAP has no other metric to offer."""
        if doubt.kind != "language" or self._dimensions == 3:
            return doubt
        return doubt._replace(
            message="the references do not look like English, but mAP rests on METEOR, which can "
            "use only English stems and synonyms. Detection does not depend on the captions."
        )


def _repeated(ids: Sequence[Any], counts: Any) -> list[Any]:
    return list(chain.from_iterable(map(repeat, ids, counts.tolist())))


def _without_ends(caption: str) -> str:
    """A 3D caption without the words that the programs put around it."""
    return re.sub(r"^\s*sos(?:\s+|$)|(?:^|\s)eos\s*$", "", caption)


def _size(*images: Image) -> tuple[float, float]:
    """An image's size, as the first side to give one has it."""
    sizes = (size_of(own) for one in images for own in (one.fields, *one.rows[:1]))
    return next((size for size in sizes if size[0] > 0), (np.nan, np.nan))


def _out_of_grit_frame(sides: Sides, found: list[Doubt]) -> Sides:
    """GRiT's boxes, brought back to the images' own pixels. A doubt is added to those `found`."""
    predictions = sides.predictions
    longer = np.tile(sides.sizes.max(axis=1, keepdims=True), 2)
    is_unknown = np.isnan(longer[:, 0]) & (predictions.counts > 0)
    numbers = predictions.scaled(np.nan_to_num(longer, nan=LONGER_SIDE), LONGER_SIDE).numbers
    # GRiT's boxes have 32 bits. What lies beyond them is the rounding of scaling there and back.
    numbers = numbers.astype(np.float32).astype(np.float64)
    mended = sides._replace(predictions=predictions._replace(numbers=numbers))
    if _are_scaled_already(sides, mended):
        return sides
    unknown = sides.select(np.flatnonzero(is_unknown).tolist())
    if unknown.ids and not _share_a_frame(unknown):
        message = (
            f"{predictions.name}: the layout is GRiT's, whose boxes are scaled so that an image's "
            f"longer side is {LONGER_SIDE}. To scale them back, give references with each image's "
            f'"width" and "height". There are none for images {examples(unknown.ids)}. If the '
            "boxes are in the references' frame already, add --predicted xywh."
        )
        found.append(Doubt("frame of GRiT", message, "boxes"))
    return mended


def _are_scaled_already(given: Sides, mended: Sides) -> bool:
    """Whether boxes in GRiT's layout are too large for its frame, or fit better as they are."""
    is_larger = frames.reach(given.predictions).max(axis=1) > LONGER_SIDE * _MARGIN
    could_be = given.sizes.max(axis=1) > LONGER_SIDE * _MARGIN
    if 2 * (is_larger & could_be).sum() > (could_be & (given.predictions.counts > 0)).sum():
        return True
    given, mended = given.sample(), mended.sample()
    if given.fit_far_better(mended, CLOSE):
        return True
    found, rival = given.fitting(), mended.fitting()
    return any(frames.exceeds(found[level], rival[level]) for level in (CLOSE, LOOSE))


def _share_a_frame(sides: Sides) -> bool:
    """Whether GRiT's boxes need no scaling, since one side was brought to the other's frame."""
    ours, theirs = (frames.reach(one).max(axis=1) for one in (sides.predictions, sides.references))
    if ours.max() <= LONGER_SIDE * _MARGIN < theirs.max():
        return False
    return bool(np.median(np.abs(ours - theirs) - _SAME_REACH * theirs) <= 0)
