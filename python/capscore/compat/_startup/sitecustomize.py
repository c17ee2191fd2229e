"""Run by each Python that starts under `capscore run`, which puts this folder on PYTHONPATH.

That Python may be any version, from any environment. So Python 2 must be able to read this file.
"""

import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))
_IS_RECENT = sys.hexversion >= 0x030A0000

if _IS_RECENT:
    from _capscore_startup import install  # type: ignore[import-not-found]

# This module hides any other of its name, which must still run.
sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _HERE]
_this = sys.modules.pop(__name__)
try:
    __import__(__name__)
except ImportError as error:
    if getattr(error, "name", __name__) != __name__:
        raise
finally:
    sys.modules.setdefault(__name__, _this)
    if _IS_RECENT:
        install()
    else:
        sys.stderr.write(
            "capscore: " + sys.executable + " is older than Python 3.10, so its modules run as "
            "they are, with capscore in place of Java.\n"
        )
