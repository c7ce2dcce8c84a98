"""Times every feature through Python, the command line and the window, on a small and a large invented cohort."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.folders import OUTPUT
from benchmarks.timing import timed
from benchmarks.window.steps import through_window, through_window_for_a_paper
from scorecard_app.methods.registry import METHODS

SIZES = {"small": (5_000, 20), "large": (100_000, 30)}
_SHOW_WINDOW = """
import os
from PySide6.QtWidgets import QApplication
from scorecard_app.cli import main
QApplication.exec = lambda self: (self.activeWindow() or self.topLevelWidgets()[0]).grab() and os._exit(0)
main([])
"""


def cohort_file(size: str) -> Path:
    """A workbook of correlated numbers and categories with gaps. It is written once and kept."""
    patients, columns = SIZES[size]
    path = OUTPUT / f"cohort_{patients}x{columns}.xlsx"
    if not path.exists():
        generator = np.random.default_rng(patients)
        signals = generator.normal(size=(patients, columns - 2)) + 0.5 * generator.normal(size=(patients, 1))
        log_odds = signals @ (0.7 * 0.75 ** np.arange(columns - 2)) + 0.25 * signals[:, 1] ** 2 - 2.4
        table = {"Patient ID": [f"P{number:07}" for number in range(patients)]}
        for at, signal in enumerate(signals.T):
            forms = (
                (100 + 15 * signal).round(),
                np.exp(1 + 0.5 * signal).round(1),
                np.array(["Mild", "Moderate", "Severe"])[np.digitize(signal, [0, 1.2])],
            )
            table[f"Marker {at + 1}"] = pd.Series(forms[at % 3]).mask(generator.random(patients) < 0.04)
        table["Died"] = np.where(generator.logistic(size=patients) < log_odds, "Yes", "No")
        OUTPUT.mkdir(exist_ok=True)
        pd.DataFrame(table).to_excel(path, index=False)
    return path


def through_python(path: Path, folder: Path) -> None:
    from scorecard_app import build_card, read_sheet, validate_card

    def line(name: str, step: Callable[[], object]) -> None:
        print(f"| {name} | {timed(step)[0]:.2f} s |", flush=True)

    table = read_sheet(path).table
    card = build_card(table, "Died")
    line("read_sheet", lambda: read_sheet(path).table)
    for method in METHODS:
        line(f"build_card, {method}", partial(build_card, table, "Died", method=method))
    line("validate_card", partial(validate_card, card, table))
    line("card.risk", partial(card.risk, table))


def through_command_line(path: Path, folder: Path) -> None:
    def line(name: str, *arguments: object, runs: int = 1) -> None:
        command = [sys.executable, *map(str, arguments)]
        step = partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL, cwd=folder)
        seconds, megabytes = sorted(timed(step) for _ in range(runs))[runs // 2]
        print(f"| {name} | {seconds:.2f} s | {megabytes:.0f} MB |", flush=True)

    scorecard = ("-m", "scorecard_app")
    build = (*scorecard, "build", path, "--outcome", "Died")
    line("--help", *scorecard, "--help", runs=5)
    line("the window shows", "-c", _SHOW_WINDOW, runs=5)
    line("inspect", *scorecard, "inspect", path)
    line("build, not validated", *build, "--no-validation", "--out", "card.json")
    for method in METHODS:
        line(f"validated PDF, {method}", *build, "--method", method, "--out", "card.pdf")
    line(
        "validated, every export and the report",
        *build,
        *(f"--out=c.{s}" for s in ("pdf", "xlsx", "html")),
        "--report=r.pdf",
    )
    for suffix in ("csv", "xlsx"):
        line(f"apply, to .{suffix}", *scorecard, "apply", "card.json", path, "--out", f"scored.{suffix}")


def main() -> None:
    ways = {
        "python": through_python,
        "command-line": through_command_line,
        "window": through_window,
        "paper": through_window_for_a_paper,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES, action="append")
    parser.add_argument("--through", choices=ways, action="append")
    arguments = parser.parse_args()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    for size in arguments.size or SIZES:
        path = cohort_file(size)
        for way in arguments.through or ways:
            print(f"\n{way}, {SIZES[size][0]:,} × {SIZES[size][1]}")
            with tempfile.TemporaryDirectory() as folder:
                ways[way](path, Path(folder))


if __name__ == "__main__":
    main()
