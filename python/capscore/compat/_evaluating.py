"""The loop over scorers that every evaluator class runs, with its printed lines."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from capscore.compat._scoring import Captions

# A scorer with its key, or with a key for each of its scores.
NamedScorer = tuple[Any, str | Sequence[str]]

BLEU_KEYS = ("Bleu_1", "Bleu_2", "Bleu_3", "Bleu_4")


def results(
    make_scorers: Callable[[], list[NamedScorer]], gts: Captions, res: Captions, verbose: bool
) -> Iterator[tuple[str, Any, Sequence[Any], Any]]:
    """Each key with its corpus score, the items' scores, and the ids that those belong to."""
    say = print if verbose else lambda line: None
    say("setting up scorers...")
    for scorer, keys in make_scorers():
        say(f"computing {scorer.method()} score...")
        options = {"verbose": 0} if not (verbose or isinstance(keys, str)) else {}
        score, scores = scorer.compute_score(gts, res, **options)
        ids = sorted(gts) if keys == "SPICE" else gts.keys()
        if isinstance(keys, str):
            keys, score, scores = [keys], [score], [scores]
        for key, value, values in zip(keys, score, scores, strict=False):
            yield key, value, values, ids
            say(f"{key}: {value:0.3f}")
