"""Numbers and lists as a clinician reads them, the same on screen and on paper, in any locale."""

import re
from collections.abc import Iterable
from decimal import Decimal

from solvers.control import Progress, relative_gap


def number(value: float) -> str:
    """The value in full, without an exponent or trailing zeros, and with a true minus sign."""
    return format(Decimal(repr(float(value) + 0.0)).normalize(), "f").replace("-", "−")


def significant(value: float, digits: int = 12) -> float:
    """The value rounded to so many significant digits. Twelve remove only the noise of arithmetic."""
    return float(f"{value:.{digits}g}")


def number_range(*ends: float) -> str:
    """Such as "2 to 5", or "2" where both ends are that."""
    return " to ".join(dict.fromkeys(map(number, ends)))


def xml_text(text: str) -> str:
    """The text with a space for each character that a Word or Excel file cannot hold."""
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", " ", text)


def legible(name: str) -> str:
    """A file's name that can be saved and printed, although the system gave it bytes that are not UTF-8."""
    return name.encode(errors="surrogateescape").decode(errors="replace")


def percent(share: float, decimals: int = 0) -> str:
    """An observed share. It reads 0% or 100% only when it is exactly that."""
    step = 10.0**-decimals
    if 0 < 100 * share < step:
        return f"<{step:.{decimals}f}%"
    if 100 - step < 100 * share < 100:
        return f">{100 - step:.{decimals}f}%"
    return f"{100 * share:.{decimals}f}%"


def risk_percent(risk: float) -> str:
    """A predicted risk, which never reads 0% or 100%."""
    return percent(min(max(risk, 1e-9), 1 - 1e-9), 1 if risk < 0.0995 else 0)


def count(amount: int, noun: str, plural: str = "") -> str:
    """Such as "1 patient" or "1,204 patients"."""
    return f"{amount:,} {noun if amount == 1 else plural or noun + 's'}"


def listing(words: Iterable[str], last: str = "and") -> str:
    """Such as "Age, Lactate and Smoker"."""
    *head, tail = list(words) or [""]
    return f"{', '.join(head)} {last} {tail}" if head else tail


def progress_words(progress: Progress) -> str:
    """Such as "Checking, 12 of 25" or "Branch and cut, 4 s, gap 3.1%"."""
    stage = progress.stage[:1].upper() + progress.stage[1:]
    if progress.total:
        return f"{stage}, {progress.done:,} of {progress.total:,}"
    gap = relative_gap(progress.objective, progress.bound)
    return stage + f", {progress.seconds:.0f} s" * (progress.seconds >= 1) + (f", gap {percent(gap, 1)}" if gap else "")


def sample_size(rows: int, n_patients: int | None) -> str:
    """Such as "240 patients", or "525 rows of 240 patients" where some have several."""
    return f"{rows:,} rows of {count(n_patients, 'patient')}" if n_patients else count(rows, "patient")
