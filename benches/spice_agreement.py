"""How closely SPICE follows the Java tool's recorded scores, and people's ratings."""

import argparse
import gzip
import json
from operator import itemgetter
from pathlib import Path

import numpy as np
from scipy.stats import kendalltau

import capscore
from capscore import resources
from harness import data, header

METRICS = ["spice", "spice-approx"]
SETS = [
    "coco/blip2",
    "coco/puret",
    "coco/instructblip",
    "refcoco/human",
    "flickr8k-expert/candidates",
]


def recorded(path: Path) -> dict[str, float]:
    stored = json.loads(gzip.decompress(path.read_bytes()))
    return dict(zip(map(str, stored["ids"]), stored["per_item"]["SPICE"], strict=True))


def scored(name: str, metric: str) -> dict[str, float]:
    path = data(f"{name}.json")
    result = capscore.score(path, path.with_name("references.json"), metric)
    return dict(zip(map(str, result.ids), result.per_item[metric].tolist(), strict=True))


def tau(scores: dict[str, float]) -> float:
    """Kendall's τc with each of the experts' ratings of Flickr8k."""
    ratings = json.loads(data("flickr8k-expert/ratings.json").read_bytes())
    pairs = [(scores[key], rating) for key, given in ratings.items() for rating in given]
    return float(kendalltau(*zip(*pairs, strict=True), variant="c").statistic)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-plain", action="store_true", help="do without en_core_web_sm")
    parser.add_argument(
        "--paragraphs", type=Path, metavar="FILE", help="recorded scores of coco/llava-long"
    )
    args = parser.parse_args()
    resources.grammar()
    java = {name: recorded(data(f"{name}.expected.json.gz")) for name in SETS}
    if args.paragraphs:
        java["coco/llava-long"] = recorded(args.paragraphs)
    header("Set", "Items", "Java", *(x for name in METRICS for x in (name, "Items equal")))
    for name, expected in java.items():
        theirs = np.array(list(expected.values()))
        cells = [name, f"{len(theirs):,}", f"{theirs.mean():.6f}"]
        for metric in METRICS:
            ours = np.array(itemgetter(*expected)(scored(name, metric)))
            cells += [f"{ours.mean():.6f}", f"{np.mean(abs(ours - theirs) < 1e-9):.2%}"]
        print(f"| {' | '.join(cells)} |", flush=True)
    header("Flickr8k-Expert", "Kendall's τc")
    print(f"| Java | {tau(java[SETS[-1]]):.4f} |")
    for metric in METRICS if args.no_plain else [*METRICS, "spice-plain"]:
        print(f"| {metric} | {tau(scored(SETS[-1], metric)):.4f} |", flush=True)


if __name__ == "__main__":
    main()
