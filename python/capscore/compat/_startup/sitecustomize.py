"""Run by each Python that starts under `capscore run`, which puts this folder on PYTHONPATH.

That Python may be any version, from any environment.
"""

import os
import sys
from importlib import import_module, util
from importlib.machinery import PathFinder

_HERE = os.path.dirname(os.path.abspath(__file__))


def _run_hidden_sitecustomize() -> None:
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _HERE]
    this = sys.modules.pop(__name__)
    try:
        if util.find_spec(__name__) is not None:
            import_module(__name__)
    finally:
        sys.modules.setdefault(__name__, this)


def _borrow(name: str) -> None:
    """Import a package from where `capscore run` has it, without exposing its neighbours."""
    site = os.path.dirname(os.path.dirname(os.path.dirname(_HERE)))
    folders = [site, os.environ.get("CAPSCORE_SITE", site)]
    spec = None if util.find_spec(name) else PathFinder.find_spec(name, folders)
    if spec is None or spec.loader is None:
        return
    module = sys.modules[name] = util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise


def _install() -> None:
    try:
        _borrow("lazy_loader")
        _borrow("capscore")
        from capscore.compat import install
    except (ImportError, SyntaxError, TypeError) as error:
        sys.stderr.write(
            f"capscore: nothing is replaced in {sys.executable}, which cannot import capscore "
            f"({error}). Install capscore there; it needs Python 3.10 or later.\n"
        )
        return
    keep, replace = (os.environ.get(f"CAPSCORE_{one}", "").split() for one in ("KEEP", "REPLACE"))
    install(keep=keep, replace=replace)


try:
    _run_hidden_sitecustomize()
finally:
    _install()
