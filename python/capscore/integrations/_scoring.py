"""What the integrations share: an early check of `score`'s options, and a flat result."""

from collections.abc import Mapping
from typing import Any

import capscore
from capscore.errors import collecting
from capscore.readers import load_references

# The tokenizer is checked with the metrics. The others would write files or use a cluster.
_NOT_TRIED = ("tokenizer", "output", "keep", "scheduler")


def check_options(metrics: Any, references: Any, options: Mapping[str, Any]) -> None:
    """Raise now what `score` would raise after an epoch of training, as far as can be known.

    Taking the length of made-up candidates tries the options and any `references`, at little cost.
    """
    capscore.Accumulator(
        metrics, tokenizer=options.get("tokenizer", "ptb"), allow=options.get("allow")
    )
    tried = {name: value for name, value in options.items() if name not in _NOT_TRIED}
    if references is None:
        # Groups and fields cannot be looked for before the references are known.
        references, tried = [["a dog on the grass"]], {**tried, "by": None, "read": None}
    with collecting():
        ids = load_references(references, tried.get("read")).ids
        capscore.score(by_id(ids, ["a dog"] * len(ids)), references, "length", **tried)


def by_id(ids: Any, candidates: list[str]) -> Any:
    """The candidates as `score` pairs them with references that have these `ids`, or have none."""
    return candidates if isinstance(ids, range) else dict(zip(ids, candidates, strict=True))


def flatten(result: capscore.Result) -> dict[str, float]:
    """The scores, and then each group's under keys such as `CIDEr/indoor`, for a logger."""
    scores = dict(result)
    for group, own in result.groups.items():
        scores |= {f"{key}/{group}": value for key, value in own.items()}
    return scores
