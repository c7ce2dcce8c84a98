"""What cards, reports and studies may say of patients' values."""

import numpy as np

from solvers.arrays import Floats

MIN_PATIENTS = 5
"""No value is named that fewer patients hold, and no number lies beyond all but fewer."""


def usual_range(values: Floats) -> tuple[float, float] | None:
    """A range in round numbers that holds nearly all the known values, and shows no extreme one."""
    known = values[np.isfinite(values)]
    if len(known) < 2 * MIN_PATIENTS:
        return None
    edge = max(len(known) // 200, MIN_PATIENTS - 1)
    low, high = np.partition(known, [edge, -1 - edge])[[edge, -1 - edge]]
    return float(f"{low:.2g}"), float(f"{high:.2g}")
