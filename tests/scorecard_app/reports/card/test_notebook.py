import pytest
from lxml import html
from msgspec.structs import replace

from scorecard_app import Item
from scorecard_app.reports.card.wording import card_wording
from tests.sample_cards import AGE, advised, card_of, card_with_endpoints, crowded_card, ward_card


def rows_of(table):
    return [[cell.text_content() for cell in row.xpath("th|td")] for row in table.iter("tr")]


def test_a_card_shows_each_band_with_its_points():
    items, _ = html.fromstring(card_of(AGE)._repr_html_()).iter("table")
    bands = [band.wording for band in AGE.bands()]
    assert rows_of(items)[1:] == [["Age (years)", bands[0], "0"], [bands[1], "1"], [bands[2], "3"], ["not known", "1"]]


@pytest.mark.parametrize("make", [ward_card, crowded_card, lambda: card_with_endpoints("timed")])
def test_it_shows_the_printed_risks_and_how_far_to_trust_them(make):
    card = make()
    page, wording = html.fromstring(card._repr_html_()), card_wording(card)
    assert rows_of(page.findall("table")[1]) == [list(row) for row in (wording.risks.header, *wording.risks.rows)]
    assert all(text in page.text_content() for text in (wording.status, wording.action, *wording.cautions))


def test_users_text_stays_text():
    text = "<u>$5 & $6</u>"
    card = advised(card_of(Item(column=text, categories={text: 1, "Other": 0}, unknown=0), AGE), text, text)
    page = html.fromstring(replace(card, title=text, population=text, cautions=(text,))._repr_html_())
    assert page.findall(".//u") == []
    assert page.text_content().count(text) >= 6
    assert "tex2jax_ignore" in page.classes
