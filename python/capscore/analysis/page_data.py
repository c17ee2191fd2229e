"""The numbers and captions that the report's script shows."""

import math
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from capscore._formatting import finite
from capscore.analysis.comparison import Comparison
from capscore.analysis.design import FEWEST_UNITS
from capscore.analysis.diagnosing import Writings, diagnosis_of
from capscore.analysis.explanation import label
from capscore.analysis.findings import NEGLIGIBLE, Findings
from capscore.analysis.panels import NOTHING_STANDS_OUT, Panel, Panels
from capscore.analysis.tables import OVERALL
from capscore.engine.plan import Plan
from capscore.metrics.bleu import Bleu
from capscore.result import Result, item_values
from capscore.tasks.captions.contest import Contest

_USUAL_KEY = "CIDEr"

# Under `smoothing="tiny"`, the precision of an order without a match is 1e-6 at most.
_UNMATCHED = 2e-6

_NO_INTERVALS = dict.fromkeys(("low", "high", "difference_low", "difference_high"))


class Ranking(NamedTuple):
    """The key that a report opens on, and the systems that it can rank, the best first."""

    key: str
    names: list[str]

    @classmethod
    def of(cls, found: Findings) -> "Ranking":
        """The key is the one that chose the baseline, or CIDEr, or the last that ranks systems."""
        ranked = {key: _ranked(found, key) for key in found.keys}
        able = [key for key in found.keys if ranked[key]] or found.keys
        key = found.best_by or (_USUAL_KEY if _USUAL_KEY in able else able[-1])
        return cls(key, ranked[key])


def _ranked(found: Findings, key: str) -> list[str]:
    """The systems that have a score, if more or less is better. The baseline wins a tie."""
    better = found.scales[key].better
    merits = {name: better * own[key].score for name, own in found.estimates.items()}
    names = [name for name in (found.baseline, *found.tested) if not math.isnan(merits[name])]
    return sorted(names, key=merits.__getitem__, reverse=True) if better else []


def page_data(
    contest: Contest, views: Sequence[Findings], groups: Mapping[Any, list[int]]
) -> dict[str, Any]:
    """`views` test the same systems against different baselines. The first is the caller's.

    Everything about the systems is listed in that one's order.
    """
    found, plan, items = views[0], contest.plan, contest.aligned.items
    names, writings = list(found.estimates), Writings(contest)
    references = list(map(list, items.references)) or [[]] * found.items
    sizes = iter(writings.references.lengths)
    ranking = Ranking.of(views[-1])
    return {
        "systems": [_system(name, contest, found, writings) for name in names],
        "views": [{"baseline": names.index(view.baseline), "best": view.best_by} for view in views],
        "opening": ranking.key,
        "ranking": list(map(names.index, ranking.names)),
        "overall": _group(OVERALL, views, names),
        "groups": [
            {**_group(name, [view.groups[name] for view in views], names), "items": members}
            for name, members in groups.items()
        ],
        "diagnosis": _diagnosis(contest, found, writings),
        "keys": found.keys,
        "scales": {
            name: {"factor": key.factor, "better": key.better} for name, key in found.scales.items()
        },
        "metrics": [
            {"label": label(metric), "keys": metric.keys, "details": metric.details}
            for metric in plan.metrics
        ],
        "ids": list(map(str, items.ids)),
        "references": references,
        "lengths": [list(islice(sizes, len(own))) for own in references],
        "confidence": found.confidence,
        "signature": found.signature,
        "negligible": NEGLIGIBLE,
        "fewest": FEWEST_UNITS,
    }


def _system(name: str, contest: Contest, found: Findings, writings: Writings) -> dict[str, Any]:
    result = found.results[name]
    keys = dict.fromkeys([*found.keys, *(key.name for key in contest.plan.keys)])
    return {
        "name": name,
        "captions": list(contest.paired[name][0].candidates.given.captions),
        "lengths": writings.systems[name].lengths,
        "items": {key: [finite(round(x, 6)) for x in item_values(result, key)] for key in keys},
        "smoothed": _smoothed(contest.plan, result),
    }


def _smoothed(plan: Plan, result: Result) -> list[tuple[str, list[int]]]:
    """For each of BLEU's keys, the items that would score 0 without its default smoothing."""
    found = []
    for metric in plan.metrics:
        if isinstance(metric, Bleu) and metric.smoothing == "tiny" and metric.weights is None:
            # An item without matches of one order has none of any longer one.
            for key, precision in zip(metric.keys, metric.details, strict=False):
                found.append((key, (result.per_item[precision] < _UNMATCHED).nonzero()[0].tolist()))
    return found


def _group(name: object, views: Sequence[Findings], names: Sequence[str]) -> dict[str, Any]:
    scores = [_estimates(view, names) for view in views]
    return {"name": str(name), "scores": scores, "units": views[0].units}


def _estimates(found: Findings, names: Sequence[str]) -> list[dict[str, Any]]:
    """By system and key. Every resample of one unit is that unit, which gives no interval."""
    left_out = _NO_INTERVALS if (found.units or found.items) == 1 else {}
    systems = Comparison(found).to_dict(details=True)["systems"]
    scores = {own["name"]: own["scores"] for own in systems}
    return [
        {
            key: {**one, **left_out, "shift": found.shift(name, key)}
            for key, one in scores[name].items()
        }
        for name in names
    ]


def _diagnosis(contest: Contest, found: Findings, writings: Writings) -> dict[str, Any]:
    keys = [found.scales[key] for key in found.keys]
    diagnosis = diagnosis_of(contest, writings, keys, ())
    profiles = {name: diagnosis[name] for name in found.estimates}
    panels = Panels(profiles, diagnosis.references, keys)
    return {
        "overview": _panel(panels.overview()),
        "summaries": [panels.summary(own) or [NOTHING_STANDS_OUT] for own in profiles.values()],
        "details": [list(map(_panel, panels.details(own))) for own in profiles.values()],
        "note": panels.note(),
    }


def _panel(panel: Panel) -> dict[str, Any]:
    rows = [{"cells": row.cells, "examples": list(map(str, row.examples))} for row in panel.rows]
    return {"headings": panel.headings, "rows": rows, "scores": list(panel.scores)}
