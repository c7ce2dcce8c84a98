"""Columns that must not be predictors, and why."""

from scorecard_app.sheets.cells import names
from scorecard_app.sheets.cohorts.reasons import Reason
from scorecard_app.sheets.columns import suspects
from scorecard_app.sheets.columns.categories import MAX_CATEGORIES
from scorecard_app.sheets.columns.column import Column
from scorecard_app.sheets.columns.computed import holds_pairs
from scorecard_app.sheets.formats.repeating import FORM_COLUMNS


def unusable(column: Column) -> Reason | None:
    """Why the column cannot be a predictor, even if the user asks. None if it can."""
    if names.added_by_scoring(column.name):
        return Reason.SCORED
    if not len(column.levels):
        return Reason.EMPTY
    if column.kind == "date":
        return Reason.DATES
    if len(column.levels) == 1:
        return Reason.CONSTANT
    middle = len(column.levels) // 2
    if column.kind == "number" and not 1e-100 < abs(column.levels[middle - 1 : middle + 1]).max() < 1e100:
        return Reason.MAGNITUDE
    if holds_pairs(column):
        return Reason.PAIRS
    if column.kind == "text":
        if _means("personal", column):
            return Reason.PERSONAL
        return Reason.IDENTIFIER if is_identifier(column) else Reason.FREE_TEXT
    return None


def unsuitable(column: Column) -> Reason | None:
    """Why the column is left out unless the user puts it back, whatever the outcome. None if it is not."""
    levels = column.levels
    if is_identifier(column):
        return Reason.IDENTIFIER
    if suspects.is_form_status(column) or column.header in (*FORM_COLUMNS, "redcap_repeat_instance"):
        return Reason.FORM_STATUS
    if column.kind == "number":
        # Excel's day numbers from 1910 to 2064, or dates written as 20240131.
        dated = 3_650 < levels[0] <= levels[-1] < 60_000 or 19e6 < levels[0] <= levels[-1] < 21e6
        recent = len(levels) >= 20 and 36_526 <= levels[0] <= levels[-1] < min(levels[0] + 7_500, 55_000)
        if (dated and _means("date", column)) or (recent and (levels % 1 == 0).all()):
            return Reason.DATES
        if _is_later(column):
            return Reason.LATER
        return Reason.TWO_UNITS if suspects.two_scales(column) else None
    if _means("personal", column):
        return Reason.PERSONAL
    if _means("remark", column):
        return Reason.FREE_TEXT
    if _is_later(column):
        return Reason.LATER
    return Reason.TOO_MANY if len(levels) > MAX_CATEGORIES else None


def _means(meaning: str, column: Column) -> bool:
    return names.means(meaning, column.name, column.label)


def _is_later(column: Column) -> bool:
    """A follow-up time or length of stay by its name, or a span that was computed up to a discharge or death."""
    if (formula := column.reading.source) and formula.function in ("days", "years"):
        end = formula.columns[1]
        if (names.means("ending", end) or names.means("later", end)) and not names.means("earlier", end):
            return True
    return len(column.levels) > 2 and _means("later", column) and not _means("earlier", column)


def is_identifier(column: Column) -> bool:
    """By its name and many different values, or by values that only a numbering would give."""
    known, different = len(column.ordered), len(column.levels)
    if column.kind == "date" or different < 2:
        return False
    if (different > 20 or 2 * different > known) and _means("identifier", column):
        return column.kind != "number" or bool((column.levels % 1 == 0).all())
    if different < 0.9 * known:
        return False
    if column.kind == "number":
        low, high = column.levels[0], column.levels[-1]
        counted = known >= 20 and different == known and high - low < (1.05 if known < 50 else 2) * known
        coded = known >= 30 and low >= 1_000_000 and high < 10 * low and len(str(int(low))) == len(str(int(high)))
        coded = coded and not (column.levels % 10 == 0).all()
        return bool((counted or coded) and low >= 0 and (column.levels % 1 == 0).all())
    sample = [column.labels[int(level)] for level in column.levels[:: max(different // 50, 1)]]
    return column.kind == "text" and all(label.count(" ") < 3 and any(map(str.isdigit, label)) for label in sample)
