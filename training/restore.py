"""Turn the shipped weights back into a checkpoint, so that training can go on from them."""

import argparse
import json
from pathlib import Path

import numpy as np

from capscore._spice.parsers import WEIGHTS
from export import SIDES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    args = parser.parse_args()
    with np.load(WEIGHTS) as stored:
        shipped = dict(stored)
    tables = json.loads(shipped.pop("tables").tobytes())
    weights = {name: tables[name] for name in ("features", "tags", "labels")}
    parts = {"weight": "weight_ih", "hidden": "weight_hh", "bias": "bias_ih"}
    for name, array in shipped.items():
        if name.split(".")[0] not in SIDES:
            weights[name] = array.astype(np.float32)
            continue
        side, layer, part = name.split(".")
        weights[f"lstms.{layer}.{parts[part]}_{SIDES[side]}"] = array.astype(np.float32)
        if part == "bias":
            weights[f"lstms.{layer}.bias_hh_{SIDES[side]}"] = np.zeros(len(array), np.float32)
    np.savez(args.checkpoint, **weights)


if __name__ == "__main__":
    main()
