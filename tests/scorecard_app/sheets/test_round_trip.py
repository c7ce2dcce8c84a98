"""A random table, written with random quirks, reads back the same. Random rubbish never crashes the reader."""

import contextlib
import datetime
import random

import numpy as np
import pandas as pd
import pytest

from scorecard_app.errors import InputError
from scorecard_app.sheets.decisions import Outcome, Reading
from scorecard_app.sheets.preparing import cohort_of, prepare_cohort
from scorecard_app.sheets.reading import read_sheet
from tests.sample_sheets import write_text, write_workbook

NAMES = ["Age", "Größe", "Lactate, first", 'The "index" test', "Ward; bed", "Stage", "Side", "pH", "Weight", "Pain"]
LABELS = [["None", "I", "II", "III"], ["Süd", "Nord, upper"], ["+", "++", "-"], ["No", "Yes"], ["<40", "40-59", "60+"]]
GAPS = ["", " ", "NA", "n/a", "?", ".", "unknown", "#N/A", "not done"]


def random_column(chance, rows, mark, text):
    """The true values, the cells as typed, and the unit."""
    unit = ""
    if chance.random() < 0.6:
        scale, decimals = chance.choice([(10, 1), (100, 0), (1, 3), (5, 2), (50_000, 1)])
        low, unit = chance.choice([0, 0, -scale]), chance.choice(["", "", "mmHg", "mg/L", "%"])
        values = [round(chance.uniform(low, scale), decimals) + 0.0 for _ in range(rows)]
        group = chance.choice(["", " ", "'", "," if mark == "." else "."])
        suffix = chance.choice(["", f" {unit}"])
        spelt = [f"{value:,.{decimals}f}".translate({44: group, 46: mark}) for value in values]
        cells = [
            each + suffix * (chance.random() < 0.7) if text or chance.random() < 0.3 else value
            for each, value in zip(spelt, values, strict=True)
        ]
    else:
        labels = chance.choice(LABELS)
        values = (labels * 3 + chance.choices(labels, k=rows))[:rows]
        cells = [
            chance.choice([value.upper(), f" {value}\xa0", value.lower()]) if at % 7 == 6 and at > 11 else value
            for at, value in enumerate(values)
        ]
    for at in chance.sample(range(12, rows), chance.randint(0, (rows - 12) // 4)):
        values[at], cells[at] = None, chance.choice(GAPS)
    return values, cells, unit


def random_sheet(chance, folder):
    rows, text, mark = chance.randint(14, 50), chance.random() < 0.75, chance.choice(".,")
    names = ["Patient ID", *chance.sample(NAMES, chance.randint(2, 7)), "Score"]
    identifiers, scores = [f"KÖ-{at}" for at in range(rows)], [float(at * at % 17) for at in range(rows)]
    columns = [(identifiers, identifiers, ""), *(random_column(chance, rows, mark, text) for _ in names[2:])]
    columns.append((scores, [int(score) for score in scores], ""))
    if chance.random() < 0.3:
        names, columns = names[::-1], columns[::-1]
    table = pd.DataFrame({name: values for name, (values, _, _) in zip(names, columns, strict=True)})
    header = [chance.choice([name, f" {name} ", name.replace(" ", "\xa0")]) for name in names]
    body, top = [list(row) for row in zip(*(cells for _, cells, _ in columns), strict=True)], [header]
    blank = [""] * len(names)
    if chance.random() < 0.3 and any(unit for _, _, unit in columns):
        top.append([unit for _, _, unit in columns])
    if chance.random() < 0.4:
        top = [["Audit of 2024, all wards", *blank[1:]], *[blank] * chance.randint(0, 2), *top]
    if chance.random() < 0.3:
        at = chance.randint(3, rows - 1)
        body[at:at] = chance.choice([top, [header]])
    for _ in range(chance.choice([0, 0, 3])):
        body.insert(chance.randint(0, len(body)), blank)
    if chance.random() < 0.3:
        body += [*[blank] * chance.randint(0, 1), [chance.choice(["Total", "Mean", "Median:"]), *blank[2:], 12]]
    if chance.random() < 0.3:
        body += [*[blank] * chance.randint(0, 1), ["* First sample only.", *blank[1:]]]
    grid = top + body
    for at in chance.sample(range(len(names) + 1), chance.choice([0, 0, 1, 2])):
        grid = [[*row[:at], "", *row[at:]] for row in grid]
    if not text:
        front = {"Notes": [["Topic", "Text"], ["Source", "Ward"]]} if chance.random() < 0.3 else {}
        return table, write_workbook(folder / "a.xlsx", **front, Data=grid)
    delimiter, ending = chance.choice(",;\t|"), chance.choice(["\n", "\r\n", "\r"])
    encoding = chance.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    return table, write_text(folder / chance.choice(["a.csv", "a.xls"]), grid, delimiter, ending, encoding)


@pytest.mark.parametrize("seed", range(120))
def test_a_table_with_quirks_reads_back_the_same(tmp_path, seed):
    table, path = random_sheet(random.Random(seed), tmp_path)
    sheet = read_sheet(path)
    pd.testing.assert_frame_equal(sheet.table, table, check_exact=True)
    assert not [note for note in sheet.findings if note.blocks]


PIECES = [
    *"0019.,-+<>e %'\"/:;\t\n()#²٣½ßİ\u200b\0",
    "999",
    "1e308",
    "1e999",
    "mg/L",
    "mg/dL",
    "F",
    "°C",
    "yes",
    "no",
    "NA",
]
WHOLE = [0, 1, 1.5, -1e308, 1e308, 5e-324, True, False, "", "", "Total", "A", "Died", datetime.date(2024, 1, 1)]
WHOLE += [datetime.time(1, 2), datetime.timedelta(hours=30), datetime.datetime(1900, 1, 2, 3)]


def rubbish(chance):
    pool = ["".join(chance.choices(PIECES, k=chance.randint(0, 4))) for _ in range(chance.randint(1, 20))]
    pools = [chance.sample(pool + WHOLE, chance.randint(1, 8)) for _ in range(chance.randint(1, 5))]
    for each in pools:
        each += [chance.randint(-5, 200) / chance.choice([1, 10]) for _ in range(chance.choice([0, 0, 40]))]
    rows = [[*map(chance.choice, pools), chance.randint(0, 1)] for _ in range(chance.choice([0, 1, 2, 5, 40]))]
    header = [chance.choice(["Age", "ID", "BP", "Date", "", *pool]) for _ in pools]
    return [[*header, "Died"]] * (chance.random() < 0.8) + rows


def survives(seed, folder):
    chance = random.Random(seed)
    rows = rubbish(chance)
    if chance.random() < 0.2:
        path = write_workbook(
            folder / "a.xlsx", [[c.replace("\0", "") if isinstance(c, str) else c for c in row] for row in rows]
        )
    else:
        path = write_text(folder / "a.csv", rows, chance.choice(",;\t"))
    if chance.random() < 0.2 and (data := bytearray(path.read_bytes())):
        for _ in range(3):
            data[chance.randrange(len(data))] = chance.randrange(256)
        path.write_bytes(data)
    with contextlib.suppress(InputError):
        prepare_cohort(pd.DataFrame(rows[1:]), Outcome(column=str(len(rows[0]) - 1 if rows else 0)))
    try:
        sheet = read_sheet(path)
        if any(note.decision == "encoding" for note in sheet.questions):
            sheet = read_sheet(path, Reading(encoding="latin-1"))
    except InputError as error:
        return path.name in str(error)
    results = []
    for prepare, source in ((prepare_cohort, sheet.table), (cohort_of, sheet.columns)):
        try:
            cohort = prepare(source, Outcome(column=sheet.names[-1]))
            results.append([(each.name, each.categories, str(each.values)) for each in cohort.predictors])
        except InputError:
            results.append(None)
    return results[0] == results[1] and not np.isinf(sheet.table.select_dtypes(float)).any(axis=None)


def test_rubbish_gives_a_table_or_a_message(tmp_path):
    assert [seed for seed in range(300) if not survives(seed, tmp_path)] == []
