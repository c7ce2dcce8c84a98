"""The tables of Audet, Hansen, Karam, Ng and Perron (2004), beside the paper's own figures.

python -m benchmarks.plane_paper [--instances N] [--limit SECONDS] [--series 1 2 3 4 5 6]
"""

import argparse
import time

import numpy as np

from benchmarks.plane_problems import TABLES, ndc, published_table, sym
from solvers import separating_plane
from solvers.arrays import Flags, Floats
from solvers.plane.solve import Plane

NORMS = ("l1", "l2", "linf")
# Objective, fit in percent, and seconds without and with the heuristic, in the order of TABLES.
REAL_TABLES = {
    "linf": [
        (0.78030, 97.51, 1.1, 1.06),
        (5.32226, 76.04, 8.1, 7.72),
        (0.58059, 77.42, 0.1, 0.09),
        (0.01209, 95.79, 0.4, 0.42),
        (0.65243, 88.14, 30.4, 29.05),
        (0.40146, 90.00, 65.7, 63.53),
    ],
    "l2": [
        (2.06696, 97.07, 156.2, 57.0),
        (12.24314, 75.39, 611.6, 211.2),
        (1.20730, 75.68, 4.6, 1.3),
        (0.03114, 95.33, 4.5, 1.4),
        (0.89714, 84.39, 550.2, 30.4),
        (0.87113, 88.00, 14181.3, 50.7),
    ],
}
BY_COLUMNS = [(2000, columns) for columns in range(4, 14)]
BY_ROWS = [(rows, 6) for rows in range(2000, 20_001, 2000)]
# The paper's seconds with its heuristic. Table 5 has no unit, and is read as hours: 0.49 s cannot follow 1,214 s.
SERIES = {
    1: ("linf", ndc, BY_COLUMNS, [0.337, 0.683, 1.77, 4.487, 14.671, 33.378, 66.469, 281.062, 423.858, 1213.909]),
    2: ("linf", ndc, BY_ROWS, [1.7, 7.8, 23.3, 37.3, 73.6, 114.0, 168.8, 160.4, 234.8, 202.8]),
    3: ("l2", ndc, BY_COLUMNS, [6.3, 17.4, 38.1, 95.6, 223.1, 680.1, 1728.4, 17491.7, 18970.8, 60818.1]),
    4: ("l2", ndc, BY_ROWS, [38.2, 210.6, 726.1, 947.1, 1950.2, 2131.5, 3877.6, 3143.3, 5700.6, 3508.1]),
    5: ("linf", sym, [(2000, n) for n in (14, 16, 18, 20)], [3600 * hours for hours in (0.49, 2.54, 13.82, 60.17)]),
    6: (
        "linf",
        sym,
        [(rows, 6) for rows in range(10_000, 100_001, 10_000)],
        [96.7, 461.4, 1197.7, 2326.4, 3428.2, 5050.1, 7495.1, 10639.1, 11650.6, 14020.3],
    ),
}


def rightly_placed(X: Floats, y: Flags, plane: Plane) -> Flags:
    """As in the paper, a point on the plane counts as right."""
    return np.where(y, 1, -1) * (X @ plane.weights - plane.threshold) >= -1e-9


def with_and_without(X: Floats, y: Flags, norm: str, limit: float) -> tuple[Plane, float, float, bool]:
    """The plane, the CPU seconds without and with the search, and whether both runs proved their planes."""
    planes, seconds = [], []
    for heuristic in (False, True):
        start = time.process_time()
        planes.append(separating_plane(X, y, norm, time_limit=limit, heuristic=heuristic, threads=1))
        seconds.append(time.process_time() - start)
    if max(plane.bound for plane in planes) > min(plane.objective for plane in planes) * (1 + 1e-9) + 1e-12:
        raise SystemExit(f"One run's bound is above the other's plane: {planes}")
    return planes[1], seconds[0], seconds[1], all(plane.proven for plane in planes)


def real_tables(limit: float) -> None:
    for number, (norm, published) in enumerate(REAL_TABLES.items(), 7):
        print(f"\nTable {number}, {norm}: here (paper)")
        for name, (objective, fit, slow, fast) in zip(TABLES, published, strict=True):
            X, y = published_table(name)
            plane, without, with_search, proven = with_and_without(X, y, norm, limit)
            print(
                f"  {name:15} objective {plane.objective:8.5f} ({objective:8.5f})"
                f"  fit {100 * rightly_placed(X, y, plane).mean():.2f}% ({fit:.2f}%)  on the plane {plane.on_plane:3}"
                f"  seconds without the search {without:.3f} ({slow}), with it {with_search:.3f} ({fast})"
                f"{'' if proven else '  NOT PROVEN'}"
            )


def cross_validation(limit: float) -> None:
    print("\nFigures 2 and 3: full-set fit / 10-fold accuracy, in percent. The paper gives them as charts only.")
    for name in TABLES:
        X, y = published_table(name)
        folds = np.random.default_rng(0).permutation(len(y)) % 10
        cells = []
        for norm in NORMS:
            right = np.empty(len(y), bool)
            for fold in range(10):
                held = folds == fold
                plane = separating_plane(X[~held], y[~held], norm, time_limit=limit, threads=1)
                right[held] = rightly_placed(X[held], y[held], plane)
            fit = rightly_placed(X, y, separating_plane(X, y, norm, time_limit=limit, threads=1)).mean()
            cells.append(f"{norm} {100 * fit:.1f} / {100 * right.mean():.1f}")
        print(f"  {name:15} {'   '.join(cells)}")


def series(number: int, instances: int, limit: float) -> None:
    norm, generator, sizes, published = SERIES[number]
    count = instances if generator is ndc else 1  # The paper has one Sym problem of each size.
    print(f"\nTable {number}, {norm}, {generator.__name__}: means of {count}")
    for (rows, columns), paper in zip(sizes, published, strict=True):
        figures = []
        for seed in range(100, 100 + count):
            X, y = generator(rows, columns, seed)
            plane, *timings = with_and_without(X, y, norm, limit)
            figures.append([plane.objective, rightly_placed(X, y, plane).mean(), *timings])
        objective, fit, without, with_search, proven = np.mean(figures, axis=0)
        print(
            f"  {rows:7,} × {columns:2}  objective {objective:9.5f}  fit {100 * fit:.2f}%"
            f"  seconds without the search {without:7.3f}, with it {with_search:7.3f} (paper {paper:,.1f})"
            f"  proven {proven:.0%}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--instances", type=int, default=10, help="NDC problems of each size")
    parser.add_argument("--limit", type=float, default=900, help="seconds for each run")
    parser.add_argument("--series", type=int, nargs="*", choices=SERIES, default=list(SERIES))
    options = parser.parse_args()
    separating_plane(*sym(100, 2, 0))  # Keeps imports out of the first timing.
    for number in options.series:
        series(number, options.instances, options.limit)
    real_tables(options.limit)
    cross_validation(options.limit)


if __name__ == "__main__":
    main()
