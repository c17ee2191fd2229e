"""capscore's BERTScore beside the bert-score package, on COCO under roberta-large.

Needs the `frameworks` dependency group. Each job loads the model and starts with nothing embedded.
On two cores the whole takes about a quarter of an hour.
"""

import argparse
import json
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

import capscore
from capscore.metrics import BertScore
from harness import agree, data, header, row, silenced, timed

KEYS = ("BERTScore-P", "BERTScore-R", "BERTScore")
SYSTEMS = ("blip2", "instructblip", "puret")


def coco(name: str) -> Any:
    return json.loads(data(f"coco/{name}.json").read_bytes())


def measured(job: Callable[[], Any]) -> tuple[Any, Any]:
    """Wall and CPU seconds, and the answer."""
    start = time.process_time()
    with silenced():
        timing = timed(job, 1)
    return np.array([timing.seconds, time.process_time() - start]), timing.answer


def encode_as_version_4(
    tokenizer: Any, text: str, *, add_prefix_space: bool, **options: Any
) -> Any:
    """bert-score asks for RoBERTa's leading space in a way that transformers 5 ignores."""
    return tokenizer(f" {text}" if add_prefix_space else text, **options)["input_ids"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=500)
    parser.add_argument("--compared", type=int, default=500, help="items for the three systems")
    args = parser.parse_args()
    count, few = args.items, min(args.items, args.compared)
    read = {name: coco(name) for name in SYSTEMS}
    ids = [each["image_id"] for each in read["blip2"][:count]]
    known = coco("references")["annotations"]
    references = [[each["caption"] for each in known if each["image_id"] == id_] for id_ in ids]
    by_id = {name: {each["image_id"]: each["caption"] for each in read[name]} for name in SYSTEMS}
    systems = {name: [by_id[name][id_] for id_ in ids] for name in SYSTEMS}

    import_module("transformers").RobertaTokenizer.encode = encode_as_version_4
    peer = partial(import_module("bert_score").score, lang="en")
    measured(partial(peer, ["a dog"], ["a cat"]))  # Imports and downloads are not timed.
    alone, first = measured(partial(peer, systems["blip2"], references))
    one, result = measured(lambda: capscore.score(systems["blip2"], references, BertScore()))
    ours, expected = [result.per_item[key] for key in KEYS], [part.numpy() for part in first]
    systems = {name: captions[:few] for name, captions in systems.items()}
    theirs = {name: measured(partial(peer, systems[name], references[:few])) for name in SYSTEMS}
    three, comparison = measured(lambda: capscore.compare(systems, references[:few], BertScore()))
    for name, (_, parts) in theirs.items():
        found = [comparison.results[name].per_item[key] for key in KEYS]
        agree(f"BERTScore of {name}", found, [part.numpy() for part in parts], 1e-4)
    agree("BERTScore", ours, expected, 1e-4)
    print(f"Largest difference over {count} items: {np.abs(np.subtract(ours, expected)).max():.1e}")
    header("Job", "bert-score", "capscore", "Ratio")
    for clock, name in enumerate(("wall", "CPU")):
        row(f"One system, {name} time", alone[clock], one[clock])
        total = sum(seconds[clock] for seconds, _ in theirs.values())
        row(f"Three systems on {few} items, {name} time", total, three[clock])


if __name__ == "__main__":
    main()
