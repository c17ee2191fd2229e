"""The folder that holds our `java`, and its place on the PATH.

Nothing named `java` is installed, so the real one is hidden only from programs that ask for this.
"""

import os
import sys
import zlib
from collections.abc import MutableMapping

from capscore.errors import InputError, ResourceError

_SUFFIX = ".exe" if os.name == "nt" else ""
# A second entry, which claims to be Java 8: aac-metrics refuses anything after 13. It also marks a
# folder as ours.
VERSION_8 = "capscore-java8"
# The script that the package installs.
_INSTALLED = "capscore-java"


def is_ours(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, VERSION_8 + _SUFFIX))


def without_ours(path: str) -> str:
    """The value of PATH on which `java` is the real one, if there is any."""
    return os.pathsep.join(folder for folder in path.split(os.pathsep) if not is_ours(folder))


def put_on_path(environment: MutableMapping[str, str]) -> None:
    """Make our `java` the first on the PATH. Raises `ResourceError` if it can be kept nowhere."""
    folders = environment.get("PATH", os.defpath).split(os.pathsep)
    ours = next(filter(is_ours, folders), None) or _make_folder()
    environment["PATH"] = os.pathsep.join([ours, *(one for one in folders if one != ours)])
    environment.setdefault("AAC_METRICS_JAVA_PATH", os.path.join(ours, VERSION_8 + _SUFFIX))


def _make_folder() -> str:
    """A folder in the cache, named after its contents; or a temporary one if that cannot be."""
    from capscore.resources import cache_folder

    contents = _installed_launcher() if _SUFFIX else _shell_script()
    folder = os.path.abspath(cache_folder() / "java" / f"{zlib.crc32(contents):08x}")
    if _fill(folder, contents):
        return folder
    import tempfile

    try:
        folder = tempfile.mkdtemp(prefix="capscore-java-")
        if _fill(folder, contents):
            return folder
    except OSError:
        pass
    raise ResourceError(
        f"no program can be written to {cache_folder()} or the temporary folder and run there. "
        "Set CAPSCORE_HOME to a folder that allows both."
    )


def _fill(folder: str, contents: bytes) -> bool:
    """Whether both entries are now in `folder`, and can be run from the PATH."""
    entries = [os.path.join(folder, name + _SUFFIX) for name in (VERSION_8, "java")]
    try:
        for entry in entries:
            if not _holds(entry, contents):
                _write(entry, contents)
    except (OSError, InputError):
        return False
    return os.pathsep not in folder and all(os.access(entry, os.X_OK) for entry in entries)


def _holds(path: str, contents: bytes) -> bool:
    try:
        with open(path, "rb") as file:
            return file.read() == contents
    except FileNotFoundError:
        return False


def _write(path: str, contents: bytes) -> None:
    from capscore._files import replacing

    os.makedirs(os.path.dirname(path), exist_ok=True)
    with replacing(path) as temporary:
        temporary.write_bytes(contents)
        temporary.chmod(0o755)


def _shell_script() -> bytes:
    """Starts this Python in isolation.

    The caller's folder has a `meteor.py` or the like, and its PYTHONPATH may be for Python 2.
    """
    import shlex

    packages = (sys.modules[name].__path__[0] for name in ("capscore", "lazy_loader"))
    homes = [os.path.dirname(os.path.abspath(package)) for package in packages]
    code = (
        f"import sys; sys.path[:0] = [home for home in {homes!a} if home not in sys.path]; "
        "del sys.argv[0]; from capscore.compat._java.program import main; sys.exit(main())"
    )
    return os.fsencode(
        f'#!/bin/sh\nexec {shlex.join([sys.executable, "-I", "-c", code])} "$0" "$@"\n'
    )


def _installed_launcher() -> bytes:
    """Windows starts only an `.exe` by its bare name. An installed script's is whole in itself."""
    import sysconfig

    for scheme in sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"):
        path = os.path.join(sysconfig.get_path("scripts", scheme), _INSTALLED + _SUFFIX)
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return file.read()
    raise ResourceError(f"{_INSTALLED}{_SUFFIX} was not found. Install capscore again, with pip.")
