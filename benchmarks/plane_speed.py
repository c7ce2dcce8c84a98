"""How fast planes are proven: against SCIP and CBC, on the paper's hardest sizes, and in the app's default set-up.

python -m benchmarks.plane_speed [peers] [small] [overlap] [hardest] [clinical] [--instances N] [--limit SECONDS]
"""

import argparse
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from benchmarks.folders import data_folder
from benchmarks.plane_peers import Timing, by_cbc, by_other_version, by_scip, by_this_solver
from benchmarks.plane_problems import TABLES, ndc, overlapping, published_table, sym
from solvers import separating_plane

CONTESTS = (("linf", "SCIP", by_scip, 30), ("linf", "CBC", by_cbc, 100), ("l2", "SCIP", by_scip, 15))
HARDEST = (
    ("linf", sym, 100_000, 6, 3),
    ("linf", sym, 100_000, 10, 60),
    ("linf", sym, 2_000, 20, 300),
    ("l2", ndc, 20_000, 6, 10),
    ("l2", ndc, 2_000, 10, 30),
    ("l2", ndc, 2_000, 13, 900),
)
CLEARANCE_POWERS = {"l1": 0.5, "l2": 0.0, "linf": -0.5}


def peers(options: argparse.Namespace) -> None:
    """Time to a proof, side by side. A peer that reaches the limit counts with the time it used."""
    problems = {name: published_table(name) for name in TABLES}
    problems |= {f"NDC 2,000 × 8, seed {seed}": ndc(2000, 8, seed) for seed in options.seeds}
    for norm, peer_name, by_peer, target in CONTESTS:
        print(f"\n{norm} against {peer_name}, CPU seconds")
        ratios, capped = [], 0
        for name, (X, y) in problems.items():
            ours = sorted((by_this_solver(X, y, norm, options.limit) for _ in range(3)), key=lambda run: run.seconds)[1]
            peer = by_peer(X, y, norm, options.limit)
            ratios.append(_compared(name, len(X), ours, peer_name, peer))
            capped += not peer.proven
        mean = statistics.geometric_mean(ratios)
        print(f"  Geometric mean: {'over ' if capped else ''}{mean:.0f} times (target {target}); {capped} runs capped")


def small(options: argparse.Namespace) -> None:
    """L∞ against SCIP on small problems, where the cost of each call counts most."""
    print("\nlinf against SCIP on small problems, CPU seconds")
    ratios = []
    for generator in (ndc, overlapping):
        for rows, columns in ((400, 5), (400, 8), (1000, 6), (2000, 5), (2000, 8)):
            X, y = generator(rows, columns, options.first_seed)
            runs = sorted((by_this_solver(X, y, "linf", options.limit) for _ in range(3)), key=lambda run: run.seconds)
            ratios.append(
                _compared(
                    f"{generator.__name__} {rows:,} × {columns}",
                    len(X),
                    runs[1],
                    "SCIP",
                    by_scip(X, y, "linf", options.limit),
                )
            )
    print(f"  Geometric mean: {statistics.geometric_mean(ratios):.0f} times, least {min(ratios):.0f} (target 50)")


def overlap(options: argparse.Namespace) -> None:
    """L2 on heavily overlapping classes, beside the version that `--against` has installed."""
    print("\nl2 on overlapping classes, CPU seconds")
    for seed in options.seeds:
        for correlation in (0.25, 0.15):
            X, y = overlapping(2000, options.columns, seed, correlation)
            name = f"2,000 × {options.columns}, {correlation}, seed {seed}"
            ours = by_this_solver(X, y, "l2", options.limit)
            if options.against and ours.proven:
                _compared(name, len(X), ours, "there", by_other_version(X, y, "l2", options.limit, options.against))
            else:
                print(f"  {name:26} {ours}")


def _compared(name: str, rows: int, ours: Timing, peer_name: str, peer: Timing) -> float:
    """Check that the two agree, print them, and return how many times faster this solver was."""
    # A peer's objective can be a little too low, by its feasibility tolerance on each row.
    slack = 2e-5 * ours.objective + 1e-7 * rows
    beaten = peer.objective < ours.objective - slack
    if not ours.proven or beaten or (peer.proven and peer.objective > ours.objective + slack):
        sys.exit(f"{name}: the solvers disagree, or there is no proof: {ours} against {peer}.")
    mark = " " if peer.proven else ">"
    print(
        f"  {name:26} objective {ours.objective:10.6f}  here {ours.seconds:6.3f}"
        f"  {peer_name} {mark}{peer.seconds:6.2f}  {mark}{peer.seconds / ours.seconds:5.1f} times"
    )
    return peer.seconds / ours.seconds


def _hard_case(case: int, seed: int, threads: int | None) -> str:
    import resource

    norm, generator, rows, columns, aim = HARDEST[case]
    X, y = generator(rows, columns, seed)
    start = time.process_time()
    plane = separating_plane(X, y, norm, time_limit=aim, threads=threads)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return (
        f"  {norm:4} {generator.__name__} {rows:7,} × {columns:2} seed {seed}: wall {plane.seconds:6.2f} s"
        f"  CPU {time.process_time() - start:6.2f} s  (aim {aim} s)  {plane.nodes:9,} nodes  {peak:4.0f} MB"
        f"  {plane.message}"
    )


def hardest(options: argparse.Namespace) -> None:
    """Each case runs in a process of its own, so that its peak memory is its own."""
    print("\nThe paper's hardest sizes")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for case in range(len(HARDEST)):
            for seed in options.seeds:
                print(pool.submit(_hard_case, case, seed, options.threads).result())


def clinical(options: argparse.Namespace) -> None:
    """Standardised columns, balanced classes and the clearance, on the columns that correlate most with the outcome."""
    import pandas as pd

    print("\nThe default set-up on the clinical tables, CPU seconds")
    runs: dict[tuple[int, str], list] = {}
    for path in sorted(data_folder("clinical").glob("*.csv")):
        table = pd.read_csv(path)
        y = table.pop("outcome").to_numpy() == 1
        table = pd.get_dummies(table, drop_first=True).astype(float)
        X = table.fillna(table.median()).to_numpy()
        X = (X - X.mean(axis=0)) / X.std(axis=0)
        X = X[:, np.argsort(-np.abs(X.T @ y))]
        balance = np.where(y, 0.5 / y.mean(), 0.5 / (1 - y.mean()))
        for most in (5, 10, 15):
            chosen = X[:, :most]
            for norm, power in CLEARANCE_POWERS.items():
                settings = {"clearance": chosen.shape[1] ** power, "sample_weight": balance}
                timing = by_this_solver(chosen, y, norm, options.limit, **settings)
                runs.setdefault((most, norm), []).append((timing.seconds, path.stem, timing.proven))
    for (most, norm), timings in runs.items():
        seconds, names, proofs = zip(*sorted(timings), strict=True)
        print(
            f"  up to {most:2} columns, {norm:4}: median {statistics.median(seconds):.3f}"
            f"  slowest {seconds[-1]:.3f} ({names[-1]})  proven {sum(proofs)} of {len(proofs)}"
        )


def main() -> None:
    parts = {part.__name__: part for part in (peers, small, overlap, hardest, clinical)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)} (default: all)")
    parser.add_argument("--instances", type=int, default=3, help="generated problems of each size")
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--limit", type=float, default=60, help="seconds for each run, except in hardest")
    parser.add_argument("--threads", type=int, help="for the hardest cases (default: every core)")
    parser.add_argument("--columns", type=int, default=12, help="for overlap")
    parser.add_argument("--against", metavar="PYTHON", help="for overlap: an interpreter that has another version")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"unknown parts: {', '.join(sorted(unknown))}")
    options.seeds = range(options.first_seed, options.first_seed + options.instances)
    separating_plane(*sym(100, 2, 0))  # Keeps imports out of the first timing.
    for name in options.parts or parts:
        parts[name](options)


if __name__ == "__main__":
    main()
