"""Follow-up times and horizons: their units, a round default, and whether enough patients reach them."""

import re

import numpy as np
from msgspec.structs import replace

from scorecard_app.errors import InputError
from scorecard_app.outcomes.target import Target
from scorecard_app.outcomes.timed import MIN_REACHING, Horizon, Timed
from scorecard_app.sheets.cells.units import conversion
from scorecard_app.sheets.columns.column import Column
from scorecard_app.sheets.decisions import TIME_UNITS, Outcome
from scorecard_app.sheets.notes import OpenQuestion
from scorecard_app.words import count, listing, number, percent, significant
from solvers.arrays import Floats

MAX_HORIZONS = 3
_MIN_FOLLOWED = 0.05
"""With a smaller chance of being followed up to a horizon, a handful of patients would decide every risk."""
MAX_STUDY_YEARS = 45
"""In years. A unit that would make the follow-up longer than this is not the column's."""
_MAX_OVERSHOOT = 3
_UNITS = TIME_UNITS[1:]
"""Hours must be stated, and are never guessed from the numbers."""
_ROUND_SPANS = (
    *("10 years", "5 years", "3 years", "2 years", "1 year", "6 months"),
    *("90 days", "60 days", "30 days", "28 days", "14 days", "7 days", "3 days", "24 hours"),
)
_SPAN = re.compile(r"\s*(\d+(?:\.\d*)?|\.\d+)[\s-]*(\D*?)\s*")


def _parsed(span: float | str) -> tuple[float, str]:
    """A horizon's number, and its unit if it has one."""
    found = _SPAN.fullmatch(span) if isinstance(span, str) else None
    length, unit = (float(found[1]), found[2]) if found else (np.nan if isinstance(span, str) else span, "")
    if not 0 < length < np.inf or (unit and conversion(unit, "days") is None):
        raise InputError(f"The time span “{span}” must be a number above zero, such as 30, “30 days” or “5 years”.")
    return length, unit


def horizon_of(outcome: Outcome, span: float | str) -> Horizon:
    """A typed span in the unit of the outcome's follow-up."""
    length, unit = _parsed(span)
    factor = conversion(unit, outcome.time_unit) if unit else 1.0
    if factor is None:
        raise InputError(f"The unit of “{outcome.follow_up}” is not known, so give the time span as a plain number.")
    return Horizon(significant(length * factor, 10), outcome.span_words(span))


def horizons_of(outcome: Outcome) -> tuple[Horizon, ...]:
    """All the outcome's horizons, the main one first."""
    return tuple(horizon_of(outcome, span) for span in outcome.spans)


def times_of(outcome: Outcome, follow_up: Column, start: Column | None) -> Floats:
    """Each patient's follow-up, in the outcome's unit."""
    times, unit = (follow_up.values, follow_up.unit) if start is None else (follow_up.days - start.days, "days")
    factor = conversion(unit, outcome.time_unit) if unit and outcome.time_unit else 1.0
    if factor is None:
        raise InputError(f"“{follow_up.name}” is in {unit}, which cannot be turned into {outcome.time_unit}.")
    return times if factor == 1 else (times * factor).round(9)


def with_follow_up(outcome: Outcome, follow_up: Column, start: Column | None) -> Outcome:
    """The definition with its columns checked, and the unit of its times settled."""
    for column in filter(None, (follow_up, start)):
        column.refuse_doubt()
        if column.kind == "date" and start is None:
            raise OpenQuestion(f"“{column.name}” holds dates. Which column says when follow-up began?", "start")
        # Beside a start, numbers such as 45123 can only be a spreadsheet's numbers for days.
        dated = np.array_equal(np.isnan(column.days), np.isnan(column.values))
        if not (dated if start else column.kind == "number") or column.name == outcome.column:
            raise InputError(
                f"“{column.name}” cannot be the follow-up: that is a column of its own, of days or years, "
                "or else two columns of dates."
            )
    if len(outcome.spans) > MAX_HORIZONS:
        raise InputError(f"A card has room for {MAX_HORIZONS} time spans, not {len(outcome.spans)}. Drop some.")
    spans = tuple(" ".join(str(each).split()) if _parsed(each)[1] else _parsed(each)[0] for each in outcome.spans)
    unit = outcome.time_unit or ("days" if start else follow_up.unit or _unit_of(follow_up, spans))
    outcome = replace(outcome, within=spans, time_unit=unit, follow_up=follow_up.name)
    if len({each.length for each in horizons_of(outcome)}) < len(spans):
        raise InputError("Two of the time spans are the same. Give each once.")
    outcome = replace(outcome, follow_up_reading=follow_up.reading)
    return replace(outcome, start=start.name, start_reading=start.reading) if start else outcome


def unit_in_name(name: str) -> str:
    """The unit of a follow-up column such as "os_months", or nothing."""
    words = re.findall(r"[A-Z]?[^\W\d_A-Z]{3,}|[A-Z]{3,}", name)
    return next((unit for unit in TIME_UNITS for word in words if conversion(word, unit) == 1), "")


def _unit_of(follow_up: Column, spans: tuple[float | str, ...]) -> str:
    """The unit of a column that states none: from its name, or else the only one in which the spans make sense."""
    if named := unit_in_name(follow_up.name):
        return named
    typed = [(length, unit) for length, unit in map(_parsed, spans) if unit]
    if not typed or not len(follow_up.ordered):
        return ""
    longest, own = follow_up.ordered[-1], typed[0][1]

    def fits(unit: str) -> bool:
        # A span may well overshoot the follow-up, and must then be refused, not met in a longer unit.
        reach = longest * (1 if unit == "weeks" else _MAX_OVERSHOOT)
        reached = all(length * (conversion(each, unit) or 0) <= reach for length, each in typed)
        return reached and longest * (conversion(unit, "years") or 0) <= MAX_STUDY_YEARS

    fitting = list(filter(fits, _UNITS))
    finer = [unit for unit in fitting if (conversion(unit, own) or 0) < 1]
    if fits(own) and not finer:
        return own
    if not fitting:  # The spans are beyond reach in any likely unit, as the refusal will say.
        return own if longest * (conversion(own, "years") or 0) <= MAX_STUDY_YEARS else _UNITS[0]
    if len(fitting) > 1:
        question = f"“{follow_up.name}” could be in {listing(fitting, 'or')}. Which is its unit?"
        raise OpenQuestion(question, "unit", follow_up.name)
    return fitting[0]


def round_span(outcome: Outcome, target: Timed) -> float | str:
    """The longest round horizon that a fair share of the patients reach, or else that enough of them do."""
    spans: list[float | str] = [*_ROUND_SPANS] if conversion(outcome.time_unit, "days") else []
    top = int(np.log10(max(target.times.max(), 1e-9)))
    spans += [round(lead * 10.0**power, 12) for power in range(top, top - 4, -1) for lead in (5, 3, 2, 1)]
    for min_reaching, min_followed in ((max(2 * MIN_REACHING, len(target.times) / 10), 0.3), (MIN_REACHING, 0.1)):
        for span in spans:
            reaching, followed = target.reach(horizon_of(outcome, span).length)
            if reaching >= min_reaching and followed >= min_followed:
                return span
    raise InputError(f"Fewer than {MIN_REACHING} patients have any follow-up in “{outcome.follow_up}”. Check it.")


def check_reach(outcome: Outcome, target: Target) -> None:
    """Refuse any horizon that too few patients are followed up to."""
    if not isinstance(target, Timed):
        return
    for horizon in target.horizons:
        reaching, followed = target.reach(horizon.length)
        if followed < _MIN_FOLLOWED or (reaching < MIN_REACHING and followed < 0.9):
            longest = f"{number(significant(target.times.max(), 4))} {outcome.time_unit}".strip()
            raise InputError(
                f"Too few patients are followed for {horizon.label} to give a risk by then: "
                f"{count(reaching, 'patient')} ({percent(reaching / len(target.times))}). The longest follow-up is "
                f"{longest}. Choose a shorter time span, or check the unit of “{outcome.follow_up}”."
            )
