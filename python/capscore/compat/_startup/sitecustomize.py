"""Run by each Python that starts under `capscore run`, which puts this folder on PYTHONPATH.

That Python may be any version, from any environment.
"""

import os
import sys
from importlib import import_module, util

_HERE = os.path.dirname(os.path.abspath(__file__))


def _run_hidden_sitecustomize() -> None:
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _HERE]
    this = sys.modules.pop(__name__)
    try:
        if util.find_spec(__name__) is not None:
            import_module(__name__)
    finally:
        sys.modules.setdefault(__name__, this)


def _import_capscore() -> None:
    """Import the capscore that this file is part of, without exposing its neighbours."""
    package = os.path.dirname(os.path.dirname(_HERE))
    spec = util.spec_from_file_location("capscore", os.path.join(package, "__init__.py"))
    if "capscore" in sys.modules or spec is None or spec.loader is None:
        return
    module = sys.modules["capscore"] = util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules["capscore"]
        raise


def _install() -> None:
    try:
        if util.find_spec("capscore") is None:
            _import_capscore()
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
