"""The road from batches of captions to a result, which every way of scoring takes.

A `Plan` holds the settings. The kernel, `Prepared` and `Aggregator`, scores candidates against
references that are in memory. A `Run` drives it over any number of batches.
"""

from capscore._threads import count_threads
from capscore.engine.kernel import Aggregator, NamingItems, Prepared
from capscore.engine.plan import RAW, AnyTokenizer, Plan, Views

__all__ = [
    "RAW",
    "Aggregator",
    "AnyTokenizer",
    "NamingItems",
    "Plan",
    "Prepared",
    "Views",
    "count_threads",
]
