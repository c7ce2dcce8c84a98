"""Where pages end, and which counts are suppressed."""

import re

import numpy as np
import pytest

from scorecard_app.reports.document.counts import count_cells
from scorecard_app.reports.document.paged import to_pdf
from scorecard_app.reports.document.parts import Document, Exhibit, Heading, Paragraph
from scorecard_app.reports.document.table import Table
from tests.sample_reports import page_texts, squeezed


@pytest.mark.parametrize("lines", [0, 30, 42, 45, 47])
def test_a_table_is_never_split_after_a_few_rows_and_no_heading_ends_a_page(lines):
    tables = [
        Table(name, ("Name", "Value"), tuple((f"{name}{at}.", "1") for at in range(rows)))
        for name, rows in (("Short", 12), ("Long", 140))
    ]
    text = [Paragraph(f"Line{at}.") for at in range(lines)]
    parts = *text, Heading("Results"), *(Exhibit(each, "", at) for at, each in enumerate(tables, 1))
    pages = [squeezed(each) for each in page_texts(to_pdf(Document("<b>Ours</b>", parts)))]
    assert all(f"Page{at}of{len(pages)}" in page and "<b>Ours</b>" in page for at, page in enumerate(pages, 1))
    short, long = ([len(re.findall(rf"{name}\d+\.", page)) for page in pages] for name in ("Short", "Long"))
    assert max(short) == 12
    assert "Results" in pages[short.index(12)]
    assert re.findall(r"Long(\d+)\.", "".join(pages)) == [*map(str, range(140))]
    assert min(filter(None, long)) >= 8
    assert "Table2(continued)" in pages[-1]


def test_no_suppressed_count_follows_from_one_subtraction():
    random = np.random.default_rng(0)
    for _ in range(200):
        counts = random.integers(1, 25, (random.integers(2, 6), random.integers(2, 4)))
        cells, whole = np.array(count_cells(counts.tolist(), True)), np.column_stack([counts, counts.sum(axis=1)])
        hidden = ~np.char.isdigit(cells)
        assert ((cells == "<5") == (whole < 5)).all()
        assert (cells[~hidden].astype(int) == whole[~hidden]).all()
        assert 1 not in (*hidden.sum(axis=0), *hidden.sum(axis=1))
    blocks = count_cells([(2, 30), (50, 60), (9, 70), (20, 80)], True, [2])
    assert [row[0] for row in blocks] == ["<5", "*", "9", "20"]
    assert count_cells([(2, 1200), (0, 9)], False) == [["2", "1,200", "1,202"], ["0", "9", "9"]]
