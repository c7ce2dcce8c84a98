"""The calculator as a nurse would use it on a phone."""

import pypdfium2
import pytest

from scorecard_app.cards.items import Item
from scorecard_app.reports.card.calculator import card_calculator
from tests.sample_cards import advised, card_of, checklist_card, crowded_card, ward_card

SCREENS = {"320": (320, 568), "390": (390, 844), "320 with keyboard": (320, 260), "390 with keyboard": (390, 380)}
PLACES = "[...document.querySelectorAll('.bands label, #bar')].map(each => each.getBoundingClientRect().toJSON())"
ON_TOP = """each => {
    const box = each.getBoundingClientRect();
    return [box.top + 2, box.bottom - 2].every(y => each.contains(document.elementFromPoint(box.x + box.width / 2, y)));
}"""
BROKEN_WORDS = """() => [...document.querySelectorAll(".bands span, .name span, th")].flatMap(each => {
    const node = each.firstChild, range = document.createRange();
    return [...node.data.matchAll(/[^\\s\\/-]+/g)].filter(word => {
        range.setStart(node, word.index);
        range.setEnd(node, word.index + word[0].length);
        return range.getClientRects().length > 1;
    }).map(word => word[0]);
})"""


@pytest.fixture(scope="module")
def page(browser):
    permissions = ["clipboard-read", "clipboard-write"]
    return browser.new_context(offline=True, has_touch=True, permissions=permissions).new_page()


@pytest.fixture
def opened(page, tmp_path):
    def show(card=None, screen=SCREENS["390"], **media):
        (tmp_path / "card.html").write_bytes(card_calculator(card or ward_card()))
        page.set_viewport_size({"width": screen[0], "height": screen[1]})
        page.emulate_media(**{"media": "screen", "forced_colors": "none"} | media)
        page.goto((tmp_path / "card.html").as_uri())
        return page

    return show


@pytest.fixture(params=SCREENS.values(), ids=SCREENS)
def phone(opened, request):
    return opened(screen=request.param)


def field(page, name):
    return page.get_by_role("textbox", name=name)


def style(locator, *names):
    return locator.evaluate("(each, names) => names.map(name => getComputedStyle(each)[name])", list(names))


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def enter_patient(page, age="80", lactate="4.5"):
    for name, value in {
        "Age": age,
        "Lactate": lactate,
        "Temperature": "37",
        "Systolic": "120",
        "Diastolic": "80",
    }.items():
        field(page, name).fill(value)
    page.get_by_role("radio", name="No or Former").check()


def test_a_warning_comes_at_once_stays_in_view_and_moves_nothing(phone):
    temperature, warning = field(phone, "Temperature"), phone.locator("#part-2-0 .warning")
    temperature.fill("37")
    places = phone.evaluate(PLACES)
    for typed in ("98.6", "37", "98.6"):
        temperature.fill(typed)
        assert ("Not scored" in warning.inner_text()) == (typed != "37")
        assert phone.evaluate(PLACES) == places
    assert phone.inner_text("#total") == "Score a patient"
    assert warning.evaluate(ON_TOP)
    assert temperature.evaluate(ON_TOP)
    assert warning.evaluate("each => each.scrollHeight <= each.clientHeight && each.scrollWidth <= each.clientWidth")
    phone.touchscreen.tap(*middle(phone.get_by_role("radio", name="38 to under 39.5")))
    assert (phone.inner_text("#total"), temperature.input_value(), warning.inner_text()) == ("Total 2", "", "")


def test_one_tap_converts_or_confirms_and_another_value_is_doubted_afresh(opened):
    page = opened()
    for answer, text, total in (("It is in °F", "38", "Total 2"), ("It is right", "100.4", "Total 3")):
        field(page, "Temperature").fill("100.4")
        page.get_by_role("button", name=answer).tap()
        assert (field(page, "Temperature").input_value(), page.inner_text("#total")) == (text, total)
    for typed in ("100.5", "1,200"):
        field(page, "Temperature").fill(typed)
        assert (page.inner_text("#total"), page.inner_text("#risk")) == ("Score a patient", "")
    field(page, "Lactate").fill("15")
    assert page.inner_text("#total") == "Total 5"


def test_a_double_tap_on_a_band_beside_the_bar_clears_nothing(phone):
    band = phone.get_by_role("radio", name="4 or more")
    band.evaluate("each => each.scrollIntoView({block: 'end'})")
    spot = middle(band)
    for _ in range(2):
        phone.touchscreen.tap(*spot)
    assert (band.is_checked(), phone.inner_text("#total")) == (True, "Total 5")


def test_clear_returns_to_the_top_survives_a_double_tap_and_can_be_undone(phone):
    enter_patient(phone)
    phone.locator("#clear").evaluate("each => each.scrollIntoView({block: 'center'})")
    spot = middle(phone.locator("#clear"))
    for _ in range(2):
        phone.touchscreen.tap(*spot)
    assert (phone.evaluate("scrollY"), phone.locator("input:checked").count()) == (0, 0)
    phone.get_by_role("button", name="Undo").tap()
    assert (phone.inner_text("#total"), field(phone, "Lactate").input_value()) == ("Total 7", "4.5")


def test_back_does_not_bring_back_the_last_patient(opened):
    page = opened()
    enter_patient(page)
    page.goto("about:blank")
    page.go_back()
    assert (page.inner_text("#total"), field(page, "Age").input_value()) == ("Score a patient", "")
    assert (page.locator("input:checked").count(), page.locator("#undo").is_visible()) == (0, False)


def test_acting_looks_unlike_not_acting_and_is_in_large_type(phone):
    looks = []
    for patient in (("80", "4.5"), ("40", "1"), ("80", "")):
        enter_patient(phone, *patient)
        looks.append((phone.inner_text("#flag"), *style(phone.locator("#bar"), "backgroundColor")))
        assert phone.locator("#flag").evaluate("each => each.scrollWidth <= each.clientWidth")
        assert float(style(phone.locator("#flag"), "fontSize")[0].removesuffix("px")) > 16
    assert [flag for flag, _ in looks] == ["▲ Act: Higher risk", "Lower risk", "? Find the missing values"]
    assert len({colour for _, colour in looks}) == 3


@pytest.mark.parametrize("forced", ["none", "active"])
def test_a_chosen_band_stands_out_and_a_skipped_item_has_none(opened, forced):
    page = opened(forced_colors=forced)
    page.locator("#part-0-0 .gap input").check()
    field(page, "Lactate").fill("5")
    chosen, skipped = (
        style(page.locator(f"#part-{at}-0 .gap span"), "backgroundColor", "outlineStyle") for at in (0, 2)
    )
    assert chosen != skipped
    assert style(page.locator("#part-1-0 :checked + span"), "backgroundColor", "outlineStyle") == chosen
    assert page.locator(".given").all_inner_texts()[:3] == ["1 point", "4 points", "not answered"]
    assert page.inner_text("#sources") == "Points from: Age +1 (not known), Lactate +4."


@pytest.mark.parametrize("width", [320, 360, 390])
def test_no_word_breaks_in_the_middle(opened, width):
    states = {"Alert": 0, "Disorientated": 1, "Unresponsive": 2, "Immunocompromised": 3, "Hospitalised": 4}
    platelets = Item(column="Thrombocytopenia", cuts=(50000, 100000, 150000), points=(3, 2, 1, 0), unknown=0)
    page = opened(card_of(Item(column="Consciousness", categories=states, unknown=0), platelets), (width, 700))
    assert page.evaluate(BROKEN_WORDS) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_copy_gives_the_notes_every_value_and_the_result(opened):
    page = opened()
    enter_patient(page)
    field(page, "Temperature").fill("98.6")
    page.get_by_role("button", name="Copy").tap()
    page.get_by_role("button", name="Copied").wait_for()
    lines = page.evaluate("navigator.clipboard.readText()").splitlines()
    assert lines[:4] == [
        "Ward deterioration score",
        "Age (years): 80 (75 or more), 3 points",
        "Lactate (mmol/L): 4.5 (4 or more), 4 points",
        "Temperature (°C): 98.6, not scored, 0 points",
    ]
    assert lines[7:-1] == ["Total 7", *(page.inner_text(f"#{name}") for name in ("risk", "range", "verdict", "advice"))]
    assert lines[-2] == "Senior review within one hour."


@pytest.mark.parametrize("card", [ward_card, crowded_card])
@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_it_prints_one_page_with_the_chosen_bands_darkest(opened, card, paper):
    page = opened(card(), SCREENS["320"])
    page.locator(".bands label:first-child input").evaluate_all("all => all.forEach(each => each.click())")
    page.emulate_media(media="print")
    assert style(page.locator(":checked + span").first, "color", "fontWeight") == ["rgb(0, 0, 0)", "700"]
    assert not page.locator("#bar").is_visible()
    with pypdfium2.PdfDocument(page.pdf(format=paper)) as document:
        (sheet,) = document
        assert page.inner_text("#heading") in sheet.get_textpage().get_text_range()


def test_it_asks_for_nothing_and_keeps_markup_as_text(opened, page):
    name, asked = "</script><img src=x onerror=alert(1)> Ώρα {{ 1 }}", []
    page.on("request", lambda request: asked.append(request.url))
    opened(advised(card_of(Item(column=name, cuts=(2,), points=(0, 3), unknown=0), title=name), name, name))
    field(page, name).fill("2,0")
    assert (page.inner_text("#total"), page.inner_text("#advice")) == ("Total 3", name)
    assert (page.title(), page.inner_text("h1"), page.locator("img").count()) == (name, name, 0)
    assert asked == [page.url]


def test_a_checklist_is_answered_line_by_line(opened):
    page = opened(checklist_card(), SCREENS["320"])
    assert (page.locator("#brief").inner_text(), page.get_by_role("textbox").count()) == ("", 0)
    for line, answer in (("Confused", "No"), ("under 36, or 38 or more", "Yes"), ("Age: 65 or more", "Yes")):
        page.get_by_role("group", name=line).get_by_role("radio", name=answer).first.tap()
    assert (page.locator("#total").inner_text(), page.locator("body").get_attribute("data-tone")) == ("Total 2", "act")
    assert page.evaluate(BROKEN_WORDS) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
