"""Reproduces Tables 1 and 2 and Figures 1 to 3 of the SVM-DISC paper: `python -m benchmarks.svm`.

Each set has five 60/40 splits with standardised columns, and C is tuned by 2-fold cross-validation in each.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import make_circles, make_classification, make_moons
from threadpoolctl import threadpool_limits

from benchmarks.folders import OUTPUT
from benchmarks.svm_paper import (
    FIVE,
    GENERATED,
    PUBLISHED,
    REAL,
    THREE,
    accuracy,
    cpu_seconds,
    load,
    print_header,
    print_row,
    split,
)
from solvers.discrete.continuous import continuous_svm
from solvers.discrete.solve import discrete_svm
from solvers.discrete.tuning import tune_c

VARIANTS = {
    "SVM-DISC as published": {"method": "rounding", "margin": 1, "polish": False},
    "SVM-DISC polished": {"method": "rounding", "margin": 0, "polish": True},
    "DILSVM as published": {"method": "dilsvm", "margin": 1, "polish": False},
    "DILSVM polished": {"method": "dilsvm", "margin": 1, "polish": True},
}
COLOURS = dict(zip(VARIANTS, ("#9ecae1", "#08519c", "#fdbe85", "#d94701"), strict=True))
CONTINUOUS = "L1-norm SVM"


def tuned_fit(X, y, variant, levels, seed, plain=False):
    """The model at the tuned C, and the CPU seconds of that last fit."""
    settings = {"method": "continuous"} if variant == CONTINUOUS else {"levels": levels, **VARIANTS[variant]}
    choice = {} if settings.get("polish") and not plain else {"standard_errors": 0}
    C = tune_c(X, y, seed=seed, **choice, **settings)
    started = cpu_seconds()
    model = continuous_svm(X, y, C) if variant == CONTINUOUS else discrete_svm(X, y, C=C, **settings)
    return model, cpu_seconds() - started


def run_protocol(names, variants, seeds, plain):
    """Each split's accuracy, weights and seconds, by set, levels and variant."""
    runs = defaultdict(list)
    for name in names:
        data = load(name)
        for seed in seeds:
            X, y, test_X, test_y = split(*data, seed)
            for levels, variant in [(None, CONTINUOUS), *((a, b) for a in (FIVE, THREE) for b in variants)]:
                model, seconds = tuned_fit(X, y, variant, levels, seed, plain)
                for each in [levels] if levels else (FIVE, THREE):
                    runs[name, each, variant].append((accuracy(model, test_X, test_y), model.weights, seconds))
    return runs


def print_table(runs, names, variants, levels):
    papers = {CONTINUOUS: 0, "SVM-DISC as published": 1, "DILSVM as published": 2}
    columns = [(v, paper) for v in (CONTINUOUS, *variants) for paper in (True, False) if v in papers or not paper]
    print(f"\nMean test accuracy in per cent, levels {levels[0]} to {levels[-1]}")
    print_header("Set", *(f"Paper's {v.removesuffix(' as published')}" if paper else v for v, paper in columns))

    def scores(name, variant, paper):
        return [PUBLISHED[levels][name][papers[variant]]] if paper else [run[0] for run in runs[name, levels, variant]]

    for name in names:
        rows = [scores(name, *column) for column in columns]
        print_row(name, *(f"{np.mean(s):.1f}" + (f" ± {np.std(s):.1f}" if len(s) > 1 else "") for s in rows))
    for label, sets in (("Mean of the real sets", [n for n in names if n != GENERATED]), ("Mean of all", names)):
        if sets:
            print_row(label, *(f"{np.mean([np.mean(scores(n, *column)) for n in sets]):.2f}" for column in columns))


def toy_boundaries():
    toys = {
        "Two half circles": make_moons(100, noise=0.3, random_state=0),
        "Nested circles": make_circles(100, noise=0.2, factor=0.5, random_state=0),
        "Nearly separable": make_classification(100, 2, n_redundant=0, n_clusters_per_class=1, random_state=2),
    }
    figure = Figure((8.5, 7.5), layout="constrained")
    for row, (name, data) in zip(figure.subplots(3, 3), toys.items(), strict=True):
        X, y, test_X, test_y = split(*data, 0)
        row[0].set_ylabel(name)
        everyone = np.vstack([X, test_X])
        grid = np.stack(np.meshgrid(*np.linspace(everyone.min(axis=0) - 0.3, everyone.max(axis=0) + 0.3).T), axis=-1)
        for axes, variant in zip(row, (CONTINUOUS, "SVM-DISC as published", "SVM-DISC polished"), strict=True):
            model, _ = tuned_fit(X, y, variant, FIVE, 0)
            scores = grid @ model.weights + model.intercept
            axes.contourf(*grid.transpose(2, 0, 1), scores, [-1e9, 0, 1e9], colors=["#deebf7", "#fee6ce"])
            for points, classes, opacity in ((X, y, 0.35), (test_X, test_y, 1.0)):
                axes.scatter(*points[classes == 0].T, s=14, marker="o", color="#08519c", alpha=opacity, linewidths=0)
                axes.scatter(*points[classes == 1].T, s=16, marker="^", color="#d94701", alpha=opacity, linewidths=0)
            weights = ", ".join(f"{weight:g}" for weight in model.weights.round(2) + 0.0)
            axes.set_title(f"{variant}\nw = ({weights}), {accuracy(model, test_X, test_y):.0f}% right", fontsize=9)
            axes.set(xticks=[], yticks=[])
    figure.supxlabel("Solid points are the test set; faint points are the training set.", fontsize=9)
    return figure


def weight_histograms(runs, names, variants):
    figure = Figure((10, 6.5), layout="constrained")
    panels = figure.subplots(3, 4, sharey=True).ravel()
    for axes, name in zip(panels, names, strict=False):
        for place, variant in enumerate(variants):
            weights = np.concatenate([run[1] for run in runs[name, FIVE, variant]])
            shares = [100 * np.mean(weights == level) for level in FIVE]
            axes.bar(np.add(FIVE, 0.2 * place - 0.3), shares, 0.2, color=COLOURS[variant], label=variant)
        axes.set(title=name, xticks=FIVE)
    for axes in panels[len(names) :]:
        axes.set_axis_off()
    panels[-1].legend(*panels[0].get_legend_handles_labels(), loc="center", frameon=False)
    figure.supxlabel("Level")
    figure.supylabel("Share of the weights, over all splits (%)")
    return figure


def cpu_times(runs, names, variants):
    figure = Figure((9, 3.8), layout="constrained")
    axes = figure.subplots()
    for place, variant in enumerate(variants):
        times = [1000 * np.mean([run[2] for run in runs[name, FIVE, variant]]) for name in names]
        axes.bar(np.arange(len(names)) + 0.2 * place - 0.3, times, 0.2, color=COLOURS[variant], label=variant)
    axes.set_xticks(range(len(names)), names, rotation=25, ha="right")
    axes.set(ylabel="CPU time of one fit (ms)")
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    return figure


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=list(PUBLISHED[FIVE]), default=[*REAL, GENERATED])
    parser.add_argument("--variants", nargs="+", choices=list(VARIANTS), default=list(VARIANTS))
    parser.add_argument("--first-seed", type=int, default=0, help="the five splits take this seed and the next four")
    parser.add_argument("--plain-tuning", action="store_true", help="polished variants take the best C however close")
    parser.add_argument("--figures", type=Path, default=OUTPUT, help="the folder for svm-*.png")
    options = parser.parse_args()
    names, variants = options.sets, options.variants
    runs = run_protocol(names, variants, range(options.first_seed, options.first_seed + 5), options.plain_tuning)
    for levels in (FIVE, THREE):
        print_table(runs, names, variants, levels)
    options.figures.mkdir(parents=True, exist_ok=True)
    toy_boundaries().savefig(options.figures / "svm-boundaries.png", dpi=80)
    weight_histograms(runs, names, variants).savefig(options.figures / "svm-weights.png", dpi=80)
    cpu_times(runs, names, variants).savefig(options.figures / "svm-times.png", dpi=80)
    print(f"\nFigures 1 to 3 are in {options.figures}.")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
