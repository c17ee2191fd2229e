"""The judge against llama.cpp's server. A model this small cannot judge, so no score is expected.

CAPSCORE_TEST_GGUF names a chat model, such as SmolLM2-135M-Instruct, and `llama-server` is on PATH.
"""

import os
import shutil
import socket
import subprocess
import time
from contextlib import suppress

import pytest
import requests

import capscore
from capscore.metrics import Judge

KEY = "a-key-for-this-test"
PROMPT = "Rate this caption from 1 to 5, in JSON.\nCaption: {candidate}\nReferences:\n{references}"
SCORE = {"type": "integer", "minimum": 1, "maximum": 5}
SCHEMA = {"type": "object", "properties": {"score": SCORE}, "required": ["score"]}
FORMAT = {"type": "json_schema", "json_schema": {"name": "rating", "schema": SCHEMA}}
CAPTIONS = ["A dog runs on a beach.", "Two cats sleep.", "A red bus.", "A bowl of soup."]
REFERENCES = [["A dog on the sand.", "A puppy by the sea."]] * 4


@pytest.fixture(scope="module")
def address():
    program, model = shutil.which("llama-server"), os.environ.get("CAPSCORE_TEST_GGUF")
    if not (program and model):
        pytest.skip("needs llama-server on PATH, and a model's file in CAPSCORE_TEST_GGUF")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --api-key {KEY} --alias judge"
    options += " -c 4096 -np 4 -t 1 --offline --no-ui"
    with subprocess.Popen(
        [program, "-m", model, *options.split()],
        env={**os.environ, "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as process:
        try:
            while not is_healthy(port):
                assert process.poll() is None, "llama-server ended"
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def is_healthy(port):
    with suppress(requests.ConnectionError), requests.Session() as session:
        session.trust_env = False
        return session.get(f"http://127.0.0.1:{port}/health", timeout=10).ok
    return False


@pytest.fixture
def judge(address, tmp_path):
    def make(**options):
        usual = {"model": "judge", "api_key": KEY, "request": {"response_format": FORMAT}}
        fixed = {"base_url": address, "scale": (1, 5), "parse": "score", "cache": tmp_path}
        return Judge(PROMPT, **fixed, **{**usual, **options})

    return make


def test_scores_arrive_and_a_rerun_is_free(judge):
    first = capscore.score(CAPTIONS, REFERENCES, judge())
    assert set(first.per_item["Judge"]) <= {1, 2, 3, 4, 5}
    # The server would refuse this key, so no call can have been made.
    again = capscore.score(CAPTIONS, REFERENCES, judge(api_key="a-wrong-key"))
    assert again.to_dict(per_item=True) == first.to_dict(per_item=True)


def test_a_wrong_name_is_accepted_and_the_real_one_is_recorded(judge):
    explanation = capscore.explain(CAPTIONS[0], REFERENCES[0], judge(model="another"))
    assert explanation.metrics["Judge"]["model"] == "judge"


def test_real_failures_are_named(judge):
    with pytest.raises(capscore.ResourceError, match="refuses the key"):
        capscore.score(CAPTIONS, REFERENCES, judge(api_key="a-wrong-key"))
    with pytest.raises(capscore.CapscoreError, match=r"1 of 2 candidates: 1 too long"):
        capscore.score(["A dog. " * 1000, "A dog."], REFERENCES[:2], judge())
    for cap in "max_tokens", "max_completion_tokens":
        capped = judge(request={"response_format": FORMAT, cap: 2})
        with pytest.raises(capscore.ResourceError, match="1 cut off"):
            capscore.score(CAPTIONS[:1], REFERENCES[:1], capped)
