"""One cohort gives one card, whichever program saved it."""

import json

import pytest

from scorecard_app import InputError, build_card, load_card, read_sheet, validate_card
from scorecard_app.cli import main
from scorecard_app.sheets.decisions import Outcome
from scorecard_app.sheets.preparing import prepare_cohort
from tests import sample_study
from tests.sample_sheets import rows_of, write_text

TABLE = sample_study.coded()


def saved(write, tmp_path):
    (folder := tmp_path / write.__name__).mkdir()
    return write(folder, TABLE)


def build(path, *options):
    card = path.with_suffix(".json")
    assert not main(["build", str(path), "--no-validation", "--out", str(card), *options])
    return card


def test_five_formats_give_the_same_printed_card_and_totals(tmp_path, capsys):
    paths, printed, totals = [saved(write, tmp_path) for write in sample_study.FORMATS], [], []
    cards = [build(path, "--outcome", "Died in hospital", "--exclude", "Length of stay") for path in paths]
    tables = [read_sheet(path).table for path in paths]
    for card in cards:
        capsys.readouterr()
        main(["show", str(card)])
        printed.append(capsys.readouterr().out)
        totals += [load_card(card).total(table).tolist() for table in tables]
    assert printed[1:] == printed[:1] * 4
    assert all(
        words in printed[0] for words in ("Septic shock", "Care home", "Lactate (mmol/L)", "Died in hospital is Yes")
    )
    assert totals[1:] == totals[:1] * 24
    assert load_card(cards[3]).total(TABLE).tolist() == totals[0], "bare codes are read by the card's own labels"


@pytest.mark.parametrize(("column", "value"), [("dead", "2"), ("Died in hospital", "Yes")])
def test_options_take_a_name_or_a_label_and_a_code_or_its_label(column, value, tmp_path):
    path, (route, home) = (
        saved(sample_study.spss_file, tmp_path),
        ("route", "1") if value == "2" else ("Admitted from", "Home"),
    )
    options = [
        "--outcome",
        column,
        "--event",
        value,
        "--exclude",
        "v5",
        "--require",
        route,
        "--where",
        f"{route}!={home}",
    ]
    card = load_card(build(path, *options))
    kept = TABLE[TABLE["route"] != 1]
    assert (card.risks.patients, card.risks.events) == (len(kept), (kept["dead"] == 2).sum())
    assert (card.settings.require, card.population) == (("route",), "Patients where Admitted from is not Home")
    card = build_card(read_sheet(path).table, column, value, require=[route], exclude=["Septic shock"])
    assert ("route" in card.columns, "shock" in card.columns, card.outcome.event) == (True, False, "Yes")


def test_a_form_status_that_follows_the_outcome_raises_no_question(tmp_path):
    table = read_sheet(saved(sample_study.redcap_export, tmp_path)).table
    cohort = prepare_cohort(table, Outcome(column="dead"), exclude=["v5"])
    assert ("REDCap" in cohort.left_out["ward_complete"], cohort.questions) == (True, ())


def test_a_validation_takes_a_label(tmp_path):
    table = read_sheet(saved(sample_study.spss_file, tmp_path)).table
    card = build_card(table, "dead", require=["route"], max_items=2)
    with pytest.raises(InputError, match="route"):
        validate_card(card, table, scheme="groups", group_column="Admitted from")
    validation = validate_card(card, table, folds=2, repeats=1, subgroup_column="Septic shock")[1]
    assert [(each.column, len(each.groups)) for each in validation.breakdowns] == [("Septic shock", 2)]


def test_a_word_among_numbers_is_listed_as_a_question(tmp_path, capsys):
    main(["inspect", str(write_text(tmp_path / "a.csv", [*rows_of(TABLE), [0, "about 60", 1, 1, 1, 1, 1]])), "--json"])
    assert json.loads(capsys.readouterr().out)["questions"][0]["stops_build"] is False


def test_options_define_variables(tmp_path, capsys):
    path = write_text(tmp_path / "a.csv", rows_of(TABLE.assign(day="01/02/2024")))
    book = write_text(tmp_path / "fields.csv", [["Variable", "Label"], ["age", "Age (years)"]])
    options = ["--dictionary", str(book), "--label", "shock=Septic", "--values", "Septic=1=Yes|2=No"]
    main(["inspect", str(path), "--json", *options, "--range", "lac=0..30", "--date-order", "mdy"])
    found = {each["name"]: each for each in json.loads(capsys.readouterr().out)["columns"]}
    assert (found["age"]["unit"], found["shock"]["values"][:2], found["day"]["values"][:10]) == (
        "years",
        "No",
        "2024-01-02",
    )
    assert found["lac"]["missing"] == (TABLE["lac"] == 99).sum()
