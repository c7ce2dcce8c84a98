"""Does validation tell the truth? Bias and coverage in simulated cohorts, where each card's true accuracy is known.

    python -m benchmarks.validation_truth [--cohorts N] [--scheme bootstrap] [--method rounding] [SCENARIO ...]

The truth is the finished card's own figure in 40,000 or more new patients, none of them censored.
"Worst fifth" is the largest error of the printed risk among five equal groups of those patients.
Exits with status 1 if a requirement is missed.
"""

import argparse
import time
from dataclasses import dataclass

import numpy as np
import pandas as pd

from scorecard_app.cards.build import fit_card
from scorecard_app.cards.settings import Settings
from scorecard_app.evaluation.plan import SCHEMES, Plan
from scorecard_app.evaluation.results import Estimate
from scorecard_app.evaluation.validation import validate
from scorecard_app.outcomes.binary import Binary
from scorecard_app.outcomes.concordance import concordance
from scorecard_app.outcomes.ordered import Ordered
from scorecard_app.outcomes.roc import Roc
from scorecard_app.outcomes.timed import Horizon, Timed
from scorecard_app.sheets.cohort import Cohort, Predictor
from scorecard_app.sheets.decisions import Outcome
from solvers.control import Control

HORIZONS = (Horizon(1.0, "1"), Horizon(0.4, "0.4"))


@dataclass(frozen=True)
class Scenario:
    patients: int
    columns: int
    strength: float
    """Scales the true linear predictor: 0 is pure noise."""
    height: float = -1.4
    cohorts: int = 200
    outcome: str = "binary"


SCENARIOS = {
    "usual": Scenario(500, 15, 1.0, cohorts=300),
    "weak": Scenario(500, 15, 0.5),
    "rare": Scenario(500, 15, 1.0, height=-3.2),
    "small": Scenario(150, 15, 1.0),
    "large": Scenario(2000, 15, 1.0, cohorts=100),
    "noise": Scenario(150, 30, 0.0, height=-0.8),
    **{name: Scenario(600, 10, 0.7, -0.5, outcome=name) for name in ("censored", "competing", "waning", "ordered")},
    **{f"{name}-4000": Scenario(4000, 10, 0.7, -0.5, 40, name) for name in ("censored", "competing", "waning")},
    "censored-noise": Scenario(200, 20, 0.0, -0.5, outcome="censored"),
    "ordered-noise": Scenario(200, 20, 0.0, -0.5, outcome="ordered"),
}


def outcomes(kind, eta, random, censored):
    """In "waning", the predictors act twice as strongly up to time 0.3, and hardly at all after it."""
    size = len(eta)
    if kind == "binary":
        return Binary(random.random(size) < 1 / (1 + np.exp(-eta)))
    if kind == "ordered":
        return Ordered(np.digitize(eta + random.logistic(size=size), [-1.5, 0, 1.5]), tuple("ABCD"), 2)
    exposure, centred = random.exponential(size=size), eta - eta.mean()
    times = exposure / np.exp(eta)
    if kind == "waning":
        early, late = np.exp(eta + centred), np.exp(eta - 0.8 * centred)
        times = np.where(exposure < 0.3 * early, exposure / early, 0.3 + (exposure - 0.3 * early) / late)
    other = random.exponential(2.5, size) / np.exp(0.3 * centred) if kind == "competing" else np.full(size, np.inf)
    lost = random.uniform(0, 2.2, size) if censored else np.full(size, 1e9)
    ends = np.array([lost, times, other])
    return Timed(ends.min(axis=0), ends.argmin(axis=0), HORIZONS)


def simulate(scenario, patients, random, censored=True):
    """Correlated measurements, one skewed, one U-shaped, one with gaps, and two yes/no columns. Seven matter."""
    hidden = 0.9 * random.normal(size=(scenario.columns, patients)) + 0.43 * random.normal(size=patients)
    values = (50 + 10 * hidden).round()
    values[1] = np.exp(0.6 * hidden[1]).round(1)
    values[3:5] = hidden[3:5] > 0.6
    values[5, random.random(patients) < 0.15] = np.nan
    signal = 0.7 * hidden[0] + 0.5 * hidden[1] + 0.35 * (hidden[2] ** 2 - 1) - 0.4 * hidden[5] + 0.2 * hidden[6]
    signal += 0.8 * (values[3] - 0.27) + 0.4 * (values[4] - 0.27)
    target = outcomes(scenario.outcome, scenario.height + scenario.strength * signal, random, censored)
    predictors = tuple(Predictor(f"x{at}", column, yes_no=at in (3, 4)) for at, column in enumerate(values))
    return Cohort(predictors, target, Outcome(column="event", event=1), np.arange(patients))


def populations(scenario, seed):
    """The same patients without censoring and with it. Harrell's C depends on the censoring, so it needs the second."""
    return [
        simulate(scenario, max(40_000, 40 * scenario.patients), np.random.default_rng(seed), censored)
        for censored in (False, True)
    ]


def curve_points(card, validation, totals, events):
    """The lowest risk group, and a point of each curve: the calibration's middle, and the event rate's benefit."""
    own, risks = validation.card, card.risks.at(totals)
    if validation.groups and (group := validation.groups[0]):
        yield (
            "group_risk",
            Estimate(group.risk, group.lower, group.upper),
            events[totals < card.groups[1].from_total].mean(),
        )
    place = int(np.searchsorted(validation.risk_grid, events.mean()).clip(max=99))
    risk, benefit, margin = validation.risk_grid[place], own.net_benefit[place], own.net_benefit_margin[place]
    true_benefit = np.mean((risks >= risk) * (events - ~events * risk / (1 - risk)))
    yield "net_benefit", Estimate(benefit, benefit - margin, benefit + margin), true_benefit
    if own.calibration_curve:
        point, rows = own.calibration_curve[len(own.calibration_curve) // 2], card.risks.positions(totals)
        sizes = np.maximum(np.bincount(rows), 1)
        yield (
            "calibration",
            point.observed,
            np.interp(point.predicted, *(np.bincount(rows, each) / sizes for each in (risks, events))),
        )


def one_cohort(scenario, seed, population, censored, settings, plan):
    """The validation of one simulated cohort, its estimates, and their true values."""
    cohort = simulate(scenario, scenario.patients, np.random.default_rng(seed))
    card, fit = fit_card(cohort, settings, Control())
    validation = validate(pd.DataFrame({"site": np.arange(len(cohort)) % 5}), cohort, card, plan)
    totals, events, rows = card.total(population), population.events, np.arange(len(population))
    risks, flagged = card.risks.at(totals), totals >= (card.threshold.total if card.threshold else np.inf)
    truth = {
        "auc": Roc(totals, population.target.main).auc,
        "brier": np.mean((risks - events) ** 2),
        "observed_expected": events.mean() / risks.mean(),
        "sensitivity": flagged[events].mean(),
        "specificity": 1 - flagged[~events].mean(),
    }
    for key, rate in (("positive_ratio", flagged), ("negative_ratio", ~flagged)):
        if key in validation.card.estimates:
            truth[key] = rate[events].mean() / max(rate[~events].mean(), 1e-9)
    truth["scaled_brier"] = 1 - truth["brier"] / events.var()
    for key, target in (("c_index", censored.target), ("uno_c", population.target)):
        if pairs := target.pairs(key):
            truth[key] = concordance(totals, rows, 0 * rows, np.ones(len(rows)), pairs)[0]
    truth["auc_lost"] = Roc(fit.continuous(Control()).score(population), population.target.main).auc - truth["auc"]
    estimates = validation.card.estimates | {"auc_lost": validation.model("continuous").differences["auc"]}
    for key, estimate, value in curve_points(card, validation, totals, events):
        estimates[key], truth[key] = estimate, value
    covered, fifths = [], []
    for table, endpoint in zip(card.all_risks, population.target.endpoints, strict=True):
        places = table.positions(totals)
        true_risks = np.bincount(places, endpoint.events) / np.maximum(np.bincount(places), 1)
        covered += [row.lower <= risk <= row.upper for row, risk in zip(table.rows, true_risks, strict=False)]
        errors = (table.at(totals) - endpoint.events)[np.argsort(totals, kind="stable")]
        fifths.append(errors.reshape(5, -1).mean(axis=1))
    return validation, estimates, truth, np.mean(covered), np.array(fifths)


def run(name, cohorts, settings, plan, first_seed):
    """Print one scenario's figures, and say whether it meets what is required of it."""
    scenario, started = SCENARIOS[name], time.process_time()
    both = populations(scenario, first_seed)
    seeds = range(first_seed + 1, first_seed + 1 + (cohorts or scenario.cohorts))
    validations, found, true, rows, fifths = zip(
        *(one_cohort(scenario, seed, *both, settings, plan) for seed in seeds), strict=True
    )
    useful, worst = np.mean([each.useful for each in validations]), np.abs(fifths).max(axis=2)[:, 0]
    print(f"{name}: {len(seeds)} cohorts of {scenario.patients}, {useful:.1%} called useful")
    bias, error, covered = {}, {}, {}
    for key in dict.fromkeys(key for values in true for key in values):
        pairs = [
            (estimates[key], values[key])
            for estimates, values in zip(found, true, strict=True)
            if key in values and key in estimates
        ]
        errors = np.array([estimate.value - value for estimate, value in pairs])
        bias[key], error[key] = errors.mean(), np.sqrt(np.mean(errors**2))
        covered[key] = np.mean([estimate.lower - 1e-9 <= value <= estimate.upper + 1e-9 for estimate, value in pairs])
        print(
            f"  {key:18} true {np.mean([value for _, value in pairs]):.3f}  bias {bias[key]:+.3f}  "
            f"root mean square error {error[key]:.3f}  covered {covered[key]:.1%}"
        )
    print(
        f"  Printed risks: covered {np.mean(rows):.1%}; worst fifth: median {np.median(worst):.3f}, under 0.03 in "
        f"{np.mean(worst < 0.03):.0%}, largest bias at any endpoint {np.abs(np.mean(fifths, axis=0)).max():.3f}"
    )
    if plan.scheme == "bootstrap":
        harrell = np.mean([each.harrell_auc for each in validations]) - np.mean([each["auc"] for each in true])
        print(f"  Bias of Harrell's correction: {harrell:+.3f}")
    print(f"  {time.process_time() - started:.0f} CPU s", flush=True)
    headline = "c_index" if "c_index" in bias else "auc"
    if not scenario.strength:
        return abs(bias[headline]) < 0.03 and useful <= 0.025
    if name == "usual" and (error["sensitivity"] > 0.06 or error["specificity"] > 0.045):
        return False
    return name in ("weak", "rare", "small") or (abs(bias[headline]) < 0.01 and covered[headline] >= 0.9)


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
    settings = Settings(method=options.method)
    met = [run(name, options.cohorts, settings, plan, options.seed) for name in options.scenarios or SCENARIOS]
    raise SystemExit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
