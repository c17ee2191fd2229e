"""The line that pins every setting that a score depends on."""

from collections.abc import Iterable
from typing import NamedTuple

from capscore._native import __version__


class Signature(NamedTuple):
    """The version and then settings, in the order in which they were added. `str` spells it."""

    parts: tuple[str, ...] = (f"capscore:{__version__}",)

    def with_setting(self, name: str, value: object) -> "Signature":
        """With `name:value` at the end, unless the value is None."""
        if value is None:
            return self
        return Signature((*self.parts, f"{name}:{value}"))

    def with_methods(self, methods: Iterable[str]) -> "Signature":
        """With metrics or other methods at the end, each as `spell_method` gives it."""
        return Signature((*self.parts, *methods))

    def __str__(self) -> str:
        return "|".join(self.parts)


def spell_method(name: str, settings: dict[str, object]) -> str:
    """`name(setting=value,...)`, without the settings that are None."""
    spelled = (f"{key}={_spell(value)}" for key, value in settings.items() if value is not None)
    return f"{name}({','.join(spelled)})"


def _spell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, tuple):
        return "/".join(map(_spell, value))
    return str(value)
