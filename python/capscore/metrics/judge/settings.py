"""A judge's arguments in a file, for the command line."""

import inspect
import os
import sys
from typing import Any

from capscore.errors import InputError
from capscore.metrics.judge.metric import Judge
from capscore.readers.files import File, decode, whole
from capscore.readers.jsontext import Repeating, parse

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_REQUIRED = ("prompt", "model", "base_url")


def read_judge(path: str) -> Judge:
    """The judge of a TOML file or, since TOML has no null to remove a field with, a JSON file."""
    settings = _read(path)
    if "api_key" in settings:
        raise InputError(
            f"{path} holds a key, and such files get shared. Put the key in an environment "
            'variable, and name that: api_key_env = "MY_KEY".'
        )
    known = [name for name in inspect.signature(Judge).parameters if name != "api_key"]
    if unknown := [name for name in settings if name not in known]:
        raise InputError(
            f"{path}: {unknown[0]!r:.60} is no setting. There are: {', '.join(known)}."
        )
    if lacking := [name for name in _REQUIRED if name not in settings]:
        raise InputError(f"{path} lacks {' and '.join(lacking)}. Write each above any [table].")
    request = settings.get("request")
    if misplaced := [name for name in known if isinstance(request, dict) and name in request]:
        raise InputError(f"{path}: {misplaced[0]} is inside request. Move it above that table.")
    if settings.get("cache") and isinstance(settings["cache"], str):
        folder = os.path.expanduser(settings["cache"])
        settings["cache"] = os.path.join(os.path.dirname(path), folder)
    try:
        return Judge(**settings)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _read(path: str) -> dict[str, Any]:
    text = "".join(whole(decode(File(os.path.expanduser(path)).blocks(), path, None), path))
    if path.lower().endswith(".json"):
        settings = parse(text, path)
        if isinstance(settings, Repeating):
            raise InputError(f"{path}: {settings.problem}")
        if not isinstance(settings, dict):
            raise InputError(f"{path} must hold one object, with {', '.join(_REQUIRED)}.")
        return settings
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Put text in quotes, and a regular expression in "
            "single ones. The name of a JSON file must end in .json."
        ) from None
