"""Validation for scripts: a card and a table in, the card with its evidence out."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scorecard_app.cards.applying.request import Request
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
            "To test it on new patients, use validate_externally."
        )
    validation = validate(table, cohort, card, plan_from(plan), control=control, workers=workers)
    return with_evidence(card, validation), validation


def validate_externally(
    card: Scorecard,
    table: "pd.DataFrame",
    outcome: str | None = None,
    event: object = None,
    *,
    follow_up: str | None = None,
    follow_up_from: str | None = None,
    prevalence: float | None = None,
    training: "pd.DataFrame | None" = None,
    cohort_name: str = "",
    compare: Sequence[Scorecard | str] = (),
    recalibrate: bool = False,
    **matching: Any,
) -> tuple[Scorecard, Validation]:
    """Test the card, unchanged, on other patients. Those who are also in `training` are left out and counted.

    `compare` holds existing cards, or columns with a score. The other keywords are those of `Scorecard.score`.
    """
    from scorecard_app.cards.applying.matching import decisions_for, read_frame
    from scorecard_app.cards.applying.scores import scores_of
    from scorecard_app.evaluation.external import examine_sheet
    from scorecard_app.sheets.cells.spellings import text_of

    scores = scores_of(card, read_frame(card.parts, table, **matching), len(table))
    mapping, reading, confirmed = decisions_for(card.parts, table, **matching)
    request = Request(
        card,
        Path(),
        reading,
        dict(mapping),
        confirmed,
        outcome=outcome,
        event=None if event is None else text_of(event),
        follow_up=follow_up,
        start=follow_up_from,
        prevalence=prevalence,
        cohort_name=cohort_name,
        compare_cards=tuple(each for each in compare if isinstance(each, Scorecard)),
        compare_columns=tuple(each for each in compare if isinstance(each, str)),
    )
    test = examine_sheet(request, table, scores, training)
    if test.validation.kind != "external" or (recalibrate and test.recalibrated is None):
        raise InputError(test.obstacle)
    for note in test.notes:
        logging.getLogger(__name__).info("%s", note)
    return (recalibrate and test.recalibrated) or test.card, test.validation
