"""One invented cohort, saved as each of the programs that hold research data would save it."""

import numpy as np
import pandas as pd
import pyreadstat

from tests.sample_sheets import rows_of, write_text, write_workbook

LABELS = {
    "record_id": "Record ID",
    "age": "Age (years)",
    "lac": "Lactate (mmol/L)",
    "shock": "Septic shock",
    "route": "Admitted from",
    "v5": "Length of stay",
    "dead": "Died in hospital",
}
VALUES = {
    "shock": {1: "Yes", 2: "No"},
    "route": {1: "Home", 2: "Ward", 3: "Care home", 9: "Declined to say"},
    "dead": {1: "No", 2: "Yes"},
}
MISSING = {"lac": 99, "route": 9}


def coded(rows=500, seed=1):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "record_id": np.arange(1, rows + 1),
            "age": random.integers(30, 95, rows),
            "lac": (0.4 + random.gamma(3, 0.7, rows)).round(1),
            "shock": random.choice([1, 2], rows, p=[0.3, 0.7]),
            "route": random.choice([1, 2, 3], rows),
            "v5": random.integers(1, 30, rows),
        }
    )
    odds = (table.age - 80) / 15 + (table.lac - 2.5) / 1.2 + 1.8 * (table.shock == 1) + 1.8 * (table.route == 3) - 1
    table["dead"] = 1 + (random.random(rows) < 1 / (1 + np.exp(-odds)))
    for name, code in MISSING.items():
        table.loc[random.random(rows) < 0.04, name] = code
    return table


def with_gaps(table, gap):
    return table.astype(object).assign(
        **{n: table[n].astype(object).mask(table[n] == c, gap) for n, c in MISSING.items()}
    )


def pairs(name, between, sign):
    return between.join(f"{code}{sign}{label}" for code, label in VALUES.get(name, {}).items())


def labelled_workbook(folder, table):
    table = with_gaps(table, None)
    table = table.assign(**{name: table[name].map(labels) for name, labels in VALUES.items()})
    return write_workbook(folder / "labelled.xlsx", rows_of(table.rename(columns=LABELS)))


def coded_workbook(folder, table):
    book = [["Variable", "Label", "Unit", "Values", "Missing codes"]]
    for name, label in LABELS.items():
        label, _, unit = label.rstrip(")").partition(" (")
        book.append([name, label, unit, pairs(name, "; ", " = "), MISSING.get(name)])
    return write_workbook(folder / "coded.xlsx", Data=rows_of(table), Codebook=book)


def redcap_export(folder, table):
    book = [
        [
            *("Variable / Field Name", "Form Name", "Section Header", "Field Type", "Field Label"),
            *("Choices, Calculations, OR Slider Labels", "Field Note", "Text Validation Type OR Show Slider Number"),
            *("Text Validation Min", "Text Validation Max", "Identifier?"),
        ]
    ]
    for name, label in LABELS.items():
        kind = "radio" if name in VALUES else "text"
        book.append([name, "ward", "", kind, label, pairs(name, " | ", ", "), "", "", "", "", ""])
    write_text(folder / "Sepsis_DataDictionary_2024-05-01.csv", book)
    table = with_gaps(table, "NI").assign(ward_complete=np.where(table.dead == 2, 0, 2))
    return write_text(folder / "Sepsis_DATA_2024-05-02_0915.csv", rows_of(table))


def spss_file(folder, table):
    missing = {name: [code] for name, code in MISSING.items()}
    path = folder / "cohort.sav"
    pyreadstat.write_sav(table, path, column_labels=LABELS, variable_value_labels=VALUES, missing_ranges=missing)
    return path


def stata_file(folder, table):
    path, missing = folder / "cohort.dta", {name: ["a"] for name in MISSING}
    pyreadstat.write_dta(
        with_gaps(table, "a"), path, column_labels=LABELS, variable_value_labels=VALUES, missing_user_values=missing
    )
    return path


FORMATS = (labelled_workbook, coded_workbook, redcap_export, spss_file, stata_file)
