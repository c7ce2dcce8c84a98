"""What the user asks of a new sheet. The command line and the window both fill this in."""

from dataclasses import dataclass, field
from pathlib import Path

from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.sheets.decisions import Reading


@dataclass(frozen=True)
class Request:
    """The user's choices. An `outcome` or `follow_up` of None is looked for by name, and an empty outcome is none."""

    card: Scorecard
    path: Path
    reading: Reading = field(default_factory=Reading)
    mapping: dict[str, str] = field(default_factory=dict)
    outcome: str | None = None
    event: str | None = None
    """This sheet's own value for the event, in place of the card's definition."""
    follow_up: str | None = None
    prevalence: float | None = None
    """The true event rate, where the sheet is a case-control sample."""
