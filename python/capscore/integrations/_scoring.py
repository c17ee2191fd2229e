"""What the integrations share: an early check of `score`'s options, and a flat result."""

import inspect
from collections.abc import Mapping
from typing import Any

import capscore
from capscore.engine import doubts
from capscore.engine.files import input_files
from capscore.engine.plan import Plan
from capscore.engine.prepared import Prepared
from capscore.errors import InputError, collecting
from capscore.readers import load_references
from capscore.writers import Output, kept_fields

# The tokenizer is checked with the metrics. The others would write files or use a cluster.
_NOT_TRIED = ("tokenizer", "output", "keep", "scheduler")


def check_options(metrics: Any, references: Any, options: Mapping[str, Any]) -> None:
    """Raise now what `score` would raise after an epoch of training, as far as can be known.

    Taking the length of made-up candidates tries the options and any `references`, at little cost.
    """
    plan = Plan(metrics, options.get("tokenizer", "ptb"), None, allow=options.get("allow"))
    if unknown := options.keys() - inspect.signature(capscore.score).parameters.keys():
        raise InputError(f"capscore.score has no option {min(unknown)!r}. Check its spelling.")
    kept_fields(options.get("keep", ()), options.get("output"))
    if options.get("output") is not None:
        Output(options["output"], input_files(references))
    tried = {name: value for name, value in options.items() if name not in _NOT_TRIED}
    is_made_up = references is None
    if is_made_up:
        # Groups and fields cannot be looked for before the references are known.
        references, tried = [["a dog on the grass"]], {**tried, "by": None, "read": None}
    with collecting():
        known = load_references(references, tried.get("read"))
        capscore.score(by_id(known.ids, ["a dog"] * len(known.ids)), references, "length", **tried)
    if not is_made_up:
        evidence = Prepared.of(plan, known.captions, known.ids).evidence
        doubts.decide(plan, doubts.about_references(plan, evidence))


def by_id(ids: Any, candidates: list[str]) -> Any:
    """The candidates as `score` pairs them with references that have these `ids`, or have none."""
    return candidates if isinstance(ids, range) else dict(zip(ids, candidates, strict=True))


def flatten(result: capscore.Result) -> dict[str, float]:
    """The scores, and then each group's under keys such as `CIDEr/indoor`, for a logger."""
    scores = dict(result)
    for group, own in result.groups.items():
        scores |= {f"{key}/{group}": value for key, value in own.items()}
    return scores
