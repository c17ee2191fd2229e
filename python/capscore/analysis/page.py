"""The report: one HTML file, which holds its data, style and code."""

import os
from collections.abc import Iterable
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

from capscore._files import first_bytes, replacing
from capscore.analysis.baseline import BEST
from capscore.analysis.comparison import Comparison
from capscore.analysis.design import Design, Keys
from capscore.analysis.page_data import Ranking, page_data
from capscore.analysis.page_explanations import BLOCK, compact_json, explanations
from capscore.analysis.pictures import Pictures
from capscore.analysis.significance import CONFIDENCE, RESAMPLES, Resampling
from capscore.analysis.systems import Systems, name_runs
from capscore.engine.files import input_files
from capscore.engine.groups import By
from capscore.engine.plan import Allowed, AnyTokenizer
from capscore.errors import InputError, collecting, recording
from capscore.metrics.registry import Metrics
from capscore.readers import ReadOptions, References
from capscore.readers.options import FilePath
from capscore.tasks.captions.aligning import Aligned
from capscore.tasks.captions.contest import Contest
from capscore.tasks.choosing import require_captions
from capscore.tasks.task import Request, given_options
from capscore.writers import check_not_an_input

# Joined in this order into one script, so each may use the names of those before it.
_SCRIPTS = (
    *("common", "address", "search", "scores", "charts"),
    *("items", "diagnosis", "graph", "explanation", "main"),
)
_MOST_IN_A_TITLE = 4


def report(
    systems: Systems,
    references: References | None = None,
    metrics: Metrics = None,
    *,
    output: FilePath,
    images: FilePath | None = None,
    title: str | None = None,
    baseline: str | None = None,
    best_by: str | None = None,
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
    `compare`. Where the baseline is not the best of three or more systems, the page also tests
    them all against the best.
    """
    resampling = Resampling(resamples, confidence, seed)
    design = Design(keys, by, resample_by, resampling, threads, baseline, best_by)
    named = name_runs(systems, runs=False, apart=baseline is not None)
    design.baseline.check(named)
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
        try:
            contest = Contest(request)
        except InputError:
            require_captions(request, "report")  # If they are none, that is the better message.
            raise
        lineup = contest.lineup()
        found = design.find(lineup, "item", remarks)
        views, ranking = [found], Ranking.of(found)
        with collecting() as further_remarks:
            if len(ranking.names) > 2 and ranking.names[0] != found.baseline:
                against_best = Design(
                    design.keys or None, by, resample_by, resampling, threads, BEST, ranking.key
                )
                views.append(against_best.find(lineup, "item", further_remarks))
        data = {
            **page_data(contest, views, design.groups(lineup)),
            "resamples": int(resamples),
            "pictures": pictures and pictures.addresses(_names(contest.aligned), output),
            "block": BLOCK,
        }
        comparison = Comparison(found)
        blocks = explanations(contest, list(comparison))
        title = title or _title(found.baseline, found.tested)
        page = _page(title, data, blocks, comparison, [*remarks, *further_remarks])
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


def _title(baseline: str, others: list[str]) -> str:
    if len(others) > _MOST_IN_A_TITLE:
        return f"{len(others):,} systems against {baseline}"
    return f"{', '.join(others)} against {baseline}" if others else baseline


def _names(aligned: Aligned) -> list[list[Any]]:
    """Each item's id, and what else the references call it."""
    others = aligned.known.other_ids.values() if aligned.known else ()
    places = zip(aligned.items.ids, aligned.positions, strict=True)
    return [[id_, *(own[position] for own in others)] for id_, position in places]


def _remarks(remarks: Iterable[str]) -> str:
    items = "".join(f"<li>{escape(remark)}</li>" for remark in dict.fromkeys(remarks))
    return f'<ul id="remarks" aria-label="Remarks">{items}</ul>' if items else ""


def _page(
    title: str, data: dict[str, Any], blocks: list[str], comparison: Comparison, remarks: list[str]
) -> str:
    def asset(name: str) -> str:
        return (files("capscore.analysis") / "assets" / name).read_text(encoding="utf-8")

    return Template(asset("report.html")).substitute(
        title=escape(title),
        style=asset("report.css") + asset("explanation.css"),
        table=comparison._repr_html_(),
        remarks=_remarks(remarks),
        # Without "<", nothing in the data can end its element or open a comment.
        data=compact_json(data).replace("<", "\\u003c"),
        explanations="\n".join(blocks),
        script="\n".join(asset(f"{name}.js") for name in _SCRIPTS),
    )
