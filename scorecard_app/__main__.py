"""`python -m scorecard_app` is the `scorecard` command."""

import sys

from scorecard_app.cli import main

if __name__ == "__main__":
    sys.exit(main())
