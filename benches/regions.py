"""Dense captioning's mAP beside an obvious loop over pycocoevalcap's METEOR, which needs Java.

The boxes are made up, and the captions are the first words of COCO's. capscore is timed as a whole
process that reads two files. The loop gets a part of the images in memory, with METEOR already
started and warm, and its time is scaled up to the whole.
"""

import json
import random
import runpy
import sys
import tempfile
from pathlib import Path
from typing import Any

from harness import Timing, agree, captions, duration, header, timed, timed_process
from peer import scorer

IMAGES, SAMPLE, REFERENCES, PREDICTIONS = 5000, 500, 50, 100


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
        ours = {n: command(Path(folder), predictions, references, n) for n in (SAMPLE, IMAGES)}
    scores = ours[SAMPLE].answer["scores"]
    agree("mAP", list(scores.values()), [theirs.answer[key] for key in scores])

    header("Images", "Loop over pycocoevalcap", "capscore", "Ratio", "Peak memory")
    for images, timing in ours.items():
        seconds = theirs.seconds * images / SAMPLE
        cells = duration(seconds), duration(timing.seconds), f"{seconds / timing.seconds:,.1f}×"
        print(f"| {images:,} | {' | '.join(cells)} | {timing.peak_mb:,.0f} MB |")
    growth = ours[IMAGES].seconds / ours[SAMPLE].seconds
    print(f"\n{IMAGES // SAMPLE} times the images take {growth:.1f} times as long.")


if __name__ == "__main__":
    main()
