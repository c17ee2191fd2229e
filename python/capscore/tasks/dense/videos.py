"""Lining up each video's predicted events with its references."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from capscore.engine import doubts
from capscore.engine.doubts.references import about_shared_file
from capscore.engine.evidence import Evidence, Survey
from capscore.engine.plan import Plan
from capscore.engine.samples import Found
from capscore.errors import Doubt, InputError
from capscore.readers import pair_ids
from capscore.readers.ids import examples
from capscore.readers.options import ReadOptions
from capscore.tasks.dense import checks, times
from capscore.tasks.dense.checks import MOST_EVENTS
from capscore.tasks.dense.events import Annotation, Event, Videos, listed, read_events


class Video(NamedTuple):
    """A reference video. `references` has its events in each of `files`, which are numbers."""

    id: str
    predicted: list[Event]
    references: list[list[Event]]
    files: list[int]


class Annotations:
    """The references, read once for any number of systems.

    Attributes:
        ids: Those of every reference video, in the files' order.
        doubts: About the references alone.
    """

    def __init__(self, references: Any, options: ReadOptions, plan: Plan) -> None:
        self._source, self._options, self._plan = references, options, plan
        given = [] if references is None else listed(references)
        self._files = [read_events(one, "the references", options, options.split) for one in given]
        checks.check_references(self._files)
        self._videos: dict[str, Video] = {}
        for number, annotation in enumerate(self._files):
            for id_, events in checks.apply_protocol(plan, annotation).videos.items():
                video = self._videos.setdefault(id_, Video(id_, [], [], []))
                video.references.append(events)
                video.files.append(number)
        self.ids = list(self._videos)
        self._evidence, self.doubts = _about_references(plan, self._files)
        for annotation in self._files:
            self.doubts += times.about_reversed(annotation, remarks=False)
        self._submissions: list[tuple[str, Annotation]] = []

    def review_group(self, items: Sequence[int]) -> None:
        """Raise the stops that the sentences of the videos at these positions have."""
        plan, ids = self._plan, [self.ids[item] for item in items]
        evidence, shared = _about_references(plan, [one.select(ids) for one in self._files])
        found = [
            (name, _stops(_about_predictions(plan, submission.select(ids), evidence)))
            for name, submission in self._submissions
        ]
        doubts.review_systems(plan, _stops(shared), found)

    def columns(self, fields: Sequence[str]) -> dict[str, list[Any]]:
        """Each video's value of each field, from the first file that gives it one."""
        columns = {}
        for field in fields:
            values: dict[str, Any] = {}
            for annotation in reversed(self._files):
                values |= {
                    id_: own[field] for id_, own in annotation.fields.items() if field in own
                }
            if not values:
                known = {name for one in self._files for own in one.fields.values() for name in own}
                raise InputError(
                    f"no reference video has a field {field!r}. Choose from "
                    f"{examples(sorted(known), 12) or 'a file with other fields'}, or give groups "
                    "in Python, as a mapping from video to group."
                )
            columns[field] = [values.get(id_) for id_ in self.ids]
        return columns

    def line_up(
        self, system: str, predictions: Videos, complete: bool
    ) -> tuple[list[Video], list[Doubt]]:
        """Every reference video with its predicted events, and the doubts about those."""
        plan = self._plan
        submission = read_events(predictions, "the predictions", self._options)
        found = [
            *about_shared_file(predictions, self._source),
            *checks.check_predictions(submission),
            *self._about_unknown_videos(submission),
            *times.about_reversed(submission, remarks=True),
            *times.about_units(submission, self._files),
            *_about_predictions(plan, submission, self._evidence),
        ]
        self._submissions.append((system, submission))
        predicted = checks.apply_protocol(plan, submission).videos
        videos = [
            video._replace(predicted=predicted.get(id_, [])[:MOST_EVENTS])
            for id_, video in self._videos.items()
        ]
        if complete:
            absent = [id_ for id_ in self.ids if id_ not in submission.videos]
            doubts.require_complete(Found(len(absent), absent[:4]))
        if unpredicted := [video.id for video in videos if not video.predicted]:
            message = (
                f"{len(unpredicted):,} of {len(videos):,} reference videos "
                f"({examples(unpredicted)}) have no predicted event and score 0. Predict them, or "
                "remove them from the references, as --split NAME does for other subsets."
            )
            found.append(Doubt("unpredicted", message))
        return videos, found

    def _about_unknown_videos(self, submission: Annotation) -> list[Doubt]:
        ids, names = list(submission.videos), (submission.name, "the references")
        positions = pair_ids(ids, self.ids, names=names, allow_missing=True)
        unknown = [id_ for id_, position in zip(ids, positions, strict=True) if position < 0]
        if not unknown:
            return []
        message = (
            f"{submission.name}: {len(unknown):,} videos ({examples(unknown)}) are not in the "
            "references and are left out, as in the challenge. Add their references to score them."
        )
        return [Doubt("unknown videos", message)]


def _about_references(
    plan: Plan, files: Sequence[Annotation]
) -> tuple[Evidence | None, list[Doubt]]:
    found = [doubt for annotation in files for doubt in checks.about_protocol(plan, annotation)]
    evidence = checks.evidence_of_references(plan, files)
    return evidence, found + doubts.about_references(plan, evidence)


def _about_predictions(
    plan: Plan, submission: Annotation, references: Evidence | None
) -> list[Doubt]:
    found = list(checks.about_protocol(plan, submission))
    if evidence := checks.evidence_of_predictions(plan, submission):
        found += doubts.about_candidates(plan, Survey(references, evidence), corpus=False)
    return found


def _stops(found: Sequence[Doubt]) -> list[Doubt]:
    return [doubt for doubt in found if doubt.allow]
