"""Where the parser's weights are, and their name. Neither needs NumPy or spaCy."""

import zlib
from functools import cache
from pathlib import Path

from capscore.errors import ResourceError

WEIGHTS = Path(__file__).with_name("parser.npz")
FORMAT_VERSION = 1


@cache
def parser_name() -> str:
    """A name that changes whenever the weights do."""
    try:
        return f"capscore-{zlib.crc32(WEIGHTS.read_bytes()):08x}"
    except OSError as error:
        raise ResourceError(f"cannot read SPICE's parser: {error}. Reinstall capscore.") from error
