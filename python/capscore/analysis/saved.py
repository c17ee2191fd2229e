"""Reading the JSON that `score` and `compare` print, of every version.

Version 1 says how each key is scaled, and how many items a result has. The first release wrote no
version, and neither of those.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import fields
from typing import Any, NamedTuple

from capscore.analysis.findings import Estimate, Findings
from capscore.errors import InputError
from capscore.readers.documents import refuse_repeats
from capscore.readers.ids import examples
from capscore.result import JSON_VERSION, Key

# How the keys of the first release's own metrics start. All but `Length` are shown times 100.
_FIRST_KEYS = re.compile(
    "bleu|meteor|rouge|cider|spice|spider|bertscore|sbert|(ref)?clipscore|soda|paragraph-"
    "|(precision|recall|coverage|length)(@|$)",
    re.IGNORECASE,
)


class Scores(NamedTuple):
    """What a table needs of one system's result. `size` is None if it was not recorded."""

    scores: Mapping[str, float]
    keys: list[str]
    scales: Mapping[str, Key]
    size: int | None
    signature: str
    remarks: list[str]


def is_saved(document: object) -> bool:
    """Whether this is what a `to_dict` gave, and not a mapping from names to such."""
    return isinstance(document, Mapping) and isinstance(document.get("signature"), str)


def read_saved(document: Any, name: str) -> Findings | Scores:
    """A comparison's findings, without groups, or a result's scores. Messages call it `name`."""
    refuse_repeats(document, name)
    remedy = "Give what `capscore score` or `capscore compare` prints with --json."
    if not is_saved(document) or not {"systems", "scores"} & document.keys():
        raise InputError(f"{name} holds no saved scores. {remedy}")
    version = document.get("version", JSON_VERSION)
    if version != JSON_VERSION or isinstance(version, bool):
        raise InputError(
            f"{name} has the version {version!r:.20}, and this capscore reads up to "
            f"{JSON_VERSION}. Upgrade capscore."
        )
    try:
        return _findings(document) if "systems" in document else _scores(document)
    except KeyError as error:
        raise InputError(f"{name} lacks {error}. {remedy}") from None
    except (AttributeError, IndexError, OverflowError, TypeError, ValueError) as error:
        raise InputError(f"{name} is damaged ({error}). {remedy}") from None


def _scores(document: Mapping[str, Any]) -> Scores:
    scores = {str(key): _number(value) for key, value in document["scores"].items()}
    scales, remarks = _scales(document, list(scores))
    size = document["size"] if "version" in document else len(document.get("items", ())) or None
    return Scores(scores, list(scores), scales, size and int(size), document["signature"], remarks)


def _findings(document: Mapping[str, Any]) -> Findings:
    systems = {str(system["name"]): system for system in document["systems"]}
    keys = list(document["systems"][0]["scores"])
    estimates = {
        name: {key: _estimate(system["scores"][key]) for key in keys}
        for name, system in systems.items()
    }
    scales, remarks = _scales(document, keys)
    if "version" in document:
        baseline, untested = document["baseline"], document["untested"]
    else:
        baseline, last = next(iter(systems)), list(systems)[-1]
        is_compared = any(not math.isnan(one.p) for one in estimates[last].values())
        untested = [last] if last.startswith("Human") and not is_compared else []
    best_by = document.get("best_by")
    if (
        baseline not in systems
        or best_by not in (None, *keys)
        or len(systems) < len(document["systems"])
    ):
        raise ValueError("its names do not agree")
    return Findings(
        estimates=estimates,
        results={},
        baseline=baseline,
        best_by=best_by,
        keys=keys,
        details=[],
        scales=scales,
        runs={name: int(system["runs"]) for name, system in systems.items() if "runs" in system},
        untested=frozenset(map(str, untested)),
        items=int(document["items"]),
        noun=re.sub(r"[^a-z ]", "", document.get("noun", "item")),
        units=int(document.get("units", 0)) or None,
        confidence=float(document["confidence"]),
        signature=document["signature"],
        remarks=remarks,
    )


def _estimate(saved: Mapping[str, Any]) -> Estimate:
    saved = {"deviation": None, **saved}
    return Estimate(**{field.name: _number(saved[field.name]) for field in fields(Estimate)})


def _number(value: Any) -> float:
    return math.nan if value is None else float(value)


def _scales(document: Mapping[str, Any], keys: list[str]) -> tuple[dict[str, Key], list[str]]:
    """Each key's scale, and the document's remarks with any about those."""
    if not keys:
        raise ValueError("it has no scores")
    remarks = list(map(str, document.get("warnings", ())))
    if "version" in document:
        saved = document["scales"]
        return {
            key: Key(key, int(saved[key]["factor"]), int(saved[key]["better"])) for key in keys
        }, remarks
    columns = [key for key in keys if f"|{key}(column=" in document["signature"]]
    scales = {key: Key(key, 1 if key in columns else 100) for key in keys}
    if "Length" in scales:
        scales["Length"] = Key("Length", factor=1, better=0)
    if unknown := [key for key in keys if key not in columns and not _FIRST_KEYS.match(key)]:
        remarks.append(
            f"the scale of {examples(unknown)} was not saved, so it is shown times 100, as if more "
            "were better. If that is wrong, score again."
        )
    return scales, remarks
