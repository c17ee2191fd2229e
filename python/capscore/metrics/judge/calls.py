"""Many calls side by side, each made only if the store lacks its reply."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from queue import Empty, SimpleQueue
from typing import Any, TypeAlias

from capscore.errors import ResourceError
from capscore.metrics.judge.replies import REJECTED, UNANSWERED, Failure, Reply
from capscore.metrics.judge.server import Connection, Server
from capscore.metrics.judge.store import Store

Body: TypeAlias = Mapping[str, Any]

# So many calls in a row without a reply are the server's failure, and not the items'.
MOST_FAILURES_IN_A_ROW = 32
# After Ctrl-C, replies that are on their way have this long to arrive and be stored.
_SECONDS_OF_GRACE = 5.0
_SECONDS_BETWEEN_LOOKS = 0.1


class Calls:
    """One round of calls, whose bodies are given by their names in the store.

    The threads are daemons, and not a `ThreadPoolExecutor`'s: Python waits for those when it exits,
    so that Ctrl-C would hang for as long as a server does.
    """

    def __init__(self, server: Server, key: str, store: Store, bodies: Mapping[str, Body]) -> None:
        self._server, self._key, self._store = server, key, store
        self._waiting = deque(bodies.items())
        self._arrived: SimpleQueue[tuple[str, Reply | Failure]] = SimpleQueue()
        self._stopping = threading.Event()
        self._errors: list[Exception] = []
        self._failures_in_a_row = 0
        self._counting = threading.Lock()

    def make(self, concurrency: int, take: Callable[[str, Reply | Failure], None]) -> None:
        """Hand each call's name and outcome to `take`, on this thread, as they arrive."""
        count = min(concurrency, len(self._waiting))
        threads = [threading.Thread(target=self._work, daemon=True) for _ in range(count)]
        left = len(self._waiting)
        try:
            for thread in threads:
                thread.start()
            while left and (not self._errors or any(map(threading.Thread.is_alive, threads))):
                try:
                    name, outcome = self._arrived.get(timeout=_SECONDS_BETWEEN_LOOKS)
                except Empty:
                    continue
                take(name, outcome)
                left -= 1
        finally:
            self._stopping.set()
            _join(threads, _SECONDS_OF_GRACE)
        if self._errors:
            raise self._errors[0]

    def _work(self) -> None:
        try:
            with closing(Connection(self._server, self._key, self._stopping)) as connection:
                while not self._stopping.is_set():
                    try:
                        name, body = self._waiting.popleft()
                    except IndexError:
                        return
                    outcome = self._store.load(name) or self._call(connection, name, body)
                    self._count(outcome)
                    self._arrived.put((name, outcome))
        except Exception as error:  # `make` raises it.
            self._errors.append(error)
            self._stopping.set()

    def _call(self, connection: Connection, name: str, body: Body) -> Reply | Failure:
        with self._store.claim(name, self._server.timeout):
            stored = self._store.load(name)
            if stored or self._stopping.is_set():
                return stored or Failure(UNANSWERED, "the calls were stopped")
            try:
                outcome = connection.ask(body)
            except ResourceError as error:
                raise self._stopped(str(error)) from None
            if not isinstance(outcome, Failure):
                self._store.save(name, outcome)
            return outcome

    def _count(self, outcome: Reply | Failure) -> None:
        with self._counting:
            if not isinstance(outcome, Failure) or outcome.kind not in (UNANSWERED, REJECTED):
                self._failures_in_a_row = 0
                return
            self._failures_in_a_row += 1
            if self._failures_in_a_row >= MOST_FAILURES_IN_A_ROW:
                raise self._stopped(
                    f"{MOST_FAILURES_IN_A_ROW} calls in a row failed, the last with "
                    f"{outcome.detail}. Check the server, or lower concurrency."
                )

    def _stopped(self, cause: str) -> ResourceError:
        return ResourceError(
            f"the judge stopped calling {self._server.name}: {cause} Then run again: the replies "
            "so far are stored, and will not be paid for twice."
        )


def _join(threads: Iterable[threading.Thread], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    for thread in filter(threading.Thread.is_alive, threads):
        thread.join(max(deadline - time.monotonic(), 0))
