"""The report's files: PDF, Word, and the figures for print."""

import csv
import io
import re

import docx
import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image

from scorecard_app.cli import main
from scorecard_app.errors import InputError
from scorecard_app.evaluation.validation import validate
from scorecard_app.reports.accuracy.figures import roc_chart
from scorecard_app.reports.document import parts
from scorecard_app.reports.document.charts import render
from scorecard_app.reports.document.parts import Figure
from scorecard_app.reports.document.table import INDENT, Table
from scorecard_app.reports.report import report_document, report_pdf, save_figures, save_report
from tests.sample_reports import exhibits, page_texts, patients, prose, squeezed, study
from tests.sample_validations import QUICK, built, full_study, ward


@pytest.fixture(autouse=True)
def coarse_pictures(monkeypatch):
    monkeypatch.setattr(parts, "PRINT_DPI", 20)


def test_the_pdf_holds_every_word_of_the_description():
    card, validation, external = full_study()
    document = report_document(card, validation, [external], 4)
    text = squeezed("".join(page_texts(report_pdf(card, validation, externals=[external], chosen_among=4))))
    cells = [cell for table in exhibits(document, Table) for row in table.rows for cell in row]
    assert [
        each for each in (*prose(document).split("\n"), *cells, "Score each item") if squeezed(each) not in text
    ] == []
    assert "Zebedee" not in text


def test_word_has_real_headings_tables_captions_and_pictures(tmp_path):
    card, validation = study("competing")
    save_report(tmp_path / "paper.docx", card, validation, paper="Letter")
    word, document = docx.Document(tmp_path / "paper.docx"), report_document(card, validation)
    styled = [(each.style.name, each.text) for each in word.paragraphs]
    assert [text for style, text in styled if style == "Heading 1"] == [
        *("Summary", "Introduction", "Methods", "Results", "Discussion", "Declarations", "References", "Supplement")
    ]
    assert ("Caption", "Table 1. Characteristics of the patients.") in styled
    assert "SEQ Table " in word.element.xml
    for made, table in zip(word.tables, exhibits(document, Table), strict=True):
        assert [squeezed(row.cells[0].text) for row in made.rows] == [
            squeezed(row[0]) for row in (table.header, *table.rows)
        ]
        assert [squeezed(cell.text) for cell in made.rows[-1].cells] == [*map(squeezed, table.rows[-1])]
    assert len(word.inline_shapes) == 1 + sum(len(each.charts) for each in exhibits(document, Figure))
    assert word.sections[0].page_width.inches == pytest.approx(8.5, abs=0.01)
    assert INDENT not in word.element.xml


def test_users_text_stays_text(tmp_path):
    names = {"Age": "<b>Âge</b> & $x$", "Sex": "Φύλο <img src=x>", "Recorded": "=_$a^$ Шкала"}
    table = ward().rename(columns=names)
    _, cohort, card = built(table.drop(columns=names["Recorded"]))
    plan = replace(QUICK, repeats=1, subgroup_column=names["Sex"], score_column=names["Recorded"])
    card, validation = replace(card, title="</w:t>\x01{{x}}"), validate(table, cohort, card, plan)
    save_report(tmp_path / "paper.docx", card, validation)
    word = "".join(docx.Document(tmp_path / "paper.docx").element.xpath("//w:t/text()"))
    for text in (word, "".join(page_texts(report_pdf(card, validation)))):
        assert all(squeezed(name) in squeezed(text) for name in (*names.values(), "</w:t>", "{{x}}"))
    chart = roc_chart(card, validation)
    assert names["Recorded"] in render(chart, file_type="svg").content.decode()
    assert f"\n'{names['Recorded']}," in chart.csv().decode()


def test_figures_are_saved_for_print_with_the_chosen_curves_and_their_numbers(tmp_path):
    card, validation, _ = full_study()
    saved = save_figures(tmp_path / "new", card, validation, curves=["old score"], formats=["png"])
    assert {each.stem for each in saved} == {"flow", "subgroups", "roc", "calibration", "decision", "totals"}
    with Image.open(tmp_path / "new" / "roc.png") as picture:
        assert picture.info["dpi"][0] == pytest.approx(300, abs=0.1)
    _, *rows = csv.reader(io.StringIO((tmp_path / "new" / "decision.csv").read_text(encoding="utf-8-sig")))
    assert {row[0] for row in rows} == {"Scorecard", "Old score", "Treat all", "Treat none"}
    found = np.array([row[2:] for row in rows if row[0] == "Scorecard"], dtype=float) / 100
    assert found[:, 0] == pytest.approx(validation.card.net_benefit, abs=1e-7)
    assert found[:, 2] - found[:, 0] == pytest.approx(validation.card.net_benefit_margin, abs=1e-6)
    with pytest.raises(InputError, match=r"no curve “Cox”.*“Old score”"):
        save_figures(tmp_path / "new", card, validation, curves=["Cox"])


def test_no_figure_is_written_over_a_file_of_the_users(tmp_path):
    (tmp_path / "totals.csv").write_text("Name,Age\n")
    with pytest.raises(InputError, match="another program"):
        save_figures(tmp_path, *study("binary"), formats=[])
    assert [each.name for each in tmp_path.iterdir()] == ["totals.csv"]
    for overwrite in (True, False):
        assert save_figures(tmp_path, *study("binary"), formats=[], overwrite=overwrite)


def test_the_command_line_writes_word_and_figures(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    patients()[["Age", "Sex", "Site", "Died"]].to_csv("ward.csv", index=False)
    build = ["build", "ward.csv", "--outcome", "Died", "--folds", "2", "--repeats", "1"]
    files = ["--report", "paper.docx", "--figures", "plots", "--figure-format", "svg", "--curve", "card"]
    assert main([*build, *files, "--suppress-small", "--test-where", "Site=West"]) == 0
    assert "Tested unchanged on patients where Site is West" in capsys.readouterr().out
    text = "\n".join(each.text for each in docx.Document("paper.docx").paragraphs)
    assert re.search("non-random split.*are suppressed.*development and test cohorts", text, re.S)
    assert {"roc.svg", "test1-roc.svg", "test1-roc.csv"} <= {each.name for each in (tmp_path / "plots").iterdir()}
    for wrong, words in (
        (["--report", "paper.txt"], ".docx or .pdf"),
        (["--figures", "ward.csv"], "is no folder"),
        (["--figures", "a/b"], "is no folder"),
        (["--curve", "card"], "Add --figures"),
        (["--figures", "plots", "--no-validation"], "--no-validation"),
    ):
        assert main([*build, *wrong]) != 0
        assert words in capsys.readouterr().err
