"""Finding the table among titles, units, totals and notes."""

import pytest

from scorecard_app.errors import InputError
from scorecard_app.sheets.decisions import Filter

NAMES = ["ID", "Age", "Sex", "Lactate", "Died"]
HEADER = ",".join(NAMES) + "\n"
LINES = [
    f"P{at},{40 + 3 * at},{'MF'[at % 2]},{1 + at * 7 % 50 / 10:.1f},{'no' if at % 3 else 'yes'}\n" for at in range(12)
]
BODY, TOP, BOTTOM = "".join(LINES), "".join(LINES[:6]), "".join(LINES[6:])


@pytest.mark.parametrize(
    "text",
    [
        "Report,Sepsis\nExported,2024-01-01\nPatients,12\n\n" + HEADER + BODY,
        ",Vitals,Vitals,Laboratory,\n" + HEADER + BODY,
        "ID,On arrival,,,Died\n,Age,Sex,Lactate,\n" + BODY,
        HEADER + "-,years,-,mmol/L,0/1\n" + BODY,
        HEADER + ",-,,-,\n" + BODY,
        HEADER + ",(a),,[widgets],\n" + BODY,
        HEADER + "Identifier,Age at entry,Sex at birth,First lactate,Died in hospital\n" + BODY,
        HEADER + TOP + "Subtotal,44,,2,\n" + BOTTOM + "Total,,,,4\n",
        HEADER + "Ward North\n" + TOP + "Ward South\n" + BOTTOM,
        HEADER + BODY + "\nn,12,12,12,12\nMean (SD),55 (11),,2.1 (1.0),\nMissing,0,0,0,0\n",
        HEADER + BODY + "n,12,12,12,12\nMean,55,,2.1,\n",
        HEADER + BODY + ",678,,,\n",
        HEADER + BODY + "\nExported by,Ward clerk\nPage 1 of 1\n",
        HEADER + BODY + "\n\nKey\nSex,M = male\nDied,yes = in hospital\n",
        "```\n" + HEADER + BODY + "```\n",
        "Audit\n" + HEADER + TOP + "Audit\n" + HEADER + BOTTOM,
        (HEADER + BODY).replace("\n", ",,\r\r\n"),
        "sep=;\r" + (HEADER + BODY).replace(",", ";").replace("\n", "\r"),
        (HEADER + BODY).replace(",", "|") + "\x1a",
        "Exported 1 May, 2024\nBy ward, all beds\n" + (HEADER + BODY).replace(",", ";").replace(".", ","),
        (HEADER + BODY).replace(",", ", ").rstrip(),
    ],
)
def test_the_same_patients_are_found(read_text, text):
    sheet = read_text(text)
    assert sheet.table.equals(read_text(HEADER + BODY).table)
    assert not any(note.blocks for note in sheet.findings)


def test_rows_keep_their_numbers_and_those_left_out_are_named(read_text):
    sheet = read_text("Audit\n\n" + HEADER + ",years,,mmol/L,\n" + TOP + "\n" + BOTTOM + "Mean,56.5,,,\n")
    assert (sheet.header_row, sheet.row_numbers.tolist()) == (3, [*range(5, 11), *range(12, 18)])
    assert [column.unit for column in sheet.columns] == ["", "years", "", "mmol/L", ""]
    assert any("row 18" in note for note in sheet.notes)


@pytest.mark.parametrize("line", ["Max,50,M,2.2,no", "Total,50,M,2.2,no", "P99,,,,", "\nP99,50,,,", "P99,old,M,?,no"])
def test_an_unusual_patient_is_kept(read_text, line):
    assert len(read_text(HEADER + BODY + line)) == len(read_text(f"{HEADER}{line}\n{BODY}")) == 13


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (HEADER + LINES[0], NAMES),
        ("Age\n67\n", ["Age"]),
        ("Sex,Smoker\nMale,Yes\n", ["Sex", "Smoker"]),
        ("Audit\nSex,Smoker\n" + "M,Yes\nF,No\n" * 5, ["Sex", "Smoker"]),
        (
            "ID,2019,2020,Died\n" + "".join(f"{at},{at}.5,{at * at},{at % 2}\n" for at in range(9)),
            ["ID", "2019", "2020", "Died"],
        ),
        ("A,A,A (2),,A\n" + BODY, ["A", "A (3)", "A (2)", "Column D", "A (4)"]),
        ("ID,BP,,HR,\n,min,max,min,max\n" + "1,80,120,50,90\n" * 4, ["ID", "BP min", "BP max", "HR min", "HR max"]),
    ],
)
def test_names(read_text, text, names):
    assert read_text(text).names == names


def test_a_missing_header_is_asked_about(read_text):
    (question,) = read_text(BODY).questions
    assert question.blocks
    sheet = read_text(BODY, header_row=0)
    assert (len(sheet), sheet.names[0], sheet.questions) == (12, "Column A", [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + TOP + "P9,50,M,2,4,no\n" + BOTTOM, "row 8 there are more fields"),
        (HEADER + TOP + "P9,50,M,2,4,\n" + BOTTOM, "row 8 there are more fields"),
        (HEADER + TOP + 'P9,50,"M,2,no\n' + BOTTOM, "Line 8 opens a quotation"),
        (HEADER + TOP + "ID,Lactate,Sex,Age,Died\n" + BOTTOM, "Row 8 starts a second table"),
        (HEADER, "no rows of patients"),
        ("", "empty"),
        (" \n,,\n", "empty"),
        (b"%PDF-1.7\n1 0 obj", "not a spreadsheet"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a spreadsheet"),
        ("<html><table><tr><td>1</td></tr></table>", "web page"),
    ],
)
def test_what_would_be_misread_is_refused(read_text, text, cause):
    with pytest.raises(InputError, match=f"sheet.csv.*{cause}"):
        read_text(text)


def test_the_user_overrules_the_layout(read_text):
    text = HEADER + BODY + "Total,50,,,\n"
    assert len(read_text(text, last_row=14)) == 13
    assert read_text(text, first_row=4, last_row=6).table["ID"].tolist() == ["P2", "P3", "P4"]
    assert read_text("a,b,c,d,e\n" + HEADER + BODY, header_row=2).names == NAMES
    assert read_text("Пол;Возраст\nж;50\n".encode("cp1251"), encoding="cp1251").names == ["Пол", "Возраст"]
    with pytest.raises(InputError, match="Row 99 is empty"):
        read_text(text, header_row=99)


def test_filters_keep_patients_and_count_the_rest(read_text):
    filters = (Filter(column="Age", test=">=", limit=52), Filter(column="Sex", values=("m",)))
    sheet = read_text(HEADER + BODY, filters=filters, names={"Age": "Years"})
    assert sheet.table["ID"].tolist() == ["P4", "P6", "P8", "P10"]
    assert [amount for _, amount in sheet.flow] == [4, 4]
    assert sheet.population == "Patients where Years is 52 or more and Sex is m"
    assert sheet.choices["Sex"] == ("F", "M")
    with pytest.raises(InputError, match="No patient has “X”"):
        read_text(HEADER + BODY, filters=(Filter(column="Sex", test="is not", values=("X",)),))


def test_a_filter_on_an_identifier_is_never_printed(read_text):
    sheet = read_text(HEADER + BODY, filters=(Filter(column="ID", test="is not", values=("P11",)),))
    assert len(sheet) == 11
    assert "P11" not in repr((sheet.flow, sheet.population, sheet.findings, sheet.table.attrs))


def test_repeated_patients_are_named_on_screen_only(read_text):
    text = HEADER + BODY + LINES[3] + "p10,80,F,2.0,no\n"
    sheet = read_text(text)
    assert len(sheet) == 14
    assert "“P3” and “P10”" in " ".join(sheet.notes)
    assert "P3" not in " ".join(note.text for note in sheet.findings)
    assert len(read_text(text, drop_copies=True)) == 13


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_letters_survive_in_a_short_file(read_text, encoding):
    sheet = read_text("Größe;Ward\xa0Š\n1;Ö-0\n".encode(encoding))
    assert (sheet.names, sheet.table.iloc[0, 1]) == (["Größe", "Ward Š"], "Ö-0")


@pytest.mark.parametrize("first", ["missing", "N", "Max", "Mary Ann Example"])
@pytest.mark.parametrize("place", [0, 5, 12])
def test_a_patient_whose_other_cells_are_numbers_is_not_a_total(read_text, first, place):
    lines = [f"{40 + at},{at % 5},{at % 2}\n" for at in range(12)]
    lines.insert(place, f"{first},3,1\n")
    assert len(read_text("Age,Score,Died\n" + "".join(lines))) == 13


@pytest.mark.parametrize("top", ["", "Ward list\n", "Ward list\nPrinted today\n"])
@pytest.mark.parametrize("units", ["", ",years,,mmol/L,\n"])
def test_one_patient_is_found_under_titles_and_units(read_text, top, units):
    assert read_text(top + HEADER + units + LINES[0]).table["Age"].tolist() == [40]


def test_a_first_patient_with_only_words_is_kept(read_text):
    assert len(read_text("ID,Lactate\nA1,not enough blood\nA2,2.5\nA3,1.5\n")) == 3
