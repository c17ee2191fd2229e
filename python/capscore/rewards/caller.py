"""Finding the Hugging Face trainer that has called us.

A trainer hands its reward and metric functions too little to be sure of what they are given: not
what the chat template added to the prompt, nor whether the model repeats its prompt. Both change
the score, and the trainer knows them.
"""

import sys
from types import FrameType
from typing import Any


def calling_trainer() -> Any:
    """The nearest `transformers.Trainer` on the call stack, or None."""
    module = sys.modules.get("transformers.trainer")
    frame: FrameType | None = sys._getframe(1)
    while module is not None and frame is not None:
        if frame.f_code.co_varnames[:1] == ("self",):
            owner = frame.f_locals.get("self")
            if isinstance(owner, module.Trainer):
                return owner
        frame = frame.f_back
    return None
