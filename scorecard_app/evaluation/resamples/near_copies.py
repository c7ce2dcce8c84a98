"""Rows that are one patient's, although no column says so and their values differ a little.

A card that has seen one such row has seen the others' outcome, so they must stay on one side of every fold.
"""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorecard_app.sheets.cohort import Cohort, Predictor
from scorecard_app.sheets.cohorts.links import first_linked
from solvers.arrays import Floats, Integers

_FAR = 12
"""The neighbour of this rank is taken to be another patient."""
_PROBES, _MAX_ROWS, _MAX_COLUMNS = 500, 20_000, 60
"""A larger cohort has too many patients for a card to learn any by heart."""
_MIN_Z = 4.5
_NEGLIGIBLE = 0.05
"""So small a share of joined rows cannot flatter a card."""


def with_near_copies(cohort: Cohort) -> Cohort:
    """The cohort with such rows under one patient's number, if its outcomes show that there are any.

    Risk changes smoothly, so a row's nearest neighbour shares its outcome hardly more often than the twelfth nearest
    does. Where it does so far more often, rows are joined, the nearest first, for as long as that holds.
    """
    if cohort.patient_ids is not None or not 5 * _FAR <= len(cohort) <= _MAX_ROWS:
        return cohort
    used = cohort.predictors[:: len(cohort.predictors) // _MAX_COLUMNS + 1]
    points, outcomes = np.hstack([_coordinates(each) for each in used]).astype(np.float32), cohort.target.strata()
    rows = np.arange(len(cohort))
    probes = rows[:: len(rows) // _PROBES + 1]
    plain = points
    for _ in range(3):
        # A patient's height stays while their pulse varies, so columns count by how little near rows differ in them.
        nearest = _nearest(points, probes)[0][:, 0]
        varying = np.square(plain[probes] - plain[nearest]).mean(axis=0) / (2 * plain.var(axis=0) + 1e-9)
        points = plain / np.sqrt(varying + 0.02)
    neighbours, distances = _nearest(points, probes)
    # Where a row has many equals, the columns are too coarse to tell patients apart.
    differs = (outcomes[neighbours] != outcomes[probes, None])[distances[:, -1] > 2 * distances[:, 0] + 1e-3]
    if len(differs) < len(probes) / 10:
        return cohort
    near, far = differs[:, 0].mean(), differs[:, _FAR // 2 :].mean()
    chance = 1 - np.square(np.bincount(outcomes) / len(rows)).sum()
    if near > 0.6 * far or far < 0.6 * chance or (far - near) ** 2 * len(differs) < _MIN_Z**2 * far * (1 - far):
        return cohort
    neighbours, distances = _nearest(points, rows)
    # To join by each pair's own outcome would leave only the contrary neighbours to learn from, and bias the test.
    order = np.argsort(distances / (distances[:, -1:] + 1e-3), axis=None, kind="stable")
    first, second = order // _FAR, neighbours.ravel()[order]
    links = int(np.argmax(np.cumsum(far / 2 - (outcomes[first] != outcomes[second])))) + 1
    while np.bincount(numbers := first_linked(first[:links], second[:links], len(rows))).max() > 3 * _FAR:
        links = links * 9 // 10
    return dataclasses.replace(cohort, patient_ids=numbers) if (numbers != rows).mean() > _NEGLIGIBLE else cohort


def _coordinates(predictor: Predictor) -> Floats:
    """Ranks, or a category's indicators, scaled so that every column counts alike."""
    _, codes, sizes = np.unique(predictor.values, return_inverse=True, return_counts=True)
    if predictor.categories is not None:
        columns = (codes[:, None] == np.arange(len(sizes))).astype(np.float64)
    else:
        known = ~np.isnan(predictor.values)
        columns = np.where(known, (sizes.cumsum() - sizes / 2)[codes], known.sum() / 2)[:, None]
    # A rare yes would otherwise set its few patients far apart from all others, and so close to each other.
    spread = 0.5 if predictor.categories is not None or len(sizes) < 3 else len(codes) / 12**0.5
    columns = columns / np.ptp(columns).clip(min=1) if len(sizes) < 3 else columns
    return np.asarray((columns - columns.mean(axis=0)) / spread)


def _nearest(points: NDArray[np.floating[Any]], rows: Integers) -> tuple[Integers, Floats]:
    """For each of the rows, its nearest others and their squared distances, the nearest first."""
    squares, found, apart = np.square(points).sum(axis=1), [], []
    for block in np.array_split(rows, len(rows) * len(points) // 2_000_000 + 1):
        distances = squares[block, None] + squares - 2 * points[block] @ points.T
        distances[np.arange(len(block)), block] = np.inf
        nearest = np.argpartition(distances, _FAR, axis=1)[:, :_FAR]
        nearest = np.take_along_axis(nearest, np.take_along_axis(distances, nearest, 1).argsort(axis=1), 1)
        found.append(nearest)
        apart.append(np.take_along_axis(distances, nearest, 1))
    return np.vstack(found), np.vstack(apart).clip(min=0)
