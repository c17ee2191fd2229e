"""A language model as judge, over any server that speaks OpenAI's chat completions.

`prompts` fills the user's template, `server` makes one call, `store` keeps the replies, `calls` has
many made side by side, and `parsing` turns a reply into scores.
"""

from capscore.metrics.judge.metric import Judge

__all__ = ["Judge"]
