"""The protocols for boxes in the most obvious way, and made-up images to try them on."""

import random

import numpy as np

OVERLAPS = (0.3, 0.4, 0.5, 0.6, 0.7)
METEORS = (0, 0.05, 0.1, 0.15, 0.2, 0.25)

COLOURS = ("red", "blue", "green", "white", "small", "tall", "wooden", "old")
THINGS = ("kite", "dog", "bench", "tree", "man", "window", "car", "plate", "door", "lamp")
PLACES = ("", "", "on the grass", "in the sky", "near a wall", "behind the fence")


def phrase(chance):
    return f"a {chance.choice(COLOURS)} {chance.choice(THINGS)} {chance.choice(PLACES)}".strip()


def made_up(images, references=8, predictions=12, seed=0, skill=0.7, phrase=phrase, variant=0):
    """Predictions and references. Another `variant` is another system for the same references."""
    world, system = random.Random(seed), random.Random(f"{seed} {variant}")

    def box(chance):
        width, height = chance.randint(30, 300), chance.randint(30, 250)
        return [chance.randint(0, 800 - width), chance.randint(0, 600 - height), width, height]

    def near(chance, box, spread):
        width, height = box[2:]
        steps = [chance.gauss(0, spread * length) for length in (width, height, width, height)]
        return [round(abs(number + step), 2) for number, step in zip(box, steps, strict=True)]

    predicted, described = {}, {}
    for image in range(images):
        rows = described[image] = []
        for _ in range(references):
            again = rows and world.random() < 0.2
            own = near(world, world.choice(rows)["bbox"], 0.05) if again else box(world)
            rows.append({"bbox": own, "caption": phrase(world)})
        predicted[image] = []
        for _ in range(predictions):
            target, is_good = system.choice(rows), system.random() < skill
            words = target["caption"].split()
            words[system.randrange(len(words))] = system.choice(THINGS)
            predicted[image].append(
                {
                    "bbox": near(system, target["bbox"], 0.1) if is_good else box(system),
                    "caption": " ".join(words) if system.random() < skill else phrase(system),
                    "score": system.random() + 0.3 * is_good,
                }
            )
    return predicted, described


def iou(one, other):
    """Of two boxes by their corners, in any number of dimensions."""
    axes = len(one) // 2
    shared = first = second = 1
    for low, high in zip(range(axes), range(axes, 2 * axes), strict=True):
        shared *= max(0, min(one[high], other[high]) - max(one[low], other[low]))
        first *= one[high] - one[low]
        second *= other[high] - other[low]
    return shared / (first + second - shared) if shared else 0


def corners(row):
    x, y, width, height = row["bbox"]
    return [x, y, x + width, y + height]


def merge(rows, protocol):
    """Each region's box and captions."""
    boxes = list(map(corners, rows))
    remaining = [n for n, box in enumerate(boxes) if protocol == "densecap" or iou(box, box)]
    near = {
        n: [m for m in remaining if m == n or iou(boxes[n], boxes[m]) >= 0.7] for n in remaining
    }
    regions = []
    while remaining:
        members = max(([m for m in near[n] if m in remaining] for n in remaining), key=len)
        mean = [sum(boxes[m][axis] for m in members) / len(members) for axis in range(4)]
        regions.append((mean, [rows[m]["caption"] for m in members]))
        remaining = [n for n in remaining if n not in members]
    return regions


def match(predicted, regions, protocol):
    """For each prediction by falling score: itself, its region's captions, and their IoU."""
    used = set()
    for row in sorted(predicted, key=lambda row: -row["score"]):
        own = corners(row)
        overlaps = [iou(box, own) for box, _ in regions]
        best = max(overlaps, default=0)
        pick = overlaps.index(best) if best else None
        yield (row, regions[pick][1], best) if best and pick not in used else (row, None, 0)
        used.add(len(regions) - 1 if pick is None and protocol == "densecap" else pick)


def average_precision(truths, regions, protocol):
    kind = np.float64 if protocol == "densecap" else np.float32
    found = np.cumsum(truths).astype(kind)
    precisions, recalls = found / np.arange(1, len(found) + 1, dtype=kind), found / kind(regions)
    total, level = 0.0, 0.0
    for step in range(100):
        if protocol == "python":
            level = np.float32(step / 100)
            if step in (42, 45, 76, 77, 78, 84):
                level = np.nextafter(level, np.float32(1))
        total += float(precisions[recalls >= level].max(initial=0))
        level += 0.01
    return total / 100


def score(predictions, references, protocol, meteor):
    """`meteor` gives the score of one caption against a list of others."""
    records, regions = [], 0
    for image, predicted in predictions.items():
        if predicted:
            merged = merge(references[image], protocol)
            regions += len(merged)
            for row, captions, overlap in match(predicted, merged, protocol):
                text = meteor(row["caption"], captions) if overlap >= OVERLAPS[0] else 0
                records.append((row["score"], overlap, text))
    if not regions:
        return {"mAP": np.nan, "Detection": np.nan}
    _, overlaps, texts = np.array(sorted(records, key=lambda record: -record[0])).T

    def mean(bars):
        curves = [(overlaps >= least) & (texts > bar) for least in OVERLAPS for bar in bars]
        return np.mean([average_precision(curve, regions, protocol) for curve in curves])

    return {"mAP": mean(METEORS), "Detection": mean([-1])}
