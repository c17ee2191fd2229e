"""Sizes far above real use, past which a file is refused."""

from capscore.errors import InputError

LINE_CHARACTERS = 16_000_000
DOCUMENT_SIZE = 2_000_000_000
COLUMNS = 20_000
CELLS = 30_000_000
REFERENCES_PER_ITEM = 10_000
# Captions compress about fivefold, indented JSON about thirtyfold, and a bomb a thousandfold.
EXPANSION = 200


def check_expansion(name: str, packed: int, unpacked: int, allowance: int = 20_000_000) -> None:
    """Refuse a file that unpacks to far more than captions do."""
    if unpacked > allowance + EXPANSION * packed:
        raise InputError(
            f"{name} unpacks to over {EXPANSION} times its size, the limit. If it really holds "
            "captions, save them as JSON Lines or CSV, not packed."
        )
