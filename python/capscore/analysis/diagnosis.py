"""What diagnosing systems returns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import is_dataclass
from numbers import Integral
from typing import Any

from capscore._formatting import finite
from capscore.analysis.panels import Panels
from capscore.analysis.profiles import Captions, Profile
from capscore.result import Key


class Diagnosis(Mapping[str, Profile]):
    """Each system's profile: `diagnosis["ours"].openings[0].share`. Printing gives tables.

    Attributes:
        references: The figures that stand beside each profile's `captions`.
        signature: One line that pins every setting that a number depends on.
    """

    def __init__(
        self,
        profiles: Mapping[str, Profile],
        references: Captions,
        keys: Sequence[Key],
        signature: str,
        remarks: Sequence[str],
    ) -> None:
        self._profiles, self._remarks = profiles, remarks
        self._panels = Panels(profiles, references, keys)
        self.references = references
        self.signature = signature

    def __getitem__(self, name: str) -> Profile:
        if name not in self._profiles:
            raise KeyError(f"there is no system {name!r}. There are: {', '.join(self)}.")
        return self._profiles[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._profiles)

    def __len__(self) -> int:
        return len(self._profiles)

    @property
    def warnings(self) -> list[str]:
        """The remarks about the input."""
        return list(dict.fromkeys(self._remarks))

    def summary(self, name: str) -> list[str]:
        """A sentence for each way in which a system's captions are far from the references."""
        return self._panels.summary(self[name])

    def to_dict(self) -> dict[str, Any]:
        """What `capscore diagnose --json` prints. Undefined values are None."""
        return {
            "systems": [
                {"name": name, "summary": self.summary(name), **_plain(profile)}
                for name, profile in self.items()
            ],
            "references": _plain(self.references),
            "signature": self.signature,
            **({"warnings": self.warnings} if self.warnings else {}),
        }

    def to_text(self) -> str:
        """Tables for a terminal."""
        return f"{self._panels.to_text()}\n{self.signature}"

    def __repr__(self) -> str:
        return self.to_text()


def _plain(value: Any) -> Any:
    """The value in JSON's types. An id of another type becomes a string."""
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, Mapping):
        return {name: _plain(own) for name, own in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, float):
        return finite(value)
    return int(value) if isinstance(value, Integral) else str(value)
