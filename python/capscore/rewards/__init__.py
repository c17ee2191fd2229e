"""Rewards for training: weighted sums of metrics, against references that are prepared once."""

from capscore.rewards.text import TextReward
from capscore.rewards.tokens import Reward

__all__ = ["Reward", "TextReward"]
