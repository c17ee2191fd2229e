"""How well each metric agrees with people, under capscore and under pycocoevalcap.

Flickr8k-Expert: Kendall's tau-c over all ratings. PASCAL-50S: the share of pairs in which a metric
prefers the caption that people preferred, a tie counting half.

pycocoevalcap's Flickr8k scores are recorded. For PASCAL-50S it is run, which needs Java; its SPICE
takes about a quarter of an hour more, and runs only with `--spice`.
"""

import argparse
import gzip
import json
import os
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

import capscore
import peer
from capscore.metrics import Column
from capscore.metrics.registry import NAMED
from harness import data, header, silenced

PerItem = Mapping[str, Any]

GROUPS = ("HC", "HI", "HM", "MM")


def figures(*given: Any, **options: Any) -> dict[str, float]:
    """Each key's agreement. The table shows no intervals, so few resamples will do."""
    found = capscore.agreement(*given, resamples=1, **options)
    return {key: one.score for key, one in found.items()}


def as_records(ids: Sequence[Any], per_item: PerItem) -> tuple[list[dict[str, Any]], list[Column]]:
    """Scores that are already known, as fields of records, and the metrics that read those."""
    records = [
        {"id": id_, "candidate": str(row), **{key: own[row] for key, own in per_item.items()}}
        for row, id_ in enumerate(ids)
    ]
    return records, list(map(Column, per_item))


def available() -> list[str]:
    """The metrics whose data and models are installed, and that need no pictures or GPU."""
    names = []
    for name in (name for name in NAMED if name not in ("bertscore", "clipscore", "refclipscore")):
        try:
            capscore.score(["a dog"], [["a dog"]], name)
        except capscore.ResourceError as error:
            print(f"{name} is left out: {error}")
        else:
            names.append(name)
    return names


def flickr(metrics: Sequence[str]) -> list[dict[str, float]]:
    """Our figures and pycocoevalcap's."""
    candidates, references, ratings = (
        data(f"flickr8k-expert/{name}.json") for name in ("candidates", "references", "ratings")
    )
    packed = data("flickr8k-expert/candidates.expected.json.gz").read_bytes()
    recorded = json.loads(gzip.decompress(packed))
    records, columns = as_records(recorded["ids"], recorded["per_item"])
    return [
        figures(candidates, references, ratings, metrics),
        figures(records, references, ratings, columns),
    ]


def their_items(
    candidates: Sequence[str], references: Sequence[Sequence[str]], metrics: Sequence[str]
) -> PerItem:
    per_item: dict[str, Any] = {}
    with silenced():
        gts, res = peer.tokenize(references), peer.tokenize([[text] for text in candidates])
        for metric in metrics:
            _, scores = peer.scorer(metric).compute_score(gts, res)
            if metric == "spice":
                scores = [item["All"]["f"] for item in scores]
            columns = scores if metric == "bleu" else [scores]
            per_item.update(zip(peer.SCORERS[metric][1], columns, strict=True))
    return per_item


def pascal(metrics: Sequence[str], theirs: Sequence[str]) -> list[dict[str, list[float]]]:
    """Our accuracy in each group, and pycocoevalcap's. All 8,000 captions are one corpus."""
    groups = json.loads(data("pascal50s.json").read_bytes())
    pairs = {f"{group} {n}": pair for group in GROUPS for n, pair in enumerate(groups[group])}
    ids = [id_ for id_, pair in pairs.items() for _ in pair["captions"]]
    candidates = [caption for pair in pairs.values() for caption in pair["captions"]]
    references = {id_: pair["references"] for id_, pair in pairs.items()}
    repeated = [references[id_] for id_ in ids]

    def accuracies(per_item: PerItem) -> dict[str, list[float]]:
        records, columns = as_records(ids, per_item)
        by_group = []
        for group in GROUPS:
            labels = {id_: pair["label"] for id_, pair in pairs.items() if id_.startswith(group)}
            by_group.append(figures(records, references, labels, columns, statistic="accuracy"))
        return {key: [own[key] for own in by_group] for key in per_item}

    # Each side is scored once, for all four groups.
    ours = accuracies(capscore.score(candidates, repeated, [*metrics, "length"]).per_item)
    return [ours, accuracies(their_items(candidates, repeated, theirs)) if theirs else {}]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--spice",
        metavar="FOLDER",
        help="the folder of Java 8's java, as spice_oracle.py prints it",
    )
    parser.add_argument("--metrics", help="names with commas between; by default all quick ones")
    args = parser.parse_args()
    if args.spice:
        os.environ["PATH"] = os.pathsep.join([args.spice, os.environ["PATH"]])
    warnings.simplefilter("ignore", capscore.CapscoreWarning)
    metrics = args.metrics.split(",") if args.metrics else available()
    our_taus, their_taus = flickr(metrics)
    shared = [name for name in peer.SCORERS if name in metrics and (args.spice or name != "spice")]
    ours, theirs = pascal(metrics, shared)

    header("Key", "Flickr8k τc", "pycocoevalcap", *GROUPS, "PASCAL-50S mean", "pycocoevalcap")
    for key, tau in our_taus.items():
        their_mean = np.mean(theirs[key]) if key in theirs else None
        row = [
            tau,
            their_taus.get(key) if key != "Length" else None,
            *ours[key],
            np.mean(ours[key]),
            their_mean,
        ]
        cells = ("" if figure is None else f"{100 * figure:.1f}" for figure in row)
        print(f"| {key} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
