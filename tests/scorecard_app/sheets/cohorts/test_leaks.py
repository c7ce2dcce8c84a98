"""What is known only afterwards stays off the card, and a clean table raises no question."""

import numpy as np
import pandas as pd
import pytest

from scorecard_app.sheets.cohorts.reasons import Reason
from scorecard_app.sheets.decisions import Outcome
from scorecard_app.sheets.preparing import prepare_cohort

ROWS, DIED = 600, Outcome(column="Died")
RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(RANDOM.normal(50, 10, (ROWS, 6)).round(1)).add_prefix("m")
EVENTS = RANDOM.random(ROWS) < 1 / (1 + np.exp(1 - (TABLE["m0"].to_numpy() - 50) / 10))
TABLE["Died"] = EVENTS
CHANCE, NOISE, OTHER = RANDOM.random(ROWS), RANDOM.normal(size=ROWS), RANDOM.random((3, ROWS))
STAGGERED = np.where(EVENTS, 1 + 700 * CHANCE, 300 + 900 * CHANCE).round()


def asked(table, outcome=DIED, **choices):
    return {note.column: note for note in prepare_cohort(table, outcome, **choices).questions}


@pytest.mark.parametrize(
    "times",
    [
        STAGGERED,
        np.where(EVENTS, 1 + 360 * CHANCE**2, np.where(OTHER[0] < 0.7, 365, 365 * CHANCE)).round(),
        np.where(EVENTS, 5 * CHANCE**1.5, 2 + 6 * CHANCE).round(2),
        np.where(EVENTS, 1 + 2000 * CHANCE * OTHER[1] ** 0.3, 1 + 2400 * CHANCE).round(),
    ],
    ids=["staggered entry", "piled at the end", "years", "entry until the end"],
)
def test_a_follow_up_time_is_known_by_its_values(times):
    assert asked(TABLE.assign(zq=times))["zq"].blocks


@pytest.mark.parametrize(
    "name",
    [
        "dtime",
        "survtime",
        "fup",
        "t2death",
        "os",
        "OS_months",
        "lenfol",
        "Last seen (day)",
        "Suivi (jours)",
        "Seguimiento (días)",
        "Sopravvivenza",
        "Nachbeobachtung (Tage)",
        "Überlebenszeit",
        "Tempo de internação",
        "随访天数",
        "観察期間",
        "추적기간",
        "Срок наблюдения",
        "Takip süresi",
    ],
)
def test_a_follow_up_time_is_known_by_its_name(name):
    assert Reason.LATER.value in asked(TABLE.assign(**{name: 1 + (900 * CHANCE).round()}))[name].text


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("zq", np.exp(4.5 - 1.2 * EVENTS + 0.9 * NOISE).round()),
        ("zq", (70 - 25 * EVENTS + 20 * NOISE).clip(3).round()),
        ("zq", (95 - 35 * EVENTS + 30 * NOISE).clip(0, 100).round()),
        ("Days of fever", (14 * CHANCE + 3 * EVENTS).round()),
        ("Osmolality", 280 + (30 * CHANCE).round()),
        ("Treatment", np.where(CHANCE < 0.5, "Drug", "Placebo")),
        ("Previous treatment", CHANCE < 0.2 + 0.4 * EVENTS),
    ],
)
def test_what_is_known_beforehand_is_not_asked_about(name, values):
    assert not asked(TABLE.assign(**{name: values}))


@pytest.mark.parametrize(
    ("name", "words"),
    [("Management", "AB"), ("Behandlung", "AB"), ("治疗方式", "AB"), ("zq", ("surgical", "conservative"))],
)
def test_a_treatment_that_goes_with_the_outcome_is_asked_about(name, words):
    table = TABLE.assign(**{name: np.where(CHANCE < 0.1 + 0.5 * EVENTS, *words)})
    assert asked(table)[name].blocks
    assert prepare_cohort(table, DIED, include=[name]).predictor(name)


A, B, C = OTHER < 0.15
WEIGHT, HEIGHT = 80 + 15 * NOISE, 155 + 35 * CHANCE


@pytest.mark.parametrize(
    ("parts", "events"),
    [
        ({"a": A, "b": B}, A | B),
        ({"a": A, "b": B, "c": C}, A | B | C),
        ({"a": OTHER[0], "b": np.where(CHANCE < 0.5, "left", "right")}, (OTHER[0] > 0.4) & (CHANCE < 0.5)),
        ({"a": WEIGHT, "b": HEIGHT}, WEIGHT / HEIGHT**2 > 30e-4),
        ({"a": HEIGHT, "b": HEIGHT + 5 * NOISE}, NOISE > 0.6),
    ],
    ids=["either", "any of three", "both", "ratio", "rise"],
)
def test_columns_that_together_are_the_outcome_are_held_back(parts, events):
    table = TABLE.assign(**parts, Died=events)
    assert asked(table).keys() == parts.keys()
    assert "together they give the outcome away" in prepare_cohort(table, DIED, include=parts).cautions[0]
    assert "a" not in asked(table, include=["a"], exclude=["b"])


def test_a_table_of_nothing_but_such_columns_is_built_with_a_caution():
    cohort = prepare_cohort(pd.DataFrame({"a": A, "b": B, "Died": A | B}), DIED)
    assert (len(cohort.predictors), len(cohort.cautions)) == (2, 1)


def test_many_columns_of_noise_in_few_patients_are_no_leak():
    table = pd.DataFrame(np.random.default_rng(1).normal(size=(40, 200))).add_prefix("m")
    assert not asked(table.assign(Died=np.arange(40) < 15))


def test_copies_of_a_timed_outcome_are_held_back():
    copies = {"a": STAGGERED / 30.4, "b": np.where(EVENTS, "gone", "here"), "c": np.minimum(STAGGERED, 1500 * OTHER[0])}
    table = TABLE.assign(Days=STAGGERED, **copies)
    assert asked(table, Outcome(column="Died", follow_up="Days", within=120)).keys() == copies.keys()


def test_what_grows_during_follow_up_is_held_back_but_not_a_strong_predictor():
    random = np.random.default_rng(1)
    ends = random.exponential(1000, (2, ROWS)) * [np.exp(1.3 * NOISE), np.ones(ROWS)]
    days, died = ends.min(axis=0).round(), ends.argmin(axis=0) == 0
    later = {"a": random.poisson(1 + days / 100), "b": (2015 + 3 * OTHER[0] + days / 200).round()}
    table = TABLE.assign(Days=days, Died=died, kidney=(60 + 10 * NOISE).round(), **later)
    assert asked(table, Outcome(column="Died", follow_up="Days", within=500)).keys() == later.keys()


def test_a_copy_of_one_grade_is_held_back():
    grades = np.digitize(TABLE["m0"] + 15 * NOISE, [45, 55, 70])
    table = TABLE.assign(Died=grades, zq=grades == 3)
    assert list(asked(table, Outcome(column="Died", event=1, grades=tuple("0123")))) == ["zq"]


def test_no_shared_table_raises_a_question(shared):
    for path in sorted((shared / "data").glob("*/*.csv*")):
        table, outcome = pd.read_csv(path), Outcome(column="outcome")
        if path.parent.name == "timed":
            outcome = Outcome(column="event", follow_up="time", within=float(table["time"].median()))
        elif path.parent.name == "ordered":
            outcome = Outcome(column="outcome", grades=tuple(map(str, sorted(set(table["outcome"])))))
        cohort = prepare_cohort(table, outcome)
        assert (cohort.questions, cohort.cautions, len(cohort)) == ((), (), len(table)), path.name
