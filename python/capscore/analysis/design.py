"""What a comparison tests, and its findings on any task's lineup."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from capscore._formatting import counted
from capscore._threads import count_threads
from capscore.analysis.baseline import Baseline, p_against_winner
from capscore.analysis.findings import Findings
from capscore.analysis.significance import MOST_RESAMPLES, Estimated, Resampler, Resampling, holm
from capscore.engine.doubts import about_system, review_groups
from capscore.engine.groups import By, Grouping
from capscore.engine.lineup import Lineup
from capscore.engine.measured import Measured
from capscore.engine.sums import Sums
from capscore.errors import InputError, warn
from capscore.readers.ids import examples
from capscore.result import Key, Keyed, Result

Keys: TypeAlias = str | Iterable[str] | None

FEWEST_UNITS = 10


class Design:
    """Which keys are tested against which system, in which groups, and how the items are resampled.

    Attributes:
        keys: The keys as the caller spelled them, or none for all the main ones.
        fields: The fields that the items must have.
        baseline: Its `check` refuses a wrong name before any system is read.
    """

    def __init__(
        self,
        keys: Keys,
        by: By | None,
        resample_by: By | None,
        resampling: Resampling,
        threads: int | None,
        baseline: str | None = None,
        best_by: str | None = None,
    ) -> None:
        self.baseline = Baseline(baseline, best_by)
        self.keys = listed_keys(keys)
        self._groups = None if by is None else Grouping(by)
        self._units = None if resample_by is None else Grouping(resample_by)
        self._resampling, self._threads = resampling, count_threads(threads)
        self.fields = [one for one in (by, resample_by) if isinstance(one, str)]

    def groups(self, lineup: Lineup) -> dict[Any, list[int]]:
        return lineup.groups(self._groups)

    def check(self, lineup: Lineup, keys: Sequence[Key]) -> None:
        """Raise what `find` would for its options, without measuring anything."""
        self.groups(lineup)
        self._unit_of_each_item(lineup)
        scales = {key.name: key for key in keys}
        tested, _ = self._shown(keys)
        self.baseline.deciding_key([scales[key] for key in tested])

    def find(self, lineup: Lineup, noun: str, remarks: list[str]) -> Findings:
        """Measure and resample the lineup, whole and in groups. `remarks` must be recording."""
        groups, units = self.groups(lineup), self._unit_of_each_item(lineup)
        rivals = [name for name in lineup.systems if name not in lineup.untested]
        self.baseline.check(rivals)
        names = self.baseline.in_order(lineup.systems)
        measured = _measure(lineup, names, None)
        every = measured[names[0]][0].keys
        scales = {key.name: key for key in every}
        keys, details = self._shown(every)
        best_by = self.baseline.deciding_key([scales[key] for key in keys])
        baseline = self.baseline.choose(measured, lineup.untested, best_by)

        corpora = [None, *groups.values()]
        resamplers = [Resampler(self._resampling, self._threads, _of(units, c)) for c in corpora]
        estimated = []
        for resampler, items in zip(resamplers, corpora, strict=True):
            runs = measured if items is None else _measure(lineup, names, items)
            # A resampler takes the first system for the baseline.
            estimated.append(
                resampler.estimate({baseline: runs[baseline], **runs}, lineup.untested)
            )
        review_groups(lineup.pooled, {label: len(items) for label, items in groups.items()})

        for family in keys, details:
            self._correct(estimated, resamplers, rivals, baseline, family)
        signature = (
            lineup.signature.with_methods([self._resampling.method])
            .with_setting("by", self._groups and self._groups.name)
            .with_setting("resample-by", self._units and self._units.name)
            .with_setting("keys", ",".join(keys) if self.keys else None)
            .with_setting("best-by", best_by and best_by.name)
        )
        whole, *parts = (
            Findings(
                estimates={
                    name: Keyed(keys, {key: one.estimates[name][key] for key in keys + details})
                    for name in names
                },
                results=_results(lineup, names, one, remarks, unused),
                baseline=baseline,
                best_by=best_by.name if best_by else None,
                keys=keys,
                details=details,
                scales=scales,
                runs={name: len(runs) for name, runs in measured.items() if len(runs) > 1},
                untested=lineup.untested,
                items=len(one.systems[baseline].ids),
                noun=noun,
                units=resampler.units,
                confidence=float(self._resampling.confidence),
                signature=str(signature),
                remarks=remarks,
            )
            for one, resampler, unused in zip(
                estimated, resamplers, [lineup.unused] + [0] * len(groups), strict=True
            )
        )
        whole = replace(whole, groups=dict(zip(groups, parts, strict=True)))
        _remark_on_shared_items(whole, estimated[0].shared_items)
        _remark_on_size(whole, self._resampling.resamples)
        return whole

    def _correct(
        self,
        estimated: Sequence[Estimated],
        resamplers: Sequence[Resampler],
        rivals: Sequence[str],
        baseline: str,
        keys: Sequence[str],
    ) -> None:
        """Apply Holm's correction to a family of keys, over all the systems and corpora."""
        tests = [
            (one.estimates[name], key, resampler.units or len(one.systems[name].ids))
            for one, resampler in zip(estimated, resamplers, strict=True)
            for name in rivals
            if name != baseline
            for key in keys
        ]
        adjusted = holm([own[key].p for own, key, _ in tests])
        if self.baseline.is_best:
            draws = self._resampling.resamples, float(self._resampling.confidence)
            chosen = [p_against_winner(own[key], len(rivals), n, *draws) for own, key, n in tests]
            adjusted = list(map(max, adjusted, holm(chosen)))
        for (own, key, _), p in zip(tests, adjusted, strict=True):
            own[key] = replace(own[key], p_adjusted=p)

    def _unit_of_each_item(self, lineup: Lineup) -> list[Any] | None:
        if self._units is None:
            return None if lineup.units is None else list(lineup.units)
        units = self._units.divide_whole(lineup.items)
        unit_of = {item: unit for unit, members in units.items() for item in members}
        return [unit_of[item] for item in range(len(lineup.items))]

    def _shown(self, every: Sequence[Key]) -> tuple[list[str], list[str]]:
        """The names of the keys to show and test, and of those shown only as details."""
        main = [key.name for key in every if not key.detail]
        spellings = Keyed[str](main, {key.name: key.name for key in every})
        try:
            keys = list(dict.fromkeys(spellings[key] for key in self.keys or main))
        except KeyError as error:
            raise InputError(f"{error.args[0]} Choose from those, or add to --metrics.") from None
        return keys, [key.name for key in every if key.detail and key.name not in keys]


def listed_keys(keys: Keys) -> list[str]:
    """The keys as the caller spelled them. One string may list several."""
    given = keys.split(",") if isinstance(keys, str) else keys
    listed = [str(key).strip() for key in given] if isinstance(given, Iterable) else []
    if keys is not None and not listed:
        raise InputError(f"keys must name one or more scores, such as 'BLEU-4', not {keys!r}")
    return listed


def _measure(
    lineup: Lineup, names: Sequence[str], items: Sequence[int] | None
) -> dict[str, list[Measured]]:
    return {name: [measure(items) for measure in lineup.systems[name]] for name in names}


def _of(units: list[Any] | None, items: Sequence[int] | None) -> list[Any] | None:
    return units if units is None or items is None else [units[item] for item in items]


def _results(
    lineup: Lineup, names: Sequence[str], estimated: Estimated, remarks: Sequence[str], unused: int
) -> dict[str, Result]:
    return {
        name: Sums()
        .add(estimated.systems[name])
        .result(lineup.signature, _remarks_on(name, names, remarks), unused)
        for name in names
    }


def _remarks_on(name: str, systems: Iterable[str], remarks: Sequence[str]) -> list[str]:
    """The remarks that are about this system or about all, as scoring it alone words them."""
    others = tuple(about_system(other) for other in systems if other != name)
    return [one.removeprefix(about_system(name)) for one in remarks if not one.startswith(others)]


def _remark_on_shared_items(found: Findings, shared_items: Mapping[tuple[str, str], int]) -> None:
    for (name, key), count in shared_items.items():
        if key in found.keys:
            warn(
                f"{key} is undefined for other {found.noun}s in {name!r} than in "
                f"{found.baseline!r}. Each score is over the system's own, and their difference "
                f"over the {count:,} that both have."
            )


def _remark_on_size(found: Findings, resamples: int) -> None:
    def is_small(part: Findings) -> bool:
        return (part.units or part.items) < FEWEST_UNITS

    small = [name for name, group in found.groups.items() if is_small(group)]
    if small or is_small(found):
        where = "" if is_small(found) else f", as in the groups {examples(small)}"
        what = "units to resample" if found.units else f"{found.noun}s"
        warn(
            f"with fewer than {FEWEST_UNITS} {what}{where}, bootstrap intervals are much too "
            f"narrow. Score more {found.noun}s before relying on them."
        )
    tests = len(found.tested) * len(found.keys) * (1 + len(found.groups))
    if tests / (resamples + 1) >= found.alpha > 0:
        warn(
            f"with {counted(resamples, 'resample')} and {counted(tests, 'test')}, no p can be "
            f"under {found.alpha:g} after Holm's correction. Give --resamples "
            f"{min(10 * math.ceil(tests / found.alpha), MOST_RESAMPLES)}, or test fewer --keys."
        )
