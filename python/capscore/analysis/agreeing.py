"""From captions and people's ratings to how well each metric agrees with those."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import Any, get_args

import numpy as np

from capscore.analysis.agreement_table import Agreement, Pool, Study
from capscore.analysis.correlation import RESAMPLES, Observations, Statistic, credits, estimate
from capscore.analysis.design import FEWEST_UNITS
from capscore.analysis.rated import Rated, Sources, read_rated
from capscore.analysis.significance import CONFIDENCE, Resampling
from capscore.engine.groups import By, Grouping
from capscore.engine.plan import Allowed, AnyTokenizer, Plan
from capscore.engine.run import Job, Run
from capscore.engine.samples import Found
from capscore.errors import InputError, recording, warn
from capscore.metrics.base import Metric
from capscore.metrics.registry import Metrics, resolve
from capscore.readers import Candidates, ReadOptions, References
from capscore.readers.options import field_names
from capscore.result import Key, Keyed, Result, fold, shown_keys
from capscore.signature import spell_method

_LENGTH = "Length"


def agreement(
    candidates: Candidates,
    references: References | None = None,
    ratings: Any = None,
    metrics: Metrics = None,
    *,
    statistic: Statistic = "kendall-c",
    pool: Pool = "each",
    baseline: str = _LENGTH,
    rating_field: str | Sequence[str] | None = None,
    pair_fields: Sequence[str] | None = None,
    resample_by: By | None = None,
    resamples: int = RESAMPLES,
    confidence: float = CONFIDENCE,
    seed: int = 0,
    tokenizer: AnyTokenizer = "ptb",
    threads: int | None = None,
    read: ReadOptions | None = None,
    allow: Allowed = None,
) -> Agreement:
    """Measure how well each metric's scores of the items agree with people.

    `ratings` has a number or a list of numbers for each item, higher for better: a list, a mapping
    from ids, a frame or a file. `rating_field` names their field or fields there or, without
    `ratings`, in the candidates' records. With `pool="each"` every rating is an observation, and
    with `"mean"` an item's are averaged first. An item's ratings are always resampled together.

    For `statistic="accuracy"`, an item has two candidates, in a list or in the two `pair_fields`. A
    rating is then a vote: 0 for the first, 1 for the second, or 0.5 for neither. Their `"mean"` is
    the majority, and a tie on either side counts half. Each candidate is an item of the corpus
    that is scored.

    Each key is tested against the key `baseline`. The candidates' length is always among them.
    The other arguments are those of `score` and `compare`.
    """
    grouping = None if resample_by is None else Grouping(resample_by)
    sources = Sources(
        candidates,
        references,
        ratings,
        rating_fields=field_names(rating_field),
        are_pairs=statistic == "accuracy",
        pair_fields=field_names(pair_fields),
        fields=grouping.columns if grouping else (),
        read=read,
    )
    _check_options(sources, statistic, pool)
    resampling = Resampling(resamples, confidence, seed)
    plan = Plan(_with_length(metrics), tokenizer, threads, read, allow)
    if all(metric.keys for metric in plan.metrics):  # Some know their keys only once they score.
        _key_named(baseline, plan.keys)
    with recording() as remarks:
        rated = read_rated(plan, sources)
        units = _units(rated, grouping)
        run, unclaimed = Run(Job(plan)), rated.aligned.unclaimed
        run.add(rated.batch)
        result = run.finish(remarks, Found(len(unclaimed), unclaimed[:4]), (candidates, references))
        keys = shown_keys(result, details=False)
        baseline = _key_named(baseline, keys)
        observed = _observe(rated, units, result, pool)
        estimates = estimate(statistic, observed, baseline, resampling, plan.threads)
        _remark(observed, statistic, {key: one.score for key, one in estimates.items()})
    method = spell_method("agreement", {"statistic": statistic, "pool": pool})
    signature = plan.signature.with_methods([method, resampling.method])
    study = Study(
        statistic=statistic,
        pool=pool,
        baseline=baseline,
        negated=[key.name for key in keys if key.better < 0],
        items=len(rated.judged),
        ratings=sum(len(one.ratings) for one in rated.judged),
        units=max(units) + 1,
        confidence=float(confidence),
        signature=str(signature.with_setting("resample-by", grouping and grouping.name)),
        remarks=remarks,
    )
    return Agreement(estimates, study)


def _check_options(sources: Sources, statistic: str, pool: str) -> None:
    for option, value, choices in ("statistic", statistic, Statistic), ("pool", pool, Pool):
        if value not in get_args(choices):
            known = ", ".join(get_args(choices))
            raise InputError(f"{option} cannot be {value!r}. Choose from {known}.")
    if sources.ratings is None and not sources.rating_fields:
        raise InputError(
            "no ratings were given. Give --ratings, or --rating-field if the candidates have them."
        )
    if sources.pair_fields and not sources.are_pairs:
        raise InputError("--pair-fields is for --statistic accuracy. Add that, or leave it out.")
    if sources.pair_fields and not len(set(sources.pair_fields)) == len(sources.pair_fields) == 2:
        raise InputError(f"--pair-fields must name two fields, not {sources.pair_fields!r:.60}")


def _with_length(metrics: Metrics) -> Sequence[Metric]:
    given = resolve(metrics)
    if any(fold(key) == fold(_LENGTH) for metric in given for key in metric.keys):
        return given
    return (*given, *resolve(_LENGTH))


def _key_named(name: str, keys: Sequence[Key]) -> str:
    try:
        return Keyed[str]([key.name for key in keys], {key.name: key.name for key in keys})[name]
    except KeyError as error:
        raise InputError(f"the baseline {error.args[0]} Choose from those.") from None


def _units(rated: Rated, grouping: Grouping | None) -> list[int]:
    """For all that was judged, the number of the unit that it is resampled with."""
    groups = grouping.divide_whole(rated.aligned.items).values() if grouping else ()
    first_of_group = {item: members[0] for members in groups for item in members}
    numbers: dict[int, int] = {}
    leaders = (first_of_group.get(one.item, one.item) for one in rated.judged)
    return [numbers.setdefault(leader, len(numbers)) for leader in leaders]


def _observe(rated: Rated, units: list[int], result: Result, pool: Pool) -> Observations:
    pooled = [one.ratings if pool == "each" else [fmean(one.ratings)] for one in rated.judged]
    counts = list(map(len, pooled))
    ratings = [rating for own in pooled for rating in own]
    rows = np.repeat([list(one.rows) for one in rated.judged], counts, axis=0)
    scores = {}
    for key in shown_keys(result, details=False):
        own = result.per_item[key.name][rows] * (key.better or 1)
        is_of_pairs = rows.shape[1] == 2
        scores[key.name] = credits(own, np.array(ratings)) if is_of_pairs else own[:, 0]
    return Observations(ratings, scores, np.repeat(units, counts).tolist())


def _remark(observed: Observations, statistic: Statistic, values: dict[str, float]) -> None:
    if max(observed.units) + 1 < FEWEST_UNITS:
        warn(
            f"with fewer than {FEWEST_UNITS} units to resample, bootstrap intervals and p are "
            "unreliable. Have more items rated before relying on them."
        )
    if statistic != "accuracy" and len(set(observed.ratings)) == 1:
        warn("all the ratings are the same, so no correlation with them is defined.")
        return
    for key, scores in observed.scores.items():
        missing = int(np.count_nonzero(~np.isfinite(scores)))
        if missing:
            warn(
                f"{key} is undefined for {missing:,} of the {len(scores):,} observations. Its "
                "agreement is over the others, and a difference over those that both keys have."
            )
        elif math.isnan(values[key]):
            warn(f"{key} is the same for every rated item, so its correlation is undefined.")
