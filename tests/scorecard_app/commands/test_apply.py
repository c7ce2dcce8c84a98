import contextlib
import csv
import datetime
import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from msgspec.structs import replace
from sklearn.metrics import roc_auc_score

from scorecard_app import build_card, load_card, read_sheet
from scorecard_app.cli import main
from scorecard_app.reports.card.text import card_text
from scorecard_app.sheets.decisions import ColumnReading
from tests.sample_cards import AGE, LACTATE, SMOKER, advised, card_of, ward_card, ward_patients

CARD = card_of(
    replace(AGE, reading=ColumnReading(missing=("999",))),
    LACTATE,
    replace(SMOKER, reading=ColumnReading(merged={"Pipe": "Yes"})),
)


@pytest.fixture
def apply(tmp_path, monkeypatch, capsys):
    """Runs the command in an empty folder, and gives its JSON or its message."""
    monkeypatch.chdir(tmp_path)

    def run(sheet, *options, card=CARD, out="out.csv", status=0):
        card.save("card.json")
        if isinstance(sheet, pd.DataFrame):
            sheet.to_csv("new.csv", index=False)
        elif "\n" in sheet:
            (tmp_path / "new.csv").write_text(sheet, encoding="utf-8")
        name = sheet if isinstance(sheet, str) and "\n" not in sheet else "new.csv"
        assert main(["apply", "card.json", name, "--out", out, "--json", *options]) == status
        printed = capsys.readouterr()
        return printed.err if status else json.loads(printed.out)

    return run


def rows_of(path, delimiter=","):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.reader(stream, delimiter=delimiter))


def test_the_cards_decisions_are_applied_and_every_doubt_is_counted(apply, tmp_path):
    typed = "ID,Age,Lactate,Smoker\n007,75,4.0,pipe\n008,999,<2,no\n009,64,haemolysed,Vapes\n010,,,\n"
    found = apply(typed)
    rows = rows_of(tmp_path / "out.csv")
    assert [",".join(row[:4]) for row in rows] == typed.splitlines()
    assert rows[0][4:7] == ["Total points", "Risk", "Items not known"]
    assert [(row[4], row[6]) for row in rows[1:]] == [("8", "0"), ("1", "1"), ("0", "2"), ("1", "3")]
    assert [float(row[5]) for row in rows[1:4]] == CARD.risks.at(np.array([8.0, 1, 0])).tolist()
    assert rows[4][5] == ""
    assert (found["patients"], found["incomplete"], found["validation"]) == (4, 3, None)
    assert [warning.split(",")[0] for warning in found["warnings"]] == [
        "“Lactate” has 1 cell with no readable number",
        "“Smoker” has 1 cell with a category that the card does not have",
    ]
    header, *lines = typed.splitlines()
    for line, among_many in zip(lines, rows[1:], strict=True):
        apply(f"{header}\n{line}\n")
        assert rows_of(tmp_path / "out.csv")[1][:8] == among_many[:8]


def test_a_missing_column_is_refused_by_name_and_can_be_mapped(apply, tmp_path):
    typed = "Years=old,Lactate (mmol/L),Smoker\n80,1,No\n"
    message = apply(typed, status=2)
    assert "lacks “Age”" in message
    assert '--map "Age=COLUMN"' in message
    assert not (tmp_path / "out.csv").exists()
    assert apply(typed, "--map", "Age=Years=old")["warnings"] == []
    assert rows_of(tmp_path / "out.csv")[1][3] == "3"
    assert "no column “Height”" in apply(typed, "--map", "Height=Smoker", status=2)


def test_another_unit_is_not_scored_until_it_is_converted_or_confirmed(apply, tmp_path):
    table = ward_patients(60)
    assert apply(table)["warnings"] == []
    totals = pd.read_csv(tmp_path / "out.csv")["Total points"].tolist()
    table["Lactate"] *= 9.008
    assert '--unit "Lactate=UNIT"' in apply(table, status=2)
    named = table.rename(columns={"Lactate": "Lactate (mg/dL)"})
    assert "Lactate (mg/dL)”: check the meaning and the unit" in apply(named, status=2)
    for sheet, *options in (
        (table, "--unit", "Lactate=mg/dL"),
        (named, "--map", "Lactate=Lactate (mg/dL)"),
        (table.assign(Lactate=table["Lactate"] / 9.008 * 4), "--convert", "Lactate=own units*0.25"),
    ):
        assert apply(sheet, *options)["warnings"] == []
        assert pd.read_csv(tmp_path / "out.csv")["Total points"].tolist() == totals
    assert apply(table, "--confirm", "Lactate")["incomplete"] == table["Lactate"].isna().sum()


def test_unknown_items_give_a_range_of_risks_and_what_to_find(apply, tmp_path):
    card = advised(CARD, "Home", "Admit")
    apply("ID,Age,Lactate,Smoker\n1,80,5,Yes\n2,30,,No\n3,999,-4,No\n4,,,\n", card=card)
    found = pd.read_csv(tmp_path / "out.csv").astype(object).fillna("")
    assert found["To find"].tolist() == ["", "Lactate", "Age; Lactate (check the value)", "Age; Lactate; Smoker"]
    assert found["Lowest risk"].tolist() == ["", *card.risks.at(np.array([0, 0])), ""]
    assert found["Highest risk"].tolist() == ["", *card.risks.at(np.array([4, 7])), ""]
    assert found["Risk group by points"].tolist() == ["Higher risk", *["Lower risk to Higher risk"] * 2, ""]
    assert [text[:9] for text in found["Advice by points"]] == ["Admit", "No advice", "No advice", ""]


def test_scoring_again_replaces_the_earlier_scores(apply, tmp_path):
    apply("Age,Lactate,Smoker\n30,1,No\n40,,No\n")
    first = pd.read_csv(tmp_path / "out.csv")
    found = apply(first.assign(Age=80, Lactate=6, Remark="seen"))
    second = pd.read_csv(tmp_path / "out.csv")
    assert list(second) == [
        "Age",
        "Lactate",
        "Smoker",
        "Remark",
        "Total points",
        "Risk",
        "Items not known",
        "Risk group by points",
    ]
    assert second["Risk"].tolist() == CARD.risks.at(np.array([7, 7])).tolist()
    assert any("scored before" in note for note in found["notes"])


def test_no_cell_makes_the_workbook_invalid(apply, tmp_path):
    apply(f"Age,Lactate,Smoker,Note\n30,1,No,a\ufffeb\n40,2,No,{'😀' * 17_000}\n", out="out.xlsx")
    _, odd, long = (cell.value for cell in openpyxl.load_workbook(tmp_path / "out.xlsx").active["D"])
    assert (odd, len(long.encode("utf-16-le")) <= 2 * 32_767, "cut here" in long) == ("a b", True, True)


def test_codes_are_matched_and_patients_chosen(apply, tmp_path):
    typed = "Age,Lactate,Tobacco,Site\n30,1,1,A\n30,1,2,A\n30,1,2,B\n"
    assert '--merge "Tobacco=' in apply(typed, "--map", "Smoker=Tobacco", status=2)
    codes = ("--merge", "Smoker=1->No", "--merge", "Tobacco=2->Yes")
    assert apply(typed, "--map", "Smoker=Tobacco", *codes, "--where", "Site=A")["patients"] == 2
    assert [row[4] for row in rows_of(tmp_path / "out.csv")[1:]] == ["0", "1", ""]


def test_a_files_own_labels_and_missing_codes_are_used(apply, tmp_path):
    import pyreadstat

    table = pd.DataFrame({"Age": [30, 30, 77], "Lactate": [1, 1, 1], "Smoker": [1, 2, 2]})
    labels = {"Smoker": {1: "No", 2: "Yes"}}
    pyreadstat.write_sav(table, tmp_path / "new.sav", variable_value_labels=labels, missing_ranges={"Age": [77]})
    assert apply("new.sav")["warnings"] == []
    totals = pd.read_csv(tmp_path / "out.csv")["Total points"].tolist()
    assert totals == CARD.total(read_sheet(tmp_path / "new.sav").table).tolist() == [0, 1, 2]


def test_a_workbook_keeps_every_row_and_column_as_typed(apply, tmp_path):
    rows = [
        ["Ward 7 audit"],
        [],
        ["ID", "Bed", "Seen", "Age", "Lactate", "Smoker", "Risk", "Note"],
        ["007", 7, datetime.datetime(2026, 1, 2, 3, 4), 80, 2.5, "Yes", 0.45, "=1+1"],
        ["1E5", 12, datetime.datetime(2026, 1, 3), 30, "n/a", "No", 0.5, " Ώρα <b>&\n"],
        [],
        ["010", 3, datetime.datetime(2026, 1, 4), 66, 1, "No", 0.1, "-2+3"],
    ]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.active["H4"].data_type = "s"
    book.active["B4"].number_format, book.active["G4"].number_format = "000", "0%"
    book.save(tmp_path / "new.xlsx")
    apply("new.xlsx", out="out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [row[:8] for row in sheet.values] == list(book.active.values)
    assert [cell.value for cell in sheet["I"]] == [None, None, "Total points", 6, 0, None, 1]
    assert sheet["J3"].value == "Risk (2)"
    assert (sheet["H4"].data_type, sheet["B4"].number_format, sheet["G4"].number_format) == ("s", "000", "0%")
    assert read_sheet(tmp_path / "out.xlsx").table["Total points"].tolist() == [6, 0, 1]
    apply("new.xlsx")
    written = rows_of(tmp_path / "out.csv")
    assert written[3][:8] == ["007", "007", "2026-01-02 03:04:00", "80", "2.5", "Yes", "0.45", "'=1+1"]
    assert (written[4][7], written[6][7]) == (" Ώρα <b>&\n", "'-2+3")


def test_text_keeps_its_delimiter_and_becomes_numbers_only_where_nothing_is_lost(apply, tmp_path):
    typed = "ID;Age;Lactate;Smoker;Base;Dip\n007;80;2,5;Yes;-1,5;++\n1234567890123456789;30;1,5;No;+2;-\n"
    apply(typed)
    rows = rows_of(tmp_path / "out.csv", ";")
    assert [";".join(row[:6]) for row in rows] == typed.splitlines()
    assert rows[1][7].startswith("0,")
    apply("ID,Age,Lactate,Smoker\n007,80,2.50,Yes\n1234567890123456789,30,1,No\n", out="out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [row[:3] for row in sheet.values][1:] == [("007", 80, 2.5), ("1234567890123456789", 30, 1)]
    assert sheet["C2"].number_format == "0.00"


@pytest.mark.parametrize(
    ("options", "out", "cause"),
    [
        ((), "new.csv", "never written to"),
        ((), "out.txt", ".xlsx or .csv"),
        (("--recalibrate",), "out.csv", "Add --outcome"),
        (("--outcome", "Dead"), "out.csv", "no column “Dead”"),
        (("--outcome", "Age"), "out.csv", "A test needs both"),
        (("--outcome", "Died", "--recalibrate"), "out.csv", "at least 10"),
        (("--outcome", "Died", "--prevalence", "5"), "out.csv", "between 0 and 1"),
        (("--outcome", "Died", "--save-card", "out.xlsx"), "out.xlsx", "its own name"),
    ],
)
def test_bad_requests_write_nothing(apply, tmp_path, options, out, cause):
    assert cause in apply(ward_patients(20), *options, out=out, status=2)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["card.json", "new.csv"]


def test_an_external_test_has_the_true_figures_and_goes_on_the_card(apply):
    card, table = ward_card(), ward_patients(seed=5)
    table["Status"] = table.pop("Died").map({"Yes": "dead", "No": "alive"})
    table.loc[:9, "Status"] = None
    found = apply(table, "--outcome", "Status", "--event", "dead", "--save-card", "tested.json", card=card)
    events, totals = table["Status"][10:] == "dead", card.total(table)[10:]
    assert found["validation"]["card"]["auc"] == pytest.approx(roc_auc_score(events, totals))
    assert found["validation"]["card"]["sensitivity"] == pytest.approx((totals >= card.threshold.total)[events].mean())
    assert any("10 rows left out" in note for note in found["notes"])
    tested = load_card("tested.json")
    assert replace(tested, external=()) == card
    assert "externally tested" not in card_text(tested)
    assert "not checked" in card_text(tested)


def test_training_patients_are_left_out_of_a_test_and_counted(apply, tmp_path):
    own, new = ward_patients(), ward_patients(300, seed=2)
    own.to_csv(tmp_path / "own.csv", index=False)
    card, testing = build_card(own, "Died"), ("--outcome", "Died", "--training", "own.csv")
    found = apply(pd.concat([own, new]), *testing, "--cohort-name", "Ward 9", "--save-card", "tested.json", card=card)
    assert found["validation"]["card"]["auc"] == pytest.approx(roc_auc_score(new["Died"], card.total(new)))
    assert (found["patients"], found["validation"]["card"]["patients"]) == (900, 300)
    printed = " ".join(card_text(load_card("tested.json")).split())
    assert all(words in printed for words in ("externally tested", "Ward 9", "600 training", "calibration slope"))
    found = apply(own[own["Smoker"] == "No"], *testing, card=card)
    assert (found["validation"]["kind"], found["card"]["external"]) == ("apparent", [])
    assert "lacks patients" in apply(own, "--outcome", "Died", "--training", "new.csv", card=ward_card(), status=2)


def test_an_item_that_the_test_mostly_lacked_is_named_on_the_card(apply):
    table = ward_patients(seed=5)
    table.loc[100:, "Temperature"] = None
    apply(table, "--outcome", "Died", "--save-card", "tested.json", card=ward_card())
    assert "Temperature was not known for 83%" in " ".join(card_text(load_card("tested.json")).split())


def test_existing_scores_stand_beside_the_card_in_a_test(apply):
    table, others = ward_patients(seed=5), [card_of(AGE, title="By age"), card_of(LACTATE, title="By lactate")]
    options = ["--compare-column", "Systolic", "--compare-column", "Diastolic"]
    for index, other in enumerate(others):
        other.save(f"{index}.json")
        options += ["--compare-card", f"{index}.json"]
    existing = apply(table, "--outcome", "Died", *options, card=ward_card())["validation"]["existing"]
    scores = [*(other.total(table) for other in others), -table["Systolic"]]
    assert [each["auc"] for each in existing[:3]] == pytest.approx(
        [roc_auc_score(table["Died"], each) for each in scores]
    )
    assert [bool(each["minus_card"]) for each in existing] == [True] * 4


def test_recalibration_moves_the_risks_and_nothing_else(apply, tmp_path):
    own, sicker = ward_patients(), ward_patients(1500, seed=7, shift=1.2)
    card = build_card(own, "Died")
    plain = apply(sicker, "--outcome", "Died", card=card)
    found = apply(sicker, "--outcome", "Died", "--recalibrate", "--save-card", "new.json", card=card)
    assert found["validation"] == plain["validation"]
    fitted, rate = load_card("new.json"), (sicker["Died"] == "Yes").mean()
    assert (fitted.items, fitted.threshold.total) == (card.items, card.threshold.total)
    assert card.risk(sicker).mean() < rate - 0.1
    assert pd.read_csv(tmp_path / "out.csv")["Risk"].mean() == pytest.approx(rate, abs=0.005)
    assert "recalibrated on new.csv" in card_text(fitted)
    for each in (card, fitted):
        again = apply(own, "--outcome", "Died", card=each)
        assert again["validation"]["kind"] == "apparent"
        assert len(again["card"]["external"]) == len(each.external)


def test_the_terminal_gets_the_figures_and_the_next_step(apply, capsys):
    apply(ward_patients())
    assert main(["apply", "card.json", "new.csv", "--out", "out.csv", "--outcome", "Died"]) == 0
    printed = capsys.readouterr().out
    assert all(words in printed for words in ("Scored 600 patients", "AUC", "--recalibrate", "--save-card"))


def test_every_sample_sheet_of_the_same_patients_gets_the_same_totals(apply, shared, tmp_path):
    paths = sorted((shared / "sheets" / "same").iterdir())
    table = read_sheet(shared / "sheets" / "same" / "clean.xlsx").table
    names = list(table.columns[1:-1])
    card = build_card(table, "Died", require=names, max_items=len(names))
    for path in paths:
        apply(str(path), card=card, out="out.xlsx")
        columns = openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_cols(values_only=True)
        totals = next(column for column in columns if "Total points" in column)
        assert [each for each in totals if isinstance(each, int | float)] == card.total(table).tolist(), path.name


def test_the_training_sheet_with_a_few_more_patients_is_no_external_test(apply):
    own = ward_patients()
    later = ward_patients(60, seed=3).assign(**{"Patient ID": range(1000, 1060)})
    found = apply(pd.concat([own, later]), "--outcome", "Died", card=build_card(own, "Died"))
    assert (found["validation"]["kind"], found["card"]["external"]) == ("apparent", [])


def test_a_card_without_ranges_holds_back_a_likely_missing_code(apply):
    card, table = card_of(replace(AGE, usual=None)), ward_patients(60)
    assert apply(table, card=card)["warnings"] == []
    table.loc[:1, "Age"] = 999
    found = apply(table, card=card)
    assert (found["incomplete"], '--confirm "Age"' in found["warnings"][0]) == (2, True)


def test_two_columns_of_the_cards_name_raise_a_warning_until_one_is_chosen(apply):
    typed, card = "Age,Age\n50,80\n", card_of(AGE)
    assert "The first was scored" in apply(typed, card=card)["warnings"][0]
    assert apply(typed, "--map", "Age=Age", card=card)["warnings"] == []


def test_a_computed_item_is_scored_from_its_sources_or_from_the_result(apply, tmp_path):
    table, random = ward_patients(400), np.random.default_rng(0)
    seen = pd.Timestamp("2024-03-25")
    born = seen - pd.to_timedelta(table.pop("Age") * 365.25 + 100, "D").dt.round("D")
    table = table.assign(Born=born.dt.date, Seen=seen.date(), Height=random.integers(150, 200, 400))
    table["Weight (kg)"] = (
        table["Height"] ** 2 / 1e4 * (20 + 8 * (table["Died"] == "Yes") + 12 * random.random(400))
    ).round()
    table.to_csv("own.csv", index=False)
    formulas = ["--compute", "Age=years(Born, Seen)", "--compute", "BMI=bmi(Weight (kg), Height)"]
    options = ["--require", "Age", "--require", "BMI", "--include", "BMI", "--no-validation", "--out", "built.json"]
    with contextlib.redirect_stdout(io.StringIO()):
        assert main(["build", "own.csv", "--outcome", "Died", *formulas, *options]) == 0
    card = load_card("built.json")
    results = table.drop(columns=["Born", "Height"]).assign(
        Age=(seen - born).dt.days / 365.25, BMI=table["Weight (kg)"] / (table["Height"] / 100) ** 2
    )
    expected = card.total(results).tolist()
    assert np.bincount(card.risks.positions(np.array(expected))).tolist() == [row.patients for row in card.risks.rows]
    assert card.total(table).tolist() == expected
    pounds = table.assign(lb=table["Weight (kg)"] / 0.45359237).drop(columns="Weight (kg)")
    assert "can also be computed from" in apply(pounds, card=card, status=2)
    apply(pounds, "--map", "Weight (kg)=lb", "--unit", "lb=lb", card=card)
    assert pd.read_csv(tmp_path / "out.csv")["Total points"].tolist() == expected


def test_the_file_that_a_card_was_filtered_from_is_no_external_test(apply):
    ward_patients(900).to_csv("all.csv", index=False)
    with contextlib.redirect_stdout(io.StringIO()):
        main(
            ["build", "all.csv", "--outcome", "Died", "--where", "Smoker=No", "--no-validation", "--out", "built.json"]
        )
    for options in ((), ("--training", "all.csv")):
        found = apply("all.csv", "--outcome", "Died", *options, card=load_card("built.json"))
        assert (found["validation"]["kind"], found["card"]["external"]) == ("apparent", [])
