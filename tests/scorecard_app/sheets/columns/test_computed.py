"""Computed columns: their values, their formulas, and new sheets that hold the sources or the result."""

import json

import numpy as np
import pandas as pd
import pytest

from scorecard_app import InputError, build_card, load_card, read_sheet, validate_card
from scorecard_app.cli import main
from scorecard_app.sheets.columns.computed import parse_formulas
from scorecard_app.sheets.decisions import Outcome, Reading
from scorecard_app.sheets.preparing import prepare_cohort


@pytest.fixture
def computed(tmp_path):
    def read(formula, **columns):
        pd.DataFrame(columns).to_csv(tmp_path / "a.csv", index=False)
        formulas = parse_formulas([f"New={formula}"], {name: name for name in columns})
        return read_sheet(tmp_path / "a.csv", Reading(columns=formulas)).column("New")

    return read


DATES = {"a": ["1960-03-01", "1960-03-02", "2025-03-05", None], "b": ["2025-03-01"] * 4}


@pytest.mark.parametrize(
    ("formula", "columns", "values", "unit"),
    [
        ("years(a, b)", DATES, [65, 65 - 1 / 372, None, None], "years"),
        ("DAYS( a,b )", DATES, [23_741, 23_740, None, None], "days"),
        ("bmi(a, b)", {"a": [80, 60, 0], "b": [200, 150, 170]}, [20, 80 / 3, None], "kg/m²"),
        ("bmi(a, b)", {"a": [80, 60], "b": [2, 1.5]}, [20, 80 / 3], "kg/m²"),
        ("bmi(a (lb), b (in))", {"a (lb)": [200, 200], "b (in)": [70, 70]}, [28.6967] * 2, "kg/m²"),
        ("ratio(a, left, b)", {"a, left": [90, 5, 2], "b": [120, 0, 8]}, [0.75, None, 0.25], ""),
        ("difference(a (m), b (cm))", {"a (m)": [0.3, 2], "b (cm)": [10, 50]}, [0.2, 1.5], "m"),
        ("count(a, b, c)", {"a": ["yes", "no", "no"], "b": [1, 0, None], "c": ["x", None, "x"]}, [3, 0, None], ""),
        ("first(a)", {"a": ["120/80", "95 / 60 mmHg", "refused"]}, [120, 95, None], ""),
        ("second(a)", {"a": ["120/80", "95 / 60 mmHg", "refused"]}, [80, 60, None], ""),
    ],
)
def test_values(computed, formula, columns, values, unit):
    column = computed(formula, **columns)
    assert column.values == pytest.approx(np.array(values, dtype=float), nan_ok=True, rel=1e-5)
    assert column.unit == unit


def test_a_result_on_a_cut_off_is_exact(computed):
    assert computed("difference(a, b)", a=[0.3, 1.2], b=[0.1, 0.9]).values.tolist() == [0.2, 0.3]


def test_groups(computed):
    column = computed("group(a, Gut: colon|Rectum, Chest: Lung)", a=["Colon", "Rectum", "Lung", "Skin"] * 3)
    assert list(map(column.text, column.values[:4])) == ["Gut", "Gut", "Chest", "Skin"]


def test_pounds_and_inches_without_a_unit_are_asked_about(computed):
    assert "Which unit is “a”" in computed("bmi(a, b)", a=[180, 200], b=[170, 175]).doubt
    assert "Which unit is “b”" in computed("bmi(a, b)", a=[80, 70], b=[68, 70]).doubt


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("a + b", "is no formula"),
        ("print(a)", "is no formula"),
        ("ratio(a)", "takes 2 columns, not 1"),
        ("ratio(a, c)", "no column “c”"),
        ("ratio(a, b)", "“b” does not hold numbers"),
        ("years(a, a)", "does not hold dates"),
        ("count(a, b)", "neither yes nor no"),
        ("first(b)", "does not hold pairs"),
        ("group(b)", "names no groups"),
    ],
)
def test_bad_formulas_are_refused(computed, formula, words):
    with pytest.raises(InputError, match=words):
        computed(formula, a=[3, 4], b=["left", "right"])


RANDOM = np.random.default_rng(0)
SYSTOLIC, PULSE = RANDOM.integers(80, 170, 500), RANDOM.integers(50, 140, 500)
TABLE = pd.DataFrame(
    {
        "Weight (kg)": RANDOM.normal(80, 15, 500).round(),
        "Height": RANDOM.normal(170, 10, 500).round(),
        "Pulse": PULSE,
        "BP": [f"{each}/{each * 2 // 3}" for each in SYSTOLIC],
    }
)
BMI, SHOCK = TABLE["Weight (kg)"] / (TABLE["Height"] / 100) ** 2, PULSE / SYSTOLIC
TABLE["Died"] = RANDOM.random(500) < 1 / (1 + np.exp(-(0.2 * (BMI - 30) + 4 * (SHOCK - 0.9))))
FORMULAS = ["BMI=bmi(Weight (kg), Height)", "Shock index=ratio(Pulse, BP systolic)"]


@pytest.fixture(scope="module")
def card():
    return build_card(TABLE, "Died", compute=FORMULAS, require=["BMI", "Shock index"], max_items=2)


def test_a_new_table_may_hold_the_sources_or_the_results(card):
    totals = card.total(pd.DataFrame({"BMI": BMI.round(9), "Shock index": SHOCK})).tolist()
    assert len(set(totals)) > 3
    pounds = {"Weight (lb)": TABLE["Weight (kg)"] / 0.45359237}
    for table, keywords in (
        (TABLE, {}),
        (TABLE.assign(Height=TABLE["Height"] / 100), {"units": {"Height": "m"}}),
        (TABLE.drop(columns="BP").assign(**{"BP systolic": SYSTOLIC}), {}),
        (TABLE.drop(columns="Weight (kg)").assign(**pounds), {"columns": {"Weight (kg)": "Weight (lb)"}}),
    ):
        assert card.total(table, **keywords).tolist() == totals
    with pytest.raises(InputError, match=r"lacks “BMI”.*“Height”"):
        card.total(TABLE.drop(columns="Height"))
    assert validate_card(card, TABLE, folds=2, repeats=1)[1].useful


def test_the_commands_print_the_formula_and_apply_it(card, tmp_path, capsys):
    data, saved, scored = (str(tmp_path / name) for name in ("a.csv", "card.json", "scored.csv"))
    TABLE.to_csv(data, index=False)
    options = [word for each in FORMULAS for word in ("--compute", each)]
    options += ["--require", "BMI", "--require", "Shock index", "--items", "2", "--no-validation", "--out", saved]
    assert main(["build", data, "--outcome", "Died", *options]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "Pulse ÷ (the first number of BP)" in printed
    assert json.loads(load_card(saved).to_json())["items"] == card.to_dict()["items"]
    assert main(["apply", saved, data, "--out", scored]) == 0
    assert pd.read_csv(scored)["Total points"].tolist() == card.total(TABLE).tolist()


def test_what_is_computed_from_the_end_of_the_stay_or_the_outcome_is_held_back():
    days = pd.to_timedelta(RANDOM.integers(0, 20, (2, 500)).cumsum(axis=0).ravel(), "D") + pd.Timestamp("2024-01-01")
    table = TABLE.assign(Admitted=days[:500], Discharged=days[500:], Cough=PULSE > 90)
    formulas = ["a=days(Admitted, Discharged)", "b=count(Cough, Died)"]
    cohort = prepare_cohort(table, Outcome(column="Died"), compute=formulas)
    assert [note.column for note in cohort.questions] == ["a", "b"]
