"""The program, the printed card, the workbook and the calculator agree on random cards and patients."""

import io
import math
import re
import shutil
import subprocess
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pypdfium2
import pytest
from msgspec.structs import replace

from scorecard_app.cards.items import Item
from scorecard_app.cards.patient import assess, band_of
from scorecard_app.reports.card.calculator import card_calculator
from scorecard_app.reports.card.page import card_pdf
from scorecard_app.reports.card.patient_wording import patient_sentences, points_sentence, risk_sentences
from scorecard_app.reports.card.workbook import card_workbook
from scorecard_app.sheets.decisions import ColumnReading
from scorecard_app.words import risk_percent
from tests.sample_cards import card_of, groups_at, ward_card

POINTS = (-3, -1.5, -1, -0.5, 0, 0.1, 0.2, 0.5, 1, 2, 2.5, 4)
CUTS = (-2.5, -1, 0, 0.001, 0.1, 0.3, 0.7, 1, 7, 37.5, 65, 1200, 150000)
CATEGORIES = ("=1+1", "<b>x</b>", "a*", "ab", "?", "Ώρα", "Жар", "é", "2", "@home", "+NYHA", "x;y")


def random_part(random, column):
    def points(many):
        return tuple(random.choice(POINTS, many).tolist())

    kind, unknown = random.integers(5), points(1)[0]
    if kind == 0:
        *names, alias = random.choice(CATEGORIES, random.integers(3, 7), replace=False).tolist()
        categories = dict(zip(names, points(len(names)), strict=True))
        return Item(
            column=column, categories=categories, unknown=unknown, reading=ColumnReading(merged={alias: names[0]})
        )
    if kind == 1:
        return Item(column=column, cuts=(1,), points=points(2), yes_no=True, unknown=unknown)
    cuts = tuple(sorted(random.choice(CUTS, random.integers(1, 9), replace=False).tolist()))
    over = tuple(cut for cut in cuts if random.random() < 0.4)
    reading = ColumnReading(missing=("999",))
    return Item(column=column, cuts=cuts, over=over, points=points(len(cuts) + 1), unknown=unknown, reading=reading)


def random_value(random, part):
    if random.random() < 0.15:
        return None
    if part.categories:
        return str(random.choice(list(part.category_points)))
    if part.yes_no:
        return float(random.integers(2))
    nearby = round(float(random.choice(part.cuts) + random.choice([0, 0, 0, -1e-4, 1e-4, -0.5, 3])), 6)
    return 999.0 if random.random() < 0.1 else nearby


def random_case(seed):
    random, items = np.random.default_rng(seed), []
    for at in range(random.integers(1, 8)):
        parts = tuple(random_part(random, f"Col{at}{letter}") for letter in "abc"[: random.choice([1, 1, 2, 3])])
        items.append(parts[0] if len(parts) == 1 else Item(column=f"Either{at}", either=parts, unknown=0))
    card = card_of(*items, patients=400)
    rows = card.risks.rows
    if seed % 4 == 1:
        sooner = [replace(row, risk=row.risk / 3, lower=row.lower / 3, upper=row.upper / 3) for row in rows]
        further = replace(card.risks, endpoint="within 1 year", prevalence=0.01, rows=tuple(sooner))
        card = replace(card, risks=replace(card.risks, endpoint="within 5 years"), further_risks=(further,))
    if seed % 3:
        starts = sorted({card.threshold.total if card.threshold else rows[-1].low, rows[-1].low})
        advice = ['=Say "when"'] * len(starts) + ["<i>Call</i>"]
        card = card.regrouped(groups_at(*starts, action=starts[0], advice=advice))
    parts = [part for item in items for part in item.parts]
    patients = [{part.column: random_value(random, part) for part in parts} for _ in range(12)]
    return card, [dict.fromkeys(card.columns), *patients]


@pytest.fixture(scope="module")
def cases():
    return [random_case(seed) for seed in range(14)]


def assessed(card, patient):
    """What the window would show, after checking it against the scoring of a table."""
    bands = {
        (at, place): band_of(part, patient[part.column])
        for at, item in enumerate(card.items)
        for place, part in enumerate(item.parts)
    }
    result = assess(card, {place: band for place, band in bands.items() if band is not None})
    totals, unknown = card.score(pd.DataFrame([patient]))
    assert (result.total, result.unknown) == (totals[0], unknown[0])
    risk = "" if result.row is None else " ".join(risk_sentences(card, result.row))
    return result, risk, " ".join(patient_sentences(card, result))


def read_number(text):
    return Decimal(text.replace("−", "-"))


def fits(wording, value):
    """Whether a value lies in a band, going by its printed words alone."""
    if isinstance(value, str):
        # A line may break inside a name, as after a slash.
        return value in [name.replace(" ", "") for name in re.split(", | or ", wording)]
    value = Decimal(repr(value))
    figure = r"(−?[\d.]+)"
    for pattern, test in {
        "No": lambda: value == 0,
        "Yes": lambda: value == 1,
        f"under {figure}": lambda high: value < high,
        f"{figure} or less": lambda high: value <= high,
        f"over {figure}": lambda low: value > low,
        f"{figure} or more": lambda low: value >= low,
        f"{figure} to under {figure}": lambda low, high: low <= value < high,
        f"{figure} up to {figure}": lambda low, high: low <= value <= high,
        f"over {figure} to under {figure}": lambda low, high: low < value < high,
        f"over {figure} up to {figure}": lambda low, high: low < value <= high,
    }.items():
        if found := re.fullmatch(pattern, wording):
            return test(*map(read_number, found.groups()))
    raise AssertionError(f"Nobody could follow “{wording}”")


def total_by_hand(page, patient):
    points = {}
    for column, bands, unknown in re.findall(r"(Col\d[abc]) (.*?)not known ☐ (\S+)", page):
        value = patient[column]
        if value in (None, 999):
            given = unknown
        else:
            (given,) = [each for wording, each in re.findall(r"(.*?) ☐ (\S+) ", bands) if fits(wording, value)]
        points.setdefault(column[:-1], []).append(read_number(given))
    return sum(map(max, points.values()))


def test_adding_the_printed_points_gives_the_programs_total_and_risk(qapp, cases):
    for card, patients in cases:
        with pypdfium2.PdfDocument(card_pdf(card)) as document:
            page = " ".join(document[0].get_textpage().get_text_range().split())
        rows = re.findall(r"(−?[\d.]+)(?: to (−?[\d.]+))? ([<>]?[\d.]+%) \S+ to \S+% [\d,]+ / [\d,]+", page)
        if card.further_risks:
            rows = re.findall(r"(−?[\d.]+)(?: to (−?[\d.]+))? \S+% \(\S+ to \S+%\) (\S+%) \(\S+ to \S+%\)", page)
        table = pd.DataFrame(patients)
        for patient, total, risk in zip(patients, card.total(table), card.risk(table), strict=True):
            by_hand = total_by_hand(page, patient)
            assert by_hand == Decimal(repr(float(total)))
            printed = [text for low, high, text in rows if read_number(low) <= by_hand <= read_number(high or low)]
            known = any(value not in (None, 999) for value in patient.values())
            assert printed == [risk_percent(risk)] if known else math.isnan(risk)


def test_the_workbook_agrees_when_libreoffice_recalculates_it(cases, tmp_path):
    office = shutil.which("soffice") or pytest.skip("LibreOffice is not installed")
    expected = {}
    for at, (card, patients) in enumerate(cases):
        book = openpyxl.load_workbook(io.BytesIO(card_workbook(card)))
        blank = book["Score"]
        # One copy of the sheet for each patient lets a single start of LibreOffice recalculate them all.
        for patient in patients[:8]:
            sheet = book.copy_worksheet(blank)
            for name, value in sheet.iter_rows(max_col=2):
                if patient.get(name.value) is not None:
                    value.value = patient[name.value]
                    value.data_type = "s" if isinstance(value.value, str) else "n"
            expected[f"{at}.xlsx", sheet.title] = assessed(card, patient)
        book.save(tmp_path / f"{at}.xlsx")
    book, card = openpyxl.load_workbook(io.BytesIO(card_workbook(ward_card()))), ward_card()
    # A doubted temperature counts only where the same number is typed again beside it.
    for value, again, counts in ((98.6, None, False), (98.6, 98.6, True), (98.6, 104, False), (39, None, True)):
        sheet = book.copy_worksheet(book["Score"])
        rows = {row[0].value: row for row in sheet.iter_rows(max_col=5)}
        rows["Age (years)"][1].value = 70
        rows["Temperature (°C)"][1].value, rows["Temperature (°C)"][4].value = value, again
        result = assess(card, {(0, 0): 1} | ({(2, 0): band_of(card.items[2], value)} if counts else {}))
        sentences = " ".join(patient_sentences(card, result))
        expected["doubted.xlsx", sheet.title] = result, *risk_sentences(card, result.row), sentences
    book.save(tmp_path / "doubted.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    names = sorted({name for name, _ in expected})
    command = [office, profile, "--headless", "--convert-to", "xlsx", "--outdir", "done", *names]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=240)
    books = {name: openpyxl.load_workbook(tmp_path / "done" / name, data_only=True) for name in names}
    for (name, title), (result, risk, sentences) in expected.items():
        rows = list(books[name][title].values)
        assert not [cell for row in rows for cell in row if str(cell).startswith(("#", "Err:"))]
        at = [row[0] for row in rows].index("Total points")
        assert rows[at][3] == result.total
        lines = rows[at + 2 : at + 3 + max(risk.count("95% interval"), 1)]
        shown = " ".join(filter(None, (line[0] for line in lines))).strip()
        assert shown == f"{risk} {sentences}".strip().replace("−", "-")


ENTER = """patients => patients.map(values => {
    document.getElementById("clear").click();
    for (const part of document.querySelectorAll(".part")) {
        const value = values[part.querySelector(".name span").textContent], field = part.querySelector("[type=text]");
        if (value === null) continue;
        if (field) {
            field.value = String(value);
            field.dispatchEvent(new Event("input"));
        } else {
            const wanted = typeof value === "string" ? value : ["No", "Yes"][value];
            const words = label => label.querySelector("span").firstChild.data.trim().split(/, | or /);
            Array.from(part.querySelectorAll("label")).find(label => words(label).includes(wanted)).click();
        }
    }
    const text = (...ids) => ids.map(id => document.getElementById(id).textContent).filter(Boolean).join(" ");
    return [text("total"), text("risk").replaceAll("\\n", " "), text("range", "verdict", "advice"), text("sources")];
})"""


def test_the_calculator_agrees_in_a_browser(cases, browser, tmp_path):
    phone = browser.new_page(viewport={"width": 320, "height": 740}, offline=True)
    for card, patients in cases:
        (tmp_path / "card.html").write_bytes(card_calculator(card))
        phone.goto((tmp_path / "card.html").as_uri())
        for patient, (total, risk, advice, sources) in zip(patients, phone.evaluate(ENTER, patients), strict=True):
            result, *sentences = assessed(card, patient)
            assert [risk, advice, sources] == [*sentences, points_sentence(card, result)]
            assert result.nothing_known or float(read_number(total.removeprefix("Total "))) == result.total
        assert phone.evaluate("document.documentElement.scrollWidth") <= 320


def test_the_cases_reach_cut_offs_gaps_and_withheld_advice(cases):
    results = [assessed(card, patient)[0] for card, patients in cases for patient in patients]
    assert {(each.withheld, each.act) for each in results} >= {(True, None), (False, True), (False, False)}
    assert any(each.total < 0 for each in results)
    assert any(math.modf(each.total)[0] for each in results)
    parts = [(part, patients) for card, patients in cases for item in card.items for part in item.parts]
    assert sum(patient[part.column] in part.over for part, patients in parts for patient in patients) > 20
