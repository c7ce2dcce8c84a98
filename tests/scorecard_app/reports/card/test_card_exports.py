import html
import io
import os
import subprocess
import sys

import openpyxl
import pypdfium2
import pytest
from msgspec.structs import replace
from PySide6.QtGui import QColor, QPalette

from scorecard_app import InputError, build_card, load_card, read_sheet
from scorecard_app.cards.groups import GroupFigures, group_rules
from scorecard_app.cards.items import Item
from scorecard_app.cards.origin import Origin
from scorecard_app.cards.risks import Rule
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.cards.settings import Settings
from scorecard_app.reports.card.page import card_pdf
from scorecard_app.reports.card.text import card_text
from scorecard_app.reports.card.wording import card_status, card_wording, item_title, steps_sentence
from scorecard_app.reports.card.workbook import card_workbook
from scorecard_app.reports.document.paged import to_pdf
from scorecard_app.reports.document.parts import Document, Paragraph
from scorecard_app.reports.exports import CARD_FORMATS, export_card
from scorecard_app.sheets.decisions import Outcome
from scorecard_app.words import risk_percent
from tests.sample_cards import (
    AGE,
    VALIDATED,
    advised,
    card_of,
    card_with_endpoints,
    checklist_card,
    crowded_card,
    ward_card,
)

USELESS = replace(VALIDATED, useful=False, lower=0.45)
LABELS = ("=1+1", "<b>x</b>", "$x^2$", "$_$ 50% {a}", "<5 & >2", "@home", "+NYHA", "Ηλικία", "Возраст", "Âge fiévreux")


def pages(content):
    with pypdfium2.PdfDocument(content) as document:
        return [page.get_textpage().get_text_range().replace("\ufffe", "-") for page in document]


def squeezed(text):
    return "".join(text.split())


def exported_text(card, path, **options):
    export_card(card, path, **options)
    if path.suffix == ".pdf":
        return "".join(pages(path.read_bytes()))
    if path.suffix == ".xlsx":
        cells = [cell for sheet in openpyxl.load_workbook(path) for row in sheet.iter_rows() for cell in row]
        return " ".join(cell.value for cell in cells if cell.data_type == "s" and cell.value)
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".html":
        assert "<b>x</b>" not in text
        return html.unescape(text)
    return text


@pytest.mark.parametrize("paper", ["A4", "Letter"])
@pytest.mark.parametrize("pocket", [False, True])
def test_a_crowded_card_is_whole_on_one_page(pocket, paper):
    card = crowded_card()
    wording = card_wording(card)
    assert len(wording.risks.rows) == 30
    content = card_pdf(card, pocket=pocket, paper=paper)
    (page,) = pages(content)
    expected = [*map(item_title, card.items), *wording.cautions, *wording.evidence, wording.footer]
    for text in (*expected, *map("".join, wording.risks.rows)):
        assert squeezed(text) in squeezed(page)
    with pypdfium2.PdfDocument(content) as document:
        assert [round(side) for side in document[0].get_size()] == {"A4": [595, 842], "Letter": [612, 792]}[paper]


@pytest.mark.parametrize("name", ["card.pdf", "pocket.pdf", "card.xlsx", "card.html"])
def test_every_export_says_all_that_a_reader_must_know(tmp_path, name):
    card = ward_card(cautions=("Too few events.",), validation=replace(VALIDATED, cautions=("Too small.",)))
    text = squeezed(exported_text(card, tmp_path / name, pocket=name == "pocket.pdf"))
    for words in (
        *(card.title, card.population, card.time_span, "Died is Yes", "2026-03-14", "Too few events.", "Too small."),
        *("not externally validated", "AUC 0.81", "sensitivity 74%", "specificity 72%", "training figures"),
        *("1,500 patients with 357 events", "event rate of 23.8%", "a total of 6 or more", "Senior review"),
    ):
        assert squeezed(words) in text


@pytest.mark.parametrize(
    ("fields", "status", "tone"),
    [
        ({}, "Not validated · not externally validated", "open"),
        ({"validation": VALIDATED}, "Validated in this cohort · not externally validated", "good"),
        ({"validation": USELESS}, "No better than chance: do not use on patients · not externally validated", "bad"),
        ({"validation": VALIDATED, "external": (replace(VALIDATED, overlap=0),)}, "cohort · externally tested", "good"),
        ({"external": (VALIDATED,)}, "overlap with the training patients not checked", "good"),
        ({"validation": replace(USELESS, lower=0.51)}, "Not clearly better than chance", "bad"),
        ({"external": (VALIDATED, USELESS)}, "no better than chance in 1 of 2 external tests", "bad"),
        ({"origin": Origin.EDITED, "validation": VALIDATED}, "Edited after seeing the data: not validated", "open"),
        ({"origin": Origin.ENTERED}, "entered unchanged · not externally validated", "open"),
        ({"origin": Origin.ENTERED, "external": (VALIDATED,)}, "entered unchanged · externally tested", "good"),
    ],
)
def test_the_status_is_the_true_one(fields, status, tone):
    card = card_of(AGE, **fields)
    assert status in card_status(card)
    assert card_wording(card).tone == tone
    assert ("AUC 0.81" in card_text(card)) == (tone != "open")


@pytest.mark.parametrize("name", ["card.pdf", "pocket.pdf", "card.xlsx", "card.html"])
@pytest.mark.parametrize("kind", ["timed", "ordered"])
def test_every_export_gives_each_endpoints_risks_and_each_group(tmp_path, kind, name):
    card = card_with_endpoints(kind)
    assert (len(card.all_risks), len(card.groups)) == (2, 3)
    text = squeezed(exported_text(card, tmp_path / name, pocket=name == "pocket.pdf"))
    for risks in card.all_risks:
        for words in (risks.endpoint, *(each for row in risks.rows for each in (risk_percent(row.risk), row.interval))):
            assert squeezed(words) in text
    for group in card.groups:
        for words in (
            group.name,
            group.advice,
            risk_percent(group.risk),
            f"{group.patients} patients, {group.events} ev",
        ):
            assert squeezed(words) in text
    assert ("likelihoodratio" in text, "C-index0.70(95%interval0.65to0.75)" in text) == (True, True)


def test_a_checklist_prints_one_tick_a_line():
    card = checklist_card()
    ticks = "☐ Confused 1 ☐ Temperature (°C): under 36, or 38 or more 1 ☐ Age: 65 or more (or not known) 1"
    (page,) = map(squeezed, pages(card_pdf(card)))
    assert (squeezed(ticks) in page, "any2ofthese" in page) == (True, True)


def test_equal_steps_explain_themselves_and_other_items_do_not():
    nodes = Item(column="Nodes", unit="nodes", cuts=(2, 4, 6), points=(0, 1, 2, 3), unknown=0)
    albumin = Item(column="Albumin", cuts=(30, 35), points=(4, 2, 0), unknown=0)
    card = card_of(nodes, albumin, AGE, settings=Settings(method="milp"))
    expected = ["1 point for each 2 nodes", "2 points for each fall of 5", ""]
    assert [steps_sentence(card, item) for item in card.items] == expected
    assert squeezed(expected[0]) in squeezed(pages(card_pdf(card))[0])
    assert steps_sentence(replace(card, settings=Settings()), nodes) == ""


def test_a_target_that_only_flagging_everyone_meets_is_said_to_be_out_of_reach():
    card = card_of(AGE)
    met, unmet = (replace(card.acting_at(Rule("sensitivity", each)), validation=VALIDATED) for each in (0.5, 1))
    assert (card_wording(met).tone, card_wording(unmet).tone) == ("good", "open")
    assert "100% cannot be met: only flagging every patient" in card_wording(unmet).action


def test_the_card_says_which_group_is_empty_and_which_points_were_fitted():
    card = card_of(replace(AGE, unknown_fitted=True)).regrouped(group_rules([Rule("risk", 0.2), Rule("risk", 0.99)]))
    empty, fitted = card_wording(card).notes
    assert empty == "There is no group “High risk”: no total reaches a risk of 99.0% or more."
    assert fitted.startswith("For Age, “not known” scores what the patients without a value showed.")


@pytest.mark.parametrize("suffix", CARD_FORMATS)
def test_users_text_stays_text_letter_for_letter(tmp_path, suffix):
    items = [Item(column=name, categories={f"{name}!": 1, "other": 0}, unknown=0) for name in LABELS]
    card = advised(card_of(*items, title="=2+2 <i>", population="&amp; {{x}}"), "-3+<u>4", "")
    text = squeezed(exported_text(card, tmp_path / f"card{suffix}"))
    for label in (*LABELS, *(f"{name}!" for name in LABELS), card.title, card.population, "-3+<u>4"):
        assert squeezed(label) in text
        assert label in card_text(card)


def test_the_sample_sheet_of_markup_reaches_every_export_without_its_identifiers(shared, tmp_path):
    table = read_sheet(shared / "sheets" / "special" / "markup_labels.xlsx").table
    names = list(table.columns[1:-1])
    card = build_card(table, "Died", require=names, max_items=len(names))
    labels = [text for part in card.parts for text in (part.column, *part.categories)]
    assert {"=1+1", "<b>x</b>", "<5 & >2"} <= set(labels)
    for suffix in CARD_FORMATS:
        text = squeezed(exported_text(card, tmp_path / f"card{suffix}"))
        assert [label for label in labels if squeezed(label) not in text] == []
        assert "KÖ-" not in text


@pytest.mark.parametrize("items", [(), (AGE,)])
def test_a_card_without_risks_or_items_still_exports(tmp_path, items):
    card = Scorecard(outcome=Outcome(column="Died", event=1), items=items)
    for suffix in (".pdf", ".html", ".xlsx"):
        assert "Notvalidated" in squeezed(exported_text(card, tmp_path / f"card{suffix}"))


def test_an_export_never_replaces_the_data_and_needs_a_known_suffix(tmp_path):
    data = tmp_path / "ward.xlsx"
    data.write_bytes(b"patients")
    with pytest.raises(InputError, match="never written to"):
        export_card(ward_card(), data, protect=[data])
    with pytest.raises(InputError, match=r"\.pdf, \.json"):
        export_card(ward_card(), tmp_path / "card.docx")
    with pytest.raises(InputError, match="A4 or Letter"):
        export_card(ward_card(), tmp_path / "card.pdf", paper="A3")
    export_card(ward_card(), tmp_path / "card.JSON")
    assert (data.read_bytes(), load_card(tmp_path / "card.JSON")) == (b"patients", ward_card())


def test_a_dark_theme_still_prints_black(qapp):
    earlier = qapp.palette()
    qapp.setPalette(QPalette(QColor("#202020")))
    try:
        content = to_pdf(Document("", (Paragraph("", lead="Dark"),)))
    finally:
        qapp.setPalette(earlier)
    with pypdfium2.PdfDocument(content) as document:
        assert document[0].render().to_numpy().min() < 30


def test_a_machine_with_no_screen_and_no_fonts_prints_text(tmp_path):
    (tmp_path / "fonts.conf").write_text("<fontconfig/>")
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    script = (
        "import sys; from scorecard_app.reports.document.paged import to_pdf;"
        "from scorecard_app.reports.document.parts import Document, Paragraph;"
        "content = to_pdf(Document('', (Paragraph('Age \\u03a9'),)));"
        "assert 'matplotlib' not in sys.modules; sys.stdout.buffer.write(content)"
    )
    environment["FONTCONFIG_FILE"] = str(tmp_path / "fonts.conf")
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, check=True)
    assert squeezed(pages(done.stdout)[0])[:4] in ("AgeΩ", "Age\N{OHM SIGN}")


def test_a_checklists_workbook_asks_each_line_as_yes_or_no():
    book = openpyxl.load_workbook(io.BytesIO(card_workbook(checklist_card())))
    rows = [row[:3] for row in book["Card"].values]
    at = rows.index((line := "Temperature (°C): under 36, or 38 or more", "No", 0))
    assert rows[at + 1 : at + 6] == [
        (None, "Yes", 1),
        (None, "not known", 0),
        ("Age: 65 or more", "No", 0),
        (None, "Yes", 1),
        (None, "not known", 1),
    ]
    assert line in [row[0] for row in book["Score"].values]
    assert [each.type for each in book["Score"].data_validations.dataValidation] == ["list"] * 4


def test_patients_kept_from_the_same_table_never_make_a_card_externally_tested():
    card = ward_card()
    kept = replace(card.validation, source="patients where Year is 2020", held_out=True, overlap=0)
    unchecked = replace(card.validation, source="Bern")
    wording = card_wording(replace(card, external=(kept, unchecked)))
    assert "external" not in " ".join((wording.status, *wording.evidence)).lower()
    assert ("Year is 2020" in wording.status, "not checked" in wording.status) == (True, True)
    assert card_status(replace(card, external=(kept, replace(unchecked, overlap=0)))).endswith("· externally tested")


def test_a_group_without_events_in_a_test_has_a_risk_of_plain_zero():
    card = ward_card().regrouped(group_rules([Rule("total", 5)]))
    none = GroupFigures(patients=30, events=0, risk=0, lower=0, upper=0.12)
    card = replace(card, external=(replace(card.validation, groups=(none, None)),))
    assert card_wording(card).groups[0].figures[-1] == "In the latest test: risk 0% (0 to 12%)."
