"""A Maven artifact by its coordinates, through jgo, which needs no Java and has the settings."""

import configparser
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import requests
from jgo.config import GlobalSettings
from jgo.maven import Artifact, MavenContext, PythonResolver
from requests.exceptions import InvalidSchema, InvalidURL, MissingSchema

from capscore._progress import progress
from capscore.errors import ResourceError

# Group, artifact, version and classifier.
Coordinates = tuple[str, str, str, str]

# The answers of a server that ignores or rejects a range, and so may yet send the whole file.
_NO_PARTS = (200, 400, 416, 501)


def _settings() -> GlobalSettings:
    """configparser's own errors are not shown: they quote lines, which may hold a password."""
    try:
        return GlobalSettings.load()
    except configparser.InterpolationError as error:
        problem = f"write each % in the value of {error.option} as %%"
    except configparser.Error:
        problem = "jgo.conf must have lines of `name = value`, each name once, under a [section]"
    except (OSError, RuntimeError, ValueError) as error:
        problem = str(error)
    raise ResourceError(f"jgo's settings cannot be read: {problem}")


def _artifact(context: MavenContext, coordinates: Coordinates) -> Artifact:
    group, name, version, classifier = coordinates
    return context.project(group, name).at_version(version).artifact(classifier)


def _relative_path(coordinates: Coordinates, context: MavenContext) -> Path:
    artifact = _artifact(context, coordinates)
    return artifact.component.path_prefix / artifact.filename


def local_path(coordinates: Coordinates) -> Path:
    """Where the local repository has the artifact, if it does."""
    folder = _settings().repo_cache
    return folder / _relative_path(coordinates, MavenContext(repo_cache=folder))


@dataclass(frozen=True)
class Repository:
    """One place to ask for an artifact. A request fails after `seconds` of silence."""

    name: str
    address: str = field(repr=False)  # It may hold a password.
    coordinates: Coordinates
    seconds: float

    def part(self, wanted: range, label: str) -> bytes:
        """The `wanted` bytes, or none if the server sends no parts. A cut answer is tried again."""
        for _ in range(2):
            received = self._request(wanted, label)
            if received is None or len(received) >= len(wanted):
                return received or b""
        raise ResourceError(f"status 206, but only {len(received or b''):,} bytes came")

    def _request(self, wanted: range, label: str) -> bytes | None:
        path = _relative_path(self.coordinates, MavenContext()).as_posix()
        headers = {"Range": f"bytes={wanted[0]}-{wanted[-1]}", "Accept-Encoding": "identity"}
        with _first_cause():
            response = requests.get(
                f"{self.address}/{path}", headers=headers, stream=True, timeout=self.seconds
            )
        received = bytearray()
        with response, progress(label, len(wanted), "B") as advance:
            if response.status_code in _NO_PARTS:
                return None
            if response.status_code != 206:
                raise ResourceError(f"status {response.status_code}")
            with suppress(requests.RequestException):
                for block in response.iter_content(1 << 16):
                    received += block
                    advance(len(block))
                    if len(received) >= len(wanted):
                        break
        return bytes(received)

    def whole(self, folder: Path) -> Path:
        """Download the artifact into `folder`. jgo would leave a cut one in Maven's own."""
        bar: Any = partial(progress, unit="B")
        resolver = PythonResolver(progress_callback=bar)
        remote = {self.name: self.address}
        context = MavenContext(resolver, folder, [], remote, self.seconds)  # type: ignore[arg-type]
        try:
            with _first_cause(), _without_jgos_log():
                return _artifact(context, self.coordinates).resolve()
        except (RuntimeError, LookupError, ValueError):
            raise ResourceError("it did not send the file") from None


@contextmanager
def _without_jgos_log() -> Iterator[None]:
    """jgo logs the addresses that it tries, with their passwords."""
    logger = logging.getLogger("jgo")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)


@contextmanager
def _first_cause() -> Iterator[None]:
    """Say why a request failed, without the addresses and passwords that later errors repeat."""
    unrelated = sys.exc_info()[1]  # Whatever a caller is handling starts every chain.
    try:
        yield
    except (InvalidSchema, InvalidURL, MissingSchema, UnicodeError):
        raise ResourceError(
            "its address, or a proxy's, is not a valid http or https URL. Percent-encode any "
            "signs in a password"
        ) from None
    except requests.RequestException as error:
        first: BaseException = error
        while (cause := first.__cause__ or first.__context__) and cause is not unrelated:
            first = cause
        raise ResourceError(str(first)) from None


def repositories(coordinates: Coordinates, seconds: float) -> list[Repository]:
    """The user's repositories, then jgo's default. One named `central` replaces that."""
    chosen = _settings().repositories
    addresses = {**chosen, **MavenContext().remote_repos, **chosen}
    return [
        Repository(name, at.rstrip("/"), coordinates, seconds) for name, at in addresses.items()
    ]
