"""The user's template, filled with an item's text."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from capscore.errors import InputError

# JSON's braces hold quotes or colons, so they are never taken for a placeholder.
_PLACEHOLDER = re.compile(r"\{([^\W\d][\w.-]*)\}")
_OWN = ("candidate", "reference", "references")


class Template:
    """A prompt and any system message, with placeholders.

    Attributes:
        columns: The placeholders that name other fields of the input.
    """

    def __init__(self, prompt: str, system: str | None) -> None:
        if not isinstance(prompt, str) or not isinstance(system, str | None):
            raise InputError(
                "a judge's prompt, and its system message if it has one, must be text."
            )
        self._texts = {"system": system, "user": prompt} if system else {"user": prompt}
        self._names = list(dict.fromkeys(_PLACEHOLDER.findall("\n".join(self._texts.values()))))
        if "candidate" not in self._names:
            raise InputError(
                f"the judge's prompt ({prompt!r:.60}) has no {{candidate}}. Write that where the "
                "caption is to stand."
            )
        self.columns = tuple(name for name in self._names if name not in _OWN)
        self.needs_references = "reference" in self._names or "references" in self._names

    def messages(
        self, candidate: str, references: Sequence[str], fields: Mapping[str, Any]
    ) -> list[dict[str, str]]:
        """What is inserted is not searched again, so braces in a caption stay as they are."""
        written = [reference for reference in references if reference.strip()]
        if self.needs_references and not written:
            raise InputError(
                "its references are blank, and the judge's prompt shows them. Add one."
            )
        values = {name: _as_text(name, fields[name]) for name in self.columns}
        values |= {"candidate": candidate, "references": _dashed(written)}
        if "reference" in self._names:
            if len(written) > 1:
                raise InputError(
                    f"it has {len(written):,} references, and {{reference}} in the judge's prompt "
                    "stands for exactly one. Write {references}, which lists them all."
                )
            values["reference"] = written[0]
        return [
            {"role": role, "content": _PLACEHOLDER.sub(lambda found: values[found[1]], text)}
            for role, text in self._texts.items()
        ]


def _dashed(texts: Sequence[str]) -> str:
    """A line for each text. Further lines of one are indented, so that none passes for another."""
    return "\n".join("- " + text.strip().replace("\n", "\n  ") for text in texts)


def _as_text(name: str, given: Any) -> str:
    value = given.tolist() if hasattr(given, "tolist") else given
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple) and all(isinstance(one, str) for one in value):
        return _dashed(value)
    if value is not None:
        try:
            return json.dumps(value, ensure_ascii=False, allow_nan=False)
        except (TypeError, ValueError):
            pass
    raise InputError(
        f"{name!r} is {value!r:.60}, which cannot stand in the judge's prompt. Give every item "
        "text or a number there."
    )
