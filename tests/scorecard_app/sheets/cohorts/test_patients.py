"""Finding the identifier, and counting each patient once."""

import numpy as np
import pandas as pd
import pytest

from scorecard_app import InputError, build_card, read_sheet, validate_card
from scorecard_app.reports.card.text import card_text
from scorecard_app.sheets.decisions import Outcome
from scorecard_app.sheets.preparing import cohort_of, prepare_cohort

DIED = Outcome(column="Died")


def visits(seed=0, *, shared=True, likeness=0.9, patients=120, most=5):
    """Noise, in one to several rows a patient."""
    random = np.random.default_rng(seed)
    owners = np.repeat(np.arange(patients), random.integers(1, most + 1, patients))
    own = random.normal(size=(patients, 8))[owners] * likeness**0.5
    table = (
        pd.DataFrame(50 + 10 * (own + random.normal(size=own.shape) * (1 - likeness) ** 0.5)).round(1).add_prefix("m")
    )
    died = (random.random(patients) < 0.3)[owners] if shared else random.random(len(owners)) < 0.3
    return table.assign(Died=died), owners


CODES = {
    "running": lambda owners: owners + 1,
    "scattered": lambda owners: np.random.default_rng(0).choice(np.arange(1000, 9000), 500, replace=False)[owners],
    "words": lambda owners: [f"K{each * 7}" for each in owners],
}


@pytest.mark.parametrize("code", CODES)
@pytest.mark.parametrize(("shared", "likeness"), [(True, 0.9), (True, 0), (False, 0.9), (False, 0.6)])
def test_an_identifier_is_found_under_any_name_and_in_any_order(code, shared, likeness):
    table, owners = visits(shared=shared, likeness=likeness)
    table = table.assign(zq=CODES[code](owners))
    table.loc[1, "Died"] = not table["Died"][1]
    cohort = prepare_cohort(table.sample(frac=1, random_state=0), DIED)
    assert (cohort.patients.column, cohort.patients.n_patients) == ("zq", 120)
    assert (cohort.patients.rows, len(cohort)) == (("first", 120) if shared else ("each", len(table)))
    assert "zq" in cohort.left_out


@pytest.mark.parametrize("shared", [True, False])
def test_it_is_found_among_many_columns_of_whole_numbers(shared):
    table, owners = visits(shared=shared, likeness=0 if shared else 0.9)
    counts = np.random.default_rng(1).poisson(400, (len(table), 60))
    counts += 0 if shared else np.random.default_rng(2).integers(0, 300, (120, 60))[owners]
    table = table.join(pd.DataFrame(counts).add_prefix("n")).assign(zq=owners + 1)
    assert prepare_cohort(table, DIED).patients.column == "zq"


def test_patients_numbered_by_their_outcome_are_found():
    table, owners = visits(likeness=0)
    assert len(prepare_cohort(table.assign(zq=owners + 1, Died=owners < 40), DIED)) == 120


def test_a_steady_age_shows_the_identifier_of_separate_episodes():
    table, owners = visits(shared=False, likeness=0)
    ages = np.random.default_rng(0).integers(20, 90, 120)[owners]
    assert prepare_cohort(table.assign(zq=owners + 1, Age=ages), DIED).patients.column == "zq"


@pytest.mark.parametrize("seed", range(4))
def test_measurements_sites_and_diagnoses_are_no_patients(seed):
    random = np.random.default_rng(seed)
    table, _ = visits(seed, patients=600, most=1)
    site, disease, age = random.integers(1, 41, 600), random.integers(0, 45, 600), random.integers(20, 90, 600)
    table = table.assign(
        Age=age,
        born=2020 - age,
        unit=site,
        beds=random.integers(100, 900, 41)[site],
        disease=[f"J{each}" for each in disease],
        chapter=disease // 9,
        platelets=(5 * table["m0"]).round(),
    )
    assert prepare_cohort(table, DIED).patients is None
    assert prepare_cohort(table.drop(columns=["Age", "unit", "beds"]), DIED).patients is None


def test_the_user_names_the_identifier_and_the_row():
    table, owners = visits(likeness=0)
    table = table.assign(zq=owners)
    first, last = (np.flatnonzero(~table["zq"].duplicated(keep)) for keep in ("first", "last"))
    assert prepare_cohort(table, DIED, patient="ZQ").rows.tolist() == first.tolist()
    assert prepare_cohort(table, DIED, rows="last").rows.tolist() == last.tolist()
    assert prepare_cohort(table, DIED, rows="each").patient_ids.tolist() == owners.tolist()
    assert len(prepare_cohort(table, DIED, patient="")) == len(table)
    assert prepare_cohort(table, DIED).flow[-1][1] == len(table) - 120
    with pytest.raises(InputError, match="no column “Who”"):
        prepare_cohort(table, DIED, patient="Who")


def test_rare_events_in_separate_admissions_are_not_a_shared_outcome():
    table, owners = visits()
    last = np.append(np.diff(owners) > 0, True)
    assert prepare_cohort(table.assign(MRN=owners, Died=last & (owners % 12 == 0)), DIED).patients.rows == "each"


def test_the_risks_are_those_of_patients_and_noise_stays_noise():
    table, owners = visits(3, most=8)
    table = table.assign(zq=owners + 1)
    dead = table[table["Died"]]
    table = pd.concat([table, dead.assign(m0=dead["m0"] + 0.1)])
    card = build_card(table, "Died")
    assert (card.risks.patients, card.risks.events) == (120, dead["zq"].nunique())
    card, validation = validate_card(build_card(table, "Died", rows="each"), table, folds=5, repeats=1)
    assert not validation.useful
    printed = " ".join(card_text(card).split())
    assert printed.count(f"{len(table)} rows of 120 patients") == 2
    assert f"{len(table)} patients" not in printed


REDCAP = "record_id,redcap_repeat_instrument,redcap_repeat_instance,age,lactate,pulse,died\n" + "".join(
    f"{at},,,{40 + 3 * at % 41},,,{at % 3 == 0:d}\n"
    + f"{at},labs,1,,,,\n{at},labs,2,,{at}.1,,\n{at},labs,3,,{at}.9,,\n" * (at > 1)
    + f"{at},vitals,1,,,{60 + 3 * at},\n"
    for at in range(1, 31)
)


@pytest.mark.parametrize(("rows", "tenths"), [(None, 0.1), ("last", 0.9)])
def test_repeating_instruments_give_each_patient_a_value(read_text, rows, tenths):
    path = read_text(REDCAP).path
    for cohort in (
        cohort_of(read_sheet(path).columns, Outcome(column="died"), rows=rows),
        prepare_cohort(pd.read_csv(path), Outcome(column="died"), rows=rows),
    ):
        assert [each.name for each in cohort.predictors] == ["age", "lactate", "pulse"]
        expected = [np.nan, *np.arange(2, 31) + tenths]
        assert cohort.predictor("lactate").values == pytest.approx(expected, nan_ok=True)
        assert cohort.predictor("pulse").values.tolist() == list(range(63, 151, 3))


def test_a_raw_export_is_scored_as_its_file_is(read_text):
    sheet = read_text(REDCAP)
    card = build_card(sheet.table, "died", require=["age", "lactate"])
    assert card.total(pd.read_csv(sheet.path)).tolist() == card.total(sheet.table).tolist()


def test_a_later_event_gives_the_outcome_but_fills_no_blank_at_baseline(read_text):
    text = "id,redcap_event_name,crp,died\n" + "".join(
        f"{at},baseline,{at + 5 if at % 4 else ''},\n{at},day_30,500,{at % 3 == 0:d}\n" for at in range(1, 41)
    )
    crp = cohort_of(read_text(text).columns, Outcome(column="died")).predictor("crp").values
    assert (len(crp), np.isnan(crp).sum(), np.nanmax(crp)) == (40, 10, 44)


def test_an_outcome_on_a_repeating_form_makes_only_its_rows_episodes(read_text):
    text = "record_id,redcap_repeat_instrument,age,died\n" + "".join(
        f"{at},,{40 + at % 17},\n{at},stay,,0\n{at},stay,,{at % 2}\n" for at in range(1, 31)
    )
    cohort = cohort_of(read_text(text).columns, Outcome(column="died"))
    assert (len(cohort), cohort.events.sum(), cohort.patients.n_patients) == (60, 15, 30)
