"""Invented wards, with their cards and validations, for the tests of evaluation, its reports and its tab."""

from functools import cache

import numpy as np
import pandas as pd

from scorecard_app.cards.build import cohort_for, fit_card
from scorecard_app.cards.groups import group_rules
from scorecard_app.cards.items import Item
from scorecard_app.cards.origin import Origin
from scorecard_app.cards.risks import Rule
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.cards.settings import Settings
from scorecard_app.evaluation.evidence import with_evidence
from scorecard_app.evaluation.plan import Plan
from scorecard_app.evaluation.validation import validate, validate_totals, validation_data
from scorecard_app.sheets.decisions import Outcome
from solvers.control import Control

DIED = Outcome(column="Died", event=1)
QUICK = Plan(folds=4, repeats=2)
OLD_SCORE = Scorecard(
    outcome=DIED,
    title="Old score",
    origin=Origin.ENTERED,
    group_rules=group_rules([Rule("total", 2)]),
    items=(
        Item(column="Age", cuts=(65, 80), points=(0, 1, 2), unknown=0),
        Item(column="Urea", cuts=(7,), points=(0, 1), unknown=0),
    ),
)


def validate_external(table, cohort, card, plan=None, *, source="a new sheet", prevalence=None, comparators=()):
    """A fixed card's test on a cohort that is ready, with any plan of subgroups."""
    plan = plan or Plan()
    data = validation_data(table, cohort, plan, prevalence, comparators, control=Control(), workers=None)
    totals, unknown = card.score(table)
    return validate_totals(data, card, totals[cohort.rows], unknown[cohort.rows]).marked(source=source, plan=plan)


def ward(patients=400, seed=0):
    """Age, urea and sex carry the risk. Urea and the recorded score have gaps."""
    random = np.random.default_rng(seed)
    age, urea = random.normal(68, 12, patients).round(), random.lognormal(1.9, 0.45, patients).round(1)
    sex = random.choice(["Female", "Male"], patients)
    log_odds = -1.5 + 0.08 * (age - 68) + 2 * (np.log(urea) - 1.9) + 0.7 * (sex == "Male")
    return pd.DataFrame(
        {
            "Name": [f"Zebedee-{seed}-{at}" for at in range(patients)],
            "Age": age,
            "Urea": np.where(random.random(patients) < 0.08, np.nan, urea),
            "Sex": sex,
            "Pulse": random.normal(85, 14, patients).round(),
            "Site": random.choice(["East", "North", "West"], patients),
            "Recorded": np.where(
                random.random(patients) < 0.2, np.nan, (log_odds + random.normal(3, 1.5, patients)).round()
            ),
            "Died": (random.random(patients) < 1 / (1 + np.exp(-log_odds))).astype(float),
        }
    )


def noise(seed, patients=150, columns=30):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(50, 10, (patients, columns)).round(1)).add_prefix("Test ")
    return table.assign(Died=(random.random(patients) < 0.3).astype(float))


def built(table, **settings):
    """The table, its cohort and its card: the first three arguments of `validate`."""
    chosen = Settings(exclude=tuple(name for name in ("Site", "Recorded") if name in table), **settings)
    cohort = cohort_for(table, DIED, chosen)
    return table, cohort, fit_card(cohort, chosen, Control())[0]


@cache
def full_study():
    """A card, its validation with subgroups and two existing scores, and an external test."""
    table, cohort, card = built(ward())
    plan = Plan(folds=4, repeats=2, subgroup_column="Sex", score_column="Recorded")
    validation = validate(table, cohort, card, plan, comparators=[OLD_SCORE])
    external = validate_external(*built(ward(300, seed=1))[:2], card, source="north.xlsx")
    return with_evidence(with_evidence(card, validation), external), validation, external
