"""`python -m rummy_training` is the `rummy` command."""

import sys

from rummy_training.cli import main

if __name__ == "__main__":
    sys.exit(main())
