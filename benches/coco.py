"""capscore beside pycocoevalcap on the COCO Karpathy test split: times, ratios and agreement.

Needs Java. `--spice FOLDER` adds all five metrics, paragraphs and one caption, which takes the Java
tool about half an hour; FOLDER holds the `java` of Java 8, as spice_oracle.py prints it.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import pairwise
from operator import itemgetter
from pathlib import Path
from typing import Any

import capscore
import peer
from capscore import resources
from capscore._threads import count_threads
from harness import Timing, agree, captions, data, header, in_turns, row, silenced, timed_process

THREE = "bleu,rouge-l,cider"
FOUR = "bleu,meteor,rouge-l,cider"
FIVE = f"{FOUR},spice"
JOBS = ["three", "four", "five", "again", "paragraphs", "one"]
THREADS = sorted({count_threads(None), 1}, reverse=True)
SPICE_TOLERANCE = 0.0002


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
    files: Sequence[Path], metrics: str, threads: int, repeats: int, cache: Path
) -> Timing[Any]:
    """Each run starts from a copy of the folder `cache`, which ends as the last run leaves it."""
    options = ["--metrics", metrics, "--threads", str(threads), "--json"]
    command: list[str | Path] = [sys.executable, "-m", "capscore", "score", *files, *options]
    runs = []
    with tempfile.TemporaryDirectory() as scratch:
        for run in range(repeats):
            home = shutil.copytree(cache, Path(scratch, str(run)))
            runs.append(timed_process(command, 1, {"CAPSCORE_HOME": str(home)}))
        shutil.copytree(home, cache, dirs_exist_ok=True)
    return sorted(runs, key=lambda timing: timing.seconds)[repeats // 2]


def their_process(files: Sequence[Path], metrics: str, repeats: int, java: str) -> Timing[Any]:
    path = os.pathsep.join(filter(None, [java, os.environ["PATH"]]))
    return timed_process([sys.executable, peer.__file__, *files, metrics], repeats, {"PATH": path})


def first(count: int | None, name: str, scratch: Path) -> list[Path]:
    """Files of a system's first `count` captions and of their references."""
    files = [data(f"coco/{name}.json"), data("coco/references.json")]
    candidates, references = (json.loads(path.read_bytes()) for path in files)
    if count is None or count >= len(candidates):
        return files
    candidates = sorted(candidates, key=itemgetter("image_id"))[:count]
    ids = {entry["image_id"] for entry in candidates}
    kept = {"annotations": [one for one in references["annotations"] if one["image_id"] in ids]}
    files = [scratch / f"{name}-{count}-{part}.json" for part in ("candidates", "references")]
    for path, contents in zip(files, (candidates, kept), strict=True):
        path.write_text(json.dumps(contents))
    return files


def processes(args: argparse.Namespace, scratch: Path) -> None:
    """Whole processes, from the files to the printed scores. The data is compiled already."""
    coco, other = (first(args.images, name, scratch) for name in ("blip2", "puret"))
    jobs = {
        "three": ("BLEU, ROUGE-L and CIDEr", coco, THREE),
        "four": ("All but SPICE", coco, FOUR),
        "five": ("All five, nothing parsed before", coco, FIVE),
        # The second system's captions are new to both tools, and its references are not.
        "again": ("All five, references seen before", other, FIVE),
        "paragraphs": (
            f"SPICE of {args.paragraphs} paragraphs",
            first(args.paragraphs, "llava-long", scratch),
            "spice",
        ),
        "one": ("SPICE of one caption", first(1, "blip2", scratch), "spice"),
    }
    resources.lexicon()
    compiled = [resources.lexicon_path()]
    if args.spice:
        resources.grammar()
        compiled.append(resources.grammar_path())
    caches = {threads: scratch / str(threads) for threads in THREADS}
    start_table("Whole process")
    memory = []
    for name in args.jobs or (JOBS if args.spice else JOBS[:2]):
        job, files, metrics = jobs[name]
        if name != "again":
            shutil.rmtree(peer.SPICE_CACHE, ignore_errors=True)
            for cache in caches.values():
                shutil.rmtree(cache, ignore_errors=True)
                cache.mkdir()
                for path in compiled:
                    shutil.copy(path, cache)
        slow = "spice" in metrics
        theirs = their_process(files, metrics, 1 if slow else 3, args.spice if slow else "")
        ours = [our_process(files, metrics, n, 3 if slow else 11, at) for n, at in caches.items()]
        row(job, theirs.seconds, *(timing.seconds for timing in ours))
        memory.append(f"| {job} | {theirs.peak_mb:,.0f} MB | {ours[0].peak_mb:,.0f} MB |")
        for timing in ours:
            agree_on_corpus(job, timing.answer["scores"], theirs.answer)
    header("Peak memory of the largest process", "pycocoevalcap", "capscore")
    print("\n".join(memory))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spice", metavar="FOLDER")
    parser.add_argument("--only", choices=["calls", "processes"])
    parser.add_argument("--jobs", nargs="+", choices=JOBS, help="the processes to time, in order")
    parser.add_argument("--images", type=int, help="time processes on so many images only")
    parser.add_argument("--paragraphs", type=int, default=50)
    args = parser.parse_args()
    if args.jobs and not args.spice and set(args.jobs) - set(JOBS[:2]):
        parser.error("those jobs need --spice")
    if args.jobs and "again" in args.jobs and ("five", "again") not in pairwise(args.jobs):
        parser.error("the job `again` must follow `five`")
    if args.only != "processes":
        calls()
    if args.only != "calls":
        with tempfile.TemporaryDirectory() as scratch:
            processes(args, Path(scratch))
    print(f"\nThe answers agree within 1e-9 (SPICE, where run, within {SPICE_TOLERANCE}).")


if __name__ == "__main__":
    main()
