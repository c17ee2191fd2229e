"""Dense captioning's mAP beside an obvious loop over pycocoevalcap's METEOR, which needs Java.

The boxes are made up, and the captions are the first words of COCO's. The loop gets a tenth of the
images in memory, with METEOR already started and warm, and its time is scaled up to the whole.
capscore is timed on the same mappings, and as a whole process that reads them from two files.
"""

import json
import random
import runpy
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import capscore
from harness import Timing, agree, captions, duration, header, timed, timed_process
from peer import scorer

IMAGES, SAMPLE, REFERENCES, PREDICTIONS = 5000, 500, 50, 100


def call(predictions: Any, references: Any, images: int) -> Timing[Any]:
    """Time `score_regions` on the first images."""
    found, wanted = ({n: side[n] for n in range(images)} for side in (predictions, references))
    return timed(lambda: capscore.score_regions(found, wanted).to_dict(), 3)


def command(folder: Path, predictions: Any, references: Any, images: int) -> Timing[Any]:
    """Time `capscore regions` on the first images, saved as lists of rows as COCO's are."""
    paths = [folder / "predictions.json", folder / "references.json"]
    for path, side in zip(paths, (predictions, references), strict=True):
        rows = [{"image_id": image, **row} for image in range(images) for row in side[image]]
        path.write_text(json.dumps(rows))
    return timed_process([sys.executable, "-m", "capscore", "regions", *paths, "--json"], 3)


def main() -> None:
    oracle = runpy.run_path(str(Path(__file__).resolve().parents[1] / "tests/regions_oracle.py"))
    sentences = [text.lower().rstrip(". \n").split() for item in captions()[1] for text in item]

    def phrase(chance: random.Random) -> str:
        return " ".join(chance.choice(sentences)[: chance.randint(3, 8)])

    predictions, references = oracle["made_up"](IMAGES, REFERENCES, PREDICTIONS, phrase=phrase)
    java = scorer("meteor")

    def meteor(caption: str, others: list[str]) -> float:
        return float(java.compute_score({0: others}, {0: [caption]})[0])

    def loop(images: range) -> Any:
        some = {image: predictions[image] for image in images}
        return oracle["score"](some, references, "densecap", meteor)

    loop(range(SAMPLE, SAMPLE + 50))
    theirs = timed(lambda: loop(range(SAMPLE)), 1)
    with tempfile.TemporaryDirectory() as folder:
        jobs = {
            "In memory": partial(call, predictions, references),
            "From files": partial(command, Path(folder), predictions, references),
        }
        timings = {job: [run(SAMPLE), run(IMAGES)] for job, run in jobs.items()}

    seconds = theirs.seconds * IMAGES / SAMPLE
    header(f"{IMAGES:,} images", "Loop", "capscore", "Ratio", "Times a tenth's time", "Peak memory")
    for job, (part, whole) in timings.items():
        scores = part.answer["scores"]
        agree(job, list(scores.values()), [theirs.answer[key] for key in scores])
        cells = [
            duration(seconds),
            duration(whole.seconds),
            f"{seconds / whole.seconds:,.1f}×",
            f"{whole.seconds / part.seconds:.1f}",
            f"{whole.peak_mb:,.0f} MB" if whole.peak_mb else "",
        ]
        print(f"| {job} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
