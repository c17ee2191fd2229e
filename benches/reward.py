"""Steps of training: `Reward` and `TextReward` beside pycocoevalcap's CIDEr with a fixed table.

100,000 COCO images are prepared, and every step takes other images, so the table is as cold as in
training. A step of ids has six samples for each of ten images. A step of text has eight completions
for each of eight, and pycocoevalcap tokenizes only those, which needs Java.
"""

import math
import pickle
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycocoevalcap.cider import cider_scorer

import capscore
import peer
from capscore.metrics import Cider
from harness import Answer, Timing, agree, duration, header, row, silenced, timed
from scale_data import REFERENCES, coco_images

ITEMS, WIDTH, IMAGES, SAMPLES, STEPS = 100_000, 16, 10, 6, 200
GROUP, TEXT_STEPS = 8, 11
Ids = NDArray[np.int64]


def reference_ids(images: list[list[str]]) -> Ids:
    captions = [text for image in images for text in image[:REFERENCES]]
    ids, numbers = np.zeros((len(captions), WIDTH), np.int64), dict[str, int]()
    for cells, words in zip(ids, capscore.tokenize(captions), strict=True):
        kept = [numbers.setdefault(word, len(numbers) + 1) for word in words[:WIDTH]]
        cells[: len(kept)] = kept
    return ids.reshape(ITEMS, REFERENCES, WIDTH)


def spell(ids: Ids) -> str:
    """The ids up to and including the first 0."""
    values = ids.tolist()
    return " ".join(map(str, values[: values.index(0) + 1] if 0 in values else values))


def batch(chance: np.random.Generator, references: Ids) -> tuple[Ids, Ids]:
    """Samples that start as a reference of their image and end as one of another."""
    items = chance.integers(ITEMS, size=IMAGES).repeat(SAMPLES)
    own = references[items, chance.integers(REFERENCES, size=len(items))]
    other = references[chance.integers(ITEMS, size=len(items)), 0]
    return np.where(np.arange(WIDTH) < chance.integers(3, 9, (len(items), 1)), own, other), items


def peer_step(table: Any, candidates: list[str], references: list[list[str]]) -> list[float]:
    scorer = _FixedScorer()
    for pair in zip(candidates, references, strict=True):
        scorer += pair
    scorer.document_frequency = table
    scores: list[float] = scorer.compute_cider()
    return scores


class _FixedScorer(cider_scorer.CiderScorer):  # type: ignore[misc]
    """Keeps the table's number of documents, where the scorer would take the batch's."""

    ref_len = property(lambda _: math.log(ITEMS), lambda *_: None)


def text_steps(images: list[list[str]]) -> None:
    """Completions are other images' captions, with the first words of one of the image's own."""
    references = {n: image[:REFERENCES] for n, image in enumerate(images)}
    reward = capscore.TextReward(references, "cider")
    table = defaultdict(float, capscore.DocumentFrequencies.from_references(references).to_dict())
    chance, ours, theirs = np.random.default_rng(0), [], []

    def their_step(completions: list[str], groups: list[list[str]]) -> list[float]:
        tokenized = peer.tokenize([[text] for text in completions])
        return peer_step(table, [text for (text,) in tokenized.values()], groups)

    for _ in range(TEXT_STEPS):
        ids = chance.integers(ITEMS, size=GROUP).repeat(GROUP).tolist()
        others = [images[n][0].split()[4:] for n in chance.integers(ITEMS, size=len(ids))]
        texts = [
            " ".join(images[n][1].split()[:4] + end) for n, end in zip(ids, others, strict=True)
        ]
        ours.append(once(partial(reward, completions=texts, image_id=ids)))
        groups = [[" ".join(one) for one in capscore.tokenize(references[n])] for n in ids]
        with silenced():
            theirs.append(once(partial(their_step, texts, groups)))
    agree("text", [one.answer for one in ours], [one.answer for one in theirs])
    header(f"A step of {GROUP**2} completions", "pycocoevalcap", "capscore", "Ratio")
    row("`TextReward`", *(median(one.seconds for one in side) for side in (theirs, ours)))


def main() -> None:
    images = coco_images()[:ITEMS]
    text_steps(images)
    id_steps(reference_ids(images))


def id_steps(references: Ids) -> None:
    texts = [list(map(spell, group)) for group in references]
    df = capscore.DocumentFrequencies.from_references(texts, tokenizer="whitespace")
    table = defaultdict(float, df.to_dict())
    prepared = timed(partial(capscore.Reward, references, end_token=0), 1)
    rewards = {
        "Frequencies of the references": prepared.answer,
        "A given table": capscore.Reward(references, Cider(df=df), end_token=0),
    }
    header(f"A step of {IMAGES * SAMPLES} samples", "pycocoevalcap", "capscore", "Ratio")
    chance = np.random.default_rng(0)
    for job, reward in rewards.items():
        steps = [batch(chance, references) for _ in range(STEPS)]
        ours = [once(partial(reward, *step)) for step in steps]
        theirs = [
            once(partial(peer_step, table, list(map(spell, samples)), [texts[n] for n in items]))
            for samples, items in steps
        ]
        agree(job, [one.answer for one in ours], [one.answer for one in theirs])
        row(job, *(median(one.seconds for one in side) for side in (theirs, ours)))
    size = len(pickle.dumps(prepared.answer)) / 1e6
    print(f"\nPreparing {ITEMS:,} items took {duration(prepared.seconds)}; pickled, {size:.0f} MB.")

    three = ["1 2 3 4 5 6 7 0"] * 3, texts[:3], Cider(df=df)
    small = timed(partial(capscore.score, *three, tokenizer="whitespace"), 2001)
    print(f"`score` on three items, with {len(table):,} n-grams: {duration(small.seconds)}.")


def once(job: Callable[[], Answer]) -> Timing[Answer]:
    """One run, without the collection that would empty the processor's caches first."""
    start = time.perf_counter()
    answer = job()
    return Timing(time.perf_counter() - start, answer)


if __name__ == "__main__":
    main()
