"""Naming systems, and telling their runs apart."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from capscore._formatting import distinct
from capscore.errors import InputError, without_secrets
from capscore.readers import Candidates, are_files, find_files
from capscore.readers.ids import show
from capscore.readers.names import CAPTION, stem
from capscore.readers.options import FilePath

Systems: TypeAlias = FilePath | Mapping[str, Any] | Sequence[Any]

_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")


def name_runs(systems: Systems, runs: bool, *, apart: bool = False) -> dict[str, list[Candidates]]:
    """Each system's runs. Without `runs`, a system is one, in however many files.

    With `apart`, several systems are meant, so a lone pattern or folder has one in each file.
    """
    if apart and not runs:
        lone = systems[0] if isinstance(systems, list | tuple) and len(systems) == 1 else systems
        files = find_files(lone) if isinstance(lone, str | os.PathLike) else []
        if len(files) > 1:
            systems = [file.name for file in files]
    named = {name: _runs(own) if runs else [own] for name, own in name_systems(systems).items()}
    if runs and all(len(own) == 1 for own in named.values()):
        raise InputError(
            "--runs averages the runs of a system, but each system has only one. Give a system's "
            "files as one quoted pattern or folder, or under one --name; or leave --runs out."
        )
    return named


def _runs(system: Any) -> list[Candidates]:
    if are_files(system, captions=True):
        return [file.name for file in find_files(system)]
    first = system[0] if isinstance(system, list | tuple) and system else ""
    record = isinstance(first, Mapping) and any(stem(str(key)) in CAPTION for key in first)
    return [system] if record or isinstance(first, str) else list(system)


def name_systems(systems: Systems) -> dict[str, Candidates]:
    """Each system's candidates under a name of its own."""
    if isinstance(systems, str | os.PathLike):
        systems = [systems]
    if not isinstance(systems, Iterable) or not (given := list(_values(systems))):
        raise InputError("no systems were given. Give a mapping from names to candidates.")
    if len(given) > 1 and all(map(_is_caption, given)):
        raise InputError(
            f"{show(given[0])} is a caption, not a system or a file. For one system, give "
            "{'its name': candidates}."
        )
    names = list(map(str, systems)) if isinstance(systems, Mapping) else default_names(given)
    return dict(zip(distinct(names), given, strict=True))


def _values(systems: Iterable[Any]) -> Iterable[Any]:
    return systems.values() if isinstance(systems, Mapping) else systems


def _is_caption(value: object) -> bool:
    if not isinstance(value, str) or os.path.exists(value) or "*" in value:
        return False
    return " " in value and not os.path.splitext(value)[1][1:].isalnum()


def default_names(systems: Sequence[Candidates]) -> list[str]:
    """The shortest ends of the files' paths that tell different files apart."""
    paths = {
        place: Path(os.path.abspath(_public(os.fspath(system))))
        for place, system in enumerate(systems)
        if isinstance(system, str | os.PathLike)
    }
    spellings = {path: _spellings(path) for path in paths.values()}
    uses = Counter(name for names in spellings.values() for name in set(names))
    shortest = {
        path: next((name for name in names if uses[name] == 1), str(path))
        for path, names in spellings.items()
    }
    return [
        shortest[paths[place]] if place in paths else f"system {place}" if place else "baseline"
        for place in range(len(systems))
    ]


def _public(name: str) -> str:
    """A URL without its password or its query, which may hold a token."""
    return re.sub(r"\?[^/]*=.*", "", without_secrets(name)) if "://" in name else name


def _spellings(path: Path) -> list[str]:
    if set(path.name.partition(".")[0]) == {"*"}:  # Such a pattern is known by its folder.
        return [*_spellings(path.parent), path.name]
    short = Path(path.stem).stem if path.suffix in _COMPRESSED else path.stem
    folders = path.parts[1:-1]
    longer = ("/".join([*folders[-depth:], short]) for depth in range(1, len(folders) + 1))
    return [short, path.name, *longer]
