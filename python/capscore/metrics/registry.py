"""Metrics by name."""

from collections.abc import Iterable
from functools import cache

from capscore import metrics, tokenizers
from capscore.errors import InputError
from capscore.metrics.base import Metric

Metrics = str | Metric | Iterable[str | Metric] | None

DEFAULT = ("bleu", "meteor", "rouge-l", "cider", "spice")


def _google_rouge(stem: bool) -> dict[str, tuple[str, dict[str, object]]]:
    """rouge-score's variants, which all share one tokenization."""
    family, tokenizer = ("google-stem", "google:stem:lines") if stem else ("google", "google:lines")
    common: dict[str, object] = {"beta": 1.0, "references": "best", "tokenizer": tokenizer}
    return {
        **{
            f"rouge-{n}-{family}": ("RougeN", {"name": f"ROUGE-N-{family}", "n": n, **common})
            for n in range(1, 5)
        },
        **{
            name.lower(): ("RougeL", {"name": name, "units": units, **common})
            for name, units in [(f"ROUGE-L-{family}", "words"), (f"ROUGE-Lsum-{family}", "lines")]
        },
    }


_HUGGING_FACE = {"reference_length": "shortest", "tokenizer": "13a:unstripped"}

# Each name is a class of `capscore.metrics` and the arguments that differ from its defaults.
NAMED: dict[str, tuple[str, dict[str, object]]] = {
    "bleu": ("Bleu", {}),
    "meteor": ("Meteor", {}),
    "rouge-l": ("RougeL", {}),
    "cider": ("Cider", {}),
    "spice": ("Spice", {}),
    "spider": ("Spider", {}),
    **{f"rouge-{n}": ("RougeN", {"n": n}) for n in range(1, 5)},
    "bleu-plain": (
        "Bleu",
        {"name": "BLEU-plain", "reference_length": "shortest", "smoothing": "none"},
    ),
    "meteor-2005": ("Meteor2005", {}),
    "cider-plain": ("Cider", {"name": "CIDEr-plain", "clip": False, "sigma": None, "scale": 1.0}),
    "spice-plain": ("SpicePlain", {}),
    "meteor-nltk": ("MeteorNltk", {}),
    "bleu-nltk": (
        "Bleu",
        {"name": "BLEU-nltk", "smoothing": "none", "missing_orders": "count-one"},
    ),
    "bleu-sacre": (
        "Bleu",
        {"name": "BLEU-sacre", "smoothing": "exp", "missing_orders": "skip", "tokenizer": "13a"},
    ),
    "bleu-hf": ("Bleu", {"name": "BLEU-hf", "smoothing": "none", **_HUGGING_FACE}),
    "bleu-hf-smooth": ("Bleu", {"name": "BLEU-hf-smooth", "smoothing": "add-all", **_HUGGING_FACE}),
    **_google_rouge(stem=False),
    **_google_rouge(stem=True),
}


def resolve(wanted: Metrics) -> tuple[Metric, ...]:
    """The metrics that names or objects stand for, each once. One string may list several."""
    if wanted is None:
        wanted = DEFAULT
    elif isinstance(wanted, str):
        wanted = [name for name in wanted.split(",") if name.strip()]
    elif not isinstance(wanted, Iterable):
        wanted = [wanted]
    found: list[Metric] = []
    for entry in wanted:
        metric = _named(entry) if isinstance(entry, str) else entry
        if not isinstance(metric, Metric):
            raise InputError(
                f"{entry!r} is not a metric. Give a name, such as 'cider', or an object from "
                "capscore.metrics, such as Cider()."
            )
        if metric not in found:
            found.append(metric)
    if not found:
        raise InputError(f"no metric was asked for. Choose from: {', '.join(NAMED)}.")
    return tuple(found)


@cache
def _named(given: str) -> Metric:
    """`bleu-sacre@zh` is `bleu-sacre` with the tokenizer `zh`, as a signature spells it."""
    name, at, tokenizer = given.strip().partition("@")
    name = name.lower().replace("_", "-")
    if name not in NAMED:
        from difflib import get_close_matches

        guess = "".join(f" Did you mean {near!r}?" for near in get_close_matches(name, NAMED, 1))
        raise InputError(f"unknown metric {given!r}.{guess} Choose from: {', '.join(NAMED)}.")
    kind, arguments = NAMED[name]
    if at:
        arguments = {**arguments, "tokenizer": tokenizers.resolve(tokenizer).name}
    metric: Metric = getattr(metrics, kind)(**arguments)
    return metric
