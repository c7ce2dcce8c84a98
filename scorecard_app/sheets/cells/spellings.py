"""What a single cell says, whatever its neighbours hold."""

import datetime
import math
import re
import unicodedata
from collections.abc import Iterable
from typing import Any, NamedTuple

from scorecard_app.sheets.decisions import Mark

YES, NO = "Yes", "No"
_YES = {"yes", "y", "true", "t", "1", "ja", "j", "oui", "si", "sí", "sì", "sim", "wahr", "vrai", "да", "ναι", "✓", "✔"}
_YES |= {"checked", "evet", "tak", "ano", "igen", "kyllä"}
_NO = {"no", "n", "false", "f", "0", "nein", "nee", "nej", "non", "não", "falsch", "faux", "нет", "όχι"}
_NO |= {"unchecked", "hayır", "nie", "nem"}
DASHES = {"-", "--", "---"}
_MISSING_WORDS = (
    "na|n/a|n.a|n\\a|nan|<na>|nat|null|.|..|...|?|??|???|unknown|unk|not known|nk|n/k|missing|not done|nd|n/d|"
    "n.d|not recorded|not available|not measured|not tested|not assessed|not documented|not stated|not reported|"
    "no data|pending|(blank)|k.a|unbekannt|inconnu|desconocido|inf|-inf|#error|error|"
    "fehler|erreur|asku|nask|nav|navu|pinf|ninf"
)
REDCAP_CODES = {"ni", "inv", "msk", "np", "qs", "qi", "trc", "unc", "der", "oth"}
"""REDCap's missing codes that could also be a category, such as MSK. The others are among the words above."""
_MISSING_KEYS = {*_MISSING_WORDS.split("|"), *DASHES}
# Stata's and SAS's missing values, and Excel's errors in any language. #NOF is a fracture, and no error.
_ERROR = re.compile(
    r"\.[a-z_]|#{3,}|err:\d{3}|#(?:\S{2,20}!|\w/\w|nv|yok|hiányzik|getting_data|není_k_dispozici|nedostupný"
    r"|¿?(?:n[aoi]\w{1,4}|név|název|ad|имя|ονομα)\?)"
)
MISSING = re.compile("|".join((*map(re.escape, sorted(_MISSING_KEYS)), _ERROR.pattern)))
"""Matches the keys for which `is_missing` holds."""
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff\u00ad\0"))
# Dashes of every kind, and the full-width characters of East Asian keyboards.
_TO_ASCII = dict.fromkeys(map(ord, "−–—‐‑"), ord("-")) | {0xFF00 + index: 0x20 + index for index in range(1, 0x5F)}
_WHOLE = re.compile(r"(-?\d+)[.,]0{1,2}")
_GUARDED = re.compile(r'="(?!0[0-9])([^"]*)"')
"""Some exports write ="72", so that Excel leaves the cell as it is. With a leading zero it is a code."""
_RAISED_POINT = re.compile(r"(-?[0-9]{1,15})·([0-9]+)")
_EITHER = re.compile(r"-?[1-9][0-9]{0,2}[.,][0-9]{3}")
_NUMBER = re.compile(
    r"'?(?P<limit>[<>]=?|[≤≥])? ?(?P<sign>[-+]?) ?(?P<money>[$€£]?) ?"
    r"(?P<digits>[0-9]{1,3}(?:[ '’][0-9]{3})+(?:[.,][0-9]+)?|[0-9]*(?:[.,][0-9]+)+|[0-9]+\.?)"
    r"(?P<power>[eE][-+]?[0-9]{1,3})? ?(?P<unit>(?:[^\W\d_]|[%‰°/×℃℉$€£])[^<>=]{0,23}?)? ?[*†↑↓]{0,3}"
)
_GROUPED = {
    mark: re.compile(rf"[1-9][0-9]{{0,2}}(?:(?:[{other}][0-9]{{2}})*|(?:[{other}][0-9]{{3}})*)[{other}][0-9]{{3}}")
    for mark, other in (".,", ",.")
}
_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]{0,6}\.?"
_CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m|z|[-+]\d\d:?\d\d)?"
_DATE = re.compile(
    r"(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.]) ?\d\d?\2 ?(?:\d{4}|\d\d)|(?:19|20)\d\d-[01]\d|[01]?\d/(?:19|20)\d\d"
    rf"|\d\d?(?:st|nd|rd|th|\.)?[-/ ]?{_MONTH}(?:,?[-/ ]?\d{{2,4}})?|{_MONTH}[-/ ]\d{{1,4}}(?:,? \d{{4}})?)"
    rf"(?:,?[ t]{_CLOCK})?|{_CLOCK}"
)


class Quantity(NamedTuple):
    """A cell read as a number, under each decimal mark. They differ only for cells such as 1,234."""

    with_point: float
    with_comma: float
    shows: Mark | None
    """The decimal mark that this cell proves, if any."""
    limit: int
    """−1 for a cell such as <5, and 1 for >200."""
    unit: str


def text_of(cell: object) -> str:
    """The cell as tidy text: single spaces, no invisible marks, and whole numbers without a decimal point."""
    if isinstance(cell, str):
        if not (cell.isascii() and cell.isprintable()):
            cell = unicodedata.normalize("NFC", cell.translate(_INVISIBLE).replace("_x000D_", " "))
        return " ".join(cell.split())
    if isinstance(cell, bool):
        return YES if cell else NO
    if isinstance(cell, float):
        return "" if math.isnan(cell) else f"{cell + 0.0:.15g}"
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(cell, datetime.timedelta) and cell.days >= 0:
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return "" if cell is None else text_of(str(cell))


def texts_of(cells: Iterable[object]) -> list[str]:
    """`text_of` for many cells. Most columns are tidy already, which one pass over all their text can tell."""
    texts: list[Any] = list(cells)
    if set(map(type, texts)) != {str}:
        texts = [cell if type(cell) is str else text_of(cell) for cell in texts]
    joined = f"|{'|'.join(texts)}|"
    tidy = joined.isprintable() and unicodedata.is_normalized("NFC", joined)
    if tidy and not any(flaw in joined for flaw in ("  ", " |", "| ", "_x000D_")):
        return texts
    return list(map(text_of, texts))


def key_of(text: str) -> str:
    """The same for spellings of one category. The text is tidy already."""
    key = text.casefold() if text.isascii() else text.casefold().translate(_TO_ASCII)
    if key.endswith(".") and key[-2:-1].isalpha():
        return key[:-1]
    return whole[1] if key.endswith("0") and (whole := _WHOLE.fullmatch(key)) else key


def name_key(name: object) -> str:
    """The same for spellings of one column's name."""
    return text_of(name).casefold()


def is_missing(key: str) -> bool:
    """Whether the cell says that the value is not known."""
    return key in _MISSING_KEYS or (key[:1] in "#e." and _ERROR.fullmatch(key) is not None)


def yes_or_no(key: str) -> bool | None:
    """What the word would mean in a yes/no column."""
    return True if key in _YES else False if key in _NO else None


def is_date(key: str) -> bool:
    """Whether the text is a date or a time of day."""
    return len(key) < 40 and _DATE.fullmatch(key) is not None


def quantity(text: str) -> Quantity | None:
    """The number in tidy text such as 2,4 or <5 or 1 200 mL, if there is one."""
    if guarded := _GUARDED.fullmatch(text):
        text = guarded[1]
    if raised := _RAISED_POINT.fullmatch(text):
        return Quantity(value := float(f"{raised[1]}.{raised[2]}"), value, None, 0, "")
    if _EITHER.fullmatch(text):
        decimal, grouped = float(text.replace(",", ".")), float(text[:-4] + text[-3:])
        return Quantity(decimal, grouped, None, 0, "") if "." in text else Quantity(grouped, decimal, None, 0, "")
    found = _NUMBER.fullmatch(text if text.isascii() else text.translate(_TO_ASCII)) if len(text) < 80 else None
    if found is None or (found["unit"] and (re.match(r"/ ?\d(?!\.73)", found["unit"]) or is_date(text.casefold()))):
        return None
    digits = re.sub("[ '’]", "", found["digits"]).removesuffix(".")
    point, comma = (_value(digits, mark, found["sign"], found["power"] or "") for mark in ".,")
    if point is not None and comma is not None and point != comma and (found["power"] or digits != found["digits"]):
        point, comma = (point, None) if "." in digits else (None, comma)
    limit = 0 if not found["limit"] else -1 if found["limit"][0] in "<≤" else 1
    unit = found["unit"] or found["money"]
    if point is None:
        return None if comma is None else Quantity(comma, comma, ",", limit, unit)
    return Quantity(point, point, ".", limit, unit) if comma is None else Quantity(point, comma, None, limit, unit)


def plain_quantity(text: str) -> float | None:
    """The number in an option or a condition, which has a decimal point and no separator, unit or limit."""
    found = quantity(text_of(text))
    return None if found is None or found.unit or found.limit or "," in text else found.with_point


def _value(digits: str, mark: str, sign: str, power: str) -> float | None:
    whole, _, fraction = digits.partition(mark)
    if fraction and not fraction.isdigit():
        return None
    if whole and not whole.isdigit():
        if not _GROUPED[mark].fullmatch(whole):
            return None
        whole = re.sub("[.,]", "", whole)
    value = float(f"{sign}{whole or 0}.{fraction or 0}{power}")
    return value if math.isfinite(value) else None
