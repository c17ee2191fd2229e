"""Average the weights of checkpoints of one run, which generalises better than the last alone."""

import argparse
from pathlib import Path

import numpy as np


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("checkpoints", type=Path, nargs="+", help="the latest first")
    args = parser.parse_args()
    stored = [dict(np.load(path)) for path in args.checkpoints]
    latest = dict(stored[0])
    for other in stored[1:]:
        if not all(np.array_equal(other[kind], latest[kind]) for kind in ("tags", "labels")):
            raise SystemExit("the checkpoints have different tags or labels")
        # A feature that an earlier checkpoint lacks takes its latest value.
        known = dict(zip(other["features"].tolist(), other["embedding.weight"], strict=True))
        rows = zip(latest["features"].tolist(), latest["embedding.weight"], strict=True)
        other["embedding.weight"] = np.array([known.get(name, row) for name, row in rows])
    for name, array in stored[0].items():
        if array.dtype.kind == "f":
            latest[name] = np.mean([checkpoint[name] for checkpoint in stored], axis=0)
    np.savez(args.output, **latest)


if __name__ == "__main__":
    main()
