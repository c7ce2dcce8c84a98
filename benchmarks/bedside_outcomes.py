"""Timed and ordered outcomes: five-fold test concordance, and CPU time beside lifelines' Cox fit."""

import argparse
import math
import statistics
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter
from lifelines.utils import concordance_index
from threadpoolctl import threadpool_limits

from benchmarks.bedside_speed import large_table, peak_megabytes, seconds, show
from benchmarks.bedside_tools import splits, tables
from scorecard_app import Scorecard, build_card

ROWS = (10_000, 100_000, 1_000_000)


def timed_card(train: pd.DataFrame, horizon: float | None = None, **settings: object) -> Scorecard:
    within = horizon or float(train["time"].quantile(0.8))
    return build_card(train, "event", 1, follow_up="time", within=within, **settings)


def accuracy(seeds: list[int]) -> None:
    rows = []
    for name, table in tables("timed").items():
        for train, test in (split for seed in seeds for split in splits(table, seed, "event")):
            for items in (5, 8):
                totals = timed_card(train, float(table["time"].quantile(0.8)), max_items=items).total(test)
                rows.append(("timed", name, items, concordance_index(test["time"], -totals, test["event"])))
    for name, table in tables("ordered").items():
        grades = sorted(table["outcome"].unique())
        for train, test in (split for seed in seeds for split in splits(table, seed)):
            for items in (5, 8):
                totals = build_card(train, "outcome", grades=grades, max_items=items).total(test)
                rows.append(("ordered", name, items, concordance_index(test["outcome"], totals)))
    for kind, results in pd.DataFrame(rows, columns=["kind", "table", "items", "C"]).groupby("kind", sort=False):
        means = results.pivot_table("C", "table", "items")
        means.loc["mean"] = means.mean()
        print(f"\nTest concordance, {kind}\n{means.round(4).to_string()}", flush=True)


def speed() -> None:
    times = {}
    for name, table in tables("timed").items():
        # lifelines takes only complete numbers, and making them is not counted.
        numbers = pd.get_dummies(table, drop_first=True, dtype=float)
        numbers = numbers.fillna(numbers.median())
        fits = {
            "default card": partial(timed_card, horizon=float(table["time"].quantile(0.8))),
            "lifelines": lambda _, numbers=numbers: CoxPHFitter().fit(numbers, "time", "event"),
        }
        runs = [{tool: seconds(fit, table) for tool, fit in fits.items()} for _ in range(4)]
        times[name] = {tool: statistics.median(run[tool] for run in runs[1:]) for tool in fits}
    show("CPU seconds of a whole timed card, and of one Cox fit (median of three)", times)


def large_timed_table(rows: int) -> pd.DataFrame:
    """Thirty columns, and times that are nearly all different. About two thirds of the patients are censored."""
    table, random = large_table(rows, 30), np.random.default_rng(1)
    onset, end = random.exponential(np.where(table.pop("outcome"), 300, 5000)), random.uniform(200, 2500, rows)
    table["time"], table["event"] = np.minimum(onset, end), (onset < end).astype(int)
    return table


def measured(rows: int) -> str:
    with threadpool_limits(1):
        timed_card(large_timed_table(500))
        taken = seconds(lambda table: timed_card(table, time_limit=None), large_timed_table(rows))
    pace = 1e9 * taken / (rows * math.log2(rows))
    return (
        f"{rows:>9,} × 30 {taken:7.2f} CPU s, {pace:4.0f} ns for each n log₂ n, {peak_megabytes():5.0f} MB at the peak"
    )


def scale() -> None:
    print("\nOne timed card from a DataFrame, each in a new process, table included (Linux and macOS)")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for rows in ROWS:
            print(pool.submit(measured, rows).result(), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("scale", "accuracy", "speed"))
    parser.add_argument("--seeds", type=int, nargs="+", default=[0], help="the seeds of the folds")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        for name, part in {"scale": scale, "accuracy": lambda: accuracy(arguments.seeds), "speed": speed}.items():
            if arguments.only in (None, name):
                part()


if __name__ == "__main__":
    main()
