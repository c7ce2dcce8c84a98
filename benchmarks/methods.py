"""Every method at its defaults on the clinical tables: `python -m benchmarks.methods`.

Prints the five-fold test AUC of each card, and for each method that of its continuous comparator, the size of its
cards, its proofs and the CPU time of a build.
"""

import argparse

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.bedside_tools import splits
from benchmarks.folders import data_folder
from benchmarks.svm_paper import cpu_seconds, geometric_mean, print_header, print_row
from scorecard_app.cards.build import cohort_for, fit_card
from scorecard_app.cards.settings import Settings
from scorecard_app.methods.registry import METHODS, NORMS
from scorecard_app.outcomes.roc import Roc
from scorecard_app.sheets.decisions import Outcome
from scorecard_app.sheets.reading import read_sheet
from solvers.control import Control

RECIPES = {name: Settings(method=name) for name in METHODS if name != "plane"} | {
    f"plane {title}": Settings(method="plane", norm=norm) for norm, title in NORMS.items()
}


def measure(cohort, settings, seed):
    """One table's figures: means over the folds, except for the proofs, which include the build on all patients."""
    rows, proofs = [], fit_card(cohort, settings, Control())[1].search.proven
    for parts in splits(pd.DataFrame({"outcome": cohort.events}), seed):
        train, test = (cohort.take(part.index.to_numpy()) for part in parts)
        started = cpu_seconds()
        card, fit = fit_card(train, settings, Control())
        seconds = cpu_seconds() - started
        scores = card.total(test), fit.continuous(Control()).score(test)
        bands = sum(len(item.bands()) for item in card.items)
        rows.append([*(Roc(each, test.target.main).auc for each in scores), len(card.items), bands, seconds])
        proofs += fit.search.proven
    names = ("auc", "continuous", "items", "bands", "seconds")
    return dict(zip(names, np.mean(rows, axis=0), strict=True)) | {"proofs": proofs}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", default="clinical", help="a folder of the public data sets")
    parser.add_argument("--methods", nargs="+", choices=RECIPES, default=list(RECIPES))
    parser.add_argument("--seed", type=int, default=0, help="of the folds")
    options = parser.parse_args()
    results = {name: [] for name in options.methods}
    print_header("Table", *results)
    for path in sorted(data_folder(options.folder).glob("*.csv")):
        cohort = cohort_for(read_sheet(path).table, Outcome(column="outcome"), Settings())
        for name, tables in results.items():
            tables.append(measure(cohort, RECIPES[name], options.seed))
        print_row(path.stem, *(f"{tables[-1]['auc']:.3f}" for tables in results.values()))

    def summary(title, key, combine, form):
        print_row(title, *(form.format(combine([each[key] for each in tables])) for tables in results.values()))

    summary("Mean AUC", "auc", np.mean, "{:.3f}")
    summary("Mean AUC of the continuous comparator", "continuous", np.mean, "{:.3f}")
    summary("Items", "items", np.mean, "{:.1f}")
    summary("Printed bands", "bands", np.mean, "{:.1f}")
    summary("Builds proven best", "proofs", lambda proofs: f"{sum(proofs)} of {6 * len(proofs)}", "{}")
    summary("CPU seconds a build, geometric mean", "seconds", geometric_mean, "{:.3f}")
    summary("CPU seconds a build, slowest table", "seconds", max, "{:.2f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
