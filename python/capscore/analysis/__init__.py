"""Whether a difference between systems is real, and why a caption scored as it did."""

from typing import TYPE_CHECKING

from capscore._lazy import lazy_names

if TYPE_CHECKING:
    from capscore.analysis.comparison import Comparison, Estimate
    from capscore.analysis.explanation import Explanation, explain
    from capscore.analysis.page import report
    from capscore.analysis.significance import compare
else:
    __getattr__ = lazy_names(
        __name__,
        {
            "Comparison": "comparison",
            "Estimate": "comparison",
            "Explanation": "explanation",
            "compare": "significance",
            "explain": "explanation",
            "report": "page",
        },
    )

__all__ = ["Comparison", "Estimate", "Explanation", "compare", "explain", "report"]


def __dir__() -> list[str]:
    return __all__
