"""Metrics by name."""

from collections.abc import Iterable, Mapping
from functools import cache
from importlib import import_module

from capscore import metrics, tokenizers
from capscore.errors import InputError
from capscore.metrics.base import Metric
from capscore.metrics.text import TextMetric

Metrics = str | Metric | TextMetric | Iterable[str | Metric | TextMetric] | None

ENTRY_POINTS = "capscore.metrics"
DEFAULT = ("bleu", "meteor", "rouge-l", "cider", "spice")
# These need `capscore[neural]`, and download a model.
NEURAL = ("BertScore", "Sbert", "ClipScore", "RefClipScore")
# These have no defaults to be named by. Each is given with its flag, and its class in Python.
FROM_FILES = {
    "chair": ("--objects", "Chair(objects=...)"),
    "judge": ("--judge", "Judge(prompt, model=..., base_url=...)"),
}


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
    "spice-approx": ("SpiceApprox", {}),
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
    "length": ("Length", {}),
    **{kind.lower(): (kind, {}) for kind in NEURAL},
}


def resolve(wanted: Metrics, images: object = None) -> tuple[Metric, ...]:
    """The metrics that names or objects stand for, each once. One string may list several.

    `images` is a folder of pictures, for those of ours that are named and look at any.
    """
    if wanted is None:
        wanted = DEFAULT
    elif isinstance(wanted, str):
        wanted = [name for name in wanted.split(",") if name.strip()]
    elif not isinstance(wanted, Iterable):
        wanted = [wanted]
    elif isinstance(wanted, Mapping):
        raise InputError(
            "each metric is scored apart here, so their weights would be ignored. Give a list of "
            "metrics, or use TextReward for a weighted sum."
        )
    found: list[Metric] = []
    names: set[str] = set()
    for entry in wanted:
        if isinstance(entry, str):
            if entry.strip() in names:
                continue
            names.add(entry.strip())
        metric = _as_metric(_named(entry, images) if isinstance(entry, str) else entry)
        if metric not in found:
            found.append(metric)
    if not found:
        raise InputError(f"no metric was asked for. Choose from: {', '.join(NAMED)}.")
    return tuple(found)


def _as_metric(given: object) -> Metric:
    if isinstance(given, Metric):
        return given
    if isinstance(given, TextMetric):
        from capscore.metrics._adapter import Adapted

        return Adapted.of(given)
    raise InputError(
        f"{given!r} is not a metric. Give a name, such as 'cider', or an object, such as "
        "capscore.metrics.Cider() or one of your own subclass of TextMetric."
    )


def _named(given: str, images: object) -> object:
    """One of ours, `column:FIELD`, `package.module:Name`, or what another package registers."""
    name, at, tokenizer = given.strip().partition("@")
    folded = name.lower().replace("_", "-")
    if folded in NAMED:
        kind, arguments = NAMED[folded]
        if not issubclass(getattr(metrics, kind), TextMetric):
            return _ours(folded, tokenizer if at else None)
        if at:
            raise InputError(
                f"{name} reads raw text, and takes no tokenizer. Leave out @{tokenizer}."
            )
        pictures = {"images": images} if images and kind.endswith("ClipScore") else {}
        return getattr(metrics, kind)(**arguments, **pictures)
    module, colon, attribute = given.strip().partition(":")
    if colon and module.lower() == "column":
        return metrics.Column(attribute)
    if not colon or "@" in module:
        module, attribute = _registered(given, folded)
    try:
        found = import_module(module)
        for part in attribute.split("."):
            found = getattr(found, part)
        return found() if callable(found) and not isinstance(found, TextMetric) else found
    except Exception as error:
        raise InputError(
            f"cannot load the metric {given!r}: {type(error).__name__}: {error}. Name an "
            "importable class that needs no arguments, or an object, as package.module:Name."
        ) from error


@cache
def _ours(name: str, tokenizer: str | None) -> object:
    """`bleu-sacre@zh` is `bleu-sacre` with the tokenizer `zh`, as a signature spells it."""
    kind, arguments = NAMED[name]
    if tokenizer is not None:
        arguments = {**arguments, "tokenizer": tokenizers.resolve(tokenizer).name}
    return getattr(metrics, kind)(**arguments)


def _registered(given: str, name: str) -> tuple[str, str]:
    from difflib import get_close_matches
    from importlib.metadata import entry_points

    points = {one.name.lower().replace("_", "-"): one for one in entry_points(group=ENTRY_POINTS)}
    if name in points and "@" not in given:
        return points[name].module, points[name].attr
    if name in FROM_FILES:
        flag, call = FROM_FILES[name]
        raise InputError(f"{name} needs {flag} FILE. In Python, give capscore.metrics.{call}.")
    known = [*NAMED, *FROM_FILES, *points]
    guess = "".join(f" Did you mean {near!r}?" for near in get_close_matches(name, known, 1))
    raise InputError(
        f"unknown metric {given!r}.{guess} Choose from: {', '.join(known)}, column:FIELD, "
        "package.module:Name."
    )
