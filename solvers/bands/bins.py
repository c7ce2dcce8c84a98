"""A column as a few bins, called cells, between which a card may cut."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from solvers.arrays import Floats, Integers
from solvers.bands.basis import Feature
from solvers.bands.rounding import lowered, round_cuts

_RARE = 5
_MAX_CATEGORIES = 40


@dataclass(frozen=True, eq=False)
class Bins:
    """Each patient's cell. A missing value has the median's or the commonest, or an extra last one if it scores."""

    cells: Integers
    counts: Integers
    """The patients with a known value in each cell."""
    cuts: Floats
    """For a number, the cut-offs between the cells."""
    places: Integers
    """For a category, the cell of each code."""
    awkward: Floats
    """How far from round the cut-off below each cell is, from 0 to 1."""
    ordered: bool
    missing_cell: bool

    @property
    def size(self) -> int:
        """The number of cells, with the one for missing values."""
        return len(self.counts) + self.missing_cell

    def can_score(self, min_patients: int) -> bool:
        """Whether the patients can be split into two bands of at least `min_patients`."""
        below = np.cumsum(self.counts if self.ordered else np.sort(self.counts))
        return self.missing_cell or bool(((below >= min_patients) & (below <= below[-1] - min_patients)).any())


def bins_for(
    column: Feature,
    min_patients: int,
    *,
    cuts: Sequence[float] | None = None,
    limits: tuple[float, float] = (-math.inf, math.inf),
) -> Bins:
    """The cells of a category, or of a number between round cut-offs or the given `cuts`."""
    missing = np.isnan(column.values)
    known = column.values[~missing]
    missing_cell = column.score_gaps and min_patients <= len(known) <= len(missing) - min_patients
    edges, places = np.empty(0), np.empty(0, dtype=np.intp)
    if column.categories:
        sizes = np.bincount(known.astype(np.intp), minlength=column.categories)
        places = _category_cells(sizes, column.graded, min(_RARE, min_patients))
        counts = np.bincount(places, sizes).astype(np.intp)
        cells = places[np.where(missing, 0, column.values).astype(np.intp)]
        usual, awkward = int(places[sizes.argmax()]), np.zeros(len(counts))
    else:
        known.sort()
        if cuts is None:
            edges, steps = round_cuts(known, min_patients, limits)
            awkward = _awkwardness(steps, known)
        else:
            edges = np.unique(np.array(cuts, dtype=np.float64))
            awkward = np.zeros(len(edges) + 1)
        bounds = lowered(edges)
        below = np.concatenate([[0], known.searchsorted(bounds), [len(known)]])
        counts = below[1:] - below[:-1]
        small = np.zeros(len(missing), dtype=np.uint8)
        for bound in bounds.tolist():
            small += (column.values >= bound).view(np.uint8)
        cells = small.astype(np.intp)
        usual = int(below[1:].searchsorted((len(known) - 1) // 2, side="right"))
    cells[missing] = len(counts) if missing_cell else usual
    return Bins(cells, counts, edges, places, awkward, column.graded or not column.categories, missing_cell)


def fixed_bins(points: Floats) -> tuple[Bins, Floats]:
    """The bins of an item whose points are already settled, and the points of its cells."""
    table, cells, counts = np.unique(points, return_inverse=True, return_counts=True)
    return Bins(cells, counts, np.empty(0), np.empty(0, dtype=np.intp), np.zeros(len(table)), True, False), table


def _category_cells(sizes: Integers, graded: bool, rare: int) -> Integers:
    """A rare category scores as the commonest one, and a grade that nobody has as the grade below."""
    if graded:
        return np.asarray(np.maximum(np.cumsum(sizes > 0) - 1, 0))
    by_size = np.argsort(-sizes, kind="stable")
    kept = np.sort(by_size[: min(max(np.count_nonzero(sizes >= rare), 1), _MAX_CATEGORIES)])
    places = np.full(len(sizes), kept.searchsorted(by_size[0]))
    places[kept] = np.arange(len(kept))
    return places


def _awkwardness(steps: Floats, known: Floats) -> Floats:
    """0 for a multiple of a step of half the central 80% of the values or more, and 1 for a fiftieth or less."""
    if not len(steps):
        return np.zeros(1)
    width = known[-1 - len(known) // 10] - known[len(known) // 10] or known[-1] - known[0]
    fineness = np.log(np.clip(steps / width, 0.02, 0.5) / 0.5) / math.log(0.04)
    return np.concatenate([[0], fineness])
