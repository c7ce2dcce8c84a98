"""SPSS, Stata and SAS files."""

import datetime
import struct

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from scorecard_app import InputError, read_sheet
from tests import sample_study

TABLE = pd.DataFrame(
    {
        "PAIN": [0.0, 1, 2, 5, 7, 10, 97, 98] * 3,
        "DAY": [datetime.date(2020, 1, 1 + at) for at in range(24)],
        "SITE": ["a", "b"] * 12,
    }
)


@pytest.mark.parametrize("kind", ["sav", "por", "dta", "xport"])
def test_each_format_is_told_by_its_content(kind, tmp_path):
    getattr(pyreadstat, f"write_{kind}")(TABLE, tmp_path / "a.dat", column_labels=["Pain score", "Admitted", "Site"])
    sheet = read_sheet(tmp_path / "a.dat")
    assert [(each.label, each.kind) for each in sheet.columns] == [
        ("Pain score", "number"),
        ("Admitted", "date"),
        ("Site", "category"),
    ]
    assert sheet.table["DAY"].dt.date.tolist() == TABLE["DAY"].tolist()


def test_spss_missing_ranges_scales_and_grades(tmp_path):
    pyreadstat.write_sav(
        TABLE.assign(G=[3, 1, 2] * 8),
        tmp_path / "a.sav",
        variable_value_labels={"PAIN": {0: "None", 10: "Worst"}, "G": {1: "Well", 2: "Frail", 3: "Bedbound"}},
        missing_ranges={"PAIN": [{"lo": 90, "hi": 99}]},
        variable_measure={"G": "ordinal", "PAIN": "ordinal"},
    )
    sheet = read_sheet(tmp_path / "a.sav")
    assert sheet.column("PAIN").levels.tolist() == [0, 1, 2, 5, 7, 10]
    assert sheet.column("G").predictor().reading.order == ("Well", "Frail", "Bedbound")


def test_single_precision_keeps_the_typed_number(tmp_path):
    pd.DataFrame({"x": np.array([0.7, 1.1], np.float32), "y": [0, 1]}).to_stata(tmp_path / "a.dta", write_index=False)
    assert read_sheet(tmp_path / "a.dta").table["x"].tolist() == [0.7, 1.1]


@pytest.mark.parametrize("write", [sample_study.spss_file, sample_study.stata_file])
@pytest.mark.parametrize("share", [0.02, 0.99])
def test_a_cut_file_is_refused(write, share, tmp_path):
    path = write(tmp_path, sample_study.coded(200))
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match="damaged or incomplete"):
        read_sheet(path)


def test_damage_that_would_crash_the_library_is_refused(tmp_path):
    path = sample_study.spss_file(tmp_path, sample_study.coded(20))
    data = bytearray(path.read_bytes())
    data[data.index(b"AGE ") - 20] = 127  # A number is declared as text.
    path.write_bytes(data)
    with pytest.raises(InputError, match="damaged"):
        read_sheet(path)


def test_a_file_with_too_many_rows_is_refused_by_its_header(tmp_path):
    path = sample_study.spss_file(tmp_path, sample_study.coded(20))
    data = bytearray(path.read_bytes())
    struct.pack_into("<i", data, 80, 900_000_000)
    path.write_bytes(data)
    with pytest.raises(InputError, match="limits are"):
        read_sheet(path)
