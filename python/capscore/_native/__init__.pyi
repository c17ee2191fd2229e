from capscore._native.bleu import *  # noqa: F403
from capscore._native.cider import *  # noqa: F403
from capscore._native.core import *  # noqa: F403
from capscore._native.frequencies import *  # noqa: F403
from capscore._native.lexicon import *  # noqa: F403
from capscore._native.meteor import *  # noqa: F403
from capscore._native.parser import *  # noqa: F403
from capscore._native.resample import *  # noqa: F403
from capscore._native.reward import *  # noqa: F403
from capscore._native.rouge import *  # noqa: F403
from capscore._native.spice import *  # noqa: F403
from capscore._native.core import __version__ as __version__
