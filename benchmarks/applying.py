"""CPU time to apply a card: in memory beside plain pandas, from file to scored file, and to each export.

Run as `python -m benchmarks.applying [ROWS]`.
"""

import contextlib
import io
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from scorecard_app import Scorecard, build_card
from scorecard_app.cli import main as scorecard
from scorecard_app.reports.exports import export_card


def invented(rows: int, seed: int) -> pd.DataFrame:
    """Three measurements with gaps, two categories and an outcome."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "Age": random.integers(18, 98, rows).astype(float),
            "Lactate": random.gamma(3, 0.8, rows).round(1),
            "Systolic": random.normal(120, 24, rows).round(),
            "Smoker": random.choice(["No", "Yes"], rows),
            "Class": random.choice(["I", "II", "III", "IV"], rows),
        }
    )
    log_odds = -2 + 0.04 * table["Age"] + 0.5 * table["Lactate"] - 0.035 * table["Systolic"]
    log_odds += (table["Smoker"] == "Yes") + 1.5 * (table["Class"] == "IV")
    died = random.random(rows) < 1 / (1 + np.exp(-log_odds))
    return table.mask(random.random(table.shape) < 0.03).assign(Died=np.where(died, "Yes", "No"))


def by_pandas(card: Scorecard, table: pd.DataFrame) -> np.ndarray:
    """What an analyst would write: `cut` for numbers and `map` for categories."""
    totals = np.zeros(len(table))
    for item in card.items:
        if item.categories:
            points = table[item.column].map(item.categories)
        else:
            bands = pd.cut(table[item.column], [-np.inf, *item.cuts, np.inf], right=False, labels=False)
            points = bands.map(dict(enumerate(item.points)))
        totals += points.fillna(item.unknown).to_numpy()
    return totals


def timed(name: str, work: Callable[[], object], repeats: int = 3) -> None:
    """Print the least CPU time of a few runs."""
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        with contextlib.redirect_stdout(io.StringIO()):
            work()
        seconds.append(time.process_time() - start)
    print(f"{name:<52} {min(seconds):7.3f} s")


def apply(*arguments: object) -> None:
    """Run `scorecard apply`, which must succeed."""
    if scorecard(["apply", *map(str, arguments)]):
        raise SystemExit(1)


def main(rows: int = 1_000_000) -> None:
    """Print every timing."""
    table = invented(rows, seed=1)
    card = build_card(invented(5000, seed=0), "Died", require=list(table.columns[:5]))
    if len(card.items) != 5 or not np.array_equal(card.total(table), by_pandas(card, table)):
        raise SystemExit("The card needs five items, and the same totals as pandas gives.")
    timed(f"card.total, {rows:,} rows by 5 items", partial(card.total, table))
    timed("card.risk", partial(card.risk, table))
    timed("pandas cut and map, totals only", partial(by_pandas, card, table))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for export in ("card.json", "card.pdf", "card.xlsx", "card.html"):
            timed(f"export {export}", partial(export_card, card, folder / export))
        part = table.head(rows // 10)
        part.rename_axis("Patient ID").to_csv(folder / "new.csv")
        command = partial(apply, folder / "card.json", folder / "new.csv", "--out")
        for suffix in (".csv", ".xlsx"):
            timed(f"scorecard apply, {len(part):,} rows, .csv to {suffix}", partial(command, folder / f"out{suffix}"))
        timed("the same to .csv, with --outcome", partial(command, folder / "out.csv", "--outcome", "Died"))
        plain = partial(pd.read_csv, folder / "new.csv")
        timed("pandas read_csv and to_excel, no scoring", lambda: plain().to_excel(folder / "pandas.xlsx"), repeats=1)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
