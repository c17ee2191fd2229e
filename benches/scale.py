"""Time and peak memory of `capscore.score` on generated files of growing size.

The files are made once, in `--folder`: 380 MB for a million items. Peak memory is read from the
operating system, which takes Linux or macOS.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

import capscore
from harness import Timing, agree, duration, header, row, silenced, timed, timed_process
from scale_data import apart, as_csv, as_parquet, corpus

THREE = "bleu,rouge-l,cider"
PEER_ITEMS = 10_000
# One caption ends in "S.", whose period pycocoevalcap drops because of the caption that follows.
PEER_TOLERANCE = 1e-6
# Unlike the command, the function keeps every item's scores, and so needs the most memory.
_SCORE = """
import json, sys, capscore
print(json.dumps(dict(capscore.score(*sys.argv[2:], metrics=sys.argv[1]))))
"""


def stream(paths: Sequence[Path], metrics: str) -> Timing[Any]:
    return timed_process([sys.executable, "-c", _SCORE, metrics, *paths], 1)


def show(label: str, items: int, run: Timing[Any]) -> None:
    cells = f"{duration(run.seconds)} | {duration(run.seconds / items)} | {run.peak_mb:,.0f} MiB"
    print(f"| {label} | {cells} |", flush=True)


def curve(paths: dict[int, Path], metrics: str) -> dict[int, Timing[Any]]:
    header(f"Items ({metrics})", "Time", "Per item", "Peak memory")
    runs = {}
    for items, path in paths.items():
        runs[items] = stream([path], metrics)
        show(f"{items:,}", items, runs[items])
    return runs


def same(what: str, ours: Any, theirs: Any) -> None:
    if dict(ours) != dict(theirs):
        sys.exit(f"{what} does not give the same scores")


def beside_lists(folder: Path, items: int) -> None:
    """One call on a file against one on its parsed lists, in turns."""
    files = {
        "JSON Lines": corpus(folder, items),
        "Parquet": as_parquet(folder, items),
        "CSV": as_csv(folder, items),
    }
    inputs: list[Any] = [
        load(files["JSON Lines"], items),
        *((path, None) for path in files.values()),
    ]
    jobs = [partial(capscore.score, ours, theirs, THREE) for ours, theirs in inputs]
    lists, *others = zip(*([timed(job, 1) for job in jobs] for _ in range(5)), strict=True)
    header(f"{items:,} items", "Parsed lists", "File", "Times as long")
    for name, turns in zip(files, others, strict=True):
        same(name, turns[0].answer, lists[0].answer)
        theirs, ours = (median(timing.seconds for timing in one) for one in (lists, turns))
        print(f"| {name} | {duration(theirs)} | {duration(ours)} | {ours / theirs:.2f} |")


def shuffled(folder: Path, items: int) -> None:
    together, two = stream([corpus(folder, items)], THREE), stream(apart(folder, items), THREE)
    same("pairing by id", two.answer, together.answer)
    header(f"{items:,} items", "Time", "Per item", "Peak memory")
    show("One file", items, together)
    show("Two shuffled files", items, two)


def load(path: Path, items: int) -> tuple[list[str], list[list[str]]]:
    with path.open(encoding="utf-8") as file:
        rows: list[Any] = list(map(json.loads, islice(file, items)))
    return [one["candidate"] for one in rows], [one["references"] for one in rows]


def beside_pycocoevalcap(folder: Path) -> None:
    import peer

    path = corpus(folder, PEER_ITEMS)
    with silenced():
        theirs = timed(partial(peer.score, *load(path, PEER_ITEMS), THREE), 1)
    ours = stream([path], THREE)
    for key, value in theirs.answer.items():
        agree(key, ours.answer[key], value, PEER_TOLERANCE)
    header("Streamed", "pycocoevalcap (call)", "capscore (process)", "Ratio")
    row(f"{PEER_ITEMS:,} items", theirs.seconds, ours.seconds)


def in_memory(path: Path, most: int) -> None:
    sizes = [size for size in (5_000, 50_000, 500_000) if size <= most]
    header("One call on raw text", *(f"{size:,} items" for size in sizes))
    candidates, references = load(path, min(most, 500_000))
    for metrics in ("bleu", "rouge-l", "cider", THREE, "meteor"):
        jobs = (partial(capscore.score, candidates[:n], references[:n], metrics) for n in sizes)
        times = " | ".join(duration(timed(job, 3).seconds) for job in jobs)
        print(f"| `{metrics}` | {times} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[100_000, 1_000_000])
    parser.add_argument(
        "--folder", type=Path, default=Path(tempfile.gettempdir(), "capscore-scale")
    )
    parser.add_argument("--brief", action="store_true", help="only BLEU, ROUGE-L and CIDEr")
    parser.add_argument("--lists", action="store_true", help="only files beside parsed lists")
    parser.add_argument("--apart", action="store_true", help="only two shuffled files")
    args = parser.parse_args()
    if args.lists or args.apart:
        for items in args.sizes:
            (beside_lists if args.lists else shuffled)(args.folder, items)
        return
    paths = {items: corpus(args.folder, items) for items in sorted(args.sizes)}
    runs = curve(paths, THREE)
    if args.brief:
        return
    curve(paths, "bleu,rouge-l")
    curve(paths, "meteor")
    fewest, most = min(paths), max(paths)
    same("a file", runs[fewest].answer, capscore.score(*load(paths[fewest], fewest), THREE))
    in_memory(paths[most], most)
    beside_pycocoevalcap(args.folder)


if __name__ == "__main__":
    main()
