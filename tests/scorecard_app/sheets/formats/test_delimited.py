"""The alphabet of a text file, and the fast reader of long ones."""

import csv

import numpy as np
import pandas as pd
import pytest

from scorecard_app import InputError, read_sheet
from scorecard_app.sheets.decisions import Reading
from scorecard_app.sheets.formats.source import open_source
from scorecard_app.sheets.reading import type_sheet
from tests.sample_sheets import write_text

ROWS = 5_200


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", "Возраст да нет"),
        ("cp1253", "Ηλικία ναι όχι"),
        ("gb18030", "年龄 男性 女性"),
        ("cp932", "年齢 男性 女性"),
    ],
)
def test_another_alphabet_is_asked_about_with_a_preview(encoding, words, tmp_path):
    name, *values = words.split()
    rows = [[name, "Group", "Patient ID"], *([40 + at, values[at % 2], f"AB-{at}"] for at in range(20))]
    sheet = read_sheet(write_text(tmp_path / "a.csv", rows, encoding=encoding))
    (question,) = sheet.questions
    assert question.blocks
    with pytest.raises(InputError, match=name):
        _ = sheet.table
    answer = next(each for each in question.answers if name in each.label)
    assert read_sheet(sheet.path, Reading().changed(None, answer.changes)).table.columns[0] == name


def test_western_accents_raise_no_question(read_text):
    sheet = read_text("Âge;Größe;Décès;T (°C);Créat (µmol/L)\n60;170;Sí;37;80\n70;160;Não;38;90\n".encode("cp1252"))
    assert (sheet.names[1], sheet.questions) == ("Größe", [])


def long_table():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "ID": [f"P{at:05}" for at in range(ROWS)],
            "Padded": [f"{at:06}" for at in range(ROWS)],
            "Age": random.integers(20, 90, ROWS),
            "Fine": np.where(random.random(ROWS) < 0.1, np.nan, random.normal(size=ROWS).round(9)),
            "Three": random.gamma(9, 10, ROWS).round(3),
            "Coarse": np.where(random.random(ROWS) < 0.1, np.nan, random.gamma(3, 1, ROWS).round(1)),
            "ICD": random.choice(["250.1", "250.10", "428"], ROWS),
            "Ward": random.choice(["A, east", "None", "B"], ROWS),
        }
    ).astype(object)


@pytest.mark.parametrize(
    ("options", "late"),
    [
        ({}, None),
        ({"na_rep": "NA", "quoting": csv.QUOTE_NONNUMERIC}, None),
        ({"sep": ";", "lineterminator": "\r\n"}, ("Age", "1.000")),
        ({}, ("Fine", "<5")),
        ({}, ("Age", "unknown")),
        ({}, ("Three", "inf")),
        ({}, ("ID", "n/a")),
        ({}, ("Ward", "two\nlines")),
    ],
)
def test_the_fast_reader_gives_what_the_general_one_gives(options, late, tmp_path):
    table, path = long_table(), tmp_path / "a.csv"
    if late:
        table.loc[ROWS - 100, late[0]] = late[1]
    table.to_csv(path, index=False, **options)
    fast, general = read_sheet(path), type_sheet(open_source(path), Reading())
    pd.testing.assert_frame_equal(fast.table, general.table, check_exact=True)
    assert fast.notes == general.notes
    if not late:
        assert open_source(path, verbatim=False).grid.widths is None, "the fast reader was not used"


def test_a_long_file_with_decimal_commas_and_a_total(tmp_path):
    table, path = long_table()[["ID", "Three", "Fine"]].infer_objects(), tmp_path / "a.csv"
    path.write_text(table.to_csv(index=False, sep=";", decimal=",") + "Total;5;6\n")
    pd.testing.assert_frame_equal(read_sheet(path).table, table, check_exact=True, check_column_type=False)


@pytest.mark.parametrize("line", ["1,2,3,4", '1,"2,3'])
def test_a_flaw_late_in_a_long_file_is_refused(line, read_text):
    with pytest.raises(InputError, match=r"more fields|quotation mark"):
        read_text("a,b,c\n" + "1,2,3\n" * ROWS + f"{line}\n1,2\n" + "1,2,3\n" * 5)
