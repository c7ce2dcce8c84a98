"""Where benchmarks find the public data sets and leave their output."""

import os
from pathlib import Path

OUTPUT = Path(__file__).parent / "output"


def data_folder(name: str) -> Path:
    """A folder of public data sets. Ends the benchmark with the reason if it is absent."""
    folder = Path(os.environ.get("SCORECARD_DATA", Path(__file__).parents[2] / "shared")) / "data" / name
    if not folder.is_dir():
        print(f"Skipped: {folder} is absent. Set SCORECARD_DATA to the folder that holds data/{name}.")
        raise SystemExit(0)
    return folder
