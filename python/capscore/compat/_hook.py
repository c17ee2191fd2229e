"""The import hook that puts stand-ins in the place of modules, and the watch on `java`."""

import os
import sys
from collections.abc import Iterable, Sequence
from functools import cache, partial
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType
from typing import Any

from capscore.compat import _notice
from capscore.compat._copies import USUAL_NAMES, Copy
from capscore.compat._errors import missing
from capscore.compat._java import jars, launcher
from capscore.compat._layout import EVALUATORS, PARTS
from capscore.compat._options import checked_names
from capscore.errors import ResourceError, warn

# The folder of a copy that each file belongs in. An evaluator lies in the copy's own.
_FOLDER_OF = {stem: part for part, stems in PARTS.items() for stem in stems}
_FOLDER_OF |= {"get_stanford_models": "spice", **dict.fromkeys(EVALUATORS, "")}
# Packages that are supplied where they are missing, each with its stand-in or "" for an empty one.
_PARENTS = {"coco_caption": "", "nlgeval": "nlgeval"}

_kept: set[str] = set()
_replaced: set[str] = set()


def _may_be_member(name: str) -> bool:
    last = name.rpartition(".")[2]
    is_known = last in _FOLDER_OF or last in USUAL_NAMES or name in _PARENTS or name in _replaced
    return is_known and not name.startswith("capscore.")


@cache
def _copy(name: str, folders: tuple[str, ...]) -> Copy:
    """The copy in `folders`, announced when it is first met."""
    copy = Copy(name, folders, _kept, _replaced)
    if copy.is_copy:
        _notice.note("copy", name)
        for one in copy.replaced.matching_names:
            _notice.note("replaced", one)
        _notice.say(copy.notice())
    return copy


def _copy_above(name: str, place: str | None, depth: int) -> Copy | None:
    """What lies `depth` levels above the module `name`, which is at `place` or missing."""
    package = ".".join(name.split(".")[:-depth])
    if package:
        folders = getattr(sys.modules.get(package), "__path__", ())
        return _copy(package, tuple(dict.fromkeys(map(os.path.abspath, folders))))
    if place is None:
        return None
    folder = os.path.abspath(os.path.join(place, *[os.pardir] * depth))
    return _copy(os.path.basename(folder), (folder,))


def _is_package(name: str, found: ModuleSpec | None) -> bool:
    if found is not None:
        return found.submodule_search_locations is not None
    # Of what is missing, `cider` is a folder and `cider.cider` a file.
    parent, _, last = name.rpartition(".")
    if last in _FOLDER_OF.values():
        return parent.rpartition(".")[2] != last
    return last not in _FOLDER_OF


def _stand_in(name: str, found: ModuleSpec | None) -> str | None:
    """The stand-in for the module `name`, "" for an empty one, or None to leave it to Python.

    `found` is what Python would import.
    """
    if found is None and name in _PARENTS:
        return None if name in _kept else _PARENTS[name]
    return _for_package(name, found) if _is_package(name, found) else _for_module(name, found)


def _for_package(name: str, found: ModuleSpec | None) -> str | None:
    """A package's own `__init__.py` runs, unless the user replaces the package."""
    last = name.rpartition(".")[2]
    folders = tuple(map(os.path.abspath, (found and found.submodule_search_locations) or ()))
    has_code = found is not None and found.has_location
    if last in _FOLDER_OF.values():
        copy = _copy_above(name, folders[0] if folders else None, 1)
        if copy is None or (has_code and last not in copy.replaced.parts):
            return None
        return copy.stand_ins.get(f"{last}/")
    if last not in USUAL_NAMES and (found is not None or name not in _replaced):
        return None
    copy = _copy(name, tuple(dict.fromkeys(folders)))
    if copy.kept.is_whole:
        return None
    return "" if found is None or (has_code and copy.replaced.is_whole) else None


def _for_module(name: str, found: ModuleSpec | None) -> str | None:
    parent, _, last = name.rpartition(".")
    if last not in _FOLDER_OF or (found is not None and not found.has_location):
        return None
    place = os.path.abspath(str(found.origin)) if found else None
    folder = os.path.basename(os.path.dirname(place)) if place else parent.rpartition(".")[2]
    is_nested = folder == _FOLDER_OF[last] != ""
    copy = _copy_above(name, place, 2 if is_nested else 1)
    return copy.stand_in(last, place) if copy else None


class _Hook:
    """Both a finder and a loader."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not _may_be_member(name):
            return None
        others = (one for one in sys.meta_path if one is not self and hasattr(one, "find_spec"))
        found = next(filter(None, (one.find_spec(name, path, target) for one in others)), None)
        stand_in = _stand_in(name, found)
        if stand_in is None:
            return _without_download(found) if name.endswith("get_stanford_models") else found
        spec = ModuleSpec(name, self, origin="capscore", loader_state=stand_in)  # type: ignore[arg-type]
        if _is_package(name, found):
            # The copy's folder stays on the path, for the modules that somebody added to it.
            spec.submodule_search_locations = [
                *((found and found.submodule_search_locations) or ())
            ]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name, stand_in = module.__name__, vars(module)["__spec__"].loader_state
        ours = import_module(f"capscore.compat.{stand_in}") if stand_in else module
        vars(ours)["__getattr__"] = vars(module)["__getattr__"] = partial(missing, name)
        if hasattr(module, "__path__"):
            vars(module).update((key, getattr(ours, key)) for key in vars(ours).get("__all__", ()))
        else:
            # The very same object, so that a caller's patch of one of its names takes effect.
            sys.modules[name] = ours
            # Another thread may be waiting for the module that is thus thrown away.
            vars(module)["__getattr__"] = partial(getattr, ours)


_HOOK = _Hook()


class _WithoutDownload(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        vars(module)["get_stanford_models"] = lambda *arguments, **options: None


def _without_download(found: ModuleSpec | None) -> ModuleSpec | None:
    """A copy's own `Spice()` downloads CoreNLP, 400 MB that our `java` has no use for."""
    if found and isinstance(found.loader, SourceFileLoader):
        path = found.loader.path
        if jars.holds_known_data(os.path.dirname(path), "SPICE"):
            found.loader = _WithoutDownload(found.name, path)
    return found


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("subprocess.Popen", "os.system"):
        return
    command, *surroundings = arguments[1:] if event == "subprocess.Popen" else arguments
    if "java" in repr(command).lower():
        from capscore.compat._java import watch

        watch.check(command, *surroundings)


def install(keep: Iterable[str], replace: Iterable[str]) -> None:
    _kept.update(checked_names("keep", keep))
    _replaced.update(checked_names("replace", replace))
    _copy.cache_clear()
    if _HOOK not in sys.meta_path:
        sys.addaudithook(_audit)
    sys.meta_path[:] = [_HOOK, *(one for one in sys.meta_path if one is not _HOOK)]
    _notice.begin(_replaced)
    try:
        launcher.put_on_path(os.environ)
    except (ImportError, ResourceError) as error:
        _notice.say(f"cannot stand in for Java, so the real one is needed: {error}")
    _swap_imported()


def _swap_imported() -> None:
    old = {name: one for name, one in sorted(sys.modules.copy().items()) if _is_original(name, one)}
    parents = {name: sys.modules.get(name.rpartition(".")[0]) for name in old}
    for name in old:
        del sys.modules[name]
    for name, parent in parents.items():
        new = import_module(name)
        if parent is not None:
            setattr(parent, name.rpartition(".")[2], new)
    used = [name for name in old if not hasattr(old[name], "__path__")]
    if used:
        warn(
            f"{used[0]} was imported before capscore.compat.install(). Classes already taken from "
            "it are still the originals; call install() before that import."
        )


def _is_original(name: str, module: object) -> bool:
    spec = getattr(module, "__spec__", None) if _may_be_member(name) else None
    if not isinstance(spec, ModuleSpec) or spec.name != name or spec.origin == "capscore":
        return False
    # A module that is calling `install` as it loads cannot be taken from under itself.
    return not getattr(spec, "_initializing", False) and _stand_in(name, spec) is not None
