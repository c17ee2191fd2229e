"""Imports, forks, threads and Ctrl-C."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import capscore

CORPUS = """
import capscore, os, sys, warnings
warnings.simplefilter("ignore")
candidates = [f"a kite number {n % 97} over hill {n % 13}" for n in range(20_000)]
references = [[f"kite number {n % 89} is over hill {n % 13}"] * 3 for n in range(20_000)]
def score():
    return dict(capscore.score(candidates, references, "bleu,rouge-l,cider", threads=2))
"""


def python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def test_ngram_metrics_print_nothing_and_import_nothing_heavy():
    heavy = "{'numpy', 'spacy', 'tqdm', 'dask', 'pyarrow', 'regex'}"
    assert python(f"{CORPUS}\nscore()\nprint({heavy} & set(sys.modules))") == "set()\n"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")
def test_a_forked_child_scores_after_its_parent():
    fork = """
expected = score()
if os.fork() == 0:
    os._exit(0 if score() == expected else 1)
print(os.wait()[1])
"""
    assert python(CORPUS + fork) == "0\n"


@pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")
def test_threads_share_a_scorer():
    references = [[f"a kite number {n % 50}", f"hill {n}"] for n in range(2000)]
    scorer = capscore.Scorer(references)
    systems = [[f"kite number {n % k} new{k}" for n in range(2000)] for k in range(40, 56)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(scorer.score, systems)) == list(map(scorer.score, systems))


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT to one process")
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("metric", ["bleu", "rouge-l", "cider"])
def test_ctrl_c_stops_a_run_that_would_outlast_the_test(metric, threads):
    code = f"""
import capscore, signal, warnings
warnings.simplefilter("ignore")
signal.signal(signal.SIGINT, signal.default_int_handler)
references = {{0: ["a b c d e f g h"] * 100_000, 1: ["x"]}}
scorer = capscore.Scorer(references, "{metric}", tokenizer="whitespace", threads={threads})
try:
    print("started", flush=True)
    scorer.score({{0: ["a b " * 50_000] * 40}})
except KeyboardInterrupt:
    print("stopped")
"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout.readline() == "started\n"
            time.sleep(0.4)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=15)[0] == "stopped\n"
        finally:
            child.kill()
