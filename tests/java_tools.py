"""pycocoevalcap's Java tools, for the tests that can have them. Each skips the test otherwise."""

import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest


def need_java():
    if not shutil.which("java"):
        pytest.skip("needs Java")


@cache
def java_meteor():
    """One process for the whole session: it takes ten seconds and 1.5 GB to start."""
    need_java()
    return pytest.importorskip("pycocoevalcap.meteor.meteor").Meteor()


def java_spice():
    need_java()
    module = pytest.importorskip("pycocoevalcap.spice.spice")
    version = subprocess.run(["java", "-version"], capture_output=True, text=True, check=True)
    models = Path(module.__file__).parent / "lib" / "stanford-corenlp-3.6.0-models.jar"
    if '"1.8' not in version.stderr or not models.exists():
        pytest.skip("Java SPICE needs Java 8 and CoreNLP; benches/spice_oracle.py sets them up")
    return module.Spice()
