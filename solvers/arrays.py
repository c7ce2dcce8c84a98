"""The array types that every solver shares, and the check of a two-class problem."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Flags = NDArray[np.bool_]


def checked_problem(X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None) -> tuple[Floats, Flags, Floats]:
    """Return the rows, their classes and their weights, or raise ValueError with what is wrong."""
    rows = np.asarray(X, dtype=np.float64)
    classes = np.asarray(y)
    if rows.ndim != 2 or 0 in rows.shape:
        raise ValueError(f"X must be a table with at least one row and one column, but has shape {rows.shape}.")
    if classes.shape != (len(rows),):
        raise ValueError(f"y must hold one value for each of the {len(rows)} rows of X, but has shape {classes.shape}.")
    if not np.isfinite(rows).all():
        raise ValueError("X holds missing or infinite values. Fill them in or leave those rows out.")
    if not np.isin(classes, (0, 1)).all():
        raise ValueError("y must hold only 0 and 1.")
    weights = np.ones(len(rows)) if sample_weight is None else np.asarray(sample_weight, dtype=np.float64)
    if weights.shape != (len(rows),) or not np.isfinite(weights).all() or (weights < 0).any():
        raise ValueError("sample_weight must hold one finite number, zero or more, for each row of X.")
    events = classes.astype(bool)
    if not (weights[events].any() and weights[~events].any()):
        raise ValueError("y must hold both classes, each with some weight.")
    return rows, events, weights
