"""Problems whose totals all lie on one grid, as when columns count whole steps and the levels are whole or halves."""

import math
from dataclasses import dataclass

import numpy as np

from solvers.arrays import Floats, Integers
from solvers.discrete.problem import SvmProblem

# Halves, thirds, eighths and numbers of up to four decimals are all whole multiples of one part in this many.
PARTS = 720_000


@dataclass(frozen=True)
class Lattice:
    """Columns from their least value, and levels, as whole numbers whose products count units of `spacing`.

    An event and a non-event can both clear the margin only if their totals are at least `gap` units apart.
    """

    rows: Integers
    levels: tuple[Integers, ...]
    spacing: float
    gap: int


def lattice_of(problem: SvmProblem) -> Lattice | None:
    """The problem in whole numbers, or None if its totals lie on no grid."""
    rows, table = _in_parts(problem.rows), _in_parts(problem.level_table)
    if rows is None or table is None:
        return None
    rows -= rows.min(axis=0)
    row_unit, level_unit = (int(np.gcd.reduce(values, axis=None)) or PARTS for values in (rows, table))
    spacing = row_unit * level_unit / PARTS**2
    if spacing < 100 * problem.tolerance:
        return None
    levels = tuple(row[: len(each)] // level_unit for row, each in zip(table, problem.levels, strict=True))
    gap = max(1, math.ceil(2 * (problem.margin - problem.tolerance) / spacing))
    return Lattice(rows // row_unit, levels, spacing, gap)


def _in_parts(values: Floats) -> Integers | None:
    parts = np.rint(values * PARTS)
    if np.abs(parts).max() > 2**52 or (np.abs(parts / PARTS - values) > 1e-15 * np.abs(values)).any():
        return None
    return parts.astype(np.intp)
