"""Small calls in this checkout beside another: `small_calls.py OTHER/python`.

Each checkout, with its extension built, runs in a process of its own. They take turns, and each
job's time is that of its quickest round.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import capscore
from harness import agree, duration, header

ROUNDS, CALLS, ITEMS = 200, 20, 2000
Job = Callable[[], Any]


def jobs() -> dict[str, list[Job]]:
    """The calls of each job, on made-up captions. Each call gives a number."""
    from capscore.compat.pyciderevalcap.ciderD.ciderD import CiderD
    from capscore.compat.pycocoevalcap.eval import Bleu, Cider, Meteor, Rouge

    chance = random.Random(0)
    words = "a the man woman dog ball red large runs holds throws on in near grass".split()  # noqa: SIM905

    def captions(count: int) -> list[str]:
        return [" ".join(chance.choices(words, k=chance.randint(7, 14))) for _ in range(count)]

    def stand_in(compute: Callable[..., Any]) -> list[Job]:
        def call(*sides: Any) -> Any:
            return compute(*sides)[1][-1]

        pairs = [[{key: captions(1) for key in range(3)} for _ in "ab"] for _ in range(CALLS)]
        return [partial(call, *pair) for pair in pairs]

    def score(*sides: Any) -> float:
        return capscore.score(*sides, "bleu,rouge-l,cider")["CIDEr"]  # type: ignore[call-arg]

    numbers = np.random.default_rng(0)
    ids = numbers.integers(1, 200, (ITEMS, 5, 12))
    ids[..., -1] = 0
    reward = capscore.Reward(ids, end_token=0)
    steps = numbers.integers(ITEMS, size=(CALLS, 10)).repeat(6, axis=1)
    scorer = capscore.Scorer({item: captions(5) for item in range(ITEMS)}, "bleu,rouge-l,cider")

    def scored(candidates: dict[int, str]) -> float:
        return scorer.score(candidates)["CIDEr"]

    text_reward = capscore.TextReward({item: captions(5) for item in range(ITEMS)})
    return {
        "`Scorer.score`, 3 items": [
            partial(scored, dict(zip(chance.sample(range(ITEMS), 3), captions(3), strict=True)))
            for _ in range(CALLS)
        ],
        "`TextReward`, a step of 60": [
            partial(text_reward, captions(60), image_id=items.tolist()) for items in steps
        ],
        "`Reward`, a step of 60": [partial(reward, ids[items, 0], items) for items in steps],
        "`Bleu`, 3 items": stand_in(partial(Bleu().compute_score, verbose=0)),
        "`Rouge`, 3 items": stand_in(Rouge().compute_score),
        "`Cider`, 3 items": stand_in(Cider().compute_score),
        "`CiderD`, 3 items": stand_in(CiderD().compute_score),
        "`Meteor`, 3 items": stand_in(Meteor().compute_score),
        "`score`, 3 items": [
            partial(score, captions(3), [captions(5) for _ in range(3)]) for _ in range(CALLS)
        ],
    }


def serve() -> None:
    """For each line of input, print each job's seconds for a call, and its answers."""
    warnings.simplefilter("ignore", capscore.CapscoreWarning)
    calls = jobs()
    for _ in sys.stdin:
        report = {}
        for name, job in calls.items():
            start = time.perf_counter()
            answers = [call() for call in job]
            report[name] = (time.perf_counter() - start) / len(job), np.ravel(answers).tolist()
        print(json.dumps(report), flush=True)


def one_round(process: "subprocess.Popen[bytes]") -> Any:
    assert process.stdin
    assert process.stdout
    process.stdin.write(b"\n")
    process.stdin.flush()
    return json.loads(process.stdout.readline())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the folder that holds the other capscore")
    other, here = parser.parse_args().other, Path(__file__).resolve().parent
    if not (other / "capscore").is_dir():
        parser.error(f"{other} holds no folder named capscore")

    def start(folder: Path) -> "subprocess.Popen[bytes]":
        command = [sys.executable, "-c", "import small_calls; small_calls.serve()"]
        env = {**os.environ, "PYTHONPATH": f"{folder}{os.pathsep}{here}"}
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env)

    with start(other) as theirs, start(here.parent / "python") as ours:
        rounds = [(one_round(theirs), one_round(ours)) for _ in range(ROUNDS)]
    header("Job", "The other checkout", "This one", "Ratio")
    for job in rounds[0][0]:
        agree(job, rounds[0][0][job][1], rounds[0][1][job][1], tolerance=0)
        old, new = (min(turn[side][job][0] for turn in rounds) for side in (0, 1))
        print(f"| {job} | {duration(old)} | {duration(new)} | {old / new:.2f}× |")


if __name__ == "__main__":
    main()
