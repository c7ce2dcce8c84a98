"""Where the files that ship with the application are."""

from importlib.resources import files
from pathlib import Path


def resource(name: str) -> Path:
    """The path of a file in `resources/`."""
    return Path(str(files("scorecard_app.resources") / name))


EXAMPLE = resource("invented_example.xlsx")
EXAMPLE_OUTCOME = "Died within 30 days"
EXAMPLE_CAUTION = "Built on the invented example cohort. Not for use on real patients."
