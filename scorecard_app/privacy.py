"""What cards, reports and studies may say of patients' values."""

import numpy as np

from solvers.arrays import Floats, Integers

MIN_PATIENTS = 5
"""No value is named that fewer patients hold, and no number lies beyond all but fewer."""


def holders(places: Floats | Integers, patient_ids: Integers | None, size: int = 0) -> Integers:
    """How many patients have each place among a column's categories. A missing one is NaN or −1."""
    codes = np.nan_to_num(places, nan=-1).astype(np.intp)
    if patient_ids is not None:
        codes = np.unique((codes + 1) * (rows := int(patient_ids.max()) + 1) + patient_ids) // rows - 1
    return np.bincount(codes[codes >= 0], minlength=size)
