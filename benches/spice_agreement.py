"""How closely SPICE follows the Java tool's recorded scores, and people's ratings."""

import argparse
import gzip
import json

import numpy as np
from numpy.typing import NDArray
from scipy.stats import kendalltau

import capscore
from harness import data, header

SETS = [
    "coco/blip2",
    "coco/puret",
    "coco/instructblip",
    "refcoco/human",
    "flickr8k-expert/candidates",
]


def recorded(name: str) -> dict[str, float]:
    stored = json.loads(gzip.decompress(data(f"{name}.expected.json.gz").read_bytes()))
    return dict(zip(map(str, stored["ids"]), stored["per_item"]["SPICE"], strict=True))


def scored(name: str, metric: str = "spice") -> dict[str, float]:
    path = data(f"{name}.json")
    result = capscore.score(path, path.with_name("references.json"), metric)
    return dict(zip(map(str, result.ids), result.per_item[metric].tolist(), strict=True))


def paired(name: str) -> NDArray[np.float64]:
    ours = scored(name)
    return np.array([(ours[key], theirs) for key, theirs in recorded(name).items()]).T


def tau(scores: dict[str, float]) -> float:
    """Kendall's τc with each of the experts' ratings of Flickr8k."""
    ratings = json.loads(data("flickr8k-expert/ratings.json").read_bytes())
    pairs = [(scores[key], rating) for key, given in ratings.items() for rating in given]
    return float(kendalltau(*zip(*pairs, strict=True), variant="c").statistic)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-plain", action="store_true", help="do without en_core_web_sm")
    args = parser.parse_args()
    header("Set", "Items", "Java", "capscore", "Difference", "Pearson", "Items equal")
    for name in SETS:
        ours, theirs = paired(name)
        print(
            f"| {name} | {len(ours):,} | {theirs.mean():.4f} | {ours.mean():.4f} "
            f"| {ours.mean() - theirs.mean():+.4f} | {np.corrcoef(ours, theirs)[0, 1]:.3f} "
            f"| {np.mean(abs(ours - theirs) < 1e-9):.0%} |",
            flush=True,
        )
    header("Flickr8k-Expert", "Kendall's τc")
    print(f"| Java | {tau(recorded(SETS[-1])):.4f} |")
    for metric in ["spice"] if args.no_plain else ["spice", "spice-plain"]:
        print(f"| {metric} | {tau(scored(SETS[-1], metric)):.4f} |", flush=True)


if __name__ == "__main__":
    main()
