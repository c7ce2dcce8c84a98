"""Does validation tell the truth? Bias and coverage in simulated cohorts, where each card's true accuracy is known.

    python -m benchmarks.validation_truth [--cohorts N] [--scheme bootstrap] [--method rounding] [SCENARIO ...]

The truth is the finished card's own figure in 40,000 new patients. Exits with status 1 if a requirement is missed.
"""

import argparse
import time
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from scorecard_app.cards.build import fit_card
from scorecard_app.cards.settings import Settings
from scorecard_app.evaluation.plan import SCHEMES, Plan
from scorecard_app.evaluation.validation import validate
from scorecard_app.outcomes.binary import Binary
from scorecard_app.sheets.cohort import Cohort, Predictor
from scorecard_app.sheets.decisions import Outcome
from solvers.control import Control

FIGURES = ("auc", "brier", "balanced_accuracy", "auc_lost")


@dataclass(frozen=True)
class Scenario:
    patients: int
    columns: int
    strength: float
    """Scales the true log-odds: 0 is pure noise."""
    height: float = -1.4
    cohorts: int = 200


SCENARIOS = {
    "usual": Scenario(500, 15, 1.0, cohorts=300),
    "weak": Scenario(500, 15, 0.5),
    "rare": Scenario(500, 15, 1.0, height=-3.2),
    "small": Scenario(150, 15, 1.0),
    "large": Scenario(2000, 15, 1.0, cohorts=100),
    "noise": Scenario(150, 30, 0.0, height=-0.8),
}


def simulate(scenario, patients, random):
    """Correlated measurements, one skewed, one U-shaped, one with gaps, and two yes/no columns. Seven matter."""
    hidden = 0.9 * random.normal(size=(scenario.columns, patients)) + 0.43 * random.normal(size=patients)
    values = (50 + 10 * hidden).round()
    values[1] = np.exp(0.6 * hidden[1]).round(1)
    values[3:5] = hidden[3:5] > 0.6
    values[5, random.random(patients) < 0.15] = np.nan
    signal = 0.7 * hidden[0] + 0.5 * hidden[1] + 0.35 * (hidden[2] ** 2 - 1) - 0.4 * hidden[5] + 0.2 * hidden[6]
    signal += 0.8 * (values[3] - 0.27) + 0.4 * (values[4] - 0.27)
    events = random.random(patients) < 1 / (1 + np.exp(-scenario.height - scenario.strength * signal))
    predictors = tuple(Predictor(f"x{at}", column, yes_no=at in (3, 4)) for at, column in enumerate(values))
    return Cohort(predictors, Binary(events), Outcome(column="event", event=1), np.arange(patients))


def one_cohort(scenario, seed, population, settings, plan):
    """The validation of one simulated cohort, its estimates, and their true values."""
    cohort = simulate(scenario, scenario.patients, np.random.default_rng(seed))
    card, fit = fit_card(cohort, settings, Control())
    table = pd.DataFrame({"site": np.arange(len(cohort)) % 5})
    validation = validate(table, cohort, card, plan)
    totals, events = card.total(population), population.events
    flagged = totals >= (card.threshold.total if card.threshold else np.inf)
    truth = {
        "auc": roc_auc_score(events, totals),
        "brier": np.mean((card.risks.at(totals) - events) ** 2),
        "balanced_accuracy": (flagged[events].mean() + 1 - flagged[~events].mean()) / 2,
    }
    truth["auc_lost"] = roc_auc_score(events, fit.continuous(Control()).score(population)) - truth["auc"]
    estimates = validation.card.estimates | {"auc_lost": validation.model("continuous").differences["auc"]}
    rows = card.risks.positions(totals)
    true_risks = np.bincount(rows, events) / np.maximum(np.bincount(rows), 1)
    truth["rows"] = [row.lower <= risk <= row.upper for row, risk in zip(card.risks.rows, true_risks, strict=False)]
    return validation, estimates, truth


def run(name, cohorts, settings, plan, first_seed):
    """Print one scenario's line, and say whether it meets what is required of it."""
    scenario, started = SCENARIOS[name], time.process_time()
    population = simulate(scenario, 40_000, np.random.default_rng(first_seed))
    seeds = range(first_seed + 1, first_seed + 1 + (cohorts or scenario.cohorts))
    results = [one_cohort(scenario, seed, population, settings, plan) for seed in seeds]
    bias = {key: np.mean([found[key].value - true[key] for _, found, true in results]) for key in FIGURES}
    covered = {
        key: np.mean([found[key].lower - 1e-9 <= true[key] <= found[key].upper + 1e-9 for _, found, true in results])
        for key in FIGURES
    }
    true_auc = np.mean([true["auc"] for _, _, true in results])
    training = np.mean([validation.card.training["auc"] for validation, _, _ in results])
    rows = np.mean([np.mean(true["rows"]) for _, _, true in results])
    useful = np.mean([validation.useful for validation, _, _ in results])
    print(
        f"| {name} | {scenario.patients} | {len(results)} | {true_auc:.3f} | {training - true_auc:+.3f} | "
        f"{bias['auc']:+.3f} | "
        + " | ".join(f"{covered[key]:.1%}" for key in FIGURES)
        + f" | {rows:.1%} | {useful:.1%} | "
        f"{time.process_time() - started:.0f} |",
        flush=True,
    )
    if plan.scheme == "bootstrap":
        harrell = np.mean([validation.harrell_auc for validation, _, _ in results])
        print(f"  Bias of Harrell's correction: {harrell - true_auc:+.3f}")
    if name == "noise":
        return abs(bias["auc"]) < 0.03 and useful <= 0.025
    return name != "usual" or (abs(bias["auc"]) < 0.015 and 0.90 <= covered["auc"] <= 0.98)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scenarios", nargs="*", help=f"some of: {', '.join(SCENARIOS)}")
    parser.add_argument("--cohorts", type=int)
    parser.add_argument("--scheme", choices=SCHEMES, default="cross-validation")
    parser.add_argument("--repeats", type=int)
    parser.add_argument("--method", default="bedside")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    plan = Plan(scheme=options.scheme, group_column="site", repeats=options.repeats)
    print("| Scenario | Patients | Cohorts | True AUC | Training bias | Validated bias | AUC covered | Brier |", end="")
    print(" Balanced accuracy | AUC lost | Printed risks | Called useful | CPU s |\n" + "| --- " * 13 + "|")
    settings = Settings(method=options.method)
    met = [run(name, options.cohorts, settings, plan, options.seed) for name in options.scenarios or SCENARIOS]
    raise SystemExit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
