import pytest

from scorecard_app.sheets.decisions import ColumnReading, Reading
from scorecard_app.sheets.reading import read_sheet
from tests.sample_sheets import write_text


@pytest.fixture
def read_cells(tmp_path):
    """Reads a sheet whose column X repeats these cells, with the keywords as that column's decisions."""

    def read(*cells, times=4, name="X", **decisions):
        rows = [["Age", name], *([40 + at % 7, cell] for at, cell in enumerate(cells * times))]
        return read_sheet(
            write_text(tmp_path / "x.csv", rows, ";"), Reading(columns={name: ColumnReading(**decisions)})
        )

    return read


@pytest.fixture
def read_text(tmp_path):
    def read(text, **decisions):
        path = tmp_path / "sheet.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_sheet(path, Reading(**decisions))

    return read
