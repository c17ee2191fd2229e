"""Turn a checkpoint into the weights that capscore ships: 16-bit arrays, names and lemmas."""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from capscore._spice.model import FORMAT_VERSION, guess_lemma
from capscore._spice.parsers import WEIGHTS
from data import Parse, read_parses

# Each direction of an LSTM, and the ending of its arrays' names in PyTorch.
SIDES = {"forward": "l0", "backward": "l0_reverse"}


def irregular_lemmas(parses: Iterable[Parse]) -> dict[str, dict[str, str]]:
    """By tag and word, the Java tool's lemmas that the rules would not guess."""
    seen: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for parse in parses:
        for word, tag, lemma in zip(parse.words, parse.tags, parse.lemmas, strict=True):
            seen[tag, word.lower()][lemma.lower()] += 1
    table: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for (tag, word), lemmas in sorted(seen.items()):
        if (lemma := lemmas.most_common(1)[0][0]) != guess_lemma(word, tag):
            table[tag][word] = lemma
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("parses", type=Path, nargs="+")
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    args = parser.parse_args()
    with np.load(args.checkpoint) as stored:
        weights = dict(stored)
    tables = {name: weights.pop(name).tolist() for name in ("features", "tags", "labels")}
    tables["lemmas"] = irregular_lemmas(p for p in read_parses(args.parses) if not p.held_out)
    tables["version"] = FORMAT_VERSION

    arrays = {name: array for name, array in weights.items() if not name.startswith("lstms.")}
    for layer in range(sum(name.endswith("weight_hh_l0") for name in weights)):
        for side, end in SIDES.items():
            weight, hidden, bias, hidden_bias = (
                weights[f"lstms.{layer}.{part}_{end}"]
                for part in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
            )
            arrays[f"{side}.{layer}.weight"] = weight
            arrays[f"{side}.{layer}.hidden"] = hidden
            arrays[f"{side}.{layer}.bias"] = bias + hidden_bias
    arrays = {name: array.astype("<f2") for name, array in arrays.items()}
    np.savez(args.output, tables=np.frombuffer(json.dumps(tables).encode(), np.uint8), **arrays)


if __name__ == "__main__":
    main()
