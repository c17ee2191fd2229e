"""The tuples of references, kept on disk between runs.

SQLite makes the file safe for concurrent processes. Whatever goes wrong with it, the captions are
parsed again: each entry has a checksum, and a damaged file is replaced.
"""

import os
import sqlite3
import threading
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from hashlib import blake2b
from pathlib import Path

from capscore._spice.rules import Fact

FILE_NAME = "spice-1.sqlite"

# Room for about 700,000 captions. Beyond it, the oldest go.
MOST_BYTES = 200_000_000

_WAIT_SECONDS = 2.0
_KEYS_PER_QUERY = 900

# A child forked while another thread is inside SQLite inherits its mutexes, held for ever. So a
# fork waits until no thread is.
_in_sqlite = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_in_sqlite.acquire,
        after_in_parent=_in_sqlite.release,
        after_in_child=_in_sqlite.release,
    )


class Cache:
    """The entries of one parser in the file that all parsers share."""

    def __init__(self, folder: Path, parser: str) -> None:
        self._path = folder / FILE_NAME
        self._salt = blake2b(parser.encode(), digest_size=16).digest()

    def _key(self, text: str) -> bytes:
        return blake2b(text.encode(), digest_size=16, salt=self._salt).digest()

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, UnicodeDecodeError) as error:
            # The plain class means damage. Its subclasses mean a busy, full or read-only file.
            if type(error) in (sqlite3.DatabaseError, UnicodeDecodeError) or "column" in str(error):
                with suppress(OSError):
                    self._path.unlink()

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        with _in_sqlite, closing(sqlite3.connect(self._path, timeout=_WAIT_SECONDS)) as database:
            yield database

    def load(self, texts: Sequence[str]) -> dict[str, list[Fact]]:
        """The tuples of those `texts` that are stored."""
        found = {}
        with self._forgiving():
            if not self._path.exists():
                return {}
            with self._connect() as database:
                for start in range(0, len(texts), _KEYS_PER_QUERY):
                    wanted = {
                        self._key(text): text for text in texts[start : start + _KEYS_PER_QUERY]
                    }
                    marks = ",".join("?" * len(wanted))
                    query = f"SELECT key, tuples, crc FROM parses WHERE key IN ({marks})"
                    for key, value, crc in database.execute(query, list(wanted)).fetchall():
                        if (
                            key in wanted
                            and isinstance(value, bytes)
                            and zlib.crc32(key + value) == crc
                        ):
                            found[wanted[key]] = _decode(value)
        return found

    def store(self, parses: Mapping[str, list[Fact]]) -> None:
        entries = ((self._key(text), _encode(facts)) for text, facts in parses.items())
        rows = [(key, value, zlib.crc32(key + value)) for key, value in entries]
        with self._forgiving():
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._connect() as database:
                database.execute("PRAGMA synchronous = OFF")
                database.execute("CREATE TABLE IF NOT EXISTS parses (key BLOB UNIQUE, tuples, crc)")
                with database:
                    database.executemany("INSERT OR REPLACE INTO parses VALUES (?, ?, ?)", rows)
                    while _used_bytes(database) > MOST_BYTES and _drop_oldest(database):
                        pass


def _encode(facts: list[Fact]) -> bytes:
    """A line for each tuple. Captions are cut at white space, so no part holds a tab or a break."""
    return "\n".join(map("\t".join, facts)).encode()


def _decode(value: bytes) -> list[Fact]:
    return [tuple(line.split("\t")) for line in value.decode().split("\n")] if value else []


def _used_bytes(database: sqlite3.Connection) -> int:
    names = ("page_count", "freelist_count", "page_size")
    pages, free, size = (int(database.execute(f"PRAGMA {name}").fetchone()[0]) for name in names)
    return (pages - free) * size


def _drop_oldest(database: sqlite3.Connection) -> int:
    """Delete a quarter of the entries, and say how many went."""
    last = "SELECT min(rowid) + (max(rowid) - min(rowid)) / 4 FROM parses"
    return database.execute(f"DELETE FROM parses WHERE rowid <= ({last})").rowcount
