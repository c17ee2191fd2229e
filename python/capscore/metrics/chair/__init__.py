"""CHAIR: `objects` reads what each image holds, and `mentions` finds what a caption names."""

from capscore.metrics.chair.metric import Chair

__all__ = ["Chair"]
