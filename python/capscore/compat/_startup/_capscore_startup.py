"""What `sitecustomize` does in a Python that is recent enough for capscore."""

import os
import sys
from importlib import util
from importlib.machinery import PathFinder

_HERE = os.path.dirname(os.path.abspath(__file__))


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


def install() -> None:
    try:
        _borrow("lazy_loader")
        _borrow("capscore")
        from capscore import compat
    except ImportError as error:
        sys.stderr.write(
            f"capscore: {sys.executable} cannot import capscore ({error}), so its modules run as "
            "they are, with capscore in place of Java. For more speed, install capscore there.\n"
        )
        return
    keep, replace = (os.environ.get(f"CAPSCORE_{one}", "").split() for one in ("KEEP", "REPLACE"))
    compat.install(keep=keep, replace=replace)
