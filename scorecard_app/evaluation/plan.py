"""How a card is to be checked. This file imports nothing heavy, so that the window and `--help` start at once."""

import math
from typing import Literal

from msgspec import Struct

from scorecard_app.errors import InputError

Scheme = Literal["cross-validation", "bootstrap", "groups"]
SCHEMES: dict[Scheme, str] = {
    "cross-validation": "Cross-validation (recommended)",
    "bootstrap": "Bootstrap correction for optimism",
    "groups": "Leave out one site or period at a time",
}
MAX_FOLDS = 20
MAX_REPEATS = 50
BOOTSTRAP_SAMPLES = (20, 1000)


class Plan(Struct, frozen=True, kw_only=True):
    """What is left as None is sized to the cohort."""

    scheme: Scheme = "cross-validation"
    group_column: str | None = None
    """The site or period, for the scheme "groups"."""
    folds: int | None = None
    repeats: int | None = None
    """Rounds of cross-validation, or bootstrap samples."""
    subgroup_column: str | None = None
    score_column: str | None = None
    """A column that holds an existing score, to set beside the card."""
    time_budget: float | None = None
    """Seconds that all the resamples share. By default, the build's own time limit."""


def check_plan(plan: Plan) -> None:
    """Raise InputError for a plan that makes no sense for any table."""
    if plan.scheme not in SCHEMES:
        raise InputError(f"There is no validation “{plan.scheme}”. Choose one of: {', '.join(SCHEMES)}.")
    if plan.scheme == "groups" and plan.group_column is None:
        raise InputError("To leave out one site or period at a time, choose the column that holds it.")
    if plan.folds is not None and not 2 <= plan.folds <= MAX_FOLDS:
        raise InputError(f"Cross-validation has from 2 to {MAX_FOLDS} folds, not {plan.folds}.")
    fewest, most = BOOTSTRAP_SAMPLES if plan.scheme == "bootstrap" else (1, MAX_REPEATS)
    if plan.repeats is not None and not fewest <= plan.repeats <= most:
        raise InputError(f"This validation can be repeated from {fewest} to {most:,} times, not {plan.repeats:,}.")
    if plan.time_budget is not None and not 0 < plan.time_budget < math.inf:
        raise InputError(f"The validation's time budget must be a number above zero, not {plan.time_budget}.")
