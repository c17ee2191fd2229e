"""Times that cannot be meant as they are given."""

from collections.abc import Iterator, Mapping, Sequence
from numbers import Real
from statistics import median, quantiles

from capscore.errors import Doubt
from capscore.readers.ids import examples
from capscore.tasks.dense.events import Annotation

# Where a length stands for the end, a quarter of the events or more are reversed. In ActivityNet's
# own files, a few in ten thousand are.
_WIDESPREAD = 0.15
# The last events of two sides seldom end this many times apart, and frames outnumber seconds more.
_OTHER_UNIT = 5
# One or two videos can be that far apart by chance, but not as far as milliseconds are.
_TELLING_VIDEOS, _OTHER_UNIT_OF_FEW = 3, 100
# This many videos can show that two sides keep one proportion, as at two frames a second.
_MANY_VIDEOS = 10
_IN_PROPORTION = 0.25
_FEWEST_FRAMES_A_SECOND, _FEWEST_FRAMES_IN_REFERENCES = 1.8, 8


def about_reversed(annotation: Annotation, *, remarks: bool) -> Iterator[Doubt]:
    """Events that end before they start. Unless it `remarks`, only a stop is given."""
    name, videos = annotation.name, annotation.videos
    owners = [id_ for id_, events in videos.items() for one in events if one.end < one.start]
    events, ids = sum(map(len, videos.values())), list(dict.fromkeys(owners))
    if len(owners) > 1 and len(owners) >= _WIDESPREAD * events:
        yield Doubt(
            "reversed",
            f"{name}: {len(owners):,} of {events:,} events end before they start (videos "
            f"{examples(ids)}). If the second number is a length, add the start to it: give "
            "[start, end] in seconds.",
            "times",
        )
    elif owners and remarks:
        yield Doubt(
            "reversed",
            f"{name}: {len(ids):,} videos ({examples(ids)}) have events that end before they "
            "start, and so match nothing. Give [start, end] in seconds.",
        )


def about_units(submission: Annotation, files: Sequence[Annotation]) -> Iterator[Doubt]:
    """Whether the two sides count time differently."""
    theirs, lengths = _last_ends(files), _lengths(files)
    ours = {id_: end for id_, end in _last_ends([submission]).items() if id_ in theirs}
    ratios = {id_: end / theirs[id_] for id_, end in ours.items()}
    odd = (
        _far_apart(ratios, ours)
        or _in_proportion(ours, {**theirs, **lengths})
        or _in_hundredths(ours, {**theirs, **lengths})
    )
    if odd:
        yield Doubt(
            "unit",
            f"{submission.name}: the events' times are about "
            f"{median(ratios[id_] for id_ in odd):.3g} times those of the references (videos "
            f"{examples(odd)}), so they are in another unit, such as milliseconds, frames or "
            "fractions of the video. Give both sides in seconds.",
            "times",
        )


def _last_ends(files: Sequence[Annotation]) -> dict[str, float]:
    ends: dict[str, float] = {}
    for annotation in files:
        for id_, events in annotation.videos.items():
            last = max((event.end for event in events), default=0.0)
            if last > ends.get(id_, 0.0):
                ends[id_] = last
    return ends


def _lengths(files: Sequence[Annotation]) -> dict[str, float]:
    """The videos' durations, where they are given and could be in the unit of their events."""
    ends = _last_ends(files)
    given = ((id_, own.get("duration")) for one in files for id_, own in one.fields.items())
    return {
        id_: max(float(duration), ends[id_])
        for id_, duration in given
        if isinstance(duration, Real) and id_ in ends and float(duration) < _OTHER_UNIT * ends[id_]
    }


def _far_apart(ratios: Mapping[str, float], ends: Mapping[str, float]) -> list[str]:
    is_telling = len(ratios) >= _TELLING_VIDEOS
    bound = _OTHER_UNIT if is_telling else _OTHER_UNIT_OF_FEW
    # A system may honestly describe only how a video begins, so small times need more to tell.
    are_fractions = is_telling and all(end <= 1 for end in ends.values())
    lowest = 1 / bound if are_fractions else 1 / (5 * bound)
    odd = [id_ for id_, ratio in ratios.items() if not lowest < ratio < bound]
    return odd if 2 * len(odd) > len(ratios) else []


def _in_proportion(ends: Mapping[str, float], lengths: Mapping[str, float]) -> list[str]:
    """Videos of all lengths whose predictions end at one multiple of the length, far from 1."""
    if len(ends) < _MANY_VIDEOS:
        return []
    short, _, long = quantiles((lengths[id_] for id_ in ends), n=4)
    ratios = {id_: end / lengths[id_] for id_, end in ends.items()}
    usual = median(ratios.values())
    if long < 1.5 * short or 1 / _FEWEST_FRAMES_IN_REFERENCES < usual < _FEWEST_FRAMES_A_SECOND:
        return []
    alike = [id_ for id_, ratio in ratios.items() if abs(ratio / usual - 1) <= _IN_PROPORTION]
    return alike if 4 * len(alike) >= 3 * len(ends) else []


def _in_hundredths(ends: Mapping[str, float], lengths: Mapping[str, float]) -> list[str]:
    """No prediction ends after 100, yet in most short videos one ends long after the video."""
    short = [id_ for id_ in ends if lengths[id_] <= 50]
    late = [id_ for id_ in short if ends[id_] >= 80]
    is_telling = len(ends) >= _MANY_VIDEOS and len(late) >= _TELLING_VIDEOS
    return late if is_telling and max(ends.values()) <= 101 and 2 * len(late) > len(short) else []
