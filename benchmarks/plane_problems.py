"""The problems of the plane benchmarks: the paper's six tables, and generators after its Appendix A."""

from statistics import NormalDist

import numpy as np

from benchmarks.folders import data_folder
from solvers.arrays import Flags, Floats

TABLES = ("cancer", "pima", "echocardiogram", "glass", "housing", "hepatitis")
FIT = 0.89


def to_unit_range(X: Floats) -> Floats:
    """Scale each column to [0, 1], as the paper does."""
    return (X - X.min(axis=0)) / np.ptp(X, axis=0)


def published_table(name: str) -> tuple[Floats, Flags]:
    """One of the paper's six tables."""
    values = np.loadtxt(data_folder("planes") / f"{name}.csv", delimiter=",", skiprows=1)
    return to_unit_range(values[:, :-1]), values[:, -1] == 1


def ndc(rows: int, columns: int, seed: int) -> tuple[Floats, Flags]:
    """Normally distributed clusters, as many as columns, with random covariances and classes set by a random plane.

    The spread is set so that the best planes fit about 90% of the points, as in the paper's series.
    """
    rng = np.random.default_rng([seed, rows, columns])
    centres = rng.uniform(-1, 1, (columns, columns))
    heights = centres @ rng.normal(size=columns)
    classes = heights > np.median(heights)
    cluster = rng.choice(columns, rows, p=rng.dirichlet(np.full(columns, 4.0)))
    X = centres[cluster]
    for number in range(columns):
        shape = rng.normal(size=(columns, columns)) * 0.45 / np.sqrt(columns)
        X[cluster == number] += rng.normal(size=((cluster == number).sum(), columns)) @ shape
    return to_unit_range(X), classes[cluster]


def sym(rows: int, columns: int, seed: int) -> tuple[Floats, Flags]:
    """Two equal clouds of independent normal columns, apart along the diagonal so that a plane fits about 89%."""
    rng = np.random.default_rng([seed, rows, columns])
    events = np.arange(rows) % 2 == 1
    shift = 2 * NormalDist().inv_cdf(FIT) / np.sqrt(columns)
    return to_unit_range(rng.normal(size=(rows, columns)) + shift * events[:, None]), events


def overlapping(rows: int, columns: int, seed: int, correlation: float = 0.25) -> tuple[Floats, Flags]:
    """Normal columns, mixed by `correlation`, and a noisy logistic outcome that a plane fits about 72%.

    The loss is then nearly the same in many directions, which is the hard case for a proof.
    """
    rng = np.random.default_rng([seed, rows, columns])
    X = rng.normal(size=(rows, columns)) @ (np.eye(columns) + correlation * rng.normal(size=(columns, columns)))
    risks = X @ rng.normal(size=columns)
    return to_unit_range(X), 1.2 * risks / risks.std() + rng.logistic(size=rows) > 0.5
