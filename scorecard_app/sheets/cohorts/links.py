"""Gathering the rows that are linked as one patient's."""

import numpy as np

from solvers.arrays import Integers


def first_linked(rows: Integers, others: Integers, size: int) -> Integers:
    """For each of `size` rows, the first that it is linked to, directly or through others.

    Each of `rows` is linked to the row at the same place in `others`.
    """
    labels, before = np.arange(size), np.zeros(0, dtype=np.intp)
    while not np.array_equal(labels, before):
        before = labels.copy()
        np.minimum.at(labels, rows, before[others])
        np.minimum.at(labels, others, before[rows])
        labels = labels[labels]
    return labels
