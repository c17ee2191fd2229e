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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=500)
    count = parser.parse_args().items
    read = {name: coco(name) for name in SYSTEMS}
    ids = [each["image_id"] for each in read["blip2"][:count]]
    known = coco("references")["annotations"]
    references = [[each["caption"] for each in known if each["image_id"] == id_] for id_ in ids]
    by_id = {name: {each["image_id"]: each["caption"] for each in read[name]} for name in SYSTEMS}
    systems = {name: [by_id[name][id_] for id_ in ids] for name in SYSTEMS}

    peer = partial(import_module("bert_score").score, lang="en")
    measured(partial(peer, ["a dog"], ["a cat"]))  # Imports and downloads are not timed.
    theirs = {name: measured(partial(peer, systems[name], references)) for name in SYSTEMS}
    one, result = measured(lambda: capscore.score(systems["blip2"], references, BertScore()))
    answers = [("blip2", [result.per_item[key] for key in KEYS])]
    del result
    three, comparison = measured(lambda: capscore.compare(systems, references, BertScore()))
    answers += [(name, [comparison.results[name].per_item[k] for k in KEYS]) for name in SYSTEMS]

    ours = [answer for _, answer in answers]
    expected = [[part.numpy() for part in theirs[name][1]] for name, _ in answers]
    agree("BERTScore", ours, expected, 1e-4)
    print(f"Largest difference over {count} items: {np.abs(np.subtract(ours, expected)).max():.1e}")
    header("Job", "bert-score", "capscore", "Ratio")
    for clock, name in enumerate(("wall", "CPU")):
        row(f"One system, {name} time", theirs["blip2"][0][clock], one[clock])
        total = sum(seconds[clock] for seconds, _ in theirs.values())
        row(f"Three systems, {name} time", total, three[clock])


if __name__ == "__main__":
    main()
