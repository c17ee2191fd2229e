"""capscore beside pycocoevalcap on the COCO Karpathy test split: times, ratios and agreement.

Needs Java. `--spice FOLDER` adds all five metrics, which takes the Java tool about a quarter of an
hour; FOLDER holds the `java` of Java 8, as spice_oracle.py prints it.
"""

import argparse
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import capscore
import peer
from capscore.engine import count_threads
from capscore.resources import lexicon, lexicon_path
from harness import Timing, agree, captions, data, header, in_turns, row, silenced, timed_process

THREE = "bleu,rouge-l,cider"
FOUR = "bleu,meteor,rouge-l,cider"
THREADS = sorted({count_threads(None), 1}, reverse=True)
FILES = [data("coco/blip2.json"), data("coco/references.json")]
SPICE_TOLERANCE = 0.003


def start_table(title: str) -> None:
    ours = [(f"{threads} thread{'s' * (threads > 1)}", "Ratio") for threads in THREADS]
    header(title, "pycocoevalcap", *(cell for pair in ours for cell in pair))


def agree_on_corpus(job: str, ours: Mapping[str, float], theirs: Mapping[str, float]) -> None:
    for key, value in theirs.items():
        agree(f"{job}, {key}", ours[key], value, SPICE_TOLERANCE if key == "SPICE" else 1e-9)


def with_items(*arguments: Any, **options: Any) -> tuple[capscore.Result, list[Any]]:
    """Score, and make the per-item arrays too, as pycocoevalcap always does."""
    result = capscore.score(*arguments, **options)
    return result, list(result.per_item.values())


def calls() -> None:
    """Calls inside a running Python, with nothing prepared or kept from one to the next."""
    start_table("Call")
    raw = captions()
    with silenced():
        res, gts = peer.tokenize([[text] for text in raw[0]]), peer.tokenize(raw[1])
    tokenized = [text for (text,) in res.values()], list(gts.values())
    for metric in ("bleu", "rouge-l", "cider", "meteor"):
        with silenced():
            compute: Callable[[], Any] = partial(peer.scorer(metric).compute_score, gts, res)
            compute()
        run = partial(with_items, *tokenized, metric, tokenizer="whitespace")
        theirs, *ours = in_turns(compute, *(partial(run, threads=n) for n in THREADS))
        del compute
        corpus, per_item = theirs.answer
        for result, arrays in (timing.answer for timing in ours):
            agree(metric, list(result.values()), corpus if metric == "bleu" else [corpus])
            agree(metric, arrays, per_item if metric == "bleu" else [per_item])
        job = f"{peer.SCORERS[metric][1][0].removesuffix('-1')} from tokenized strings"
        row(job, theirs.seconds, *(timing.seconds for timing in ours))

    jobs = (partial(with_items, *raw, THREE, threads=n) for n in THREADS)
    scores, *ours = in_turns(partial(peer.score, *raw, THREE), *jobs)
    for timing in ours:
        agree_on_corpus("raw text", timing.answer[0], scores.answer)
    row("BLEU, ROUGE-L and CIDEr from raw text", scores.seconds, *(one.seconds for one in ours))


def our_process(
    metrics: str, threads: int, repeats: int, home: Path, candidates: Path = FILES[0]
) -> Timing[Any]:
    options = ["--metrics", metrics, "--threads", str(threads), "--json"]
    command: list[str | Path] = [sys.executable, "-m", "capscore", "score", candidates, FILES[1]]
    return timed_process([*command, *options], repeats, {"CAPSCORE_HOME": str(home)})


def their_process(
    metrics: str, repeats: int, java: str = "", candidates: Path = FILES[0]
) -> Timing[Any]:
    path = os.pathsep.join(filter(None, [java, os.environ["PATH"]]))
    command: list[str | Path] = [sys.executable, peer.__file__, candidates, FILES[1], metrics]
    return timed_process(command, repeats, {"PATH": path})


def processes(java_8: str | None, scratch: Path) -> None:
    """Whole processes, from the files to the printed scores. The lexicon is compiled already."""
    start_table("Whole process")
    memory = []

    def report(job: str, theirs: Timing[Any], ours: list[Timing[Any]]) -> None:
        for timing in ours:
            agree_on_corpus(job, timing.answer["scores"], theirs.answer)
        row(job, theirs.seconds, *(timing.seconds for timing in ours))
        memory.append(f"| {job} | {theirs.peak_mb:,.0f} MB | {ours[0].peak_mb:,.0f} MB |")

    lexicon()
    homes = {threads: scratch / str(threads) for threads in THREADS}
    for home in homes.values():
        home.mkdir()
        shutil.copy(lexicon_path(), home)
    for job, metrics in (("BLEU, ROUGE-L and CIDEr", THREE), ("All but SPICE", FOUR)):
        theirs = their_process(metrics, 3)
        report(job, theirs, [our_process(metrics, n, 11, home) for n, home in homes.items()])
    if java_8:
        shutil.rmtree(peer.SPICE_CACHE, ignore_errors=True)
        # The second system's captions are new to both tools, and its references are not.
        for job, candidates in (
            ("All five, nothing parsed before", FILES[0]),
            ("All five, references seen before", data("coco/puret.json")),
        ):
            theirs = their_process(f"{FOUR},spice", 1, java_8, candidates)
            ours = [our_process(f"{FOUR},spice", n, 1, at, candidates) for n, at in homes.items()]
            report(job, theirs, ours)
    header("Peak memory of the largest process", "pycocoevalcap", "capscore")
    print("\n".join(memory))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spice", metavar="FOLDER")
    parser.add_argument("--only", choices=["calls", "processes"])
    args = parser.parse_args()
    if args.only != "processes":
        calls()
    if args.only != "calls":
        with tempfile.TemporaryDirectory() as scratch:
            processes(args.spice, Path(scratch))
    print(f"\nThe answers agree within 1e-9 (SPICE, where run, within {SPICE_TOLERANCE}).")


if __name__ == "__main__":
    main()
