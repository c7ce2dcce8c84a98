"""Build, validate and print clinical scoring systems from a spreadsheet."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

_HOMES = {
    "InputError": "scorecard_app.errors",
    "Scorecard": "scorecard_app.cards.scorecard",
    "build_card": "scorecard_app.cards.build",
    "load_card": "scorecard_app.cards.scorecard",
    "read_sheet": "scorecard_app.sheets.reading",
    "validate_card": "scorecard_app.evaluation.api",
    "validate_externally": "scorecard_app.evaluation.api",
}
__all__ = ["InputError", "Scorecard", "build_card", "load_card", "read_sheet", "validate_card", "validate_externally"]

if TYPE_CHECKING:
    from scorecard_app.cards.build import build_card
    from scorecard_app.cards.scorecard import Scorecard, load_card
    from scorecard_app.errors import InputError
    from scorecard_app.evaluation.api import validate_card, validate_externally
    from scorecard_app.sheets.reading import read_sheet
else:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)
