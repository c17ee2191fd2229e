"""What a server's answer means: a reply, one item's failure, or the end of all calls."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

from capscore.errors import ResourceError
from capscore.metrics.judge.secret import hidden

# A chat completion, as the server sent it.
Reply: TypeAlias = dict[str, Any]

TOO_LONG = "too long"
CUT_OFF = "cut off"
REFUSED = "refused"
NO_CONTENT = "without content"
UNREADABLE = "unreadable"
# These two may be the fault of the server, and not of the item.
UNANSWERED = "unanswered"
REJECTED = "rejected"

_TRANSIENT_STATUSES = (408, 409, 425, 429)
_QUOTA = re.compile(r"insufficient_quota|credit_balance_exhausted|spend_limit_exceeded")
_TOO_LONG = re.compile(
    r"context[_ ](?:length|size|window)|maximum model length|(?:prompt|input) is too long"
)
_FILTERED = re.compile(r"content_filter|content_policy|invalid_prompt")
# A gateway or an engine that fails in the middle of a reply gives these as its end.
_BROKEN_ENDS = ("error", "abort")
# No server's context is shorter than this. A smaller count of tokens is not that of a cut prompt.
_SMALLEST_CONTEXT = 1024
_QUOTED_CHARACTERS = 300


class Failure(NamedTuple):
    """Why an item has no score: one of the kinds above, and what shows it."""

    kind: str
    detail: str


def is_reply(document: Any) -> bool:
    """Whether the model answered, in whatever way. Asking again would be paid for again."""
    choices = document.get("choices") if isinstance(document, dict) else None
    if not (isinstance(choices, list) and choices and isinstance(choices[0], dict)):
        return False
    has_message = isinstance(choices[0].get("message"), dict)
    return has_message and choices[0].get("finish_reason") not in _BROKEN_ENDS


def content_of(reply: Reply, words: int) -> str | Failure:
    """The text of a finished reply to a prompt of so many words. Reasoning is never read."""
    choice = reply["choices"][0]
    end, message = choice.get("finish_reason"), choice["message"]
    content = message.get("content")
    if message.get("refusal") or end == "content_filter":
        return Failure(REFUSED, quoted(message.get("refusal") or end))
    if end != "stop":
        return Failure(CUT_OFF, f"finish_reason is {end!r:.40}")
    if not isinstance(content, str) or not content.strip():
        return Failure(NO_CONTENT, f"the content is {content!r:.60}")
    usage = reply.get("usage")
    tokens = usage.get("prompt_tokens") if isinstance(usage, dict) else None
    # Ollama cuts a prompt to its context and answers all the same. No word is less than a token.
    if isinstance(tokens, int) and _SMALLEST_CONTEXT <= tokens < words:
        return Failure(TOO_LONG, f"the server read {tokens:,} tokens of a {words:,}-word prompt")
    return content


def failure_of(status: int, document: Any, fields: Iterable[str], key: str) -> Failure:
    """What an answer that is no reply means for a request with these fields, besides its messages.

    `document` is the parsed body, or else its text. Raises `ResourceError` if no other call would
    fare better.
    """
    error = _error_in(document)
    if status == 200 and isinstance(error.get("code"), int):  # Gateways pass errors on in a 200.
        status = error["code"]
    message = str(error.get("message") or document)
    shown = quoted(hidden(key, error.get("message") or document))
    said = f"status {status}, {shown}"
    signs = f"{error.get('type')} {error.get('code')} {message}".lower()
    if status == 401:  # Its message may show a part of the key.
        raise ResourceError("it refuses the key (status 401). Check api_key_env or api_key.")
    if status == 402 or _QUOTA.search(signs):
        raise ResourceError(f"the quota is used up ({said}). Add credit, or raise the limit.")
    if status == 413 or (status not in _TRANSIENT_STATUSES and _TOO_LONG.search(signs)):
        return Failure(TOO_LONG, said)
    if _FILTERED.search(signs):
        return Failure(REFUSED, said)
    if status == 200:
        return Failure(UNANSWERED, f"no chat completion, but {shown}")
    if status in _TRANSIENT_STATUSES or status >= 500:
        return Failure(UNANSWERED, said)
    if status not in (400, 422):
        raise ResourceError(f"it answers {said}. Check base_url, model and the key's rights.")
    for field in fields:
        if _blames(error.get("param"), message, field):
            raise ResourceError(
                f"it rejects {field} ({said}). Change that setting. In request, None or JSON's "
                "null removes a field."
            )
    return Failure(REJECTED, said)


def _error_in(document: Any) -> dict[str, Any]:
    """Older releases of vLLM have no wrapper, and Ollama's error may be a string."""
    error = (document.get("error") or document) if isinstance(document, dict) else document
    return error if isinstance(error, dict) else {"message": error}


def _blames(parameter: Any, message: str, field: str) -> bool:
    # Any message may speak of the model.
    is_named = field != "model" and re.search(rf"\b{re.escape(field)}\b", message) is not None
    return is_named or str(parameter).partition(".")[0] == field


def quoted(value: Any) -> str:
    """A server's text as a message shows it: short, and without control characters."""
    text = str(value)
    return repr(text if len(text) <= _QUOTED_CHARACTERS else f"{text[:_QUOTED_CHARACTERS]}...")
