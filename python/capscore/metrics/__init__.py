"""The metrics, as objects that take parameters."""

from typing import TYPE_CHECKING

from capscore._lazy import lazy_names

if TYPE_CHECKING:
    from capscore.metrics.base import Metric
    from capscore.metrics.bleu import Bleu
    from capscore.metrics.cider import Cider
    from capscore.metrics.meteor import Meteor, Meteor2005, MeteorNltk
    from capscore.metrics.rouge import RougeL, RougeN
    from capscore.metrics.spice import Spice, SpicePlain
    from capscore.metrics.spider import Spider
else:
    __getattr__ = lazy_names(
        __name__,
        {
            "Bleu": "bleu",
            "Cider": "cider",
            "Meteor": "meteor",
            "Meteor2005": "meteor",
            "MeteorNltk": "meteor",
            "Metric": "base",
            "RougeL": "rouge",
            "RougeN": "rouge",
            "Spice": "spice",
            "SpicePlain": "spice",
            "Spider": "spider",
        },
    )

__all__ = [
    "Bleu",
    "Cider",
    "Meteor",
    "Meteor2005",
    "MeteorNltk",
    "Metric",
    "RougeL",
    "RougeN",
    "Spice",
    "SpicePlain",
    "Spider",
]


def __dir__() -> list[str]:
    return __all__
