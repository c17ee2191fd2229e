"""Captions that loop, as models in training write them, beside prose of the same length.

`--search N` also tries so many random loops in SPICE, and lists the slowest.
"""

import argparse
import random
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle, islice
from statistics import median

import capscore
from capscore import resources
from harness import captions, duration, header, timed

LOOPS = ["almost quite tall", "very very big", "a man and", "and", "is", "is not", "how", "was"]
WORDS = """almost quite tall very so more most as than too much well just not also only even still
about up out off down in on of to with that which who and or but a the some all both his her it they
there is are was be been has have having being looking sitting standing painted left right back
front like can light red big two one 3 man dog men water while when how"""


def looped(turn: str, length: int) -> list[str]:
    return list(islice(cycle(turn.split()), length))


def prose(length: int) -> list[str]:
    paragraphs = capscore.tokenize(captions("coco/llava-long.json")[0][:50])
    return [word for paragraph in paragraphs for word in paragraph if word.isalpha()][:length]


def seconds(job: Callable[[str], object], words: Sequence[str]) -> float:
    """SPICE remembers its parses, so each of three runs has a first word of its own."""
    texts = [" ".join([first, *words[1:]]) for first in ("one", "some", "each")]
    return median(timed(partial(job, text), 1).seconds for text in texts)


def beside_prose(length: int) -> None:
    references = {0: ["a tall man is standing on the grass", "a man and a dog"], 1: ["a red bus"]}

    def scored(metric: str) -> Callable[[str], object]:
        scorer = capscore.Scorer(references, metric, threads=1)
        return lambda text: scorer.score({0: text})

    def rewarded(metric: str) -> Callable[[str], object]:
        reward = capscore.TextReward(references, metric)
        return lambda text: reward([text], image_id=[0])

    jobs = {
        "SPICE": scored("spice"),
        "METEOR": scored("meteor"),
        "SPICE as a reward": rewarded("spice"),
        "METEOR as a reward": rewarded("meteor"),
        "CIDEr as a reward": rewarded("cider"),
    }
    header(f"{length} words, one thread", "Prose", "Median loop", "Slowest loop", "Times the prose")
    for name, job in jobs.items():
        job("a dog")
        usual = seconds(job, prose(length))
        times = sorted((seconds(job, looped(turn, length)), turn) for turn in LOOPS)
        middle, (most, turn) = median(time for time, _ in times), times[-1]
        cells = duration(usual), duration(middle), f"{duration(most)}, `{turn}`"
        print(f"| {name} | {' | '.join(cells)} | {most / usual:.2f} |", flush=True)


def search(length: int, count: int) -> None:
    """Loops of one to seven words, some after a start in prose, in the parser alone."""
    chance, start = random.Random(0), prose(length)

    def parsing(words: list[str]) -> float:
        return timed(partial(resources.grammar().parse, [words], 1), 1).seconds

    usual, found = median(parsing(start) for _ in range(3)), []
    for _ in range(count):
        turn = " ".join(chance.choices(WORDS.split(), k=chance.choice([1, 2, 2, 3, 3, 4, 5, 7])))
        before = chance.choice([0, 0, 9, 30])
        found.append((parsing(start[:before] + looped(turn, length - before)), turn, before))
    header(f"Slowest of {count} loops", "Words of prose before it", "Times the prose")
    for time, turn, before in sorted(found, reverse=True)[:5]:
        print(f"| `{turn}` | {before} | {time / usual:.2f} |")
    print(f"\nThe median is {median(one[0] for one in found) / usual:.2f} times the prose.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, default=279)
    parser.add_argument("--search", type=int, default=0, metavar="N")
    args = parser.parse_args()
    warnings.simplefilter("ignore", capscore.CapscoreWarning)
    beside_prose(args.words)
    if args.search:
        search(args.words, args.search)


if __name__ == "__main__":
    main()
