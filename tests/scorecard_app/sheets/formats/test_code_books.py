"""Code books and REDCap dictionaries, in the forms that people write them."""

import pytest

from scorecard_app import InputError, read_sheet
from scorecard_app.sheets.cells.variable_text import property_changes, property_text, value_labels_in
from scorecard_app.sheets.decisions import ColumnReading, Reading
from tests.sample_sheets import write_text, write_workbook

DATA = [["sx", "sbp", "gr"], *([1 + at % 2, 999 if at == 3 else 100 + 3 * at, at % 3] for at in range(24))]
SEXES = {"1": "Male", "2": "Female"}


@pytest.mark.parametrize(
    "text",
    [
        *(
            "1=Male; 2=Female",
            "1 = Male, 2 = Female",
            "1, Male | 2, Female",
            "1: Male\n2: Female",
            "1=Male 2=Female",
            "{1, Male}{2, Female}",
            "1 'Male' 2 'Female'",
        ),
        *(
            "1 - Male, 2 - Female",
            "Male (1), Female (2)",
            "Male = 1; Female = 2",
            "1 Male; 2 Female",
            "1=Male/2=Female",
        ),
    ],
)
def test_value_labels_in_any_notation(text):
    assert value_labels_in(text) == SEXES


@pytest.mark.parametrize("text", ["0 - 10", "18 to 95", "1, 2, 3", "Male, Female", "Yes; No", "in years", "0-2; 3-5"])
def test_other_text_holds_no_labels(text):
    assert value_labels_in(text) == {}


def test_labels_keep_their_own_punctuation():
    assert value_labels_in("1, Yes, once | 2, >= 2 times | 3, 5-9") == {"1": "Yes, once", "2": ">= 2 times", "3": "5-9"}


@pytest.mark.parametrize(
    ("part", "variable"),
    [
        ("value_labels", ColumnReading(value_labels={"1": "Yes; often", "M": "Male", "3": "4"})),
        ("missing", ColumnReading(missing=("999", "-1", "not taken"))),
        ("order", ColumnReading(order=("<5", "5 to 9", "10+"))),
        *(("range", ColumnReading(minimum=low, maximum=high)) for low, high in ((-5, -1), (0, None), (None, 0.5))),
        ("range", ColumnReading()),
    ],
)
def test_a_property_reads_back_from_its_text(part, variable):
    assert ColumnReading(**property_changes(part, property_text(variable, part))) == variable


@pytest.mark.parametrize(
    "book",
    [
        [
            ["Variable", "Description", "Units", "Coding", "Missing"],
            ["sx", "Sex", None, "1 = Male, 2 = Female"],
            ["SBP", "Systolic pressure", "mmHg", None, 999],
        ],
        [
            ["Variable", "Label", "Values"],
            ["sx", "Sex", "1=Male"],
            [None, None, "2=Female"],
            ["sbp", "Systolic pressure", "mmHg; 40-300; 999 = missing"],
        ],
        [
            ["Study code book"],
            ["Name", "Label", "Code", "Meaning", "Missing codes"],
            ["sx", "Sex", 1, "Male"],
            [None, None, 2, "Female"],
            ["sbp", "Systolic pressure (mmHg)", None, None, "999 = not measured"],
        ],
        [["sx", "Sex (1 = Male, 2 = Female)"], ["sbp", "Systolic pressure", "999 = Unknown; 888 = Refused", "mmHg"]],
    ],
)
def test_a_code_book_sheet_or_file_describes_the_columns(book, tmp_path):
    within = read_sheet(write_workbook(tmp_path / "a.xlsx", Codebook=book, Data=DATA))
    data = write_text(tmp_path / "b.csv", DATA)
    named = read_sheet(data, dictionary=write_workbook(tmp_path / "about.xlsx", book))
    write_workbook(tmp_path / "b_codebook.xlsx", book)
    for sheet in (within, named, read_sheet(data), read_sheet(within.path, sheet="Data")):
        assert sheet.table["sx"].tolist()[:2] == ["Male", "Female"]
        pressure = sheet.column("sbp")
        assert (pressure.label[:17], pressure.unit, pressure.ordered[-1]) == ("Systolic pressure", "mmHg", 169)
        assert (sheet.column("Sex").name, sheet.questions) == ("sx", [])
    assert read_sheet(data, Reading(code_book={})).column("sx").kind == "number"


def test_the_decisions_keep_a_code_book_that_is_gone(tmp_path):
    data = write_text(tmp_path / "b.csv", DATA)
    book = write_text(tmp_path / "codebook.csv", [["Variable", "Values"], ["sx", "1=Male; 2=Female"], ["gr", ""]])
    reading = read_sheet(data).reading
    book.unlink()
    assert read_sheet(data, reading).column("sx").reading.value_labels == SEXES


def test_a_summary_and_another_studys_code_book_change_nothing(tmp_path):
    summary = [["Variable", "Label", "N", "Missing", "Min", "Max"], ["sx", "", 24, 1, 1, 1], ["gr", "", 24, 2, 0, 1]]
    write_text(tmp_path / "other_codebook.csv", [["Variable", "Values"], ["sx", "1=A; 2=B"], ["gr", "0=A; 1=B; 2=C"]])
    sheet = read_sheet(write_workbook(tmp_path / "a.xlsx", Data=DATA, Table=summary))
    assert sheet.table.to_numpy().tolist() == DATA[1:]
    with pytest.raises(InputError, match="describes none"):
        read_sheet(sheet.path, dictionary=write_text(tmp_path / "x.csv", [["Variable", "Label"], ["crp", "CRP"]]))


def test_redcap_checkboxes_limits_and_form_statuses(tmp_path):
    book = [
        ["field_name", "field_type", "field_label", "select_choices_or_calculations", "text_validation_max"],
        ["hx", "checkbox", "<b>History</b> (check all that apply)", "1, Diabetes | -2, COPD", ""],
        ["vent", "yesno", "Ventilated?", "", ""],
        ["gcs", "text", "Coma score", "", "15"],
        ["calc", "calc", "Doubled", "if([gcs]=1, 2, 3)", ""],
    ]
    rows = [["record_id", "hx___1", "hx____2", "hx___unk", "vent", "gcs", "calc", "base_complete"]]
    rows += [
        [at, at % 2, 0, int(at == 2), "MSK" if at == 1 else at % 2, 51 if at == 5 else 3 + at % 9, at, at % 2]
        for at in range(30)
    ]
    sheet = read_sheet(write_text(tmp_path / "a.csv", rows), dictionary=write_text(tmp_path / "d.csv", book))
    assert [column.label for column in sheet.columns[1:3]] == ["History: Diabetes", "History: COPD"]
    first = sheet.table.iloc[:4].fillna("?")
    assert (first["hx___1"].tolist(), first["vent"].tolist()) == (["No", "Yes", "?", "Yes"], ["No", "?", "No", "Yes"])
    assert (sheet.table["gcs"].max(), [note.column for note in sheet.questions]) == (11, ["gcs"])
    assert sheet.column("calc").kind == "number"
    assert "form" in sheet.summaries[-1].guard
