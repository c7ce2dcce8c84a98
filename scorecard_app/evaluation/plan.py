"""How a card is to be checked. This file imports nothing heavy, so that the window and `--help` start at once."""

import math
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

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
    subgroup_column: str | tuple[str, ...] | None = None
    score_column: str | tuple[str, ...] | None = None
    """The columns that hold existing scores, to set beside the card. As for subgroups, one name will do."""
    time_budget: float | None = None
    """Seconds that all the resamples share. By default, the build's own time limit."""

    def for_columns(self, names: dict[str, str]) -> "Plan":
        """The plan under the columns' new names. What it says of columns not in `names` is dropped."""
        subgroups, scores = (
            tuple(names[each] for each in old if each in names) for old in (self.subgroup_columns, self.score_columns)
        )
        site = names.get(self.group_column) if self.group_column else None
        if (site, subgroups, scores) == (self.group_column, self.subgroup_columns, self.score_columns):
            return self
        scheme = Plan().scheme if self.scheme == "groups" and site is None else self.scheme
        return replace(
            self, scheme=scheme, group_column=site, subgroup_column=subgroups or None, score_column=scores or None
        )

    @property
    def reserved(self) -> tuple[str, ...]:
        """Columns that never become items: a card would be compared with a part of itself, or know its test site."""
        return (*self.score_columns, *([self.group_column] if self.scheme == "groups" and self.group_column else []))

    @property
    def subgroup_columns(self) -> tuple[str, ...]:
        return _names(self.subgroup_column)

    @property
    def grouping_columns(self) -> tuple[str, ...]:
        """The columns whose groups get figures of their own, as typed. That of the sites comes first."""
        site = self.group_column if self.scheme == "groups" else None
        return tuple(dict.fromkeys((*_names(site), *self.subgroup_columns)))

    @property
    def score_columns(self) -> tuple[str, ...]:
        return _names(self.score_column)


def _names(columns: str | tuple[str, ...] | None) -> tuple[str, ...]:
    return (columns,) if isinstance(columns, str) else tuple(dict.fromkeys(columns or ()))


def plan_from(keywords: dict[str, Any]) -> Plan:
    """A checked plan from a caller's keywords, where a list of columns will do."""
    given: Any = {name: tuple(each) or None if isinstance(each, list) else each for name, each in keywords.items()}
    plan = Plan(**given)
    check_plan(plan)
    return plan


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
