"""The key to a server, kept out of everything that is shown, stored or pickled."""

import os
import uuid
from typing import Any

from capscore.errors import InputError, ResourceError

# The keys that were given as text, by a random name that may be pickled in their place.
_keys: dict[str, str] = {}


class Secret:
    """A key, the name of an environment variable that holds one, or neither."""

    def __init__(self, key: str | None, variable: str | None) -> None:
        if not isinstance(key, str | None) or not isinstance(variable, str | None):
            raise InputError("api_key and api_key_env must be text.")
        if key and variable:
            raise InputError("give the judge api_key or api_key_env, not both.")
        self._variable, self._name = variable, uuid.uuid4().hex if key else None
        if key and self._name:
            _keys[self._name] = key

    def reveal(self) -> str:
        """The key, which is empty if there is none."""
        if self._name and self._name not in _keys:
            raise ResourceError(
                "a judge's api_key is not pickled, so this process lacks it. Put the key in an "
                "environment variable on every machine, and give its name as api_key_env."
            )
        key = _keys[self._name].strip() if self._name else ""
        if self._variable:
            key = os.environ.get(self._variable, "").strip()
            if not key:  # The name is not shown, since it may be the key itself by mistake.
                raise ResourceError(
                    "the environment variable that api_key_env names is not set. Set it to the "
                    "key, or leave api_key_env out if the server needs none."
                )
        if not (key.isascii() and key.isprintable()):
            raise InputError(
                "the judge's key holds a line break or a foreign letter. Copy it again."
            )
        return key


def hidden(key: str, value: Any) -> Any:
    """Text or parsed JSON without the key, which a server may repeat."""
    if isinstance(value, dict):
        return {hidden(key, name): hidden(key, one) for name, one in value.items()}
    if isinstance(value, list):
        return [hidden(key, one) for one in value]
    return value.replace(key, "***") if isinstance(value, str) and key else value
