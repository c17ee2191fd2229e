"""The import hook that puts stand-ins in the place of pycocoevalcap's modules."""

import sys
from collections.abc import Iterable, Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

from capscore.compat import _copies, _notice
from capscore.compat._errors import missing
from capscore.errors import InputError, warn

_kept: set[str] = set()
_renamed: set[str] = set()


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


def _member(name: str, found: ModuleSpec | None) -> _copies.Member | None:
    if member := _copies.recognise(name, found, _renamed):
        names = f".{name}. .{member.copy}.{member.inner.rstrip('/')}."
        if any(f".{wide}." in names for one in _kept for wide in _copies.widened(one, _renamed)):
            return None
    return member


def _may_be_member(name: str) -> bool:
    return name.rpartition(".")[2] in _copies.LAST_PARTS or name in _renamed


class _Hook:
    """Both a finder and a loader."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not _may_be_member(name):
            return None
        others = (one for one in sys.meta_path if one is not self and hasattr(one, "find_spec"))
        found = next(filter(None, (one.find_spec(name, path, target) for one in others)), None)
        if (member := _member(name, found)) is None:
            return found
        spec = ModuleSpec(name, self, origin="capscore", loader_state=member)  # type: ignore[arg-type]
        if member.inner.endswith("/"):
            # The copy's folder stays on the path, for the modules that somebody added to it.
            spec.submodule_search_locations = [
                *((found and found.submodule_search_locations) or ())
            ]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name, member = module.__name__, vars(module)["__spec__"].loader_state
        ours = import_module(f"capscore.compat.{member.stand_in}") if member.stand_in else module
        vars(ours)["__getattr__"] = vars(module)["__getattr__"] = partial(missing, name)
        if hasattr(module, "__path__"):
            vars(module).update((key, getattr(ours, key)) for key in vars(ours).get("__all__", ()))
        else:
            # The very same object, so that a caller's patch of one of its names takes effect.
            sys.modules[name] = ours
            # Another thread may be waiting for the module that is thus thrown away.
            vars(module)["__getattr__"] = partial(getattr, ours)
        if name != "coco_caption":
            _notice.announce(member.copy, member.folder)


_HOOK = _Hook()


def install(keep: Iterable[str], replace: Iterable[str]) -> None:
    _kept.update(checked_names("keep", keep))
    _renamed.update(checked_names("replace", replace))
    sys.meta_path[:] = [_HOOK, *(one for one in sys.meta_path if one is not _HOOK)]
    _notice.begin(_renamed)
    old = {name: one for name, one in sorted(sys.modules.copy().items()) if _is_original(name, one)}
    for name in old:
        del sys.modules[name]
    for name in old:
        new = import_module(name)
        parent, _, last = name.rpartition(".")
        if parent in old:
            setattr(old[parent], last, new)
    if used := [name for name in old if not hasattr(old[name], "__path__")]:
        warn(
            f"{used[0]} was imported before capscore.compat.install(). Classes already taken from "
            "it are still the originals; call install() before that import."
        )


def _is_original(name: str, module: object) -> bool:
    spec = getattr(module, "__spec__", None) if _may_be_member(name) else None
    if not isinstance(spec, ModuleSpec) or spec.name != name or spec.origin == "capscore":
        return False
    # A module that is calling `install` as it loads cannot be taken from under itself.
    return not getattr(spec, "_initializing", False) and _member(name, spec) is not None
