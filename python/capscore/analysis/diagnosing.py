"""From systems' captions to a diagnosis."""

import math
from collections.abc import Mapping, Sequence
from heapq import nlargest

import numpy as np

from capscore.analysis import habits
from capscore.analysis.diagnosis import Diagnosis
from capscore.analysis.habits import EXAMPLES, Writing, share_of
from capscore.analysis.profiles import Band, Captions, Penalty, Profile
from capscore.analysis.systems import Systems, name_runs
from capscore.engine.measured import Measured
from capscore.engine.plan import Allowed, AnyTokenizer
from capscore.errors import recording
from capscore.metrics.registry import Metrics
from capscore.readers import ReadOptions, References
from capscore.result import Key, Keyed
from capscore.tasks.captions.contest import Contest
from capscore.tasks.choosing import require_captions
from capscore.tasks.task import Request, given_options

METRICS = ("cider",)

_BANDS = 5


def diagnose(
    systems: Systems,
    references: References | None = None,
    metrics: Metrics = None,
    *,
    common: bool = False,
    tokenizer: AnyTokenizer = "ptb",
    threads: int | None = None,
    read: ReadOptions | None = None,
    allow: Allowed = None,
    complete: bool = False,
) -> Diagnosis:
    """Show how each system's captions differ from the references, and what their length costs.

    The arguments are those of `compare`, except that `metrics` is CIDEr alone by default.
    """
    request = Request(
        name_runs(systems, runs=False),
        references,
        metrics=METRICS if metrics is None else metrics,
        tokenizer=tokenizer,
        threads=threads,
        read=read,
        allow=allow,
        options=given_options(common=common, complete=complete),
    )
    with recording() as remarks:
        require_captions(request, "diagnose")
        contest = Contest(request)
        return diagnosis_of(contest, Writings(contest), contest.plan.keys, remarks)


class Writings:
    """The tokens of a contest's references, and those of each system by its name."""

    def __init__(self, contest: Contest) -> None:
        items = contest.aligned.items
        owners = [id_ for id_, own in zip(items.ids, items.references, strict=False) for _ in own]
        self.references = Writing(contest.reference_tokens(), owners)
        self.systems = {name: Writing(contest.tokens(name), items.ids) for name in contest.paired}


def diagnosis_of(
    contest: Contest, writings: Writings, keys: Sequence[Key], remarks: Sequence[str]
) -> Diagnosis:
    """The diagnosis of systems that have been measured, with the scores under `keys`."""
    references, names = writings.references, [key.name for key in keys]
    limits = _limits([references, *writings.systems.values()])
    unpenalized = contest.without_length_penalty()
    profiles = {}
    for name, (measure,) in contest.lineup().systems.items():
        system, measured = writings.systems[name], measure(None)
        overused, underused = habits.words(system, references)
        profiles[name] = Profile(
            scores=_scores(measured, names),
            captions=_captions(system),
            penalties=_penalties(measured, unpenalized[name], names),
            openings=habits.openings(system, references),
            repeats=habits.repeats(system, references),
            overused=overused,
            underused=underused,
            bands=[_band(*ends, system, references, measured, names) for ends in limits],
        )
    signature = contest.plan.signature
    if not contest.plan.tokenizers:  # No metric reads tokens, but the diagnosis does.
        signature = signature.with_setting("tokenizer", contest.tokenizer.name)
    return Diagnosis(profiles, _captions(references), keys, str(signature), remarks)


def _scores(measured: Measured, keys: Sequence[str]) -> Mapping[str, float]:
    scores = measured.corpus_scores() if measured.ids else dict.fromkeys(keys, math.nan)
    return Keyed(keys, {key: scores[key] for key in keys})


def _captions(writing: Writing) -> Captions:
    count = len(writing.captions)
    lengths: Sequence[float] = writing.lengths if count else [math.nan]
    short, long = np.quantile(lengths, [0.05, 0.95], method="nearest")
    return Captions(
        count=count,
        mean_length=share_of(sum(writing.lengths), count),
        short_length=float(short),
        long_length=float(long),
        repeating=share_of(len(writing.repeating), count),
    )


def _penalties(real: Measured, without: Measured, keys: Sequence[str]) -> Mapping[str, Penalty]:
    real_scores, real_items = real.corpus_scores(), real.item_scores(details=False)
    found = {}
    for key, score in without.corpus_scores().items():
        if key in keys:
            losses = np.subtract(without.item_scores(details=False)[key], real_items[key])
            worst = nlargest(EXAMPLES, np.flatnonzero(losses > 0).tolist(), key=losses.__getitem__)
            examples = [real.ids[item] for item in worst]
            found[key] = Penalty(without=score, cost=score - real_scores[key], examples=examples)
    return Keyed(list(found), found)


def _limits(writings: Sequence[Writing]) -> list[tuple[int, int]]:
    """The least and most tokens of bands that hold about as many captions each.

    Every system weighs as much as the references, however many of those an item has.
    """
    written = [writing.lengths for writing in writings if writing.lengths]
    size = max(map(max, written)) + 1
    shares = np.mean([np.bincount(own, minlength=size) / len(own) for own in written], axis=0)
    quantiles = np.searchsorted(np.cumsum(shares), np.arange(1, _BANDS) / _BANDS)
    ends = sorted({*quantiles.tolist(), size - 1})
    starts = [min(map(min, written)), *(end + 1 for end in ends[:-1])]
    return list(zip(starts, ends, strict=True))


def _band(
    shortest: int,
    longest: int,
    system: Writing,
    references: Writing,
    measured: Measured,
    keys: Sequence[str],
) -> Band:
    items = [item for item, length in enumerate(system.lengths) if shortest <= length <= longest]
    usual = sum(shortest <= length <= longest for length in references.lengths)
    # A band is no corpus of its own, as a group is: its rows keep the whole set's weights.
    series = [one._replace(rows=one.rows.select(items)) for one in measured.series]
    ids = [measured.ids[item] for item in items]
    return Band(
        shortest=shortest,
        longest=longest,
        count=len(items),
        share=len(items) / len(system.lengths),
        reference_share=share_of(usual, len(references.lengths)),
        scores=_scores(Measured(ids, series), keys),
        examples=ids[:EXAMPLES],
    )
