"""Small sheets written for a test."""

import csv
import io

import numpy as np
import openpyxl
import pandas as pd


def patients(rows=120, seed=0):
    """Invented patients whose risk rises with age and lactate."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "Patient ID": [f"P-{at:04}" for at in range(rows)],
            "Age": random.integers(40, 95, rows).astype(float),
            "Sex": random.choice(["Female", "Male"], rows),
            "Lactate": (0.4 + random.gamma(3, 0.7, rows)).round(1),
            "Smoker": random.choice(["No", "Yes"], rows),
            "Grade": random.choice(["None", "I", "II", "III"], rows),
        }
    )
    odds = (table["Age"] - 75) / 12 + (table["Lactate"] - 2.5) / 1.5
    return table.assign(Died=np.where(random.random(rows) < 1 / (1 + np.exp(-odds)), "Yes", "No"))


def rows_of(table):
    """The header and the rows, with None for a gap."""
    return [list(table.columns), *table.astype(object).where(table.notna(), None).to_numpy().tolist()]


def write_text(path, rows, delimiter=",", ending="\r\n", encoding="utf-8"):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=ending).writerows(rows)
    path.write_bytes(text.getvalue().encode(encoding))
    return path


def write_workbook(path, rows=None, *, change=None, **sheets):
    """One sheet of `rows`, or several by name. `change` is given the last sheet before saving."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, content in (sheets or {"Patients": rows}).items():
        sheet = book.create_sheet(name)
        for row in content:
            sheet.append(row)
    if change:
        change(sheet)
    book.save(path)
    return path
