"""Downloading a wheel that holds data through pip or uv, so that the user's index applies."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

from capscore._progress import progress
from capscore.errors import ResourceError
from capscore.resources.cache import Data

# A source distribution is refused because building it would run its code.
_ONE_WHEEL = ["--no-deps", "--only-binary", ":all:", "--requirement"]
_IMPATIENT_SECONDS = "5"
# An installer's error is quoted whole up to this length. A longer one is a traceback.
_MOST_LINES = 6


class Wheel(NamedTuple):
    """One release of a package. `holds` is what a progress bar calls its data."""

    requirement: str
    sha256: str
    size: int
    holds: str


def download(wheel: Wheel, read: Callable[[Path], Data], *, patient: bool) -> Data:
    """Fetch a wheel, and `read` the folder that holds it: packed by pip, or unpacked by uv.

    Unless `patient`, give up on a silent network within seconds.
    """
    problems = []
    for name, command, limits in _installers():
        try:
            with tempfile.TemporaryDirectory(
                prefix="capscore-", ignore_cleanup_errors=True
            ) as folder:
                # Only a file can give the hash, which an installer may be set to demand.
                pinned = Path(folder, "requirements.txt")
                pinned.write_text(f"{wheel.requirement} --hash=sha256:{wheel.sha256}\n", "utf-8")
                settings = {} if patient else limits
                _run([*command, folder, *_ONE_WHEEL, str(pinned)], settings, folder, wheel)
                return read(Path(folder))
        except (OSError, ResourceError) as error:
            problems.append(f"{name}: {error}")
    raise ResourceError("; ".join(problems) or "neither pip nor uv was found")


def _installers() -> Iterator[tuple[str, list[str], dict[str, str]]]:
    """Each tool's name, its command up to the target folder, and settings that make it hurry."""
    has_pip = find_spec("pip") is not None
    if pip := [sys.executable, "-m", "pip"] if has_pip else _borrowed_pip():
        command = [*pip, "download", "--disable-pip-version-check", "--no-input", "--dest"]
        yield "pip", command, {"PIP_RETRIES": "0", "PIP_DEFAULT_TIMEOUT": _IMPATIENT_SECONDS}
    if not has_pip and (uv := shutil.which("uv") or os.environ.get("UV")):
        command = [uv, "pip", "install", "--python", sys.executable, "--target"]
        yield "uv", command, {"UV_HTTP_RETRIES": "0", "UV_HTTP_TIMEOUT": _IMPATIENT_SECONDS}


def _borrowed_pip() -> list[str] | None:
    """A pip from outside this environment: the wheel that Python bundles, or one on the PATH."""
    bundled = Path(sysconfig.get_path("stdlib"), "ensurepip", "_bundled")
    for folder in bundled, sysconfig.get_config_var("WHEEL_PKG_DIR"):
        if folder and (wheels := sorted(Path(folder).glob("pip-*.whl"))):
            return [sys.executable, str(wheels[-1] / "pip")]
    program = shutil.which("pip3") or shutil.which("pip")
    return [program] if program else None


def _run(command: list[str], settings: dict[str, str], folder: str, wheel: Wheel) -> None:
    # pip keeps the unfinished file in TMPDIR, so the folder's size shows the progress.
    log = Path(folder, "pip.log")
    environment = {**settings, **os.environ, "TMPDIR": folder, "PIP_LOG": str(log)}
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        ) as process,
        progress(f"downloading {wheel.holds}", wheel.size, "B") as advance,
    ):
        shown = 0
        try:
            while process.poll() is None:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.2)
                with suppress(OSError):
                    size = sum(file.stat().st_size for file in Path(folder).rglob("*.whl"))
                    step = max(0, min(size, wheel.size) - shown)
                    advance(step)
                    shown += step
        finally:
            process.kill()
        if process.returncode != 0:
            output.seek(0)
            printed = output.read().decode(errors="replace")
            logged = log.read_text("utf-8", errors="replace") if log.exists() else ""
            raise ResourceError(_reason(printed, logged) or f"status {process.returncode}")


def _reason(printed: str, logged: str) -> str:
    """Why an installer failed.

    Whatever is wrong with an index, pip prints that it found no such package. Only its log says
    that the connection, the certificate or the password was refused.
    """
    unreachable = re.findall(r"Could not fetch URL .*(?= - skipping)", logged)
    lines = [line.strip() for line in printed.splitlines() if line.strip()]
    errors = list(dropwhile(lambda line: not line.lower().startswith("error"), lines))
    if not errors or len(errors) > _MOST_LINES:
        errors = lines[-1:]
    reason = " ".join([*(f"{line}." for line in dict.fromkeys(unreachable)), *errors])
    # Installers hide a password only in an address that they can parse.
    return re.sub(r"(?<=://)\S*@", "", reason)
