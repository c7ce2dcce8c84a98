"""Workbook formats, the choice of sheet, and the limits."""

import hashlib
import pickle
import struct
import subprocess
import sys
import zipfile

import pytest

from scorecard_app.errors import InputError
from scorecard_app.sheets.decisions import Reading
from scorecard_app.sheets.formats import archives, grid
from scorecard_app.sheets.reading import read_sheet
from tests.sample_sheets import patients, rows_of, write_text, write_workbook

ROWS = rows_of(patients(30))


def write_zip(path, parts):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        for name, content in parts.items():
            book.writestr(name, content)
    return path


def write_binary(path, cells):
    """An .xlsb file from {(row, column): value}."""

    def record(kind, body=b""):
        return (bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7])) + bytes([len(body)]) + body

    def wide(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    size = struct.pack("<4I", 0, max(row for row, _ in cells), 0, max(column for _, column in cells))
    sheet = record(129) + record(148, size) + record(145)
    for (row, column), value in sorted(cells.items()):
        kind, content = (6, wide(value)) if isinstance(value, str) else (5, struct.pack("<d", value))
        sheet += record(0, struct.pack("<I", row) + bytes(13)) + record(kind, struct.pack("<2I", column, 0) + content)
    entry = record(156, struct.pack("<2I", 0, 1) + wide("rId1") + wide("Patients"))
    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = '<Relationships><Relationship Id="rId1" Type="{}/{}" Target="{}"/></Relationships>'
    parts = {
        "_rels/.rels": link.format(office, "officeDocument", "xl/workbook.bin"),
        "xl/workbook.bin": record(131) + record(143) + entry + record(144) + record(132),
        "xl/_rels/workbook.bin.rels": link.format(office, "worksheet", "worksheets/sheet1.bin"),
        "xl/worksheets/sheet1.bin": sheet + record(146) + record(130),
    }
    return write_zip(path, parts)


def write_open_document(path, rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    body = f'<office:spreadsheet><table:table table:name="Patients">{rows}</table:table></office:spreadsheet>'
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": f"<office:document-content {spaces}><office:body>{body}</office:body></office:document-content>",
    }
    return write_zip(path, parts)


def open_row(value, row="", cell=""):
    kind = f'"string" office:string-value="{value}"' if isinstance(value, str) else f'"float" office:value="{value}"'
    return f"<table:table-row {row}><table:table-cell {cell} office:value-type={kind}/></table:table-row>"


def test_binary_and_macro_workbooks(tmp_path):
    expected = read_sheet(write_workbook(tmp_path / "a.xlsx", ROWS)).table
    cells = {(row, column): value for row, values in enumerate(ROWS) for column, value in enumerate(values)}
    assert read_sheet(write_binary(tmp_path / "a.xlsb", cells)).table.equals(expected)
    assert read_sheet(write_workbook(tmp_path / "a.xlsm", ROWS)).table.equals(expected)


def test_a_sheet_knows_its_file_and_survives_pickling(tmp_path):
    path = write_workbook(tmp_path / "a.xlsx", ROWS)
    sheet = read_sheet(path)
    table, copy = sheet.table, pickle.loads(pickle.dumps(sheet))
    assert sheet.checksum == hashlib.sha256(path.read_bytes()).hexdigest()
    assert "table" not in vars(copy)
    assert copy.table.equals(table)
    assert copy.table.attrs == table.attrs


@pytest.mark.parametrize(
    "front",
    [
        {"Summary": [["Group", "n", "Mean age"], *([f"Group {at}", at, 60 + at] for at in range(90))]},
        {"Sheet1": [["Name", "Meaning", "Kind", "Source"], *([name, "x", "y", "z"] for name in ROWS[0] * 9)]},
        {"Sheet1": [], "Sheet2": [["Prepared for the audit"]]},
    ],
)
def test_the_patients_are_found_behind_other_sheets(tmp_path, front):
    sheet = read_sheet(write_workbook(tmp_path / "a.xlsx", **front, Sheet3=ROWS))
    assert (sheet.name, len(sheet), sheet.questions) == ("Sheet3", 30, [])


def test_two_likely_sheets_are_asked_about(tmp_path):
    path = write_workbook(tmp_path / "a.xlsx", North=[row[:-1] for row in ROWS], South=ROWS[:25])
    (question,) = read_sheet(path).questions
    assert (question.blocks, [answer.label for answer in question.answers]) == (True, ["North", "South"])
    for sheet in (read_sheet(path, sheet="south"), read_sheet(path, expected=["Died"])):
        assert (sheet.name, sheet.questions) == ("South", [])
    with pytest.raises(InputError, match=r"no sheet “East”.*“North” and “South”"):
        read_sheet(path, sheet="East")


def test_hidden_rows_are_read_unless_the_user_says_otherwise(tmp_path):
    def hide(sheet):
        for row in (3, 4, 31):
            sheet.row_dimensions[row].hidden = True

    path = write_workbook(tmp_path / "a.xlsx", ROWS, change=hide)
    assert len(read_sheet(path)) == 30
    visible = read_sheet(path, Reading(visible_only=True))
    assert visible.row_numbers.tolist() == [2, *range(5, 31)]
    assert visible.flow[0][1] == 3
    rows = open_row("Age") + open_row(50) + open_row(60, 'table:visibility="filter"') + open_row(70)
    document = write_open_document(tmp_path / "a.ods", rows)
    assert read_sheet(document, Reading(visible_only=True)).table["Age"].tolist() == [50, 70]


def test_formulas_without_results_are_not_an_empty_column(tmp_path):
    rows = [[*ROWS[0], "Double"], *([*row, "=2*B2"] for row in ROWS[1:])]
    (question,) = read_sheet(write_workbook(tmp_path / "a.xlsx", rows)).questions
    assert (question.column, question.blocks) == ("Double", True)
    assert "30 formulas" in question.text


def test_files_that_cannot_be_read_name_the_cause(tmp_path):
    whole = write_workbook(tmp_path / "a.xlsx", ROWS).read_bytes()
    (tmp_path / "cut.xlsx").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "locked.xlsx").write_bytes(b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"))
    write_zip(tmp_path / "letter.xlsx", {"word/document.xml": "<a/>"})
    write_workbook(tmp_path / "empty.xlsx", [])
    (tmp_path / "folder.xlsx").mkdir()
    causes = {"cut": "damaged", "locked": "password", "letter": "not a spreadsheet", "empty": "is empty"}
    for name, cause in (causes | {"folder": "a folder", "absent": "not found"}).items():
        with pytest.raises(InputError, match=f"“{name}.xlsx”.*{cause}"):
            read_sheet(tmp_path / f"{name}.xlsx")


def test_the_limits_hold_all_of_excels_rows(tmp_path, monkeypatch):
    grid.check_size(1_048_576, 50)
    monkeypatch.setattr(grid, "MAX_ROWS", 20)
    for path in (write_workbook(tmp_path / "a.xlsx", ROWS), write_text(tmp_path / "a.csv", [["a,b"], *ROWS])):
        with pytest.raises(InputError, match="limits are 20 rows"):
            read_sheet(path)
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to"):
        read_sheet(tmp_path / "a.xlsx")


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on the address space")
def test_sheets_past_the_limits_are_refused_under_a_cap_on_memory(tmp_path):
    repeats = 'table:number-rows-repeated="1000000"', 'table:number-columns-repeated="1000"'
    paths = [
        write_workbook(tmp_path / "stray.xlsx", ROWS, change=lambda sheet: sheet.cell(1_048_576, 4000, "x")),
        write_binary(tmp_path / "stray.xlsb", {(0, 0): "Age", (1_000_000, 4000): 1.0}),
        write_open_document(tmp_path / "filled.ods", open_row("Age") + open_row(1, *repeats)),
        write_text(tmp_path / "wide.csv", [["1"] * 6000] * 2),
        tmp_path / "long.csv",
    ]
    paths[-1].write_bytes(b"1,2\n" * 2_000_001)
    script = """if True:
        import os, resource, sys
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
        from scorecard_app import InputError, read_sheet
        for path in sys.argv[1:]:
            try:
                read_sheet(path)
            except InputError as error:
                print(ascii(str(error)))
    """
    done = subprocess.run([sys.executable, "-c", script, *paths], capture_output=True, text=True, check=True)
    assert done.stdout.count("The limits are 2,000,000 rows") == len(paths)


def test_a_cell_merged_over_several_rows_is_true_of_each(tmp_path):
    path = write_workbook(tmp_path / "a.xlsx", ROWS, change=lambda sheet: sheet.merge_cells("B3:B5"))
    assert read_sheet(path).table["Age"][:5].tolist() == [ROWS[1][1], *[ROWS[2][1]] * 3, ROWS[5][1]]
