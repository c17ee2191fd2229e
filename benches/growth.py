"""Ten times the work, in the three jobs that could easily cost a hundred times as much."""

import json
import os
import random
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import capscore
from harness import agree, duration, header, timed, timed_process

METRICS = "bleu,rouge-l,cider"
WORDS = [f"word{number}" for number in range(300)]


def corpus(items: int, references: int = 5) -> tuple[dict[int, str], dict[int, list[str]]]:
    chance = random.Random(items)

    def caption() -> str:
        return " ".join(chance.choices(WORDS, [1 / (rank + 1) for rank in range(300)], k=10))

    groups = {item: [caption() for _ in range(references)] for item in range(items)}
    return {item: caption() for item in groups}, groups


def many_groups(items: int) -> Callable[[], float]:
    candidates, references = corpus(items)
    by = {item: item // 10 for item in references}

    def job() -> float:
        systems = {"a": candidates, "b": candidates}
        comparison = capscore.compare(systems, references, METRICS, by=by, resamples=100)
        return comparison.groups[0]["b"]["CIDEr"].score

    first = {item: candidates[item] for item in range(10)}
    agree("A group", job(), capscore.score(first, references, "cider")["CIDEr"], 0)
    return job


def many_updates(form: str, folder: Path, items: int) -> Callable[[], float]:
    candidates, plain = corpus(items)
    rows = [{"image_id": item, "caption": text} for item in plain for text in plain[item]]
    references: Any = {"annotations": rows}
    if form == "path":
        (path := folder / f"{items}.json").write_text(json.dumps(references))
        references = path

    def job() -> float:
        total = capscore.Accumulator(METRICS)
        for start in range(0, items, 20):
            total.update({item: candidates[item] for item in range(start, start + 20)}, references)
        return total.compute()["CIDEr"]

    agree("The batches", job(), capscore.score(candidates, plain, "cider")["CIDEr"], 0)
    return job


def human(references: int) -> None:
    """Print the score of 500 items' references against each other, for `timed_process`."""
    _, groups = corpus(500, references)
    print(capscore.compare([], groups, METRICS, human=True, resamples=100)["Human"]["CIDEr"].score)


def main() -> None:
    warnings.simplefilter("ignore", capscore.CapscoreWarning)
    header("Job", "Once", "Ten times the work", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        jobs: dict[str, Callable[[int], Callable[[], float]]] = {
            "`compare` in groups of 10, on 2,000 items": many_groups,
            "`Accumulator` with a path, likewise": partial(many_updates, "path", Path(folder)),
            "`Accumulator` with a COCO dict, likewise": partial(many_updates, "dict", Path(folder)),
        }
        for name, make in jobs.items():
            small, large = (timed(make(items), 3).seconds for items in (2_000, 20_000))
            print(f"| {name} | {duration(small)} | {duration(large)} | {large / small:.1f}× |")

    here = {"PYTHONPATH": os.pathsep.join([str(Path(__file__).parent), *sys.path])}
    few, many = (
        timed_process([sys.executable, "-c", f"import growth; growth.human({count})"], 1, here)
        for count in (10, 100)
    )
    assert few.peak_mb
    assert many.peak_mb
    times = (
        f"{duration(few.seconds)} | {duration(many.seconds)} | {many.seconds / few.seconds:.1f}×"
    )
    print(f"| `human=True`, on 500 items of 10 references | {times} |")
    peaks = f"{few.peak_mb:.0f} MB | {many.peak_mb:.0f} MB | {many.peak_mb / few.peak_mb:.1f}×"
    print(f"| Its process's peak memory | {peaks} |")


if __name__ == "__main__":
    main()
