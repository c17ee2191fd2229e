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
from scipy.stats import kendalltau

import capscore
import peer
from capscore.metrics.registry import NAMED
from harness import data, header, silenced

PerItem = Mapping[str, Any]

GROUPS = ("HC", "HI", "HM", "MM")
# Scores that are equal on paper differ in their last bits, which must not break their tie.
# Significant digits, since smoothed BLEU tells captions apart far below any fixed threshold.
DIGITS = 10


def settled(scores: Any) -> Any:
    return np.array([float(f"{score:.{DIGITS - 1}e}") for score in scores])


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
    ratings = json.loads(data("flickr8k-expert/ratings.json").read_bytes())
    files = (data(f"flickr8k-expert/{name}.json") for name in ("candidates", "references"))
    result = capscore.score(next(files), next(files), metrics)
    packed = data("flickr8k-expert/candidates.expected.json.gz").read_bytes()
    recorded = json.loads(gzip.decompress(packed))

    def taus(ids: Sequence[str], per_item: PerItem) -> dict[str, float]:
        human = [rating for item in ids for rating in ratings[item]]
        counts = [len(ratings[item]) for item in ids]
        return {
            key: kendalltau(np.repeat(settled(scores), counts), human, variant="c").statistic
            for key, scores in per_item.items()
        }

    return [taus(result.ids, result.per_item), taus(recorded["ids"], recorded["per_item"])]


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
    pairs = [{**pair, "group": group} for group in GROUPS for pair in groups[group]]
    candidates = [caption for pair in pairs for caption in pair["captions"]]
    references = [pair["references"] for pair in pairs for _ in pair["captions"]]
    preferred = np.array([1 if pair["label"] else -1 for pair in pairs])
    members = [np.array([pair["group"] == group for pair in pairs]) for group in GROUPS]

    def accuracies(scores: Any) -> list[float]:
        first, second = settled(scores).reshape(-1, 2).T
        credit = (1 + preferred * np.sign(second - first)) / 2
        return [float(credit[member].mean()) for member in members]

    sides = (
        capscore.score(candidates, references, metrics).per_item,
        their_items(candidates, references, theirs) if theirs else {},
    )
    return [{key: accuracies(scores) for key, scores in side.items()} for side in sides]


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
        figures = [tau, their_taus.get(key), *ours[key], np.mean(ours[key]), their_mean]
        cells = ("" if figure is None else f"{100 * figure:.1f}" for figure in figures)
        print(f"| {key} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
