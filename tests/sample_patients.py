"""Invented patients whose true risks are known, for the tests of the methods."""

from functools import cache

import numpy as np
import pandas as pd

from scorecard_app.cards.build import cohort_for, fit_card
from scorecard_app.cards.settings import Settings
from scorecard_app.outcomes.binary import Binary
from scorecard_app.sheets.cohort import Cohort, Predictor
from scorecard_app.sheets.decisions import Outcome
from solvers.control import Control

DIED = Outcome(column="Died", event="yes")
GRADES = ("mild", "moderate", "severe", "critical")


def ward(patients=700, seed=0):
    """Risk rises with age, lactate, smoking and grade, falls with pressure, and is high where troponin is absent."""
    random = np.random.default_rng(seed)
    age, pressure = random.normal(66, 13, patients).round(), random.normal(125, 20, patients).round()
    lactate, troponin = random.lognormal(0.5, 0.55, patients).round(1), random.lognormal(3, 0.6, patients).round()
    smoker, grade = random.random(patients) < 0.3, random.choice(4, patients, p=[0.4, 0.3, 0.2, 0.1])
    untested = random.random(patients) < 0.25
    log_odds = 0.06 * (age - 66) - 0.03 * (pressure - 125) + 1.2 * np.log(lactate) + 1.1 * smoker + 0.6 * grade
    died = random.random(patients) < 1 / (1 + np.exp(3.1 - log_odds - 1.5 * untested))
    return pd.DataFrame(
        {
            "Age": age,
            "Pressure": np.where(random.random(patients) < 0.05, np.nan, pressure),
            "Lactate": lactate,
            "Troponin": np.where(untested, np.nan, troponin),
            "Smoker": np.where(smoker, "yes", "no"),
            "Grade": np.array(GRADES)[grade],
            "Height": random.normal(170, 9, patients).round(),
            "Ward": random.choice(["East", "West", "North"], patients),
            "Died": np.where(died, "yes", "no"),
        }
    )


@cache
def ward_cohort(patients=700, seed=0):
    return cohort_for(ward(patients, seed), DIED, Settings())


def cohort_of(events, **columns):
    """A cohort that no guard has seen. A column is an array of numbers or of text, or a whole Predictor."""
    predictors = []
    for name, values in columns.items():
        if isinstance(values, Predictor):
            predictors.append(values)
        elif np.asarray(values).dtype.kind in "UO":
            codes, names = pd.factorize(np.asarray(values, dtype=object))
            predictors.append(Predictor(name, np.where(codes < 0, np.nan, codes), tuple(names)))
        else:
            numbers = np.asarray(values, dtype=float)
            predictors.append(Predictor(name, numbers, yes_no=set(numbers[~np.isnan(numbers)]) == {0, 1}))
    return Cohort(tuple(predictors), Binary(np.asarray(events, dtype=bool)), DIED, np.arange(len(events)))


def built(cohort=None, control=None, **settings):
    """The card and the fit, by default for the ward."""
    return fit_card(cohort or ward_cohort(), Settings(**settings), control or Control())


def rare_outcome(patients=2500):
    """An outcome too rare for any patient to be likelier to have it than not, and a marker that few patients have."""
    random = np.random.default_rng(4)
    age, marker = random.normal(60, 10, patients).round(), random.random(patients) < 0.012
    died = random.random(patients) < 1 / (1 + np.exp(3.2 - 0.06 * (age - 60) - 2 * marker))
    return cohort_of(died, Age=age, Marker=marker)
