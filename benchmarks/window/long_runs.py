"""Builds that would run for hours, started through the window."""

import contextlib

import numpy as np
import pandas as pd
import psutil

from scorecard_app.window.state.jobs import JobKind

LONG_RUNS = ("cbc", "l2")


def descendants():
    """This process's children and theirs, apart from Python's own tracker, which lives as long as it does."""
    found = set()
    for child in psutil.Process().children(recursive=True):
        try:
            if "resource_tracker" not in " ".join(child.cmdline()):
                found.add(child)
        except (psutil.Error, OSError):
            continue
    return found


def solving_cbc(parent=None):
    """The CBC processes that are at work on a model. CBC is restarted now and then, so any may end while we look."""
    found = []
    for child in (parent or psutil.Process()).children(recursive=True):
        with contextlib.suppress(psutil.Error, OSError):
            found += [child] if "-import" in child.cmdline() else []
    return found


def start_long_run(user, folder, run):
    """Return once the solver is well under way."""
    generator = np.random.default_rng(0)
    table = pd.DataFrame(generator.normal(50, 10, (2500, 24)).round(1)).add_prefix("Marker ")
    table["Died"] = np.where(table.sum(axis=1) - 1200 > generator.normal(0, 110, len(table)), "Yes", "No")
    table.to_csv(folder / "markers.csv", index=False)
    user.open(folder / "markers.csv")
    options = user.side.options
    user.choose(*{"cbc": ("milp",), "l2": ("plane", "l2")}[run])
    options.max_items.setValue(24)
    options.time_limit.setValue(3600)
    if run == "cbc":
        user.click(options.engines["cbc"])
    else:
        options.ticks["as_published"].setChecked(True)
    reports = []

    def note(_kind, progress):
        reports.append(progress)

    user.window.jobs.progressed.connect(note)
    user.press_build(wait=False)
    if run == "cbc":
        user.wait(solving_cbc)
    else:
        user.wait(lambda: any(each.nodes and each.bound is not None for each in reports))
    user.window.jobs.progressed.disconnect(note)
    assert JobKind.BUILD in user.window.jobs.running
