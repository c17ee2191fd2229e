"""Where programs and pickles of the first release find `Reward`."""

from capscore.rewards import Reward as Reward
