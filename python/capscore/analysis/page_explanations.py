"""Every item's explanations, packed for the report."""

import json
import zlib
from base64 import b64encode
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from capscore._formatting import counted
from capscore._progress import progress
from capscore.batch import Batch
from capscore.errors import InputError, warn
from capscore.metrics.base import Metric
from capscore.readers.ids import examples
from capscore.tasks.captions.contest import Contest

# Explanations are compressed in blocks of this many items, and the page unpacks a block when one
# of its items is opened.
BLOCK = 50

# The kinds that `DETAILS` in explanation.js draws. Any other is shown as its metric words it.
_DRAWN = frozenset({"bleu", "rouge-n", "rouge-l", "meteor", "cider", "spice", "spider"})


def compact_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


def explanations(contest: Contest, names: Sequence[str]) -> list[str]:
    """Blocks that unpack to each item's parts, by system as in `names` and then by metric."""
    prepared, aligned, ids = contest.prepared, contest.aligned, contest.aligned.items.ids
    plan, skipped = prepared.plan, {}

    def explained(item: int, batch: Batch) -> list[dict[str, Any]]:
        caption, parts = batch.candidates[item], []
        candidate = prepared.pair(batch.select([item])).candidates
        for number, metric in enumerate(plan.metrics):
            try:
                parts.append(_for_page(metric, prepared.explain(number, candidate, item), caption))
            except InputError as error:
                skipped[ids[item]] = problem = getattr(error, "problem", str(error))
                parts.append({"summary": f"Not explained: {problem}"})
        return parts

    batches, blocks = [aligned.systems[name][0].batch for name in names], []
    with progress("Explaining", len(ids), "item") as advance:
        for start in range(0, len(ids), BLOCK):
            items = range(start, min(start + BLOCK, len(ids)))
            block = [[explained(item, own) for own in batches] for item in items]
            blocks.append(b64encode(zlib.compress(compact_json(block).encode())).decode())
            advance(len(block))
    if skipped:
        warn(
            f"the report leaves out an explanation of {counted(len(skipped), 'item')} "
            f"({examples(skipped)}), and keeps the scores: {next(iter(skipped.values()))}"
        )
    return blocks


def _for_page(metric: Metric, part: dict[str, Any], caption: str) -> dict[str, Any]:
    """A part's summary, what the page draws of it or else its lines, and any marked caption."""
    lines = metric.describe(part)
    if part.get("kind") in _DRAWN:
        shown = {**_drawn(metric, part, caption), "summary": next(lines, ("", ""))[1]}
    else:
        shown = {"lines": list(lines)}
    if part.get("marks"):
        shown["marks"] = _marked(metric, caption, part["marks"])
    return shown


def _drawn(metric: Metric, part: dict[str, Any], caption: str) -> dict[str, Any]:
    """A part less the digits and entries that the page does not show."""
    shown = {
        key: _for_page(getattr(metric, key), value, caption)
        if isinstance(value, dict) and "kind" in value
        else value
        for key, value in part.items()
        if not isinstance(value, float) and key not in ("length_penalties", "categories", "marks")
    }
    if part["kind"] == "cider":
        shown["ngrams"] = [
            {"ngram": one["ngram"], "idf": round(one["idf"], 2), "score": round(one["score"], 5)}
            for one in part["ngrams"]
            if one["score"]
        ]
    return shown


def _marked(
    metric: Metric, caption: str, marks: Sequence[Mapping[str, Any]]
) -> list[tuple[str, bool, list[str]]]:
    """The caption in pieces, each with whether it is marked and the notes of marks that it ends.

    It is cut here because marks count Python's characters, and a browser counts UTF-16 units.
    Marks may overlap, and come in any order.
    """
    spans = [(mark["start"], mark["end"], str(mark["note"])) for mark in marks]
    for start, end, _ in spans:
        if not 0 <= start < end <= len(caption):
            raise InputError(
                f"{metric.name} marks the characters from {start} to {end} of a caption that has "
                f"{len(caption):,}"
            )
    cuts = sorted({0, len(caption), *(cut for start, end, _ in spans for cut in (start, end))})
    return [
        (
            caption[first:last],
            any(start <= first < end for start, end, _ in spans),
            [note for _, end, note in spans if end == last and note],
        )
        for first, last in pairwise(cuts)
    ]
