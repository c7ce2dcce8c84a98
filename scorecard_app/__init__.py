"""Build, validate and print clinical scoring systems from a spreadsheet."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "InputError": "scorecard_app.errors",
    "Scorecard": "scorecard_app.cards.scorecard",
    "build_card": "scorecard_app.cards.build",
    "load_card": "scorecard_app.cards.scorecard",
    "read_sheet": "scorecard_app.sheets.reading",
    "validate_card": "scorecard_app.evaluation.api",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
