"""CPU time of the bedside card beside imodels and FasterRisk, from a cold start, and on very large tables."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.bedside_tools import TOOLS, bedside, fasterrisk, installed, splits, tables
from benchmarks.folders import data_folder
from scorecard_app import build_card, validate_card

COLD = {
    "default card": "from scorecard_app import build_card, read_sheet\n"
    "build_card(read_sheet(sys.argv[1]).table, 'outcome', 1)",
    "imodels k=10": "import pandas, imodels\n"
    "table = pandas.read_csv(sys.argv[1])\n"
    "imodels.FastRiskScoreClassifier(k=10).fit(table.drop(columns='outcome'), table['outcome'])",
}
SIZES = ((10_000, 30), (100_000, 30), (1_000_000, 30), (2_000, 500))
FASTERRISK_ROWS = 15_000
"""FasterRisk needs minutes for a larger table."""


def seconds(fit: Callable[[pd.DataFrame], object], train: pd.DataFrame) -> float:
    start = time.process_time()
    fit(train)
    return time.process_time() - start


def show(title: str, times: dict[str, dict[str, float]]) -> None:
    results = pd.DataFrame(times).T
    ratios = np.exp(np.log(results.div(results["default card"], axis=0)).mean())
    results.loc["geometric mean"] = np.exp(np.log(results).mean())
    results.loc["times ours, table by table"] = ratios
    print(f"\n{title}\n{results.round(4).to_string()}", flush=True)


def fits(with_fasterrisk: bool) -> None:
    tools = installed({name: TOOLS[name] for name in COLD} | {"fasterrisk k=5": fasterrisk})
    slow = tools.pop("fasterrisk k=5", None)
    if slow and with_fasterrisk and not hasattr(np.ndarray, "tostring"):
        print("FasterRisk is left out: it calls ndarray.tostring, so it needs NumPy 2.2 or earlier.")
        slow = None
    times = {}
    for name, table in tables().items():
        trains = [train for train, _ in splits(table)]
        for fit in tools.values():
            fit(trains[0])
        runs = [{tool: seconds(fit, train) for tool, fit in tools.items()} for train in trains]
        times[name] = {tool: statistics.median(run[tool] for run in runs) for tool in tools}
        if slow and with_fasterrisk and len(table) <= FASTERRISK_ROWS:
            times[name]["fasterrisk k=5"] = seconds(slow, trains[0])
    show("CPU seconds of one fit from a DataFrame (median of five folds; one fold for FasterRisk)", times)


def cold() -> None:
    def run(tool: str, path: object) -> float:
        before, started = os.times(), time.perf_counter()
        subprocess.run([sys.executable, "-c", f"import sys\n{COLD[tool]}", str(path)], check=True, env=one_thread)
        after = os.times()
        # Windows does not count the CPU time of children.
        return sum(after[2:4]) - sum(before[2:4]) or time.perf_counter() - started

    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    tools, paths = installed({name: TOOLS[name] for name in COLD}), sorted(data_folder("clinical").glob("*.csv"))
    times: dict[str, dict[str, float]] = {}
    # The first table is run twice, so that its second run finds the compile caches filled.
    for path in (paths[0], *paths):
        for tool in tools:
            times.setdefault(path.stem, {})[tool] = run(tool, path)
    show("CPU seconds from a new process and a file to a card", times)


def large_table(rows: int, columns: int) -> pd.DataFrame:
    """Bell-shaped, skewed, gappy, yes/no and category columns in turn, of which the first eight matter."""
    random, table = np.random.default_rng(0), {}
    log_odds = np.full(rows, -2.0)
    for at in range(columns):
        hidden = random.normal(size=rows)
        log_odds += hidden * (at < 8) / (1.2 + at / 3)
        if at % 5 == 3:
            table[f"x{at}"] = (hidden > 0.5).astype(float)
        elif at % 5 == 4:
            table[f"x{at}"] = pd.Categorical.from_codes(np.digitize(hidden, [-1, 0, 1]), list("ABCD"))
        else:
            values = (np.exp(hidden) if at % 5 == 1 else 100 + 15 * hidden).round(2)
            table[f"x{at}"] = np.where(random.random(rows) < 0.2 * (at % 5 == 2), np.nan, values)
    table["outcome"] = (random.logistic(size=rows) < log_odds).astype(int)
    return pd.DataFrame(table, copy=False)


def peak_megabytes() -> float:
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def measured(rows: int, columns: int) -> str:
    with threadpool_limits(1):
        bedside(large_table(200, 10))
        taken = seconds(lambda table: bedside(table, time_limit=None), large_table(rows, columns))
    return f"{rows:>9,} × {columns:<3} {taken:7.2f} CPU s {peak_megabytes():6.0f} MB at the peak, table included"


def scale() -> None:
    print("\nOne fit from a DataFrame, each in a new process (Linux and macOS)")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for size in SIZES:
            print(pool.submit(measured, *size).result(), flush=True)


def wide() -> None:
    print("\nWide tables")
    bedside(large_table(200, 10))
    taken = seconds(lambda table: validate_card(build_card(table, "outcome", 1), table), large_table(10_000, 300))
    print(f"10,000 × 300, built and validated: {taken:.2f} CPU s")
    table = large_table(1_000, 5_000)
    started = time.perf_counter()
    bedside(table, time_limit=1)
    print(f"1,000 × 5,000 with a time limit of 1 s: {time.perf_counter() - started:.2f} s on the clock")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("fits", "cold", "scale", "wide"))
    parser.add_argument("--no-fasterrisk", action="store_true", help="leave out the tool that takes most of the time")
    arguments = parser.parse_args()
    parts = {"scale": scale, "wide": wide, "fits": lambda: fits(not arguments.no_fasterrisk), "cold": cold}
    with threadpool_limits(1):
        # A child's peak memory starts from its parent's, so that is measured before the peers are loaded.
        for name, part in parts.items():
            if arguments.only in (None, name):
                part()


if __name__ == "__main__":
    main()
