from capscore._native.lexicon import *  # noqa: F403
from capscore._native.meteor import *  # noqa: F403
from capscore._native.parser import *  # noqa: F403
from capscore._native.spice import *  # noqa: F403
