"""Time and peak memory of `capscore score` on generated JSON Lines of growing size.

The files are made once, in `--folder`: 380 MB for a million items. Peak memory is read from the
operating system, which takes Linux or macOS.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import capscore
from harness import agree, duration, header, row, silenced, timed
from scale_data import corpus

THREE = "bleu,rouge-l,cider"
PEER_ITEMS = 10_000
# One caption ends in "S.", whose period pycocoevalcap drops because of the caption that follows.
PEER_TOLERANCE = 1e-6


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    scores: dict[str, float]


def stream(path: Path, metrics: str) -> Run:
    command = [sys.executable, "-m", "capscore", "score", str(path), "--metrics", metrics, "--json"]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    cpu = usage.ru_utime + usage.ru_stime
    return Run(time.perf_counter() - start, cpu, peak, json.loads(output)["scores"])


def curve(paths: dict[int, Path], metrics: str) -> dict[int, Run]:
    header(f"Items ({metrics})", "Time", "Per item", "CPU time", "CPU per item", "Peak memory")
    runs = {}
    for items, path in paths.items():
        run = runs[items] = stream(path, metrics)
        times = (run.seconds, run.seconds / items, run.cpu_seconds, run.cpu_seconds / items)
        cells = " | ".join(map(duration, times))
        print(f"| {items:,} | {cells} | {run.peak_bytes / 1e6:,.0f} MB |", flush=True)
    return runs


def load(path: Path, items: int) -> tuple[list[str], list[list[str]]]:
    with path.open(encoding="utf-8") as file:
        rows: list[Any] = list(map(json.loads, islice(file, items)))
    return [one["candidate"] for one in rows], [one["references"] for one in rows]


def beside_pycocoevalcap(folder: Path) -> None:
    import peer

    path = corpus(folder, PEER_ITEMS)
    with silenced():
        theirs = timed(partial(peer.score, *load(path, PEER_ITEMS), THREE), 1)
    ours = stream(path, THREE)
    for key, value in theirs.answer.items():
        agree(key, ours.scores[key], value, PEER_TOLERANCE)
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
    args = parser.parse_args()
    # A child's peak counts the memory of its parent at the start, so the data is made elsewhere.
    script = Path(__file__).with_name("scale_data.py")
    subprocess.run([sys.executable, script, args.folder, *map(str, args.sizes)], check=True)
    paths = {items: corpus(args.folder, items) for items in sorted(args.sizes)}
    runs = curve(paths, THREE)
    if args.brief:
        return
    curve(paths, "bleu,rouge-l")
    curve(paths, "meteor")
    fewest, most = min(paths), max(paths)
    if dict(capscore.score(*load(paths[fewest], fewest), THREE)) != runs[fewest].scores:
        sys.exit("the streamed scores are not those of one call in memory")
    in_memory(paths[most], most)
    beside_pycocoevalcap(args.folder)


if __name__ == "__main__":
    main()
