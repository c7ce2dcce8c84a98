"""The discrete SVM beside the paper's own programs in PuLP and CBC: `python -m benchmarks.svm_speed PART`.

rounding  CPU time of relaxation, rounding and polish, against building and solving the literal LP
exact     the exact method's objective against the literal MILP's, given the same time
proofs    CPU time to prove the best card of five generated items, from easy to the hardest
six       the same for six categories of five values, with the application's levels of 0 to 2
"""

import argparse

import numpy as np
import pulp
from threadpoolctl import threadpool_limits

from benchmarks.svm_literal import literal_model
from benchmarks.svm_paper import FIVE, REAL, cpu_seconds, geometric_mean, load, print_header, print_row, split
from solvers.cbc import find_cbc, solve_with_cbc
from solvers.control import Control, relative_gap
from solvers.discrete.problem import SvmProblem, checked_levels, costed_patients, merged_rows
from solvers.discrete.solve import discrete_svm

# Each item is a number (1) or a category with this many values.
ITEMS = ((1, 1, 1, 1, 1), (1, 1, 1, 4, 8), (4, 4, 4, 4, 4), (1, 1, 1, 9, 10), (1, 1, 7, 7, 7), (5, 5, 5, 5, 5))


def mean_seconds(job, *arguments, **settings):
    """CPU seconds a call, repeated for long enough that the clock's ticks do not matter."""
    started, calls = cpu_seconds(), 0
    while cpu_seconds() - started < 0.5:
        job(*arguments, **settings)
        calls += 1
    return (cpu_seconds() - started) / calls


def compare_rounding(options):
    solver = pulp.COIN_CMD(path=find_cbc(), msg=False, timeLimit=options.seconds)

    def literal(X, y):
        literal_model(X, y, FIVE, options.C, integer=False)[0].solve(solver)

    print_header("Set", "Literal LP, ms", "Polished, margin 0, ms", "Polished, margin 1, ms", "As published, ms")
    times = []
    for name in options.sets:
        X, y, _, _ = split(*load(name), options.seed)
        ours = [{"margin": 0}, {"margin": 1}, {"polish": False}]
        times.append([mean_seconds(literal, X, y), *(mean_seconds(discrete_svm, X, y, C=options.C, **s) for s in ours)])
        print_row(name, *(f"{1000 * seconds:.1f}" for seconds in times[-1]))
    means = [geometric_mean(column) for column in np.transpose(times)]
    print_row("Geometric mean", *(f"{1000 * seconds:.1f}" for seconds in means))
    print_row("Times faster", *(f"{means[0] / seconds:.0f}" for seconds in means))


def compare_exact(options):
    print_header("Set", "Literal MILP", "At its best intercept", "CPU s", "Exact method", "Proven", "CPU s")
    for name in options.sets:
        X, y, _, _ = split(*load(name), options.seed)
        model, alpha, _ = literal_model(X, y, FIVE, options.C, integer=True)
        # The peer is not charged for building its model, and may overrun by a fifth to hand over its answer.
        limit = ["-seconds", str(options.seconds), "-increment", "1e-5"]
        started = cpu_seconds()
        peer = solve_with_cbc(model, Control(time_limit=1.2 * options.seconds + 2), options=limit)
        theirs, spent = ["none found", ""], cpu_seconds() - started
        if peer.values is not None:
            weights = np.array([FIVE[np.argmax([peer.values[a.name] for a in column])] for column in alpha], float)
            patients = merged_rows(*costed_patients(X, y, options.C, None, 1.0))
            problem = SvmProblem(*patients, checked_levels(FIVE, X.shape[1]), margin=1.0)
            theirs = [f"{peer.objective:.1f}", f"{problem.objectives(weights[None])[0]:.1f}"]
        started = cpu_seconds()
        ours = discrete_svm(X, y, FIVE, options.C, "milp", time_limit=options.seconds)
        proven = "yes" if ours.proven else "no"
        print_row(name, *theirs, f"{spent:.1f}", f"{ours.objective:.1f}", proven, f"{cpu_seconds() - started:.1f}")


def generated_cohort(items, patients, rng):
    """Step counts and indicators, an outcome from a logistic model of them, and balanced weights."""
    parts = [
        rng.binomial(6, 0.5, (patients, 1))
        if values == 1
        else np.eye(values)[rng.choice(values, patients, p=rng.dirichlet(np.full(values, 4)))][:, 1:]
        for values in items
    ]
    odds = sum(part @ np.abs(rng.normal(0, 0.35 if part.shape[1] == 1 else 0.7, part.shape[1])) for part in parts)
    y = rng.logistic(size=patients) < odds - odds.mean() - 1.2
    return np.hstack(parts), y, np.where(y, 0.5 / y.mean(), 0.5 / (1 - y.mean()))


def proof_time(items, patients, levels, seed, seconds):
    X, y, weights = generated_cohort(items, patients, np.random.default_rng(seed))
    started = cpu_seconds()
    card = discrete_svm(X, y, levels, 4, "milp", 0, time_limit=seconds, sample_weight=weights)
    gap = relative_gap(card.objective, card.bound)
    return f"{cpu_seconds() - started:.2g} s" if card.proven else f"not proven (gap {gap:.0%})"


def time_proofs(options):
    sizes = (300, 3000, 40_000)
    print_header("Numbers", "Values of each category", "Columns", *(f"{size:,} patients" for size in sizes))
    for items in ITEMS:
        cells = [proof_time(items, size, FIVE, options.seed, options.seconds) for size in sizes]
        columns = sum(max(values - 1, 1) for values in items)
        print_row(items.count(1), ", ".join(str(values) for values in items if values > 1), columns, *cells)


def time_six_categories(options):
    sizes = (200, 500, 2000, 10_000)
    print_header("Seed", *(f"{size:,} patients" for size in sizes))
    for seed in range(options.seed, options.seed + 3):
        print_row(seed, *(proof_time((5,) * 6, size, (0, 1, 2), seed, options.seconds) for size in sizes))


def main():
    parts = {"rounding": compare_rounding, "exact": compare_exact, "proofs": time_proofs, "six": time_six_categories}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=list(parts))
    parser.add_argument("--sets", nargs="+", choices=REAL, default=REAL)
    parser.add_argument("--seconds", type=float, default=30, help="the time limit of each solve, the peer's included")
    parser.add_argument("--C", type=float, default=1.0)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    parts[options.part](options)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
