"""How well totals rank patients, judged by a smooth model's risks."""

import numpy as np

from solvers.arrays import Floats


def expected_auc(totals: Floats, risks: Floats) -> float:
    """The AUC of the totals if each patient had the event with the given risk."""
    places = np.unique(totals, return_inverse=True)[1]
    return float(auc_of(np.bincount(places, risks).astype(float), np.bincount(places, 1 - risks).astype(float)))


def auc_of(cases: Floats, controls: Floats) -> Floats:
    """The AUC from the cases and controls at each total, rising along the last axis. A tie counts as a half."""
    below = controls.cumsum(axis=-1)
    return np.asarray((cases * (below - controls / 2)).sum(axis=-1) / (cases.sum(axis=-1) * below[..., -1]))
