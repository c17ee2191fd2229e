"""SPICE alone beside the Java tool, as whole processes with empty caches: time and memory.

The Java tool scores the first `--images` images, and so does capscore, to compare the scores. Then
capscore scores all 5,000, and the Java tool's time is scaled up to them, apart from its start.
"""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import peer
from capscore.resources import lexicon, lexicon_path
from coco import FILES, SPICE_TOLERANCE, THREADS, our_process, start_table, their_process
from harness import Timing, agree, row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("java", metavar="FOLDER", help="as spice_oracle.py prints it")
    parser.add_argument("--images", type=int, default=1000)
    args = parser.parse_args()
    candidates = json.loads(FILES[0].read_bytes())
    if not 1 < args.images <= len(candidates):
        sys.exit(f"--images must be from 2 to {len(candidates)}")
    lexicon()

    with tempfile.TemporaryDirectory() as scratch:

        def first(count: int) -> Path:
            path = Path(scratch, f"{count}.json")
            path.write_text(json.dumps(candidates[:count]))
            return path

        def java(count: int) -> Timing[Any]:
            shutil.rmtree(peer.SPICE_CACHE, ignore_errors=True)
            return their_process("spice", 1, args.java, first(count))

        def ours(count: int, threads: int) -> Timing[Any]:
            home = Path(tempfile.mkdtemp(dir=scratch))
            shutil.copy(lexicon_path(), home)
            return our_process("spice", threads, 1, home, first(count))

        start, theirs = java(1).seconds, java(args.images)
        subset = [ours(args.images, threads) for threads in THREADS]
        whole = [ours(len(candidates), threads) for threads in THREADS]

    # The parsers differ on some captions, and a mean over fewer images is noisier.
    tolerance = SPICE_TOLERANCE * (len(candidates) / args.images) ** 0.5
    scores = subset[0].answer["scores"]["SPICE"], theirs.answer["SPICE"]
    agree("SPICE", *scores, tolerance)
    start_table("SPICE, nothing parsed before")
    row(f"{args.images:,} images", theirs.seconds, *(one.seconds for one in subset))
    scaled = start + (theirs.seconds - start) * (len(candidates) - 1) / (args.images - 1)
    row(f"{len(candidates):,} images, Java's time scaled", scaled, *(one.seconds for one in whole))
    print(f"\nOn the subset capscore gives {scores[0]:.4f} and the Java tool {scores[1]:.4f}.")
    print(
        f"Peak memory: {whole[0].peak_mb:,.0f} MB for all images, against the Java tool's", end=" "
    )
    print(f"{theirs.peak_mb:,.0f} MB for the subset.")


if __name__ == "__main__":
    main()
