"""The report: one HTML file, which holds its data, style and code."""

import json
import zlib
from base64 import b64encode
from collections import Counter
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

from capscore._files import replacing
from capscore._progress import progress
from capscore.analysis.comparison import Comparison
from capscore.analysis.explanation import label, parts
from capscore.analysis.pictures import Pictures
from capscore.analysis.significance import CONFIDENCE, RESAMPLES, Resampling, estimate
from capscore.analysis.systems import Lineup, Systems, line_up
from capscore.analysis.wording import summary
from capscore.engine import AnyTokenizer, NamingItems, Plan
from capscore.metrics.registry import Metrics
from capscore.readers import ReadOptions, References, load_references
from capscore.readers.options import FilePath
from capscore.result import item_values

# Joined in this order into one script, so each may use the names of those before it.
_SCRIPTS = ("common", "scores", "charts", "graph", "explanation", "items", "main")

# Explanations are compressed in blocks of this many items, and the page unpacks a block when one
# of its items is opened.
_BLOCK = 50


def report(
    systems: Systems,
    references: References,
    metrics: Metrics = None,
    *,
    output: FilePath,
    images: FilePath | None = None,
    title: str | None = None,
    resamples: int = RESAMPLES,
    confidence: float = CONFIDENCE,
    seed: int = 0,
    common: bool = False,
    tokenizer: AnyTokenizer = "ptb",
    threads: int | None = None,
    read: ReadOptions | None = None,
) -> Comparison:
    """Write an HTML report to `output`, and return the comparison that it shows.

    `images` is a folder of pictures named after the items' ids. The other arguments are those of
    `compare`.
    """
    resampling = Resampling(resamples, confidence, seed)
    plan = Plan(metrics, tokenizer, threads)
    pictures = None if images is None else Pictures(images)
    with replacing(output) as temporary:
        temporary.touch()  # A folder that cannot be written is reported before the work.
        known = load_references(references, read)
        lineup = line_up(plan, systems, known, read, common)
        comparison = estimate(lineup, resampling)
        names = [
            [id_, *(others[position] for others in known.other_ids.values())]
            for id_, position in zip(lineup.ids, lineup.positions, strict=True)
        ]
        data = {
            **_overview(lineup, comparison),
            "resamples": int(resamples),
            "references": [list(known.captions[position]) for position in lineup.positions],
            "pictures": pictures and pictures.addresses(names, output),
            "block": _BLOCK,
        }
        page = _page(title or _title(list(comparison)), data, _explanations(lineup), comparison)
        temporary.write_text(page, encoding="utf-8", errors="backslashreplace")
    return comparison


def _title(names: list[str]) -> str:
    baseline, *others = names
    return f"{', '.join(others)} against {baseline}" if others else baseline


def _overview(lineup: Lineup, comparison: Comparison) -> dict[str, Any]:
    plan = lineup.prepared.plan
    document = comparison.to_dict(details=True)
    for entry, system in zip(document["systems"], lineup.systems.values(), strict=True):
        entry["captions"] = system.captions
        entry["lengths"] = system.encoded[0].lengths()
        entry["items"] = {
            key: [round(value, 6) for value in item_values(system.result, key)] for key in plan.keys
        }
    return {
        **document,
        "keys": plan.keys,
        "metrics": [
            {"label": label(metric), "keys": metric.keys, "details": metric.details}
            for metric in plan.metrics
        ],
        "ids": list(map(str, lineup.ids)),
        "reference_lengths": sorted(Counter(lineup.prepared.references[0].lengths()).items()),
    }


def _explanations(lineup: Lineup) -> list[str]:
    """Blocks that unpack to each item's parts, by system and then by metric."""

    def explained(item: int, caption: str) -> list[dict[str, Any]]:
        with NamingItems([lineup.ids[item]]):
            return list(map(_for_page, parts(lineup.prepared, caption, item)))

    count, blocks = len(lineup.ids), []
    with progress("Explaining", count, "item") as advance:
        for start in range(0, count, _BLOCK):
            block = [
                [explained(item, system.captions[item]) for system in lineup.systems.values()]
                for item in range(start, min(start + _BLOCK, count))
            ]
            blocks.append(b64encode(zlib.compress(_json(block).encode())).decode())
            advance(len(block))
    return blocks


def _for_page(part: dict[str, Any]) -> dict[str, Any]:
    """A part with its summary, less the digits and entries that the page does not show."""
    shown = {
        key: _for_page(value) if isinstance(value, dict) and "kind" in value else value
        for key, value in part.items()
        if not isinstance(value, float) and key not in ("length_penalties", "categories")
    }
    if part["kind"] == "cider":
        shown["ngrams"] = [
            {"ngram": one["ngram"], "idf": round(one["idf"], 2), "score": round(one["score"], 5)}
            for one in part["ngrams"]
            if one["score"]
        ]
    return {**shown, "summary": summary(part)}


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


def _page(title: str, data: dict[str, Any], blocks: list[str], comparison: Comparison) -> str:
    def asset(name: str) -> str:
        return (files("capscore.analysis") / "assets" / name).read_text(encoding="utf-8")

    return Template(asset("report.html")).substitute(
        title=escape(title),
        style=asset("report.css") + asset("explanation.css"),
        table=comparison._repr_html_(),
        # Without "<", nothing in the data can end its element or open a comment.
        data=_json(data).replace("<", "\\u003c"),
        explanations="\n".join(blocks),
        script="\n".join(asset(f"{name}.js") for name in _SCRIPTS),
    )
