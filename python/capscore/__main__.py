"""`python -m capscore`."""

import sys

from capscore.cli import main

if __name__ == "__main__":
    sys.exit(main())
