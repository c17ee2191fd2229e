"""The outside data that tests of CHAIR need."""

import pytest

from capscore.errors import ResourceError
from shared_data import ROOT


def need_chair():
    """CHAIR's finder of mentions. Skips the test without nltk's data or the synonyms."""
    nltk = pytest.importorskip("nltk")
    from capscore.metrics.chair.mentions import finder

    if str(ROOT / "data/nltk_data") not in nltk.data.path:
        nltk.data.path.append(str(ROOT / "data/nltk_data"))
    try:
        return finder()
    except ResourceError as error:
        pytest.skip(str(error))
