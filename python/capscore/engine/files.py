"""Which files a call reads."""

from typing import Any

from capscore._files import identity
from capscore.errors import InputError
from capscore.readers import are_files, find_files


def input_files(*inputs: Any) -> list[Any]:
    """The names of the files that these stand for, and any that are open already."""
    found: list[Any] = []
    for given in inputs:
        if hasattr(given, "fileno"):
            found.append(given)
        elif are_files(given, captions=True):
            found += ["-" if file.path == "-" else file.name for file in find_files(given)]
    return found


def shared_file(candidates: Any, references: Any) -> str:
    """The name of a file that is on both sides, however it is spelled, or else nothing."""
    if not (files := input_files(candidates)):
        return ""
    try:
        taken = set(map(identity, input_files(references))) - {None}
    except InputError:  # A `Scorer` outlives the files that it has read.
        return ""
    shared = (name for name in files if identity(name) in taken)
    return next((str(getattr(name, "name", name)) for name in shared), "")
