"""Validation for scripts: a card and a table in, the card with its evidence out."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from scorecard_app.cards.applying.request import Request
from scorecard_app.cards.build import cohort_for, fit_card
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.cards.settings import Settings
from scorecard_app.errors import InputError
from scorecard_app.evaluation.evidence import with_evidence
from scorecard_app.evaluation.overlap import LOCKED_HERE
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
    locked_elsewhere: bool = False,
    **plan: Any,
) -> tuple[Scorecard, Validation]:
    """Repeat the card's whole build in resamples of the table that it was built on. The keywords are `Plan`'s.

    `locked_elsewhere` vouches that locked items which a build made were made on other patients altogether.
    """
    settings = card.settings or Settings()
    cohort = cohort_for(table, card.outcome, settings)
    if card.origin.repeatable and (
        card.risks is None or (card.risks.patients, card.risks.events) != (len(cohort), cohort.events.sum())
    ):
        raise InputError(
            "These are not the patients that the card was built on, so resampling them would say nothing about it. "
            "To test it on new patients, use validate_externally."
        )
    repeated = card
    if card.origin.repeatable and not locked_elsewhere and any(item.fitted for item in settings.locked):
        # Resamples can repeat the choice of the locked items only if the build makes that choice anyway.
        repeated = replace(card, settings=(free := replace(settings, locked=())))
        if set(map(repr, fit_card(cohort, free, control or Control())[0].items)) != set(map(repr, card.items)):
            raise InputError(f"{LOCKED_HERE} If they come from other patients altogether, add locked_elsewhere=True.")
    validation = validate(table, cohort, repeated, plan_from(plan), control=control, workers=workers)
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
