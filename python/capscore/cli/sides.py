"""Telling systems from references, although `--references` takes all that follows."""

from collections.abc import Sequence
from contextlib import suppress

from capscore.errors import InputError, collecting
from capscore.readers import ReadOptions, find_files, load_references

_REMEDY = "Put the systems before --references, and repeat that flag for each file of references."


def tell_apart(
    systems: Sequence[str], flags: Sequence[Sequence[str]], read: ReadOptions, *, human: bool
) -> tuple[list[str], list[str]]:
    """The systems and the references. `flags` has the files after each `--references`."""
    if not systems and len(flags) == 1 and len(flags[0]) > 1:
        first, *others = flags[0]
        # The usage line shows "--references FILE SYSTEM...", and two files can mean nothing else.
        if human or (len(others) > 1 and not _has_several(first, read)):
            raise InputError(
                f"{others[0]} could be a system or a further file of references. {_REMEDY}"
            )
        return others, [first]
    if not systems and not (human and flags):
        raise InputError("no system was given. Name a file of candidates before --references.")
    for first, *others in flags:
        if others and _has_several(first, read):
            for name in others:
                if _has_several(name, read) is False:
                    raise InputError(
                        f"{name} has one caption for each item, as a system does, but stands among "
                        f"the references after {first}, which has several. {_REMEDY}"
                    )
    return list(systems), [name for names in flags for name in names]


def _has_several(name: str, read: ReadOptions) -> bool | None:
    """Whether a file has several references for some item. None if that cannot be told now.

    A pipe can be read only once, and a file that cannot be read is reported when it is used.
    """
    with suppress(InputError), collecting():
        if not any(file.piped for file in find_files(name)):
            return any(len(own) > 1 for own in load_references(name, read).captions)
    return None
