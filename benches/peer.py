"""pycocoevalcap as a program: `peer.py CANDIDATES REFERENCES METRICS` prints its scores as JSON."""

import inspect
import json
import sys
from collections import defaultdict
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

Captions = dict[int, list[str]]

SPICE_CACHE = Path(inspect.getfile(PTBTokenizer)).parents[1] / "spice" / "cache"

# For each of capscore's names: pycocoevalcap's class, and capscore's keys.
SCORERS = {
    "bleu": ("Bleu", ["BLEU-1", "BLEU-2", "BLEU-3", "BLEU-4"]),
    "meteor": ("Meteor", ["METEOR"]),
    "rouge-l": ("Rouge", ["ROUGE-L"]),
    "cider": ("Cider", ["CIDEr"]),
    "spice": ("Spice", ["SPICE"]),
}


def scorer(metric: str) -> Any:
    name = SCORERS[metric][0]
    return getattr(import_module(f"pycocoevalcap.{name.lower()}.{name.lower()}"), name)()


def tokenize(items: Sequence[Sequence[str]]) -> Captions:
    wrapped = {n: [{"caption": text} for text in item] for n, item in enumerate(items)}
    tokenized: Captions = PTBTokenizer().tokenize(wrapped)
    return tokenized


def score(
    candidates: Sequence[str], references: Sequence[Sequence[str]], metrics: str
) -> dict[str, float]:
    """Corpus scores of raw captions."""
    gts, res = tokenize(references), tokenize([[text] for text in candidates])
    scores: dict[str, float] = {}
    for metric in metrics.split(","):
        corpus, _ = scorer(metric).compute_score(gts, res)
        values = corpus if isinstance(corpus, list) else [corpus]
        scores.update(zip(SCORERS[metric][1], map(float, values), strict=True))
    return scores


def main(candidates: str, references: str, metrics: str) -> None:
    results = json.loads(Path(candidates).read_bytes())
    by_image = defaultdict(list)
    for row in json.loads(Path(references).read_bytes())["annotations"]:
        by_image[row["image_id"]].append(row["caption"])
    groups = [by_image[row["image_id"]] for row in results]
    print(json.dumps(score([row["caption"] for row in results], groups, metrics)))


if __name__ == "__main__":
    main(*sys.argv[1:])
