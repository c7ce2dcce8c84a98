"""Statistics and footnotes are no patients, and patients are no units."""

import numpy as np
import pandas as pd
import pytest

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {"Age": RANDOM.integers(20, 90, 80), "CRP": RANDOM.gamma(2, 20, 80).round(1), "Died": RANDOM.integers(0, 2, 80)}
).mask(np.outer(np.arange(80) % 9 == 3, [0, 1, 0]) > 0)
TEXT = TABLE.to_csv(index=False)
STATISTICS = {
    "blanks": TABLE.isna().sum(),
    "share blank": TABLE.isna().mean(),
    "count": TABLE.count(),
    "sum": TABLE.sum(),
    "mean": TABLE.mean(),
    "rounded mean": TABLE.mean().round(1),
    "deviation": TABLE.std(),
    "median": TABLE.median(),
    "highest": TABLE.max(),
}


@pytest.mark.parametrize("name", STATISTICS)
def test_unlabelled_statistics_under_an_empty_row_are_left_out(read_text, name):
    sheet = read_text(f"{TEXT}\n{','.join(map(str, STATISTICS[name]))}\n7,7,7\n")
    assert len(sheet) == 80
    assert "rows 83 and 84" in sheet.notes[0]


@pytest.mark.parametrize("name", ["blanks", "count", "sum", "mean"])
def test_those_that_no_patient_could_have_need_no_empty_row(read_text, name):
    assert len(read_text(TEXT + ",".join(map(str, STATISTICS[name])))) == 80


def test_patients_under_an_empty_row_stay(read_text):
    assert len(read_text(f"{TEXT}\n55,20.5,0\n61,,1\n")) == 82
    assert len(read_text(TEXT + ",".join(map(str, TABLE.median())))) == 81


def test_a_last_patient_with_nothing_but_zeros_stays(read_text):
    counts = pd.DataFrame(np.random.default_rng(0).geometric(0.2, (200, 5)) - 1).add_prefix("Visits ")
    assert len(read_text(counts.to_csv(index=False) + "0,0,0,0,0")) == 201


@pytest.mark.parametrize("footnote", ["80 records listed", "80 rows", "n = 80", "(80 row(s) affected)"])
@pytest.mark.parametrize("codes", [range(1, 81), [f"P{at}" for at in range(80)]], ids=["numbers", "text"])
def test_a_footnote_that_starts_with_a_number_is_no_patient(read_text, footnote, codes):
    header, body = TABLE.set_axis(codes).to_csv(index_label="ID").split("\n", 1)
    for lines in (
        (header, body + footnote, "Exported by the ward"),
        (header, footnote, body),
        (footnote, header, body),
    ):
        assert len(read_text("\n".join(lines))) == 80


@pytest.mark.parametrize("start", [101, 1001, 10_001])
def test_numbers_that_start_with_ten_are_no_units(read_text, start):
    sheet = read_text("SBP,Died\n" + "".join(f"{start + at},{'Yes' if at % 3 else 'No'}\n" for at in range(40)))
    assert (len(sheet), sheet.column("SBP").unit) == (40, "")
