"""The import hook that puts stand-ins in the place of pycocoevalcap's modules."""

import sys
from collections.abc import Iterable, Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

from capscore.compat import _copies, _notice
from capscore.compat._copies import Member
from capscore.compat._errors import missing_names
from capscore.errors import InputError, warn


def checked_names(names: Iterable[str]) -> list[str]:
    """`names`, each of which must be a dotted module name."""
    names = list(names)
    for name in names:
        if not isinstance(name, str) or not all(map(str.isidentifier, name.split("."))):
            raise InputError(
                f"cannot keep {name!r}. Name a package as it is imported, such as "
                "mylib.pycocoevalcap or pycocoevalcap.cider."
            )
    return names


class _Loader:
    def __init__(self, member: Member) -> None:
        self.member = member

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if not self.member.stand_in:
            return
        ours = import_module(f"capscore.compat.{self.member.stand_in}")
        if hasattr(module, "__path__"):
            vars(module).update((name, getattr(ours, name)) for name in ours.__all__)
            vars(module)["__getattr__"] = missing_names(module.__name__)
        else:
            # The very same object, so that a caller's patch of one of its names takes effect.
            sys.modules[module.__name__] = ours
            # Another thread may be waiting for the module that is thus thrown away.
            vars(module)["__getattr__"] = partial(getattr, ours)
        # A copy that is imported by its name has been announced before its modules are.
        if not module.__name__.startswith(f"{self.member.copy}.") or not _is_replaced(
            self.member.copy
        ):
            _notice.announce(self.member.copy, self.member.folder)


def _is_replaced(name: str) -> bool:
    return isinstance(getattr(sys.modules.get(name), "__loader__", None), _Loader)


class _Finder:
    def __init__(self) -> None:
        self.kept: set[str] = set()

    def member(self, name: str, found: ModuleSpec | None) -> Member | None:
        member = _copies.recognise(name, found)
        if member is None:
            return None
        names = f".{name}. .{member.copy}.{member.inner}."
        return None if any(f".{kept}." in names for kept in self.kept) else member

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.rpartition(".")[2] not in _copies.LAST_PARTS:
            return None
        others = (one for one in sys.meta_path if one is not self and hasattr(one, "find_spec"))
        found = next(filter(None, (one.find_spec(name, path, target) for one in others)), None)
        member = self.member(name, found)
        if member is None:
            return found
        spec = ModuleSpec(name, _Loader(member), origin="capscore")  # type: ignore[arg-type]
        if _copies.is_package(member):
            # The copy's folder stays on the path, for the modules that somebody added to it.
            spec.submodule_search_locations = list(
                (found and found.submodule_search_locations) or ()
            )
        return spec


_FINDER = _Finder()


def install(keep: Iterable[str]) -> None:
    _FINDER.kept.update(wide for name in checked_names(keep) for wide in _copies.widened(name))
    sys.meta_path[:] = [_FINDER, *(one for one in sys.meta_path if one is not _FINDER)]
    _replace_imported()


def _is_original(name: str, module: object) -> bool:
    if name.rpartition(".")[2] not in _copies.LAST_PARTS:
        return False
    spec = getattr(module, "__spec__", None)
    if not isinstance(spec, ModuleSpec) or spec.name != name or isinstance(spec.loader, _Loader):
        return False
    # A module that is calling `install` as it loads cannot be taken from under itself.
    return not getattr(spec, "_initializing", False) and _FINDER.member(name, spec) is not None


def _replace_imported() -> None:
    old = {name: one for name, one in sys.modules.copy().items() if _is_original(name, one)}
    names = sorted(old)
    for name in names:
        del sys.modules[name]
    for name in names:
        new = import_module(name)
        parent, _, last = name.rpartition(".")
        if parent in old:
            setattr(old[parent], last, new)
    if used := [name for name in names if not hasattr(old[name], "__path__")]:
        warn(
            f"{used[0]} was imported before capscore.compat.install(). Classes already taken from "
            "it are still the originals; call install() before that import."
        )
