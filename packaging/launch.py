"""The bundle's entry point. Worker processes start from it too."""

import multiprocessing
import sys

if __name__ == "__main__":
    multiprocessing.freeze_support()
    from scorecard_app.cli import main

    sys.exit(main())
