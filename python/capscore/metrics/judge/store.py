"""The replies that have been paid for, each in a file of its own.

A file is `ab/abcd....json`, named by `call_name`, and holds `{"version": 1, "reply": ...}`. It is
written whole or not at all, so any number of processes may share the folder, on any drive, and
damage costs one reply. Every later release must find and read the files of version 1.
"""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from capscore._files import replacing
from capscore.errors import InputError, ResourceError
from capscore.metrics.judge.replies import Reply, is_reply
from capscore.resources.locks import locked

VERSION = 1


def call_name(url: str, body: Mapping[str, Any]) -> str:
    """What stands for one call. Inner keys keep their order, which in a schema is the reply's."""
    return hashlib.sha256(json.dumps([url, sorted(body.items())]).encode()).hexdigest()


class Store:
    """The replies in one folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, name: str) -> Path:
        return self.folder / name[:2] / f"{name}.json"

    def load(self, name: str) -> Reply | None:
        """The reply to a call, unless there is none or it is damaged."""
        path = self.path(name)
        try:
            entry = json.loads(path.read_bytes())
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return None
        except OSError as error:
            raise self._unusable(error) from None
        version = entry.get("version") if isinstance(entry, dict) else None
        if isinstance(version, int) and version > VERSION:
            raise InputError(
                f"{path} is a judge's reply in format {version}, and this capscore reads format "
                f"{VERSION}. Upgrade capscore, or give the judge another folder as cache."
            )
        return entry["reply"] if version == VERSION and is_reply(entry.get("reply")) else None

    @contextmanager
    def claim(self, name: str, seconds: float) -> Iterator[None]:
        """A block in which to make a call, once it is known that its reply can be saved.

        Another process that wants the same reply waits for up to `seconds`, and then finds it.
        """
        path = self.path(name)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise self._unusable(error) from None
        if not os.access(path.parent, os.W_OK):
            raise self._unusable("it is read-only")
        with locked(path, seconds):
            try:
                yield
            finally:
                with suppress(OSError):
                    path.with_suffix(".lock").unlink()

    def save(self, name: str, reply: Reply) -> None:
        try:
            with replacing(self.path(name)) as temporary:
                temporary.write_text(json.dumps({"version": VERSION, "reply": reply}), "ascii")
        except InputError as error:
            raise self._unusable(error.__cause__ or error) from None

    def _unusable(self, cause: object) -> ResourceError:
        return ResourceError(
            f"the judge cannot keep its replies in {self.folder} ({cause}). Give it a writable "
            "folder as cache, or set CAPSCORE_HOME."
        )
