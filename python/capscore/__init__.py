"""Score captions against human references: pycocoevalcap's numbers, fast, without Java."""

from typing import TYPE_CHECKING

from capscore._lazy import lazy_names
from capscore._native import __version__
from capscore.errors import CapscoreError, CapscoreWarning, InputError, ResourceError

if TYPE_CHECKING:
    from capscore import compat, metrics
    from capscore.accumulator import Accumulator
    from capscore.analysis import compare, explain, report
    from capscore.dense import score_dense
    from capscore.frequencies import DocumentFrequencies
    from capscore.readers import ReadOptions
    from capscore.result import Result
    from capscore.reward import Reward
    from capscore.scenegraph import scene_graph
    from capscore.scoring import Scorer, score, tokenize
else:
    __getattr__ = lazy_names(
        __name__,
        {
            "Accumulator": "accumulator",
            "DocumentFrequencies": "frequencies",
            "ReadOptions": "readers",
            "Result": "result",
            "Reward": "reward",
            "Scorer": "scoring",
            "compare": "analysis",
            "compat": "compat",
            "explain": "analysis",
            "metrics": "metrics",
            "report": "analysis",
            "scene_graph": "scenegraph",
            "score": "scoring",
            "score_dense": "dense",
            "tokenize": "scoring",
        },
    )

__all__ = [
    "Accumulator",
    "CapscoreError",
    "CapscoreWarning",
    "DocumentFrequencies",
    "InputError",
    "ReadOptions",
    "ResourceError",
    "Result",
    "Reward",
    "Scorer",
    "__version__",
    "compare",
    "compat",
    "explain",
    "metrics",
    "report",
    "scene_graph",
    "score",
    "score_dense",
    "tokenize",
]


def __dir__() -> list[str]:
    return __all__
