import numpy as np
import pytest
from msgspec.structs import replace

from scorecard_app import read_sheet
from scorecard_app.cards.items import Item, item_for
from scorecard_app.cards.limits import limits_of
from scorecard_app.sheets.cohort import Predictor
from scorecard_app.sheets.decisions import ColumnReading

RANDOM = np.random.default_rng(0)
TEMPERATURE, AGE, PRESSURE = (RANDOM.normal(*each, 400) for each in ((37.3, 0.8), (60, 12), (120, 20)))
LACTATE, CREATININE = RANDOM.lognormal(0.6, 0.55, 400), RANDOM.lognormal(4.5, 0.45, 400)


def item(name, values, unit=""):
    return item_for(Predictor(name, values, unit=unit), (0, 1), [round(float(np.nanmedian(values)), 1)])


@pytest.mark.parametrize(
    ("name", "values", "real", "held"),
    [
        ("Temp", TEMPERATURE, [26, 42.5], [98.6, 3.7, 0]),
        ("Temperature", TEMPERATURE * 1.8 + 32, [85, 107], [37]),
        ("Age", AGE, [0, 18, 99, 106], [999, 130, -1]),
        ("Age", AGE * 365, [40_000], [-1]),
        ("SBP", PRESSURE, [40, 99, 280], [-80, 1200, 999]),
        ("Lactate", LACTATE, [0.2, 15, 28], [99, 999, -1]),
        ("serum_creatinine", CREATININE, [20, 1400], [1.1, 999]),
        ("Creatinine", CREATININE / 88.4, [0.2, 15], [88]),
        ("Creatinine clearance", CREATININE, [15, 400], [1.1, 2000]),
        ("Marker", LACTATE, [0.3, 15], [99, -1]),
        ("Fièvre", TEMPERATURE, [33, 42], [98.6]),
    ],
)
def test_real_extremes_are_scored_and_impossible_values_are_not(name, values, real, held):
    doubts = limits_of(item(name, values)).doubts(np.array([*real, *held, np.nan]))
    assert doubts.tolist() == [False] * len(real) + [True] * len(held) + [False]


def test_the_usual_other_units_are_offered():
    (fahrenheit,) = limits_of(item("Temperature", TEMPERATURE)).conversions
    assert (fahrenheit.unit, fahrenheit.apply(np.array([98.6, 100.4])).tolist()) == ("°F", [37, 38])
    (mass,) = limits_of(item("Creatinine", CREATININE, "umol/l")).conversions
    assert (mass.unit, mass.apply(np.array([2.0])).tolist()) == ("mg/dL", [176.8])
    assert limits_of(item("Urea", LACTATE * 3, "mmol/L")).conversions == ()


def test_a_variables_possible_range_decides():
    limits = limits_of(replace(item("Lactate", LACTATE), reading=ColumnReading(minimum=0.1, maximum=50)))
    assert limits.doubts(np.array([0, 45, 51])).tolist() == [True, False, True]


def test_a_score_that_was_entered_without_data_has_limits_too():
    age, other = (Item(column=name, cuts=(65,), points=(0, 1), unknown=0) for name in ("Age", "Other"))
    assert limits_of(age).doubts(np.array([100, 150, 999])).tolist() == [False, True, True]
    assert limits_of(other).doubts(np.array([100, 150, 999])).tolist() == [False, False, True]


def test_a_card_holds_no_patients_extreme_value():
    found = item("Marker", np.append(LACTATE[:60], [70, 80, 870, 900]))
    assert (found.usual[1] < 10, found.extent[1]) == (True, 1000)
    assert not limits_of(found).doubts(np.array([900])).any()


def test_in_the_clinical_tables_only_values_in_another_unit_are_held_back(shared):
    held = {}
    for path in sorted((shared / "data").glob("[cto]*/*.csv")):
        for column in read_sheet(path).columns:
            if column.kind == "number" and not column.doubt and len(column.levels) > 2:
                doubts = limits_of(item(column.name, column.values, column.unit)).doubts(column.values)
                held |= {(path.stem, column.name): column.values[doubts][:9].tolist()} if doubts.any() else {}
    assert held.keys() == {("support2", "albumin"), ("support2", "glucose"), ("support_disability", "alb")}
