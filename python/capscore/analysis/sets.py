"""The data sets of a joined table, from comparisons, results and their saved JSON."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, NamedTuple

from capscore._formatting import counted, distinct
from capscore.analysis.comparison import Comparison, findings_of
from capscore.analysis.findings import Estimate, Findings
from capscore.analysis.saved import Scores, is_saved, read_saved
from capscore.analysis.significance import CONFIDENCE
from capscore.analysis.systems import default_names
from capscore.errors import InputError
from capscore.readers import load_document
from capscore.result import Result, item_count, shown_keys

# The row of a result that was given without a system's name.
UNNAMED = "Score"
_UNKNOWN = Estimate(**{field.name: math.nan for field in fields(Estimate)})


class DataSet(NamedTuple):
    """One column group. `size` is in words, and `signatures` are by whose they are, if several."""

    found: Findings
    is_compared: bool
    size: str
    signatures: Mapping[str, str]


def read_sets(sets: Any) -> dict[str, DataSet]:
    """Each set under a name of its own. `sets` is as in `table`."""
    if isinstance(sets, str | os.PathLike):
        sets = [sets]
    if isinstance(sets, Comparison | Result) or is_saved(sets) or not _are_named(sets):
        raise InputError(
            "give a mapping from each data set's name to its comparison or results, such as "
            "{'COCO': comparison}, or a list of saved files."
        )
    return {name: _read_set(name, given) for name, given in _named(sets).items()}


def _are_named(given: Any) -> bool:
    if isinstance(given, list | tuple):
        return bool(given) and all(isinstance(one, str | os.PathLike) for one in given)
    return isinstance(given, Mapping) and bool(given)


def _named(given: Any) -> dict[str, Any]:
    if isinstance(given, Mapping):
        return dict(zip(distinct(map(str, given)), given.values(), strict=True))
    return dict(zip(distinct(default_names(given)), given, strict=True))


def _read_set(name: str, given: Any) -> DataSet:
    is_one = isinstance(given, Comparison | Result) or is_saved(given) or not _are_named(given)
    if is_one:
        one = _read(given, f"the set {name!r}")
        if isinstance(one, Scores):
            return _of_results(name, {UNNAMED: one})
        return DataSet(one, True, counted(one.items, one.noun), {"": one.signature})
    results = {}
    for system, own in _named(given).items():
        one = _read(own, f"{system!r} of the set {name!r}")
        if isinstance(one, Findings):
            raise InputError(
                f"{system!r} of the set {name!r} is a comparison, which names its own systems. "
                "Give it as a set by itself."
            )
        results[system] = one
    return _of_results(name, results)


def _read(given: Any, name: str) -> Findings | Scores:
    if isinstance(given, Comparison):
        return findings_of(given)
    if isinstance(given, Result):
        scales = {key.name: key for key in shown_keys(given, details=True)}
        scores = {key: given[key] for key in scales}
        return Scores(
            scores, list(given), scales, item_count(given), given.signature, given.warnings
        )
    return read_saved(*load_document(given, name))


def _of_results(name: str, results: Mapping[str, Scores]) -> DataSet:
    """Results were not resampled together, so they have neither intervals nor tests."""
    scales = {key: scale for one in results.values() for key, scale in one.scales.items()}
    keys = list(dict.fromkeys(key for one in results.values() for key in one.keys))
    sizes = sorted({one.size for one in results.values() if one.size})
    remarks = [
        remark if len(results) == 1 else f"{system}: {remark}"
        for system, one in results.items()
        for remark in one.remarks
    ]
    if len(sizes) > 1:
        counts = ", ".join(f"{system} {one.size:,}" for system, one in results.items() if one.size)
        remarks.append(
            f"the systems were scored on different numbers of items ({counts}), so their scores "
            "are not comparable. `capscore compare --common` uses the items that all have."
        )
    signatures = {system: one.signature for system, one in results.items()}
    first = next(iter(results))
    found = Findings(
        estimates={
            system: {key: replace(_UNKNOWN, score=score) for key, score in one.scores.items()}
            for system, one in results.items()
        },
        results={},
        baseline=first,
        best_by=None,
        keys=keys,
        details=[key for key in scales if key not in keys],
        scales=scales,
        runs={},
        untested=frozenset(),
        items=max(sizes, default=0),
        noun="item",
        units=None,
        confidence=CONFIDENCE,
        signature=signatures[first],
        remarks=remarks,
    )
    if len(set(signatures.values())) == 1:
        signatures = {"": found.signature}
    return DataSet(found, False, _size(sizes), signatures)


def _size(sizes: Sequence[int]) -> str:
    if not sizes:
        return "size not recorded"
    fewest = f"{sizes[0]:,} to " if len(sizes) > 1 else ""
    return fewest + counted(sizes[-1], "item")
