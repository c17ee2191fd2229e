"""Explanations in words. The report shows the summaries too, beside its own drawings."""

import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from capscore._formatting import counted, hundredfold, printable

Part = dict[str, Any]
Lines = Iterator[tuple[str, str]]

_WIDTH = 100
_LABEL = 14
_NO_FREQUENCIES = (
    "CIDEr weighs n-grams by how rare they are in a corpus, so it is 0 for one caption alone. "
    "For the real score give --corpus and --id, or --df (in Python: item=, or Cider(df=...)). "
    "What follows weighs all n-grams alike, and is not comparable with published scores."
)


def _percent(share: float) -> str:
    return f"{hundredfold(share, 1)}%"


def _precision_and_recall(part: Part) -> str:
    return f"precision {_percent(part['precision'])} and recall {_percent(part['recall'])}"


def summary(part: Part) -> str:
    """How a metric's parts make its score, in a sentence or two."""
    match part["kind"]:
        case "bleu":
            return (
                "The geometric mean of the n-gram precisions, times a brevity penalty of "
                f"{part['brevity_penalty']:.3f} ({counted(part['length'], 'token')} against "
                f"{part['reference_length']:g})."
            )
        case "rouge-n":
            return f"The overlap of {part['n']}-grams with the references."
        case "rouge-l":
            return (
                f"The F-score (beta {part['beta']:g}) of {_precision_and_recall(part)}, from the "
                "longest common subsequences."
            )
        case "meteor":
            return (
                f"Against reference {part['reference'] + 1}, {_precision_and_recall(part)} have a "
                f"weighted mean of {_percent(part['f_mean'])}. It loses "
                f"{_percent(part['penalty'])} for being in {counted(len(part['chunks']), 'chunk')}."
            )
        case "cider":
            penalties = ", ".join(f"{penalty:.2f}" for penalty in part["length_penalties"])
            return (
                "The sum of the n-grams' shares, which include each reference's length penalty "
                f"({penalties})."
            )
        case "spice":
            counts = part["categories"]["All"]
            matched, extra, missed = (int(counts[field]) for field in ("tp", "fp", "fn"))
            return (
                f"The F-score of precision {_percent(counts['pr'])} and recall "
                f"{_percent(counts['re'])}: {matched} of the candidate's "
                f"{counted(matched + extra, 'tuple')} matched, and the references have "
                f"{matched + missed}."
            )
        case "spider":
            return "The mean of SPICE and CIDEr."
    return ""


def _listed(label: str, entries: Iterable[str]) -> Lines:
    if joined := ", ".join(entries):
        yield label, joined


def _bleu(part: Part) -> Lines:
    for order in part["orders"]:
        ngrams = order["ngrams"]
        fraction = f"{order['matched']} of {order['total']}"
        yield f"{order['n']}-grams", f"{fraction}, precision {_percent(order['precision'])}"
        yield from _listed("  matched", (one["ngram"] for one in ngrams if one["matched"]))
        clipped = (one for one in ngrams if 0 < one["matched"] < one["count"])
        counts = (f"{one['ngram']} ({one['count']} to {one['matched']})" for one in clipped)
        yield from _listed("  clipped", counts)
        if order["n"] == 1:
            missing = (one["ngram"] for one in ngrams if not one["matched"])
            yield from _listed("  unmatched", missing)


def _rouge_n(part: Part) -> Lines:
    for number, one in enumerate(part["references"], 1):
        yield f"reference {number}", f"{one['matched']} of its {one['total']} are matched"


def _bracketed(tokens: Sequence[str], places: set[int]) -> str:
    return " ".join(
        "[" * (place - 1 not in places) + token + "]" * (place + 1 not in places)
        if place in places
        else token
        for place, token in enumerate(tokens)
    )


def _rouge_l(part: Part) -> Lines:
    for number, one in enumerate(part["references"], 1):
        tokens, pairs = one["tokens"], one["pairs"]
        marked = _bracketed(tokens, {theirs for _, theirs in pairs})
        yield f"reference {number}", f"{marked} ({len(pairs)} of {len(tokens)})"


def _meteor(part: Part) -> Lines:
    def spelled(match: Part) -> str:
        ours, theirs = (
            " ".join(part[f"{side}_words"][slice(*match[side])])
            for side in ("candidate", "reference")
        )
        return ours if match["module"] == "exact" else f"({ours} = {theirs}: {match['module']})"

    for number, chunk in enumerate(part["chunks"], 1):
        yield f"chunk {number}", " ".join(map(spelled, chunk))
    matches = [match for chunk in part["chunks"] for match in chunk]
    for label, side in ("extra", "candidate"), ("missed", "reference"):
        used = {place for match in matches for place in range(*match[side])}
        words = enumerate(part[f"{side}_words"])
        yield from _listed(label, (word for place, word in words if place not in used))


def _cider(part: Part, shown: int = 12) -> Lines:
    earning = [one for one in part["ngrams"] if one["score"]]
    for one in earning[:shown]:
        yield f"{hundredfold(one['score']):>7}", f"{one['ngram']} (idf {one['idf']:.2f})"
    if rest := earning[shown:]:
        share = hundredfold(sum(one["score"] for one in rest))
        yield f"{share:>7}", f"({counted(len(rest), 'more n-gram')})"


def _spice(part: Part) -> Lines:
    for label in "matched", "extra", "missed":
        yield from _listed(label, (f"({', '.join(words)})" for words in part[label]))


def _spider(part: Part) -> Lines:
    for label in "SPICE", "CIDEr":
        inner = part[label.lower()]
        yield label, summary(inner)
        yield from _DETAILS[inner["kind"]](inner)


_DETAILS: dict[str, Callable[[Part], Lines]] = {
    "bleu": _bleu,
    "rouge-n": _rouge_n,
    "rouge-l": _rouge_l,
    "meteor": _meteor,
    "cider": _cider,
    "spice": _spice,
    "text": lambda _: iter(()),
    "spider": _spider,
}


def _paragraph(text: str, label: str = "") -> str:
    first = f"  {label:<{_LABEL - 1}} " if label else "  "
    wrapped = textwrap.fill(
        printable(text),
        _WIDTH,
        initial_indent=first,
        subsequent_indent=" " * len(first),
        break_on_hyphens=False,
    )
    return wrapped or first.rstrip()


def _scores(part: Part) -> str:
    share = 1 if part.get("percent", True) else 0.01
    return "   ".join(f"{key} {hundredfold(share * own)}" for key, own in part["scores"].items())


def account(
    candidate: str, references: Sequence[str], parts: Mapping[str, Part], signature: str
) -> str:
    """A whole explanation, for a terminal."""
    lines = ["Captions", _paragraph(candidate, "candidate")]
    for number, reference in enumerate(references, 1):
        lines.append(_paragraph(reference, f"reference {number}"))
    for part in parts.values():
        lines += ["", _scores(part)]
        shown = part.get("unweighted", part)
        if shown is not part:
            lines += [_paragraph(_NO_FREQUENCIES), _paragraph(_scores(shown), "unweighted")]
        lines += filter(None, [_paragraph(summary(shown))])
        lines += (_paragraph(text, label) for label, text in _DETAILS[shown["kind"]](shown))
    plain = [name for name, part in parts.items() if "percent" in part]
    note = f" (not {', '.join(plain)})" * bool(plain)
    return "\n".join([*lines, "", f"Scores x100{note}.", signature])
