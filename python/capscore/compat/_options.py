"""The names after `--keep` and `--replace`."""

from collections.abc import Iterable

from capscore.errors import InputError


def checked_names(option: str, names: Iterable[str]) -> list[str]:
    """`names`, each of which must be a dotted module name."""
    names = [names] if isinstance(names, str) else list(names)
    for name in names:
        if not isinstance(name, str) or not all(map(str.isidentifier, name.split("."))):
            raise InputError(
                f"cannot {option} {name!r}. Name a package as it is imported, such as evalcap or "
                "mylib.pycocoevalcap."
            )
    return names
