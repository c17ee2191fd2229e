"""What a comparison tests, and its findings on any task's lineup."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from capscore._formatting import counted
from capscore._threads import count_threads
from capscore.analysis.findings import Findings
from capscore.analysis.significance import MOST_RESAMPLES, Estimated, Resampler, Resampling, holm
from capscore.engine.doubts import about_system, review_groups
from capscore.engine.groups import By, Grouping
from capscore.engine.lineup import Lineup
from capscore.engine.sums import Sums
from capscore.errors import InputError, warn
from capscore.readers.ids import examples
from capscore.result import Key, Keyed

Keys: TypeAlias = str | Iterable[str] | None

_FEWEST_UNITS = 10


class Design:
    """Which keys are tested, in which groups, and how the items are resampled.

    Attributes:
        keys: The keys as the caller spelled them, or none for all the main ones.
        fields: The fields that the items must have.
    """

    def __init__(
        self,
        keys: Keys,
        by: By | None,
        resample_by: By | None,
        resampling: Resampling,
        threads: int | None,
    ) -> None:
        listed = keys.split(",") if isinstance(keys, str) else keys
        self.keys = [str(key).strip() for key in listed] if isinstance(listed, Iterable) else []
        if keys is not None and not self.keys:
            raise InputError(f"keys must name one or more scores, such as 'BLEU-4', not {keys!r}")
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
        self._shown(keys)

    def find(self, lineup: Lineup, noun: str, remarks: list[str]) -> Findings:
        """Measure and resample the lineup, whole and in groups. `remarks` must be recording."""
        groups, units = self.groups(lineup), self._unit_of_each_item(lineup)
        corpora = [None, *groups.values()]
        resamplers = [Resampler(self._resampling, self._threads, _of(units, c)) for c in corpora]
        estimated = [
            resampler.estimate(
                {
                    name: [measure(items) for measure in runs]
                    for name, runs in lineup.systems.items()
                },
                lineup.untested,
            )
            for resampler, items in zip(resamplers, corpora, strict=True)
        ]
        review_groups(lineup.pooled, {label: len(items) for label, items in groups.items()})
        own_remarks = {name: _remarks_on(name, lineup.systems, remarks) for name in lineup.systems}

        every = next(iter(estimated[0].systems.values())).keys
        keys, details = self._shown(every)
        _correct(estimated, lineup, keys, details)
        signature = (
            lineup.signature.with_methods([self._resampling.method])
            .with_setting("by", self._groups and self._groups.name)
            .with_setting("resample-by", self._units and self._units.name)
            .with_setting("keys", ",".join(keys) if self.keys else None)
        )
        whole, *parts = (
            Findings(
                estimates={
                    name: Keyed(keys, {key: own[key] for key in keys + details})
                    for name, own in one.estimates.items()
                },
                results={
                    name: Sums().add(system).result(lineup.signature, own_remarks[name], unused)
                    for name, system in one.systems.items()
                },
                keys=keys,
                details=details,
                scales={key.name: key for key in every},
                runs={name: len(runs) for name, runs in lineup.systems.items() if len(runs) > 1},
                untested=lineup.untested,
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

    def _unit_of_each_item(self, lineup: Lineup) -> list[Any] | None:
        if self._units is None:
            return None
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


def _of(units: list[Any] | None, items: Sequence[int] | None) -> list[Any] | None:
    return units if units is None or items is None else [units[item] for item in items]


def _remarks_on(name: str, systems: Iterable[str], remarks: Sequence[str]) -> list[str]:
    """The remarks that are about this system or about all, as scoring it alone words them."""
    others = tuple(about_system(other) for other in systems if other != name)
    return [one.removeprefix(about_system(name)) for one in remarks if not one.startswith(others)]


def _correct(estimated: Sequence[Estimated], lineup: Lineup, *families: Sequence[str]) -> None:
    """Apply Holm's correction to each family of keys, over all the systems and corpora."""
    tested = [name for name in list(lineup.systems)[1:] if name not in lineup.untested]
    for family in families:
        tests = [
            (one.estimates[name], key) for one in estimated for name in tested for key in family
        ]
        for (own, key), p in zip(tests, holm([own[key].p for own, key in tests]), strict=True):
            own[key] = replace(own[key], p_adjusted=p)


def _remark_on_shared_items(found: Findings, shared_items: Mapping[tuple[str, str], int]) -> None:
    baseline = next(iter(found.estimates))
    for (name, key), count in shared_items.items():
        if key in found.keys:
            warn(
                f"{key} is undefined for other {found.noun}s in {name!r} than in {baseline!r}. "
                f"Each score is over the system's own, and their difference over the {count:,} "
                "that both have."
            )


def _remark_on_size(found: Findings, resamples: int) -> None:
    def is_small(part: Findings) -> bool:
        return (part.units or part.items) < _FEWEST_UNITS

    small = [name for name, group in found.groups.items() if is_small(group)]
    if small or is_small(found):
        where = "" if is_small(found) else f", as in the groups {examples(small)}"
        what = "units to resample" if found.units else f"{found.noun}s"
        warn(
            f"with fewer than {_FEWEST_UNITS} {what}{where}, bootstrap intervals are much too "
            f"narrow. Score more {found.noun}s before relying on them."
        )
    tests = len(found.tested) * len(found.keys) * (1 + len(found.groups))
    if tests / (resamples + 1) >= found.alpha > 0:
        warn(
            f"with {counted(resamples, 'resample')} and {counted(tests, 'test')}, no p can be "
            f"under {found.alpha:g} after Holm's correction. Give --resamples "
            f"{min(10 * math.ceil(tests / found.alpha), MOST_RESAMPLES)}, or test fewer --keys."
        )
