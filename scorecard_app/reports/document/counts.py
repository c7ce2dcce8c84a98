"""Counts of patients as printed, with the small ones suppressed on request."""

from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np

SMALL = 5
SUPPRESSED = f"<{SMALL}", "*"
"""What stands for a small count, and for one that would give a small count away."""
SUPPRESSION_NOTE = f"Counts from 1 to {SMALL - 1} are given as <{SMALL}, and * hides one that would reveal them."


class Tally(Protocol):
    """A group of patients, of whom some had the event."""

    @property
    def patients(self) -> int: ...

    @property
    def events(self) -> int: ...


def count_cells(counts: Sequence[Sequence[int]], suppress: bool, starts: Sequence[int] = ()) -> list[list[str]]:
    """Each row's counts as text, and last its total. The totals of the columns are taken to be known.

    No suppressed count is left alone in its row or column, where a subtraction would give it. Nor is it in a
    block of rows whose totals are given elsewhere; such blocks begin at the rows `starts`.
    """
    cells = np.array([[*row, sum(row)] for row in counts], dtype=np.int64)
    hidden = (small := (cells > 0) & (cells < SMALL) & suppress).copy()
    blocks = zip(np.split(cells, starts), np.split(hidden, starts), strict=True)
    sums = [pair for values, flags in (*blocks, (cells, hidden)) for pair in zip(values.T, flags.T, strict=True)]
    while hidden.any():
        before = hidden.sum()
        for values, flags in (*zip(cells, hidden, strict=True), *sums):
            if flags.sum() == 1 and len(others := np.flatnonzero(~flags & (values > 0))):
                flags[others[values[others].argmin()]] = True
        if hidden.sum() == before:
            break
    return [
        [SUPPRESSED[not tiny] if gone else f"{value:,}" for value, tiny, gone in zip(*row, strict=True)]
        for row in zip(cells.tolist(), small, hidden, strict=True)
    ]


def event_cells(groups: Iterable[Tally | None], suppress: bool, starts: Sequence[int] = ()) -> list[list[str]]:
    """`count_cells` for each group's events, its other patients and all its patients. An absent group has none."""
    counts = [(each.events, each.patients - each.events) if each else (0, 0) for each in groups]
    return count_cells(counts, suppress, starts) if counts else []


def count_text(count: int, suppress: bool) -> str:
    """One count that belongs to no sum."""
    return SUPPRESSED[0] if suppress and 0 < count < SMALL else f"{count:,}"


def suppression_note(rows: Sequence[Sequence[str]]) -> str:
    """The sentence for a table in which something was suppressed, or else nothing."""
    return SUPPRESSION_NOTE if any(word in SUPPRESSED for row in rows for cell in row for word in cell.split()) else ""
