"""One call to the server, tried again within a bound."""

import json
import random
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import requests
from urllib3.exceptions import MaxRetryError

from capscore.errors import InputError, ResourceError
from capscore.metrics.judge.replies import UNANSWERED, Failure, Reply, failure_of, is_reply, quoted
from capscore.metrics.judge.secret import hidden

_PATH = "/chat/completions"
_SECONDS_TO_CONNECT = 10
# The wait doubles with each try, unless the server names one.
FIRST_WAIT = 0.5
_LONGEST_WAIT = 120
_LARGEST_ANSWER = 16_000_000
# A shorter key is a placeholder, such as "1" or "none". Hiding it in a reply could change a score.
_SHORTEST_SECRET = 8


class Server(NamedTuple):
    """Where to call, how many seconds a try may take, and how often to try again."""

    url: str
    timeout: float
    retries: int

    @property
    def name(self) -> str:
        """The address without its query, which may hold a token."""
        return self.url.partition("?")[0]


def url_of(base_url: Any) -> str:
    """The address of the chat completions. No message repeats `base_url`, which may hold a key."""
    try:
        parts = urlsplit(base_url.strip() if isinstance(base_url, str) else "")
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        requests.Request("POST", parts.geturl()).prepare()
    except ValueError:
        is_valid = False
    if not is_valid:
        raise InputError("base_url must be the server's address, such as http://localhost:8080/v1.")
    if "@" in parts.netloc:
        raise InputError("base_url must not hold a password. Give it by api_key_env or api_key.")
    path = parts.path.rstrip("/").removesuffix(_PATH) + _PATH
    return parts._replace(path=path, fragment="").geturl()


class _Try(NamedTuple):
    """How one try went. `wait` is the pause that the server asks for, in seconds."""

    outcome: Reply | Failure
    wait: float | None = None
    is_unreachable: bool = False


class Connection:
    """One thread's calls. Once `stopping` is set, none is tried again."""

    def __init__(self, server: Server, key: str, stopping: threading.Event) -> None:
        self._server, self._key, self._stopping = server, key, stopping
        self._session = requests.Session()

    def close(self) -> None:
        self._session.close()

    def ask(self, body: Mapping[str, Any]) -> Reply | Failure:
        """Raises `ResourceError`, in words about the server, if no other call would fare better."""
        repeats = 0
        while True:
            outcome, wait, is_unreachable = self._try(body)
            if not isinstance(outcome, Failure) or outcome.kind != UNANSWERED:
                return outcome
            if wait is not None and wait > _LONGEST_WAIT:
                raise ResourceError(
                    f"it asks for a pause of {wait:,.0f} seconds ({outcome.detail}). Wait so long."
                )
            if wait is None:  # The random share keeps the threads from all returning at once.
                doubled = min(FIRST_WAIT * 2 ** min(repeats, 16), _LONGEST_WAIT)
                wait = doubled * random.SystemRandom().uniform(0.75, 1)
            if repeats == self._server.retries or self._stopping.wait(wait):
                break
            repeats += 1
        if is_unreachable:
            raise ResourceError(f"it cannot be reached: {outcome.detail}. Check base_url.")
        return outcome

    def _try(self, body: Mapping[str, Any]) -> _Try:
        try:
            status, headers, content = self._post(body)
        except requests.RequestException as error:
            # Only a failure to connect is wrapped in this, and no item can be the cause of one.
            cause: Any = error.args[0] if error.args else error
            is_unreachable = isinstance(cause, MaxRetryError)
            text = hidden(self._key, str(cause.reason if is_unreachable else cause))
            return _Try(Failure(UNANSWERED, quoted(text)), is_unreachable=is_unreachable)
        if 300 <= status < 400:
            target = hidden(self._key, headers.get("Location", "")).partition("?")[0]
            raise ResourceError(
                f"it redirects to {quoted(target)}, and a judge follows no redirect. If you trust "
                "that address, make it base_url."
            )
        text = content.decode(errors="replace")
        try:
            document = json.loads(text)
        except (ValueError, RecursionError):
            document = text
        if status == 200 and is_reply(document):
            is_secret = len(self._key) >= _SHORTEST_SECRET
            return _Try(hidden(self._key, document) if is_secret else document)
        fields = [field for field in body if field != "messages"]
        return _Try(failure_of(status, document, fields, self._key), _asked_wait(headers))

    def _post(self, body: Mapping[str, Any]) -> tuple[int, Mapping[str, str], bytes]:
        url, timeout, _ = self._server
        deadline = time.monotonic() + timeout
        with self._session.post(
            url,
            json=body,
            auth=self._authorize,
            proxies={"no_proxy": "localhost,127.0.0.0/8,::1"} if _is_local(url) else None,
            timeout=(min(timeout, _SECONDS_TO_CONNECT), timeout),
            allow_redirects=False,
            stream=True,
        ) as response:
            content = bytearray()
            # Some servers send blanks while they wait, so that the socket itself never times out.
            for part in response.iter_content(1 << 16):
                content += part
                if len(content) > _LARGEST_ANSWER or time.monotonic() > deadline:
                    raise requests.Timeout(
                        f"the answer did not end in {timeout:g} seconds or 16 MB"
                    )
            return response.status_code, response.headers, bytes(content)

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """It is given even without a key, since requests would otherwise send one from .netrc."""
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"
        return request


def _is_local(url: str) -> bool:
    """What is meant for this machine must not go to the proxy that the environment names."""
    host = urlsplit(url).hostname or ""
    return host in ("localhost", "::1") or host.startswith("127.")


def _asked_wait(headers: Mapping[str, str]) -> float | None:
    for name, seconds in ("retry-after-ms", 0.001), ("retry-after", 1):
        with suppress(ValueError):
            wait = float(headers.get(name, "")) * seconds
            if wait >= 0:
                return wait
    date = parsedate_tz(headers.get("retry-after", ""))
    with suppress(ValueError, OverflowError):
        return max(mktime_tz(date) - time.time(), 0) if date else None
    return None
