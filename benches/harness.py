"""What the benchmarks share: data, timing, agreement checks and the table of ratios."""

import gc
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any, Generic, TypeVar

import numpy as np

Answer = TypeVar("Answer")

DATA = Path(os.environ.get("CAPSCORE_TEST_DATA", Path(__file__).resolve().parents[2] / "shared"))


def data(name: str) -> Path:
    """The path of a file of real captions, such as `coco/blip2.json`."""
    path = DATA / "data" / name
    if not path.exists():
        sys.exit(f"{path} is missing. Set CAPSCORE_TEST_DATA; see docs/contributing.md.")
    return path


def captions(name: str = "coco/blip2.json") -> tuple[list[str], list[list[str]]]:
    """Raw candidates, and for each its references from the references.json beside them."""
    from capscore.readers import load_items

    items, _ = load_items(data(name), data(name).with_name("references.json"))
    return list(items.candidates), [list(group) for group in items.references]


@dataclass(frozen=True)
class Timing(Generic[Answer]):
    seconds: float
    answer: Answer
    peak_mb: float | None = None


def timed(job: Callable[[], Answer], repeats: int) -> Timing[Answer]:
    """The median wall time of `repeats` runs, and the last run's answer."""
    times = []
    gc.collect()
    for _ in range(repeats):
        start = time.perf_counter()
        answer = job()
        times.append(time.perf_counter() - start)
    return Timing(median(times), answer)


def in_turns(theirs: Callable[[], Any], *ours: Callable[[], Any]) -> list[Timing[Any]]:
    """Time a slow peer and our quick calls in five rounds, so that a noisy spell meets them all."""
    with silenced():
        rounds = [[timed(theirs, 1), *(timed(job, 7) for job in ours)] for _ in range(5)]
    return [
        Timing(median(timing.seconds for timing in turns), turns[-1].answer)
        for turns in zip(*rounds, strict=True)
    ]


# Run from a small process, because a child's peak memory starts at its parent's.
_LAUNCHER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run(sys.argv[1:]).returncode
seconds = time.perf_counter() - start
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(json.dumps([seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)]))
sys.exit(status)
"""


def timed_process(
    command: Sequence[str | Path], repeats: int, env: dict[str, str] | None = None
) -> Timing[Any]:
    """Time a process. Its answer is the JSON on its last line of output.

    The peak memory is that of its largest process, not the sum over its children.
    """
    runs = []
    for _ in range(repeats):
        done = subprocess.run(
            [sys.executable, "-S", "-c", _LAUNCHER, *command],
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            sys.exit(f"{command} failed:\n{done.stderr}")
        answer, usage = map(json.loads, done.stdout.splitlines()[-2:])
        runs.append(usage)
    seconds, peaks = zip(*runs, strict=True)
    return Timing(median(seconds), answer, max(peaks))


@contextmanager
def silenced() -> Iterator[None]:
    """Hide what a peer prints, its child processes included."""
    streams = (sys.stdout, sys.stderr)
    with open(os.devnull, "w") as nowhere:
        kept = [os.dup(stream.fileno()) for stream in streams]
        for stream in streams:
            stream.flush()
            os.dup2(nowhere.fileno(), stream.fileno())
        try:
            yield
        finally:
            for stream, original in zip(streams, kept, strict=True):
                stream.flush()
                os.dup2(original, stream.fileno())
                os.close(original)


def agree(job: str, ours: Any, theirs: Any, tolerance: float = 1e-9) -> None:
    """Stop unless two numbers, or two arrays of them, are the same within `tolerance`."""
    left, right = np.asarray(ours, dtype=float), np.asarray(theirs, dtype=float)
    if left.shape != right.shape:
        sys.exit(f"{job}: the answers have shapes {left.shape} and {right.shape}")
    gap = float(np.max(np.abs(left - right)))
    if not gap <= tolerance:
        sys.exit(f"{job}: the answers differ by {gap:.3g}")


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= size:
            return (
                f"{seconds / size:,.0f} {unit}"
                if seconds >= 100 * size
                else f"{seconds / size:.3g} {unit}"
            )
    return f"{seconds * 1e6:.3g} µs"


def header(*columns: str) -> None:
    """Start a Markdown table."""
    print(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)


def row(job: str, theirs: float, *ours: float) -> None:
    """One job: the peer's seconds, then each of our times with its ratio."""
    cells = (f"{duration(seconds)} | {theirs / seconds:,.1f}×" for seconds in ours)
    print(f"| {job} | {duration(theirs)} | {' | '.join(cells)} |", flush=True)
