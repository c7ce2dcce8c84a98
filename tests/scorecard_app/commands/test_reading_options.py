"""The command line answers each question, and stops with the option's name where it would have to guess."""

from argparse import ArgumentParser

import numpy as np
import pytest

from scorecard_app.commands.reading_options import add_arguments, all_notes, read_cohort
from scorecard_app.errors import InputError
from tests.sample_sheets import patients, rows_of, write_text, write_workbook

TABLE = patients().astype({"Age": int}).drop(columns="Lactate")


def cycle(*values):
    return np.resize(np.array(values, dtype=object), len(TABLE))


@pytest.fixture
def read(tmp_path):
    def read(*words, path=None, **columns):
        parser = ArgumentParser()
        add_arguments(parser)
        path = path or write_text(tmp_path / "ward.csv", rows_of(TABLE.assign(**columns)), ";")
        return read_cohort(path, parser.parse_args(["--outcome", "Died", *words]))

    return read


@pytest.mark.parametrize(
    ("columns", "answer"),
    [
        ({"Died": cycle(1, 2, 2)}, ["--event", "1"]),
        ({"Died": cycle("Yes", "No", "No", "Moved", "No")}, ["--leave-out", "Moved"]),
        ({"Died": cycle("Yes", "No", "No", "Moved", "No")}, ["--non-event", "Moved"]),
        ({"Died": cycle("Yes", None, None)}, ["--blank", "Died=no"]),
        ({"Died": np.arange(len(TABLE)) % 61}, ["--event-if", ">=40"]),
        ({"X": cycle("1,234", "2,345", "950")}, ["--decimal", "X=comma"]),
        ({"X": cycle("1,234", "2,345", "950")}, ["--decimal", "point"]),
        ({"X": cycle("5 mmol/L", "6 mmol/L", "90 mg/dL")}, ["--convert", "X=mg/dL*0.0555"]),
        ({"X": cycle("5 mg/L", "6 mg/L", "9 mg/dL", "7")}, ["--unit", "X=mg/L"]),
        ({"X": cycle(*range(20), *["negative"] * 9)}, ["--unreadable-as-missing", "X"]),
        ({"X": cycle(*range(20), *["negative"] * 9)}, ["--kind", "X=category"]),
        ({"LOS": cycle(*range(11))}, ["--include", "LOS"]),
    ],
)
def test_each_question_names_the_option_that_answers_it(read, columns, answer):
    with pytest.raises(InputError, match=f"ward.csv.*{answer[0]}"):
        read(**columns)
    cohort = read(*answer, **columns)[1]
    assert list(cohort.left_out) == ["Patient ID"]
    if "Died" not in columns:
        assert set(read("--exclude", *columns, **columns)[1].left_out) == {"Patient ID", *columns}


def test_the_choice_of_sheet_is_asked_for(read, tmp_path):
    path = write_workbook(tmp_path / "a.xlsx", North=rows_of(TABLE), South=rows_of(TABLE[:100]))
    with pytest.raises(InputError, match="--sheet"):
        read(path=path)
    assert len(read("--sheet", "South", path=path)[1]) == 100


def test_decisions_about_columns_and_patients(read):
    sheet, cohort = read(
        *("--rename", "a=b=Score", "--missing", "score=7", "--merge", "Grade=II->High", "--merge", "Grade=III->High"),
        *("--where", "Age>=50", "--where", "Grade!=None", "--where", "Score=*"),
        **{"a=b": cycle(1, 2, 7)},
    )
    kept = (TABLE["Age"] >= 50) & (TABLE["Grade"] != "None") & (cycle(1, 2, 7) != 7)
    assert sheet.table["Patient ID"].tolist() == TABLE["Patient ID"][kept].tolist()
    assert cohort.predictor("Grade").categories == ("High", "I")
    assert sum(amount for _, amount in cohort.flow) == (~kept).sum()


def test_a_time_span(read):
    cohort = read("--follow-up", "Time", "--within", "30 days", Time=cycle(10, 40, 50))[1]
    assert cohort.outcome.describe() == "Died is Yes within 30 days"
    assert cohort.events.sum() == (TABLE["Died"][::3] == "Yes").sum()


def test_notes_say_how_to_change_a_decision(read):
    notes = " ".join(all_notes(*read(Copy=TABLE["Died"], X=cycle(0, 1, 0, 1, 9))))
    assert '--include "Copy"' in notes
    assert '--real "X=9"' in notes


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--missing", "Agee=9"], "no column “Agee”"),
        (["--missing", "Age"], "COLUMN=VALUE"),
        (["--kind", "Age=big"], "number or category"),
        (["--where", "Age>old"], "needs a number"),
        (["--where", "Sex>1"], "does not hold numbers"),
        (["--where", "Age>500"], "No patient meets"),
        (["--within", "30"], "--follow-up"),
        (["--event-if", "2"], "--event-if takes"),
        (["--rename", "Age=Sex"], "two columns the name"),
        (["--sheet", "One"], "has no sheets"),
        (["--delimiter", "ab"], "one character"),
    ],
)
def test_bad_options_name_the_cause(read, words, cause):
    with pytest.raises(InputError, match=cause):
        read(*words)
