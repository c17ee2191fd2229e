"""Lining up each video's predicted events with its references."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from capscore.engine import doubts
from capscore.engine.doubts.references import about_shared_file
from capscore.engine.evidence import Found, Survey
from capscore.engine.plan import Plan
from capscore.errors import Doubt, InputError
from capscore.readers.ids import examples, likely_cause
from capscore.readers.options import ReadOptions
from capscore.tasks.dense import checks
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
        self.doubts: list[Doubt] = []
        self._videos: dict[str, Video] = {}
        for number, annotation in enumerate(self._files):
            self.doubts += checks.apply_protocol(plan, annotation)
            for id_, events in annotation.videos.items():
                video = self._videos.setdefault(id_, Video(id_, [], [], []))
                video.references.append(events)
                video.files.append(number)
        self.ids = list(self._videos)
        self._evidence = checks.evidence_of_references(plan, self._files)
        self.doubts += doubts.about_references(plan, self._evidence)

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

    def line_up(self, predictions: Videos, complete: bool) -> tuple[list[Video], list[Doubt]]:
        """Every reference video with its predicted events, and the doubts about those."""
        plan = self._plan
        submission = read_events(predictions, "the predictions", self._options)
        found = [
            *about_shared_file(predictions, self._source),
            *checks.check_predictions(submission),
            *checks.apply_protocol(plan, submission),
            *self._about_unknown_videos(submission),
        ]
        videos = [
            video._replace(predicted=submission.videos.get(id_, [])[:MOST_EVENTS])
            for id_, video in self._videos.items()
        ]
        checks.check_units(submission.name, [(v.id, v.predicted, v.references) for v in videos])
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
        if evidence := checks.evidence_of_predictions(plan, submission):
            found += doubts.about_candidates(plan, Survey(self._evidence, evidence), corpus=False)
        return videos, found

    def _about_unknown_videos(self, submission: Annotation) -> list[Doubt]:
        unknown = [id_ for id_ in submission.videos if id_ not in self._videos]
        if len(unknown) == len(submission.videos):
            cause = likely_cause(unknown, self.ids)
            advice = (
                f"It looks as if {cause}." if cause else "Check that both are of the same split."
            )
            raise InputError(
                f"no video of {submission.name} ({examples(unknown)}) is in the references "
                f"({examples(self.ids)}). {advice}"
            )
        if not unknown:
            return []
        message = (
            f"{submission.name}: {len(unknown):,} videos ({examples(unknown)}) are not in the "
            "references and are left out, as in the challenge. Add their references to score them."
        )
        return [Doubt("unknown videos", message)]
