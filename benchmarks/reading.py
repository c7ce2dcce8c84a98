"""Reading and typing a sheet beside default `pandas.read_excel`, and how time and memory grow with the rows.

Each measurement runs in a process of its own, so that its peak memory is its own. Times are CPU seconds.
"""

import argparse
import multiprocessing
import pickle
import tempfile
import time
import zipfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from scorecard_app.sheets.decisions import Outcome, Reading
from scorecard_app.sheets.formats.grid import letter
from scorecard_app.sheets.new_sheet import new_column, read_new_column
from scorecard_app.sheets.preparing import prepare_cohort
from scorecard_app.sheets.reading import read_sheet

MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
PACKAGE = "http://schemas.openxmlformats.org/package/2006"
SPREADSHEET = "application/vnd.openxmlformats-officedocument.spreadsheetml"


def cohort(rows: int, columns: int = 30) -> pd.DataFrame:
    """An identifier, measurements of several precisions with gaps, categories, and an outcome."""
    random = np.random.default_rng(0)
    table = {"Patient ID": np.array([f"P{at:07}" for at in range(rows)], dtype=object)}
    for at in range(columns - 2):
        if at % 3 == 2:
            table[f"Finding {at}"] = np.array(["No", "Yes", "Mild", "Severe"], object)[
                random.integers(2 + at % 2 * 2, size=rows)
            ]
        else:
            values = random.gamma(9, 10, rows).round((0, 1, 2, 1, 0, 3, 1, 6)[at % 8])
            table[f"Measure {at}"] = np.where(random.random(rows) < 0.03, np.nan, values)
    table["Died"] = np.array(["No", "Yes"], object)[(random.random(rows) < 0.2).astype(int)]
    return pd.DataFrame(table)


def write_workbook(table: pd.DataFrame, path: Path) -> None:
    """As Excel stores it, with shared strings. A library would take minutes over a million rows."""
    strings: dict[str, int] = {}
    letters = [letter(at) for at in range(table.shape[1])]

    def row(number: int, values: tuple) -> str:
        cells = (
            f'<c r="{at}{number}" t="s"><v>{strings.setdefault(value, len(strings))}</v></c>'
            if isinstance(value, str)
            else f'<c r="{at}{number}"><v>{value:.15g}</v></c>'
            for at, value in zip(letters, values, strict=True)
            if value == value
        )
        return f'<row r="{number}">{"".join(cells)}</row>'

    def links(*targets: tuple[str, str]) -> str:
        entries = (f'<Relationship Id="{kind}" Type="{OFFICE}/{kind}" Target="{to}"/>' for kind, to in targets)
        return f'<Relationships xmlns="{PACKAGE}/relationships">{"".join(entries)}</Relationships>'

    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        with book.open("xl/worksheets/sheet1.xml", "w") as sheet:
            size = f'<dimension ref="A1:{letters[-1]}{len(table) + 1}"/>'
            sheet.write(f"<worksheet {MAIN}>{size}<sheetData>{row(1, tuple(table))}".encode())
            for number, values in enumerate(table.itertuples(index=False), 2):
                sheet.write(row(number, values).encode())
            sheet.write(b"</sheetData></worksheet>")
        texts = "".join(f"<si><t>{text}</t></si>" for text in strings)
        book.writestr("xl/sharedStrings.xml", f"<sst {MAIN}>{texts}</sst>")
        entry = '<sheet name="Patients" sheetId="1" r:id="worksheet"/>'
        book.writestr("xl/workbook.xml", f'<workbook {MAIN} xmlns:r="{OFFICE}"><sheets>{entry}</sheets></workbook>')
        book.writestr("_rels/.rels", links(("officeDocument", "xl/workbook.xml")))
        parts = (("worksheet", "worksheets/sheet1.xml"), ("sharedStrings", "sharedStrings.xml"))
        book.writestr("xl/_rels/workbook.xml.rels", links(*parts))
        kinds = "".join(
            f'<Override PartName="/xl/{part}" ContentType="{SPREADSHEET}.{kind}+xml"/>'
            for kind, part in (*parts, ("sheet.main", "workbook.xml"))
        )
        book.writestr("[Content_Types].xml", f'<Types xmlns="{PACKAGE}/content-types">{kinds}</Types>')


def peak_megabytes() -> float:
    """The most memory that this process has held."""
    if psutil.WINDOWS:
        return psutil.Process().memory_info().peak_wset / 2**20
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if psutil.MACOS else 2**10)


def write(rows: int, folder: Path) -> None:
    table = cohort(rows)
    write_workbook(table, folder / "cohort.xlsx")
    table.to_csv(folder / "cohort.csv", index=False)


def read(path: Path, peer: bool) -> tuple[float, float]:
    start = time.process_time()
    table = pd.read_excel(path) if peer else read_sheet(path).table
    assert table.shape[1] == 30
    return time.process_time() - start, peak_megabytes()


def beside_read_csv(path: Path) -> tuple[float, float]:
    """The best of five turns each, of `read_sheet` and of `pandas.read_csv`."""
    times = [[], []]
    for _ in range(5):
        for reader, own in zip((read_sheet, pd.read_csv), times, strict=True):
            start = time.process_time()
            reader(path)
            own.append(time.process_time() - start)
    return min(times[0]), min(times[1])


def prepare(rows: int, columns: int) -> tuple[float, float]:
    """Seconds to guard a raw table, and to read one of its categories for scoring."""
    table, times = cohort(rows, columns), []
    for _ in range(1 if rows * columns > 1e6 else 5):
        start = time.process_time()
        found = prepare_cohort(table, Outcome(column="Died")).predictor("Finding 2")
        middle = time.process_time()
        read_new_column(new_column(table, found.name, Reading()), found.reading, found.categories, "")
        times.append((middle - start, time.process_time() - middle))
    return min(times)


def show(path: Path) -> tuple[float, float]:
    """The longest step on the window's thread while the Data tab opens, and while it scrolls."""
    from PySide6.QtWidgets import QApplication

    from scorecard_app.cards.settings import Settings
    from scorecard_app.window.data.data_tab import DataTab
    from scorecard_app.window.setup.outcome_picker import OutcomePicker

    sheet = pickle.loads(pickle.dumps(read_sheet(path)))
    application = QApplication(["reading", "-platform", "offscreen"])
    tab, picker = DataTab(), OutcomePicker()
    tab.resize(1000, 640)
    tab.show()
    application.processEvents()

    def timed(step, *arguments) -> float:
        start = time.process_time()
        step(*arguments)
        return time.process_time() - start

    opening = [timed(tab.show_sheet, sheet, sheet.reading, Settings(), None), timed(picker.show_sheet, sheet, None)]
    opening.append(timed(application.processEvents))
    bar = tab.cells.verticalScrollBar()
    places = np.linspace(0, bar.maximum(), 50).astype(int).tolist()
    return max(opening), max(timed(bar.setValue, place) + timed(application.processEvents) for place in places)


def apart(task, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(task, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    sizes = parser.parse_args().rows
    for rows in sizes:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            apart(write, rows, folder)
            runs = [("xlsx", False), ("csv", False)] + [("xlsx", True)] * (rows <= 100_000)
            for suffix, peer in runs:
                seconds, memory = apart(read, folder / f"cohort.{suffix}", peer)
                reader = "pandas.read_excel" if peer else "read_sheet"
                print(f"{rows:>9,} x 30  {suffix:<5}{reader:<18}{seconds:6.2f} s {memory:6,.0f} MB", flush=True)
            ours, theirs = apart(beside_read_csv, folder / "cohort.csv")
            print(f"{rows:>9,} x 30  csv  {ours:.2f} s, {ours / theirs:.1f} times pandas.read_csv's {theirs:.2f} s")
            opening, scrolling = apart(show, folder / "cohort.csv")
            print(f"{rows:>9,} x 30  Data tab: longest step {opening * 1e3:.0f} ms, scroll {scrolling * 1e3:.0f} ms")
    for rows, columns in ((500, 13), (10_000, 20), (2_000, 500), *((rows, 30) for rows in sizes)):
        guarding, scoring = apart(prepare, rows, columns)
        print(f"{rows:>9,} x {columns:<4}guards {guarding * 1e3:,.1f} ms, one category scored {scoring * 1e3:.1f} ms")


if __name__ == "__main__":
    main()
