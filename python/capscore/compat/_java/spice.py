"""SPICE's jar: from a JSON file of items to a JSON file of their scores, and a summary."""

import json
import math
import sys
import time
import warnings
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from capscore._files import replacing
from capscore._native import Grammar
from capscore.compat import _notice
from capscore.compat._java import data, jars, streams
from capscore.compat._java.calls import Call, NeedsJavaError
from capscore.compat._spice import CATEGORIES, Item, score_items
from capscore.errors import CapscoreWarning, InputError


def run(call: Call) -> None:
    start = time.perf_counter()
    ids, candidates, references = _read(call)
    data.load(call)
    items = _exact_scores(candidates, references, ids)
    _notice.note("tool", "SPICE")
    names = CATEGORIES if "-subset" in call.options else CATEGORIES[:1]
    if "-out" in call.options:
        entries = [
            {"scores": {name: _plain_fields(item[name]) for name in names}, "image_id": key}
            for item, key in zip(items, ids, strict=True)
        ]
        # JSON's escapes keep the ids whole for a caller that reads in any encoding.
        with replacing(call.options["-out"]) as temporary:
            temporary.write_bytes(json.dumps(entries, indent=2).encode())
    if "-silent" not in call.options:
        parts = "".join(_summary(name, items) for name in names)
        streams.write(sys.stdout, f"********  SPICE Evaluation  ********\n\n{parts}")
    streams.write(sys.stdout, f"SPICE evaluation took: {time.perf_counter() - start:.3f} s\n")


def _read(call: Call) -> tuple[list[Any], list[list[str]], list[list[str]]]:
    """The ids, and each item's candidates and references."""
    (path,) = call.files
    try:
        entries = json.loads(streams.read(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}.") from None
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise InputError(f"{path} must hold a list of objects with image_id, test and refs.")
    takes_several = call.jar == jars.ALL_SPICE
    candidates, references = [], []
    for entry in entries:
        tests = entry.get("tests") if takes_several else [entry.get("test")]
        if not _are_captions(tests) or not _are_captions(entry.get("refs")):
            wanted = "a list of captions as tests" if takes_several else "one caption as test"
            raise InputError(
                f"item {entry.get('image_id')!r} of {path} needs {wanted}, and a list as refs."
            )
        # No captions and an empty caption give the same empty graph.
        candidates.append(tests or [""])
        references.append(entry["refs"] or [""])
    return [entry.get("image_id") for entry in entries], candidates, references


def _are_captions(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(caption, str) for caption in value)


def _exact_scores(
    candidates: list[list[str]], references: list[list[str]], ids: list[Any]
) -> list[Item]:
    """The parser's one warning is that it will cut a long sentence, which Java does not."""
    with warnings.catch_warnings():
        warnings.simplefilter("error", CapscoreWarning)
        try:
            return score_items(candidates, references, ids)
        except CapscoreWarning:
            raise NeedsJavaError(
                f"capscore's SPICE is exact only for sentences of up to {Grammar.MAX_TOKENS} tokens"
            ) from None


def _plain_fields(fields: dict[str, float]) -> dict[str, float | None]:
    """The numbers as JavaScript writes them: null for NaN, and no `.0`."""
    return {
        field: None if math.isnan(value) else int(value) if value.is_integer() else value
        for field, value in fields.items()
    }


def _summary(name: str, items: list[Item]) -> str:
    """A category's counts over all items, and its mean scores over those that have any."""
    scored = [item[name] for item in items if not math.isnan(item[name]["f"])]

    def mean(field: str) -> str:
        return _three_places(sum(one[field] for one in scored) / len(scored)) if scored else "NaN"

    def total(field: str) -> int:
        return int(sum(item[name][field] for item in items))

    lines = {
        "f-score": f"{mean('f')} (SPICE metric)",
        "precision": mean("pr"),
        "recall": mean("re"),
        "true pos": total("tp"),
        "false pos": total("fp"),
        "false neg": total("fn"),
        "num images": len(scored),
    }
    body = "".join(f"  {label}:\t{value}\n" for label, value in lines.items())
    return f"{name} tuples\n{body}\n"


def _three_places(number: float) -> str:
    """Java rounds the shortest decimal form, and rounds a half up: 0.0625 gives 0.063."""
    return str(Decimal(repr(number)).quantize(Decimal("0.001"), ROUND_HALF_UP))
