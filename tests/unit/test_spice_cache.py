"""Parses of references are kept on disk, and no state of that file can change a score."""

import os
import random
import sqlite3
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context

import pytest

import tiny_data
from capscore import resources
from capscore._spice import cache as _cache
from capscore._spice.cache import FILE_NAME, Cache
from capscore._spice.extractor import Extractor
from capscore._spice.parsers import Network, Stanford

PARSES = {f"a dog {n} é": [("dog",), ("dog", f"{n} é")] for n in range(2000)}
TEXTS = list(PARSES)


@pytest.fixture
def parsed(tmp_path, monkeypatch):
    """The texts that reach the parser, with the cache in an empty folder."""
    tiny_data.real_grammar()
    resources.lexicon()
    monkeypatch.setattr(resources, "cache_folder", lambda: tmp_path)
    seen, parse = [], Extractor._parse

    def spy(self, texts, *rest):
        seen.extend(texts)
        return parse(self, texts, *rest)

    monkeypatch.setattr(Extractor, "_parse", spy)
    return seen


def test_each_caption_is_parsed_once_and_only_references_are_kept(parsed):
    first = Extractor(Stanford(), False)
    expected = first.tuples(["a red hat", "", "a red hat"], 1, keep=True)
    first.tuples(["a red hat", "a cow"], 1)
    assert sorted(parsed) == ["", "a cow", "a red hat"]
    parsed.clear()
    again = Extractor(Stanford(), False).tuples(
        ["a red hat", "", "a red hat", "a cow"], 1, keep=True
    )
    assert (again[:3], parsed) == (expected, ["a cow"])


def test_other_parsers_and_rules_do_not_share_entries(parsed):
    for parser, plain in (Network(), False), (Stanford(), False), (Stanford(), True):
        Extractor(parser, plain).tuples(["a red hat"], 1, keep=True)
    assert parsed == ["a red hat"] * 3


def test_odd_tuples_come_back_as_they_were(tmp_path):
    parses = {"none": [], "odd": [("3\xa01/2",), ("sign", " up", "\u2028\x85")]}
    Cache(tmp_path, "parser").store(parses)
    assert Cache(tmp_path, "parser").load(list(parses)) == parses


def test_a_folder_that_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()
    cache = Cache(tmp_path / "file" / "below", "parser")
    cache.store(PARSES)
    assert cache.load(TEXTS) == {}


def test_a_locked_file_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(_cache, "_WAIT_SECONDS", 0.01)
    cache = Cache(tmp_path, "parser")
    cache.store(PARSES)
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as other:
        other.execute("BEGIN EXCLUSIVE")
        cache.store({"hay": []})
        assert cache.load(TEXTS) == {}
    assert cache.load(TEXTS) == PARSES


@pytest.mark.parametrize("seed", range(25))
def test_damage_only_loses_entries(tmp_path, seed):
    cache, path, rng = Cache(tmp_path, "parser"), tmp_path / FILE_NAME, random.Random(seed)
    cache.store(PARSES)
    contents = bytearray(path.read_bytes())
    # Some seeds hit the header or the schema, which end the first page.
    start, end = rng.choice([(0, 100), (3950, 4096), (0, len(contents))])
    for _ in range(1 + (end - start) // 2000):
        contents[rng.randrange(start, end)] = rng.randrange(256)
    path.write_bytes(contents[: len(contents) // (2 if seed % 8 == 0 else 1)])
    assert cache.load(TEXTS).items() <= PARSES.items()
    cache.store(PARSES)
    assert cache.load(TEXTS).items() <= PARSES.items()


def test_a_file_of_rubbish_is_replaced(tmp_path):
    (tmp_path / FILE_NAME).write_bytes(b"rubbish" * 1000)
    cache = Cache(tmp_path, "parser")
    assert cache.load(TEXTS) == {}
    cache.store(PARSES)
    assert cache.load(TEXTS) == PARSES


def test_the_oldest_entries_make_room(tmp_path, monkeypatch):
    monkeypatch.setattr(_cache, "MOST_BYTES", 80_000)
    cache = Cache(tmp_path, "parser")
    for start in range(0, len(TEXTS), 100):
        cache.store({text: PARSES[text] for text in TEXTS[start : start + 100]})
    kept = cache.load(TEXTS)
    assert 100 < len(kept) < 1500
    assert set(kept) == set(TEXTS[-len(kept) :])
    assert (tmp_path / FILE_NAME).stat().st_size < 110_000


def test_concurrent_processes(tmp_path):
    cache = Cache(tmp_path, "parser")
    shares = [{text: PARSES[text] for text in TEXTS[n::12]} for n in range(12)]
    with ProcessPoolExecutor(3, get_context("spawn")) as pool:
        list(pool.map(cache.store, shares))
    assert cache.load(TEXTS) == PARSES


# Forks while another thread is in the middle of a write. The child would inherit its locks.
FORKING = """
import os, pathlib, signal, sys, threading
from capscore._spice import cache as _cache
cache, writing = _cache.Cache(pathlib.Path(sys.argv[1]), "parser"), threading.Event()
_cache._used_bytes = lambda _: writing.set() or threading.Event().wait(0.5)
threading.Thread(target=cache.store, args=[{"dog": []}]).start()
writing.wait()
if os.fork() == 0:
    signal.alarm(30)
    cache.store({"hay": []})
    os._exit(len(cache.load(["dog", "hay"])) != 2)
sys.exit(bool(os.wait()[1]))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_while_another_thread_uses_the_cache_can_use_it(tmp_path):
    subprocess.run([sys.executable, "-W", "ignore", "-c", FORKING, tmp_path], check=True)
