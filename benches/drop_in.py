"""The stand-ins beside pycocoevalcap, through the same calls. Needs Java.

Large calls score the COCO Karpathy test split. Small calls have three ActivityNet sentences with
one reference each, as dense video evaluation makes them.
"""

import argparse
import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib import import_module
from itertools import cycle, islice
from typing import Any

from capscore.compat.pycocoevalcap import eval as ours
from harness import agree, captions, data, header, row, silenced, timed

theirs = import_module("pycocoevalcap.eval")

Captions = Mapping[int, Sequence[Any]]
Call = tuple[Captions, Captions]

ITEMS_PER_CALL = 3


def wrapped(groups: Sequence[Sequence[str]]) -> Captions:
    return {key: [{"caption": text} for text in group] for key, group in enumerate(groups)}


def small_calls(count: int) -> list[Call]:
    """One annotator's sentences against the other's."""
    first, second = (json.loads(data(f"activitynet/val_{n}.json").read_bytes()) for n in (1, 2))
    pairs = [
        pair
        for video in first
        if video in second
        for pair in zip(first[video]["sentences"], second[video]["sentences"], strict=False)
    ]
    chosen = list(islice(cycle(pairs), count * ITEMS_PER_CALL))
    gts, res = (
        ours.PTBTokenizer().tokenize(wrapped([[pair[side]] for pair in chosen])) for side in (0, 1)
    )
    spans = (range(at, at + ITEMS_PER_CALL) for at in range(0, len(chosen), ITEMS_PER_CALL))
    return [({key: gts[key] for key in ids}, {key: res[key] for key in ids}) for ids in spans]


def score_all(scorer: Any, calls: Sequence[Call]) -> tuple[list[Any], Any]:
    """Each call's corpus score, which is what evaluators keep, and the last call's items."""
    corpus, items = [], None
    for gts, res in calls:
        score, items = scorer.compute_score(gts, res)
        corpus.append(score)
    return corpus, items


def race(job: str, scorers: Sequence[Any], calls: Sequence[Call], repeats: Sequence[int]) -> None:
    """`scorers` and `repeats` are the original's, then ours."""
    with silenced():
        for scorer in scorers:
            score_all(scorer, calls[:1])
        old, new = (
            timed(partial(score_all, scorer, calls), times)
            for scorer, times in zip(scorers, repeats, strict=True)
        )
    for mine, original in zip(new.answer, old.answer, strict=True):
        agree(job, mine, original)
    row(job, old.seconds, new.seconds)


def without_last_periods(call: Call) -> list[Captions]:
    return [{key: [text.rstrip(".") for text in side[key]] for key in side} for side in call]


def tokenizers() -> Call:
    candidates, references = captions()
    raw = wrapped(references), wrapped([[text] for text in candidates])

    def job(side: Any) -> Callable[[], Call]:
        tokenize = side.PTBTokenizer().tokenize
        return lambda: (tokenize(raw[0]), tokenize(raw[1]))

    with silenced():
        old, new = timed(job(theirs), 3), timed(job(ours), 15)
    # The original decides on the period of a final "U." by the caption that comes next.
    if without_last_periods(old.answer) != without_last_periods(new.answer):
        raise SystemExit("PTBTokenizer: the tokens differ")
    row("`PTBTokenizer`, COCO", old.seconds, new.seconds)
    return new.answer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=20_000, help="the number of small calls")
    count = parser.parse_args().calls
    header("Job", "pycocoevalcap", "capscore", "Ratio")
    large, small = [tokenizers()], small_calls(count)
    for name in ("Bleu", "Rouge", "Cider", "Meteor"):
        scorers = [getattr(side, name)() for side in (theirs, ours)]
        race(f"`{name}`, COCO", scorers, large, (3, 25))
        race(f"`{name}`, {count:,} calls of {ITEMS_PER_CALL} items", scorers, small, (1, 3))


if __name__ == "__main__":
    main()
