import json

from scorecard_app.cli import main
from tests.sample_sheets import patients, rows_of, write_workbook

TABLE = patients(60)


def test_inspect_shows_what_was_decided(tmp_path, capsys):
    rows = [["Audit"], *rows_of(TABLE.assign(Copy=TABLE["Died"]))]
    rows[2][1] = 999
    path = str(write_workbook(tmp_path / "ward.xlsx", rows))
    assert main(["inspect", path, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["sheet"], found["header_row"], found["rows"], found["outcome"]) == ("Patients", 2, 60, None)
    assert [column["kind"] for column in found["columns"][:3]] == ["text", "number", "category"]
    assert [(each["column"], each["stops_build"]) for each in found["questions"]] == [("Age", False)]

    assert main(["inspect", path, "--outcome", "Died"]) == 0
    text = capsys.readouterr().out
    assert "header in row 2: 60 rows" in text
    assert f"Died is Yes: {(TABLE['Died'] == 'Yes').sum()} of 60 patients" in text
    assert "- Copy: Its values give the outcome away" in text
    assert '--missing "Age=999"' in text


def test_inspect_lists_the_outcomes_question_and_refuses_a_missing_file(tmp_path, capsys):
    path = str(write_workbook(tmp_path / "ward.xlsx", rows_of(TABLE)))
    assert main(["inspect", path, "--outcome", "Sex"]) == 0
    assert "Answer with --event VALUE" in capsys.readouterr().out
    assert main(["inspect", path + "x"]) == 2
    assert "ward.xlsxx" in capsys.readouterr().err
