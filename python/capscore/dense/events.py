"""Reading timed events."""

import math
import os
from collections.abc import Iterable, Mapping
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias

from capscore.errors import InputError
from capscore.readers.documents import refuse_repeats
from capscore.readers.files import File, read_json
from capscore.readers.ids import canonical, examples, show, spelled_twice
from capscore.readers.options import FilePath, ReadOptions

Videos: TypeAlias = FilePath | Mapping[Any, Any]

_LISTS = (list, tuple)


class Event(NamedTuple):
    start: float
    end: float
    sentence: str


class Annotation(NamedTuple):
    """The events of each video, from one file."""

    name: str
    videos: dict[str, list[Event]]


def by_start(events: Iterable[Event]) -> list[Event]:
    return sorted(events, key=attrgetter("start"))


def read_events(
    given: Videos, name: str, options: ReadOptions, split: str | None = None
) -> Annotation:
    """Read a submission or references in ActivityNet Captions' layouts, or in YouCook2's."""
    document: Any = given
    if isinstance(given, str | os.PathLike):
        name, document = File(os.fspath(given)).name, read_json(given, options)
    for wrapper in "results", "database":
        inner = document.get(wrapper) if isinstance(document, Mapping) else None
        if isinstance(inner, Mapping) and "timestamps" not in inner:
            refuse_repeats(document, name)
            document = inner
    if not isinstance(document, Mapping) or not document:
        raise InputError(
            f"{name}: there are no videos in it. Give an object that maps each video to its "
            "events; `capscore score` takes captions without times."
        )
    refuse_repeats(document, name)
    videos: dict[str, list[Event]] = {}
    for video, entry in _of_split(document, split, name).items():
        if (key := canonical(video)) in videos:
            raise spelled_twice(name, key, video)
        try:
            videos[key] = _events(entry)
        except InputError as error:
            raise InputError(f"{name}, video {show(video)}: {error}") from None
    return Annotation(name, videos)


def _of_split(document: Mapping[Any, Any], split: str | None, name: str) -> Mapping[Any, Any]:
    if split is None:
        return document
    subsets = {
        video: entry["subset"]
        for video, entry in document.items()
        if isinstance(entry, Mapping) and "subset" in entry
    }
    if kept := {video: document[video] for video, own in subsets.items() if own == split}:
        return kept
    known = list(dict.fromkeys(map(str, subsets.values())))
    remedy = f"It has {examples(known)}." if known else "Leave --split out."
    raise InputError(f'{name}: no video has the "subset" {split!r}. {remedy}')


def _events(entry: Any) -> list[Event]:
    if isinstance(entry, Mapping):
        entry = entry.get("annotations", entry)
    if isinstance(entry, list | tuple) and all(isinstance(event, dict) for event in entry):
        times = [event.get("timestamp", event.get("segment")) for event in entry]
        sentences = [event.get("sentence") for event in entry]
    elif (
        isinstance(entry, Mapping)
        and _is_list(entry.get("timestamps"))
        and _is_list(entry.get("sentences"))
    ):
        times, sentences = entry["timestamps"], entry["sentences"]
    else:
        raise InputError(
            'expected a list of {"timestamp": [start, end], "sentence": text}, or an object with '
            'the lists "timestamps" and "sentences".'
        )
    if len(times) != len(sentences):
        raise InputError(
            f"{len(times)} timestamps but {len(sentences)} sentences. Give each event both."
        )
    return list(map(_event, range(1, len(times) + 1), times, sentences))


def _is_list(value: Any) -> bool:
    return isinstance(value, _LISTS) or getattr(value, "ndim", 0) > 0


def _event(number: int, times: Any, sentence: Any) -> Event:
    if not isinstance(sentence, str):
        raise InputError(f'event {number} has no "sentence" that is text. Give it one string.')
    try:
        start, end = map(float, times if _is_list(times) else ())
    except (TypeError, ValueError, OverflowError):
        start = end = math.nan
    if not math.isfinite(end - start):
        raise InputError(f'event {number} has no valid "timestamp". Give [start, end] in seconds.')
    return Event(start, end, sentence)
