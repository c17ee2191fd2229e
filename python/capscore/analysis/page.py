"""The report: one HTML file, which holds its data, style and code."""

import json
import os
import zlib
from base64 import b64encode
from html import escape
from importlib.resources import files
from itertools import islice
from string import Template
from typing import Any

from capscore._files import first_bytes, replacing
from capscore._formatting import counted, finite
from capscore._progress import progress
from capscore.analysis.comparison import Comparison
from capscore.analysis.design import Design, Keys
from capscore.analysis.explanation import label
from capscore.analysis.findings import NEGLIGIBLE, Findings
from capscore.analysis.pictures import Pictures
from capscore.analysis.significance import CONFIDENCE, RESAMPLES, Resampling
from capscore.analysis.systems import Systems, name_runs
from capscore.analysis.tables import OVERALL
from capscore.batch import Batch
from capscore.engine.encoded import Encoded
from capscore.engine.files import input_files
from capscore.engine.groups import By
from capscore.engine.plan import Allowed, AnyTokenizer, Plan
from capscore.errors import InputError, recording, warn
from capscore.metrics.base import Metric
from capscore.metrics.bleu import Bleu
from capscore.metrics.registry import Metrics
from capscore.readers import ReadOptions, References
from capscore.readers.ids import examples
from capscore.readers.options import FilePath
from capscore.result import Result, item_values
from capscore.tasks.captions.aligning import Aligned
from capscore.tasks.captions.contest import Contest
from capscore.tasks.task import Request, given_options
from capscore.writers import check_not_an_input

# Joined in this order into one script, so each may use the names of those before it.
_SCRIPTS = ("common", "address", "scores", "charts", "graph", "explanation", "items", "main")

# Explanations are compressed in blocks of this many items, and the page unpacks a block when one
# of its items is opened.
_BLOCK = 50

# Under `smoothing="tiny"`, the precision of an order without a match is 1e-6 at most.
_UNMATCHED = 2e-6


def report(
    systems: Systems,
    references: References | None = None,
    metrics: Metrics = None,
    *,
    output: FilePath,
    images: FilePath | None = None,
    title: str | None = None,
    keys: Keys = None,
    by: By | None = None,
    resample_by: By | None = None,
    resamples: int = RESAMPLES,
    confidence: float = CONFIDENCE,
    seed: int = 0,
    common: bool = False,
    tokenizer: AnyTokenizer = "ptb",
    threads: int | None = None,
    read: ReadOptions | None = None,
    allow: Allowed = None,
    complete: bool = False,
) -> Comparison:
    """Write an HTML report to `output`, and return the comparison that it shows.

    `images` is a folder of pictures named after the items' ids. The other arguments are those of
    `compare`.
    """
    resampling = Resampling(resamples, confidence, seed)
    design = Design(keys, by, resample_by, resampling, threads)
    named = name_runs(systems, runs=False)
    resampling.check(len(named))
    _check_output(os.fspath(output), input_files(*(own for (own,) in named.values()), references))
    options = given_options(common=common, complete=complete)
    request = Request(
        named,
        references,
        metrics=metrics,
        tokenizer=tokenizer,
        threads=threads,
        read=read,
        allow=allow,
        fields=design.fields,
        keys=design.keys,
        options=options,
        before_paying=design.check,
    )
    pictures = None if images is None else Pictures(images)
    # A folder that cannot be written is reported before the work.
    with replacing(output) as temporary, recording() as remarks:
        contest = Contest(request)
        lineup = contest.lineup()
        found = design.find(lineup, "item", remarks)
        comparison = Comparison(found)
        data = {
            **_overview(contest, found),
            "overall": _group(OVERALL, found),
            "groups": [
                {**_group(name, found.groups[name]), "items": items}
                for name, items in design.groups(lineup).items()
            ],
            "resamples": int(resamples),
            "pictures": pictures and pictures.addresses(_names(contest.aligned), output),
        }
        blocks = _explanations(contest)
        page = _page(title or _title(list(comparison)), data, blocks, comparison)
        temporary.write_text(page, encoding="utf-8", errors="backslashreplace")
    return comparison


def _check_output(output: str, inputs: list[Any]) -> None:
    """If `--output` lacks its name it takes the next file's, which is then no input."""
    check_not_an_input([output], inputs)
    start = first_bytes(output).lower()
    if start and not (output.lower().endswith((".html", ".htm")) or start.startswith(b"<!doctype")):
        raise InputError(
            f"{output} exists and is not a web page, so a report does not replace it. Give "
            "--output a name that ends in .html."
        )


def _title(names: list[str]) -> str:
    baseline, *others = names
    return f"{', '.join(others)} against {baseline}" if others else baseline


def _names(aligned: Aligned) -> list[list[Any]]:
    """Each item's id, and what else the references call it."""
    others = aligned.known.other_ids.values() if aligned.known else ()
    places = zip(aligned.items.ids, aligned.positions, strict=True)
    return [[id_, *(own[position] for own in others)] for id_, position in places]


def _group(name: object, found: Findings) -> dict[str, Any]:
    scores = [
        {key: {**one, "shift": found.shift(own["name"], key)} for key, one in own["scores"].items()}
        for own in Comparison(found).to_dict(details=True)["systems"]
    ]
    return {"name": str(name), "scores": scores, "units": found.units}


def _overview(contest: Contest, found: Findings) -> dict[str, Any]:
    def lengths(side: Encoded, texts: list[str]) -> list[int]:
        return side.tokens[0].lengths() if side.tokens else [len(text.split()) for text in texts]

    plan, aligned = contest.plan, contest.aligned
    keys, systems = list(dict.fromkeys([*found.keys, *(key.name for key in plan.keys)])), []
    for name, result in found.results.items():
        candidates = contest.paired[name][0].candidates
        captions = list(candidates.given.captions)
        scores = {key: [finite(round(x, 6)) for x in item_values(result, key)] for key in keys}
        systems.append(
            {
                "name": name,
                "captions": captions,
                "lengths": lengths(candidates, captions),
                "items": scores,
                "smoothed": _smoothed(plan, result),
            }
        )
    references = list(map(list, aligned.items.references)) or [[]] * found.items
    sizes = iter(lengths(contest.prepared.references, [t for own in references for t in own]))
    return {
        "systems": systems,
        "keys": found.keys,
        "scales": {
            name: {"factor": key.factor, "better": key.better} for name, key in found.scales.items()
        },
        "metrics": [
            {"label": label(metric), "keys": metric.keys, "details": metric.details}
            for metric in plan.metrics
        ],
        "ids": list(map(str, aligned.items.ids)),
        "references": references,
        "lengths": [list(islice(sizes, len(own))) for own in references],
        "confidence": found.confidence,
        "signature": found.signature,
        "negligible": NEGLIGIBLE,
        "block": _BLOCK,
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


def _explanations(contest: Contest) -> list[str]:
    """Blocks that unpack to each item's parts, by system and then by metric."""
    prepared, aligned, ids = contest.prepared, contest.aligned, contest.aligned.items.ids
    plan, skipped = prepared.plan, {}

    def explained(item: int, batch: Batch) -> list[dict[str, Any]]:
        candidate, parts = prepared.pair(batch.select([item])).candidates, []
        for number, metric in enumerate(plan.metrics):
            try:
                parts.append(_for_page(metric, prepared.explain(number, candidate, item)))
            except InputError as error:
                skipped[ids[item]] = problem = getattr(error, "problem", str(error))
                parts.append({"kind": "text", "summary": f"Not explained: {problem}"})
        return parts

    batches, blocks = [runs[0].batch for runs in aligned.systems.values()], []
    with progress("Explaining", len(ids), "item") as advance:
        for start in range(0, len(ids), _BLOCK):
            items = range(start, min(start + _BLOCK, len(ids)))
            block = [[explained(item, own) for own in batches] for item in items]
            blocks.append(b64encode(zlib.compress(_json(block).encode())).decode())
            advance(len(block))
    if skipped:
        warn(
            f"the report leaves out an explanation of {counted(len(skipped), 'item')} "
            f"({examples(skipped)}), and keeps the scores: {next(iter(skipped.values()))}"
        )
    return blocks


def _for_page(metric: Metric, part: dict[str, Any]) -> dict[str, Any]:
    """A part with its summary, less the digits and entries that the page does not show."""
    shown = {
        key: _for_page(getattr(metric, key), value)
        if isinstance(value, dict) and "kind" in value
        else value
        for key, value in part.items()
        if not isinstance(value, float) and key not in ("length_penalties", "categories")
    }
    if part["kind"] == "cider":
        shown["ngrams"] = [
            {"ngram": one["ngram"], "idf": round(one["idf"], 2), "score": round(one["score"], 5)}
            for one in part["ngrams"]
            if one["score"]
        ]
    return {**shown, "summary": next(metric.describe(part), ("", ""))[1]}


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


def _remarks(remarks: list[str]) -> str:
    items = "".join(f"<li>{escape(remark)}</li>" for remark in remarks)
    return f'<ul id="remarks" aria-label="Remarks">{items}</ul>' if remarks else ""


def _page(title: str, data: dict[str, Any], blocks: list[str], comparison: Comparison) -> str:
    def asset(name: str) -> str:
        return (files("capscore.analysis") / "assets" / name).read_text(encoding="utf-8")

    return Template(asset("report.html")).substitute(
        title=escape(title),
        style=asset("report.css") + asset("explanation.css"),
        table=comparison._repr_html_(),
        remarks=_remarks(comparison.warnings),
        # Without "<", nothing in the data can end its element or open a comment.
        data=_json(data).replace("<", "\\u003c"),
        explanations="\n".join(blocks),
        script="\n".join(asset(f"{name}.js") for name in _SCRIPTS),
    )
