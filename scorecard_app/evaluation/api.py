"""Validation for scripts: a card and a table in, the card with its evidence out."""

from typing import TYPE_CHECKING, Any

from scorecard_app.cards.build import cohort_for
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.cards.settings import Settings
from scorecard_app.errors import InputError
from scorecard_app.evaluation.evidence import with_evidence
from scorecard_app.evaluation.plan import plan_from
from scorecard_app.evaluation.results import Validation
from scorecard_app.evaluation.validation import validate
from scorecard_app.workers import Workers
from solvers.control import Control

if TYPE_CHECKING:
    import pandas as pd


def validate_card(
    card: Scorecard,
    table: "pd.DataFrame",
    *,
    workers: Workers | None = None,
    control: Control | None = None,
    **plan: Any,
) -> tuple[Scorecard, Validation]:
    """Repeat the card's whole build in resamples of the table that it was built on. The keywords are `Plan`'s."""
    cohort = cohort_for(table, card.outcome, card.settings or Settings())
    if card.origin.repeatable and (
        card.risks is None or (card.risks.patients, card.risks.events) != (len(cohort), cohort.events.sum())
    ):
        raise InputError(
            "These are not the patients that the card was built on, so resampling them would say nothing about it. "
            "To test it on new patients, use `scorecard apply --outcome`."
        )
    validation = validate(table, cohort, card, plan_from(plan), control=control, workers=workers)
    return with_evidence(card, validation), validation
