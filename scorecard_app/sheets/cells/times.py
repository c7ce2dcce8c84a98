"""Cells that hold a date or a length of time."""

import datetime
import re
from typing import NamedTuple

from scorecard_app.sheets.cells.spellings import Quantity

EPOCH = datetime.datetime(1970, 1, 1)
_DAY = datetime.timedelta(days=1)
_MONTHS = {
    name: month
    for month, names in enumerate(
        (
            *("jan ene gen", "feb fév fev", "mar mär mrz mrt", "apr avr abr", "may mai mag mei", "jun juin giu"),
            *("jul juil lug", "aug aoû ago", "sep set", "oct okt ott out", "nov", "dec dez déc dic"),
        ),
        1,
    )
    for name in names.split()
}
_CLOCK = re.compile(r"(?:^|,?[ t:])(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?([ap]m)?(?:z|[-+]\d\d:?\d\d)?$")
_PARTS = re.compile(r"(\d{1,8})(?:st|nd|rd|th)?|([^\W\d_]+)")
_DURATION = re.compile(r"(\d{1,5})(?::| ?h ?)([0-5]\d)(?::([0-5]\d(?:\.\d+)?)| ?m(?:in)?)?")
_GESTATION = re.compile(r"([1-4]\d) ?(?:\+|w ?\+?) ?([0-6]) ?(?:d|/7|weeks|wks?)?")


class Day(NamedTuple):
    """Days since 1 January 1970, under each order of day and month. NaN where that order gives no date."""

    day_first: float
    month_first: float


def day_of(key: str) -> Day | None:
    """The date in text such as 2024-03-05, 5/3/24 14:30 or 05MAR2024. A time alone is a fraction of day 0."""
    try:
        if key[4:5] == "-":
            days = (datetime.datetime.fromisoformat(key.upper()).replace(tzinfo=None) - EPOCH) / _DAY
            return Day(days, days)
    except ValueError:
        pass
    time = 0.0
    if clock := _CLOCK.search(key):
        hour = int(clock[1]) % 12 + 12 * (clock[4] == "pm") if clock[4] else int(clock[1])
        time, key = (hour * 3600 + int(clock[2]) * 60 + int(clock[3] or 0)) / 86_400, key[: clock.start()]
        if not key:
            return Day(time, time)
    numbers, months = _parts(key)
    match numbers, months:
        case [day, year], [month]:
            orders = [(day, month, year) if len(day) == 4 else (year, month, day)] * 2
        case [year], [month] if len(year) == 4 or (len(year) == 2 and key[0].isalpha()):
            orders = [(year, month, "1")] * 2
        case [first, second, third], []:
            orders = (
                [(first, second, third)] * 2 if len(first) == 4 else [(third, second, first), (third, first, second)]
            )
        case [first, second], [] if 4 in (len(first), len(second)) and ("-" in key or "/" in key):
            orders = [(first, second, "1") if len(first) == 4 else (second, first, "1")] * 2
        case [digits], [] if len(digits) == 8:
            orders = [(digits[:4], digits[4:6], digits[6:])] * 2
        case _:
            return None
    found = Day(*(_days(*map(int, order)) + time for order in orders))
    return found if found.day_first == found.day_first or found.month_first == found.month_first else None


def _parts(key: str) -> tuple[list[str], list[str]]:
    """The numbers, and the months that are named. Any other word gives month 0."""
    parts = _PARTS.findall(key) if len(key) < 40 else []
    months = [str(_MONTHS.get(word[:4]) or _MONTHS.get(word[:3], 0)) for _, word in parts if word]
    return [number for number, _ in parts if number], months


def _days(year: int, month: int, day: int) -> float:
    if year < 100:
        # Patients' dates lie in the past.
        year += 2000 if 2000 + year <= datetime.date.today().year else 1900
    try:
        return (datetime.datetime(year, month, day) - EPOCH) / _DAY if 1800 <= year < 2200 else float("nan")
    except ValueError:
        return float("nan")


def date_text(days: float) -> str:
    """Such as 2024-03-05, 2024-03-05 14:30:00, or for a time alone 14:30:00."""
    text = (EPOCH + datetime.timedelta(seconds=round(days * 86_400))).isoformat(" ")
    return text[11:] if 0 < days < 1 else text.removesuffix(" 00:00:00")


def range_behind(key: str) -> str:
    """The range that Excel took for this date, such as 3-5 for 05-Mar and 10-14 for Oct-14, or else nothing."""
    match _parts(key):
        case [number], [month] if month != "0" and len(number) < 3:
            ends = int(number), int(month)
        case [year, month, day], [] if len(year) == 4:
            ends = int(month), int(year) % 100 if int(day) == 1 and int(month) > 1 else int(day)
        case _:
            return ""
    return f"{min(ends)}-{max(ends)}"


def span_of(key: str) -> Quantity | None:
    """A duration such as 2:18 in minutes, or a gestation such as 38+4 in weeks."""
    if found := _DURATION.fullmatch(key):
        value, unit = 60 * int(found[1]) + int(found[2]) + float(found[3] or 0) / 60, "min"
    elif found := _GESTATION.fullmatch(key):
        value, unit = int(found[1]) + int(found[2]) / 7, "weeks"
    else:
        return None
    return Quantity(value, value, None, 0, unit)
