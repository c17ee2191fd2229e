"""Sizes far above real use, past which a file is refused."""

LINE_CHARACTERS = 16_000_000
DOCUMENT_SIZE = 2_000_000_000
COLUMNS = 20_000
REFERENCES_PER_ITEM = 10_000
# Captions compress about fivefold, indented JSON about thirtyfold, and a bomb a thousandfold.
GZIP_RATIO = 200
GZIP_ALLOWANCE = 20_000_000
