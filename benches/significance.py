"""What resampling costs on the COCO set, beside sacreBLEU's paired tests, and what it finds.

`--report` also writes the HTML report and opens it, which needs Playwright and Chromium on PATH.
"""

import argparse
import logging
import random
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from sacrebleu.metrics.bleu import BLEU
from sacrebleu.significance import PairedTest

import capscore
from capscore.analysis import Comparison, Estimate
from capscore.analysis.design import Design
from capscore.analysis.significance import CONFIDENCE, RESAMPLES, Resampling
from capscore.analysis.systems import name_runs
from capscore.tasks.captions.contest import Contest
from capscore.tasks.task import Request
from harness import agree, data, duration, header, row, timed

FIVE = "bleu,meteor,rouge-l,cider,spice"
SYSTEMS = {"PureT": data("coco/puret.json"), "BLIP-2": data("coco/blip2.json")}
REFERENCES = data("coco/references.json")
TRIALS = 200


def aligned() -> tuple[dict[str, list[str]], list[list[str]]]:
    """Each system's captions and five references an item, all in one order."""
    found = Contest(Request(name_runs(SYSTEMS, runs=False), REFERENCES, metrics="bleu")).aligned
    systems = {name: list(runs[0].batch.candidates) for name, runs in found.systems.items()}
    return systems, [list(group[:5]) for group in found.items.references]


def added_time() -> None:
    header(f"{RESAMPLES:,} resamples, two systems, five metrics", "Time added to scoring")
    for threads in (None, 1):
        lineup = Contest(Request(name_runs(SYSTEMS, runs=False), REFERENCES, metrics=FIVE)).lineup()
        design = Design(None, None, None, Resampling(RESAMPLES, CONFIDENCE, 0), threads)
        timing = timed(partial(design.find, lineup, "item", []), 5)
        print(f"| Intervals and p-values, threads={threads} | {duration(timing.seconds)} |")
    print(f"\n{Comparison(timing.answer)}")


def beside_sacrebleu() -> None:
    """Both sides start from raw text. Ours makes both tests in one call; theirs, one at a time."""
    systems, references = aligned()
    streams = list(zip(*references, strict=True))
    logging.getLogger("sacrebleu").setLevel(logging.ERROR)

    def theirs(kind: str) -> Any:
        metrics = {"BLEU": BLEU(references=streams)}
        test = PairedTest(list(systems.items()), metrics, None, kind, RESAMPLES)
        return test()[1]["BLEU"][1]

    def ours(threads: int | None) -> Estimate:
        comparison = capscore.compare(systems, references, "bleu-sacre", threads=threads)
        return comparison["BLIP-2"]["BLEU-sacre-4"]

    timings = [timed(partial(ours, threads), 5) for threads in (None, 1)]
    found = timings[0].answer
    header("BLEU, two systems", "sacreBLEU", "All threads", "Ratio", "1 thread", "Ratio")
    for kind, job in ("ar", "Paired permutation test"), ("bs", "Paired bootstrap"):
        peer = timed(partial(theirs, kind), 1)
        agree(f"{job}, score", 100 * found.score, peer.answer.score)
        if kind == "ar":
            agree(f"{job}, p", found.p, peer.answer.p_value, 0.02)
        else:
            agree(f"{job}, half the interval", 50 * (found.high - found.low), peer.answer.ci, 0.03)
        row(job, peer.seconds, *(timing.seconds for timing in timings))


def false_alarms(items: int = 500) -> None:
    """Deal each item's two captions to two systems at random, so that no difference is real."""
    systems, references = aligned()
    pairs = list(zip(*systems.values(), strict=True))[:items]
    alarms: dict[str, int] = {}
    for seed in range(TRIALS):
        chance = random.Random(seed)
        halves = list(zip(*(chance.sample(pair, 2) for pair in pairs), strict=True))
        comparison = capscore.compare(halves, references[:items], FIVE, resamples=999, seed=seed)
        for key, one in comparison["system 1"].items():
            alarms[key] = alarms.get(key, 0) + (one.p < 0.05)
    header(f"{TRIALS} trials on {items} items", *alarms)
    print(f"| p < 0.05 | {' | '.join(f'{count / TRIALS:.1%}' for count in alarms.values())} |")


def report() -> None:
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or sys.exit("--report needs chromium on PATH")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder, "report.html")
        written = timed(partial(capscore.report, SYSTEMS, REFERENCES, FIVE, output=path), 1)
        flags = ["--disable-gpu", "--disable-quic"]
        page = playwright.chromium.launch(executable_path=program, args=flags).new_page()

        def load_and_search() -> None:
            page.goto(path.as_uri())
            page.fill("#search", "giraffe")
            page.wait_for_selector("#items tbody tr:has-text('giraffe')")

        loaded = timed(load_and_search, 3)
        header("Report on two systems", "Size", "Writing", "Loading and a first search")
        size = f"{path.stat().st_size / 1e6:.1f} MB"
        print(
            f"| 5,000 items | {size} | {duration(written.seconds)} | {duration(loaded.seconds)} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--report", action="store_true", help="also measure the HTML report")
    parser.add_argument(
        "--false-alarms", action="store_true", help="also test systems that differ only by chance"
    )
    args = parser.parse_args()
    added_time()
    beside_sacrebleu()
    if args.report:
        report()
    if args.false_alarms:
        false_alarms()


if __name__ == "__main__":
    main()
