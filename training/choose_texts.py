"""Write more texts for the Java tool to label, those that a checkpoint is least sure of first.

Two in three are captions of COCO train2014. The third is drawn from its commonest runs of words,
and so is as plain as what captioning systems write: an error in a candidate costs more than one in
a reference.
"""

import argparse
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate, chain
from pathlib import Path

import numpy as np
import torch

import capscore
from capscore._spice.model import END, START, features
from capscore.readers import load_references
from data import read_parses
from make_texts import Words, bare, read_captions
from network import Network

CONTEXT = 3
PLAINNESS = 1.4
# Labelling time grows with the cube of the length.
LENGTHS = range(6, 14)


def plain_captions(captions: list[Words], draws: int) -> Iterator[Words]:
    """Walks of an n-gram model that favours the commoner word."""
    following: defaultdict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for caption in captions:
        padded = [""] * CONTEXT + caption + [""]
        for place in range(len(caption) + 1):
            following[tuple(padded[place : place + CONTEXT])][padded[place + CONTEXT]] += 1
    choices = {
        context: (list(counts), list(accumulate(count**PLAINNESS for count in counts.values())))
        for context, counts in following.items()
    }
    rng = random.Random(0)
    for _ in range(draws):
        words = [""] * CONTEXT
        while words[-1] or len(words) == CONTEXT:
            options, weights = choices[tuple(words[-CONTEXT:])]
            words += rng.choices(options, cum_weights=weights)
        yield words[CONTEXT:-1]


def doubts(checkpoint: Path, texts: list[str]) -> dict[str, float]:
    """For each text, the chance that its least certain tag, head or label is wrong."""
    with np.load(checkpoint) as stored:
        arrays = dict(stored)
    names = {kind: arrays.pop(kind).tolist() for kind in ("features", "tags", "labels")}
    network = Network(
        **{kind: len(values) for kind, values in names.items()},
        units=arrays["lstms.0.weight_hh_l0"].shape[1],
        layers=sum(name.endswith("weight_hh_l0") for name in arrays),
    )
    network.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
    row = {name: number for number, name in enumerate(names["features"])}
    words = {word for text in texts for word in text.split()}
    rows = {word: [row.get(name, 0) for name in features(word)] for word in words}
    start, end = ([row[mark]] * len(features("")) for mark in (START, END))
    found: dict[str, float] = {}
    for length in LENGTHS:
        group = [text for text in texts if text.count(" ") == length - 1]
        for first in range(0, len(group), 256):
            batch = group[first : first + 256]
            inputs = torch.tensor([[start, *map(rows.__getitem__, t.split()), end] for t in batch])
            with torch.no_grad():
                tags, arcs, labels = network(inputs.transpose(0, 1))
            sure = torch.cat([s.softmax(-1).amax(-1) for s in (tags[-1], arcs, labels)], 1)
            found.update(zip(batch, (1 - sure.amin(1)).tolist(), strict=True))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("jar", type=Path, help="pycocoevalcap's spice-1.0.jar")
    parser.add_argument("parses", type=Path, nargs="+", help="parses that exist already")
    parser.add_argument("--draws", type=int, default=200_000)
    parser.add_argument(
        "--without", type=Path, nargs="*", default=[], help="files of test captions"
    )
    args = parser.parse_args()
    torch.set_num_threads(1)
    captions = [words for image in read_captions(args.jar) for words in map(bare, image) if words]
    sources = {" ".join(words): "coco-plain" for words in plain_captions(captions, args.draws)}
    sources |= {" ".join(words): "coco-doubtful" for words in captions}
    done = {" ".join(parse.words) for parse in read_parses(args.parses)}
    for path in args.without:
        tested = [text for group in load_references(path).captions for text in group]
        done.update(map(" ".join, capscore.tokenize(tested)))
    doubt = doubts(args.checkpoint, sorted(sources.keys() - done))
    ranked = sorted(doubt, key=doubt.__getitem__, reverse=True)
    real, plain = ([t for t in ranked if sources[t] == s] for s in ("coco-doubtful", "coco-plain"))
    for text in chain.from_iterable(zip(real[::2], real[1::2], plain, strict=False)):
        print(sources[text], text, sep="\t")


if __name__ == "__main__":
    main()
