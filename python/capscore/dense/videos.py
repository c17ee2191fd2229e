"""Lining up each video's predicted events with its references."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from capscore.dense.events import Annotation, Event, Videos, read_events
from capscore.engine import Plan
from capscore.errors import InputError, warn
from capscore.readers.ids import examples, likely_cause, show
from capscore.readers.options import DEFAULTS, ReadOptions

MOST_EVENTS = 1000
_LONGEST_SENTENCE = 100_000


class Video(NamedTuple):
    """A reference video. `references` has its events in each of `files`, which are numbers."""

    id: str
    predicted: list[Event]
    references: list[list[Event]]
    files: list[int]


def load_videos(
    predictions: Videos,
    references: Videos | Sequence[Videos],
    options: ReadOptions,
    plan: Plan,
) -> list[Video]:
    """Every reference video, in the files' order. For `ptb`, only ASCII characters stay."""
    if plan.columns:
        raise InputError(f"events have no field {plan.columns[0]!r}. Leave out the metric of it.")
    ours = read_events(predictions, "the predictions", options)
    theirs = [
        read_events(one, "the references", options, options.split) for one in _listed(references)
    ]
    if not theirs:
        raise InputError("no references were given. Pass one file or several.")
    for annotation in (ours, *theirs):
        _check(annotation, is_reference=annotation is not ours)
        if plan.tokenizer.name == "ptb":
            _keep_ascii(annotation)
    videos: dict[str, Video] = {}
    for file, annotation in enumerate(theirs):
        for id_, events in annotation.videos.items():
            if id_ not in videos:
                videos[id_] = Video(id_, ours.videos.get(id_, [])[:MOST_EVENTS], [], [])
            videos[id_].references.append(events)
            videos[id_].files.append(file)
    _check_coverage(ours, videos)
    return list(videos.values())


def _listed(references: Any) -> Sequence[Videos]:
    return references if isinstance(references, list | tuple) else [references]


def hold_events(references: Any, options: ReadOptions | None) -> bool:
    """Whether these are references for dense video."""
    try:
        first = [read_events(one, "", options or DEFAULTS) for one in _listed(references)[:1]]
    except InputError:
        return False
    return any(any(annotation.videos.values()) for annotation in first)


def _check(annotation: Annotation, *, is_reference: bool) -> None:
    name, videos = annotation
    for id_, events in videos.items():
        if is_reference and not 0 < len(events) <= MOST_EVENTS:
            raise InputError(
                f"{name}, video {show(id_)} has {len(events):,} events. A reference video must "
                f"have from 1 to {MOST_EVENTS:,}, the limit."
            )
        if any(len(event.sentence) > _LONGEST_SENTENCE for event in events):
            raise InputError(
                f"{name}, video {show(id_)} has a sentence of over {_LONGEST_SENTENCE:,} "
                "characters, the limit. Shorten it."
            )
    if is_reference:
        return
    if crowded := [id_ for id_, events in videos.items() if len(events) > MOST_EVENTS]:
        warn(
            f"{name}: only the first {MOST_EVENTS:,} events of a video count, and "
            f"{len(crowded):,} videos have more ({examples(crowded)}). Put the best ones first."
        )
    if backward := [id_ for id_, events in videos.items() if any(e.end < e.start for e in events)]:
        warn(
            f"{name}: {len(backward):,} videos ({examples(backward)}) have events that end before "
            "they start, and so match nothing. Give [start, end] in seconds."
        )


def _keep_ascii(annotation: Annotation) -> None:
    foreign = re.compile(r"[^\x00-\x7f]")
    lost = size = 0
    for events in annotation.videos.values():
        for place, event in enumerate(events):
            size += len(event.sentence)
            if not event.sentence.isascii():
                sentence, count = foreign.subn(" ", event.sentence)
                events[place] = event._replace(sentence=sentence)
                lost += count
    if lost > 20 + size / 100:
        warn(
            f"{annotation.name}: the challenge's protocol removes characters outside ASCII, here "
            f"{lost / size:.0%} of the text. Choose --tokenizer char or spacy:LANG to keep them."
        )


def _check_coverage(ours: Annotation, videos: dict[str, Video]) -> None:
    unknown = [id_ for id_ in ours.videos if id_ not in videos]
    if len(unknown) == len(ours.videos):
        cause = likely_cause(unknown, list(videos))
        raise InputError(
            f"no video of {ours.name} ({examples(unknown)}) is in the references "
            f"({examples(videos)}). "
            + (f"It looks as if {cause}." if cause else "Check that both are of the same split.")
        )
    if unknown:
        warn(
            f"{ours.name}: {len(unknown):,} videos ({examples(unknown)}) are not in the references "
            "and are left out, as in the challenge. Add their references to score them."
        )
    if missing := [video.id for video in videos.values() if not video.predicted]:
        warn(
            f"{len(missing):,} of {len(videos):,} reference videos ({examples(missing)}) have no "
            "predicted event and score 0. Predict them, or remove them from the references, as "
            "--split NAME does for other subsets."
        )
