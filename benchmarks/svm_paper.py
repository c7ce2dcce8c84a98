"""The data, splits and published figures of Jarray and Boughorbel's experiments."""

import os
import time

import numpy as np

from benchmarks.folders import data_folder

FIVE, THREE = (-2, -1, 0, 1, 2), (-1, 0, 1)
GENERATED = "linear-separable"

# Tables 1 and 2: mean test accuracy in per cent of the L1-norm SVM, SVM-DISC and DILSVM.
PUBLISHED = {
    FIVE: {
        "abalone": (78.60, 77.85, 77.99),
        "breast-cancer": (96.64, 95.11, 92.77),
        "calhous": (84.15, 82.66, 81.04),
        "car": (94.36, 85.71, 66.61),
        "cod-rna": (94.67, 88.50, 70.17),
        "german": (77.45, 66.75, 69.00),
        "nursery": (98.83, 97.64, 97.48),
        "spam": (92.91, 87.53, 83.78),
        "splice": (67.74, 67.74, 67.74),
        "thyroid": (98.07, 94.03, 93.19),
        GENERATED: (84.15, 85.25, 85.15),
    },
    THREE: {
        "abalone": (79.40, 74.36, 67.06),
        "breast-cancer": (97.30, 93.50, 91.68),
        "calhous": (84.24, 82.42, 81.34),
        "car": (94.61, 86.83, 84.04),
        "cod-rna": (95.00, 87.00, 86.17),
        "german": (76.20, 70.30, 70.10),
        "nursery": (98.71, 98.00, 95.78),
        "spam": (92.55, 85.59, 85.48),
        "splice": (67.39, 67.39, 67.39),
        "thyroid": (98.18, 93.46, 96.18),
        GENERATED: (84.40, 85.80, 85.50),
    },
}
REAL = [name for name in PUBLISHED[FIVE] if name != GENERATED]


def load(name):
    """A set's columns and classes. The generated one has the paper's size and scikit-learn's Madelon-like model."""
    if name == GENERATED:
        from sklearn.datasets import make_classification

        return make_classification(n_samples=1000, n_features=20, random_state=0)
    table = np.loadtxt(data_folder("svm_disc") / f"{name}.csv", delimiter=",", skiprows=1)
    return table[:, :-1], table[:, -1].astype(int)


def split(X, y, seed):
    """A random 60/40 split, standardised by the training part: training X and y, then test X and y."""
    train, test = np.split(np.random.default_rng(seed).permutation(len(y)), [round(0.6 * len(y))])
    spread = np.where(np.ptp(X[train], axis=0) > 0, X[train].std(axis=0), 1.0)
    X = (X - X[train].mean(axis=0)) / spread
    return X[train], y[train], X[test], y[test]


def accuracy(model, X, y):
    return 100 * np.mean((X @ model.weights + model.intercept > 0) == y)


def cpu_seconds():
    """CPU time of this process and of its finished children. Windows does not count the children."""
    return time.process_time() + sum(os.times()[2:4])


def geometric_mean(values):
    return float(np.exp(np.log(values).mean()))


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))
