"""What validation costs beyond its fits, and how long a build and its validation take on all cores.

    python -m benchmarks.validation_speed

Exits with status 1 if the default validation costs more than 1.3 times its fits.
"""

import time

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.validation_truth import Scenario, simulate
from scorecard_app.cards.build import fit_card
from scorecard_app.cards.settings import Settings
from scorecard_app.evaluation.plan import Plan
from scorecard_app.evaluation.resamples.resampling import resampling_for
from scorecard_app.evaluation.validation import validate
from scorecard_app.workers import Workers
from solvers.control import Control

SIZES = ((500, 15), (1500, 15), (5000, 20), (100_000, 30))
RUNS = 5


def fit_all(cohort, settings, comparator):
    """Every fit of the default validation, and nothing else."""
    resampling = resampling_for(cohort, Plan(), settings.seed, exact=False)
    for part in (cohort, *(cohort.take(resampling.split(at)[0]) for at in range(len(resampling)))):
        fit = fit_card(part, settings, Control())[1]
        if comparator:
            fit.continuous(Control())


def seconds(clock, work, *arguments, **keywords):
    started = clock()
    work(*arguments, **keywords)
    return clock() - started


def build_and_validate(cohort, workers):
    validate(pd.DataFrame(), cohort, fit_card(cohort, Settings(), Control())[0], workers=workers)


def main():
    print("| Patients × columns | Cards alone | All fits | Validation | ÷ all fits | Build and validate, wall |")
    print("| --- " * 6 + "|")
    ratios = []
    with threadpool_limits(1), Workers() as workers:
        for patients, columns in SIZES:
            cohort = simulate(Scenario(patients, columns, 1.0), patients, np.random.default_rng(patients))
            card = fit_card(cohort, Settings(), Control())[0]
            runs = [
                (
                    seconds(time.process_time, fit_all, cohort, Settings(), False),
                    seconds(time.process_time, fit_all, cohort, Settings(), True),
                    seconds(time.process_time, validate, pd.DataFrame(), cohort, card),
                    seconds(time.perf_counter, build_and_validate, cohort, workers),
                )
                for _ in range(RUNS if patients < 50_000 else 1)
            ]
            cards, fits, whole, wall = np.median(runs, axis=0)
            ratios.append(whole / fits)
            times = f"{cards:.2f} s | {fits:.2f} s | {whole:.2f} s | {whole / fits:.2f} | {wall:.2f} s"
            print(f"| {patients:,} × {columns} | {times} |", flush=True)
    raise SystemExit(0 if max(ratios) <= 1.3 else 1)


if __name__ == "__main__":
    main()
