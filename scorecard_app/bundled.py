"""Where the files that ship with the application are."""

from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple


def resource(name: str) -> Path:
    """The path of a file in `resources/`."""
    return Path(str(files("scorecard_app.resources") / name))


class Example(NamedTuple):
    """An invented cohort. `outcome` holds the fields of its `Outcome`."""

    title: str
    path: Path
    outcome: dict[str, Any]


EXAMPLE_OUTCOME = "Died within 30 days"
EXAMPLES = {
    "yes-no": Example("Yes or no", resource("invented_example.xlsx"), {"column": EXAMPLE_OUTCOME}),
    "survival": Example(
        "Time to an event",
        resource("invented_survival.xlsx"),
        {
            "column": "Status",
            "event": "Died of cancer",
            "competing": ("Died of another cause",),
            "follow_up": "Follow-up (days)",
            "within": ("5 years", "2 years"),
        },
    ),
    "grades": Example(
        "Grades",
        resource("invented_grades.xlsx"),
        {
            "column": "Outcome at 90 days",
            "grades": ("Independent", "Needs help", "Care home", "Died"),
            "event": "Care home",
        },
    ),
}
EXAMPLE = EXAMPLES["yes-no"].path
EXAMPLE_CAUTION = "Built on the invented example cohort. Not for use on real patients."


def example_named(name: str) -> Example | None:
    """The example whose file has that name."""
    return next((each for each in EXAMPLES.values() if each.path.name == name), None)
