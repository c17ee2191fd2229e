"""Several systems' captions, in memory. One system's are streamed by `engine.run` instead."""

from capscore.tasks.captions.contest import Contest
from capscore.tasks.task import Task

CAPTIONS = Task(
    name="captions",
    noun="item",
    options=("several", "human", "common", "complete"),
    fits=lambda references, read: True,
    line_up=lambda request: Contest(request).lineup(),
)
