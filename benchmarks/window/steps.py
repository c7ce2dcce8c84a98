"""The window's part of `benchmarks.interfaces`: each step's time, and the longest that the window did not answer."""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest import mock

import psutil
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog

from benchmarks.timing import timed
from benchmarks.window import research
from benchmarks.window.driver import Driver
from benchmarks.window.long_runs import LONG_RUNS, descendants, start_long_run
from scorecard_app import read_sheet
from scorecard_app.methods.registry import METHODS
from scorecard_app.window.application import open_window
from scorecard_app.window.results.accuracy_tab import PAGES
from scorecard_app.window.state.jobs import JobKind
from scorecard_app.window.widgets.chart_view import drawing_jobs


class TimedDriver(Driver):
    """Notes the longest stretch between two turns of the event loop, by the clock and in its thread's CPU time."""

    stall = work = 0.0
    _turned = (0.0, 0.0)

    def wait(self, condition, seconds=900):
        def turn():
            before, self._turned = self._turned, (time.perf_counter(), time.thread_time())
            self.stall = max(self.stall, self._turned[0] - before[0])
            self.work = max(self.work, self._turned[1] - before[1])
            return condition()

        super().wait(turn, seconds)

    def line(self, name: str, step: Callable[[], object]) -> None:
        self.stall, self.work, self._turned = 0.0, 0.0, (time.perf_counter(), time.thread_time())
        seconds, megabytes = timed(lambda: (step(), self.wait(lambda: True)))
        megabytes += psutil.Process().memory_info().rss / 1e6
        stalls = f"{1000 * self.stall:.0f} ms | {1000 * self.work:.0f} ms of CPU"
        print(f"| {name} | {seconds:.2f} s | {stalls} | {megabytes:.0f} MB |", flush=True)
        assert not self.messages(), self.dismiss()


def _started(folder: Path) -> TimedDriver:
    application = QApplication.instance() or QApplication([])
    application.setQuitOnLastWindowClosed(False)
    user = TimedDriver(open_window(folder))
    sys.excepthook = sys.__excepthook__
    user.window.resize(1366, 728)
    return user


def through_window(path: Path, folder: Path) -> None:
    user = _started(folder)
    try:
        user.line("the start page, for 2 s", partial(user.pause, 2))
        user.line("open the file", partial(user.open, path))
        for method in reversed(METHODS):
            user.choose(method)
            user.line(f"{method}: the card appears", partial(_until_card, user))
            user.line(f"{method}: validated", user.idle)
            user.line(f"{method}: diagnostics", lambda: (user.show("diagnostics"), user.drawn()))
            user.show("scorecard")
        for page in PAGES:
            user.line(f"Accuracy: {page}", lambda page=page: (user.show("accuracy").show_page(page), user.drawn()))
        user.line("scroll the data", partial(_scroll, user))
        user.line("Compare", partial(user.show, "compare"))
        compare = user.results.compare
        user.line(
            "Discrete against continuous", lambda: (compare.pages.turn_to("Discrete against continuous"), user.drawn())
        )
        user.line(
            "the curve of weight levels", lambda: (user.click(compare.rounding.add_curve), user.idle(), user.drawn())
        )
        compare.pages.turn_to("Items")
        user.line("How many items?", lambda: (user.click(compare.items.how_many), user.idle(), user.drawn()))
        user.line("Cards with other items", lambda: (user.click(compare.items.others), user.idle()))
        for suffix in ("pdf", "xlsx", "html"):
            user.line(f"export .{suffix}", partial(user.save, "export", folder / f"card.{suffix}"))
        user.line("the report", partial(user.save, "report", folder / "report.pdf"))
        user.line("save the study", partial(user.save, "save_as", folder / "study.scorecard"))
        with mock.patch.object(QFileDialog, "getOpenFileName", return_value=(str(path), "")):
            for action in ("print", "edit", "predictors", "apply"):
                user.line(f"the {action} dialog", lambda action=action: (user.trigger(action), user.idle()))
                user.dialog(QDialog).reject()
        for run in LONG_RUNS:
            start_long_run(user, folder, run)
            user.pause(3)
            user.line(f"Stop a long {run} run", lambda: (user.click(user.side.stop_button), user.idle()))
            assert user.build.card.items
        start_long_run(user, folder, "cbc")
        user.pause(3)
        user.line("close during a long cbc run", user.window.close)
        assert not descendants()
    finally:
        user.window.shut_down()


def through_window_for_a_paper(path: Path, folder: Path) -> None:
    """A coded export with several rows a patient, taken to a Word report for each kind of outcome."""
    table = read_sheet(path).table
    export = research.write_export(table, folder / "export.csv")
    second = research.write_export(table.head(len(table) // 4), folder / "second.csv", seed=1)
    user = _started(folder)

    def line(name: str, step: Callable[[], object]) -> None:
        user.line(name, lambda: (step(), user.idle()))

    try:
        user.pause(2)
        line("open the export and its code book", partial(user.open, export))
        line("choose the outcome", partial(research.define_outcome, user, "binary"))
        for function in ("years", "bmi"):
            line(f"compute {function}", partial(research.compute, user, function))
        line("keep later patients for a test", partial(research.keep_later_patients, user))
        for kind in research.OUTCOMES:
            line(f"{kind}: define the outcome", partial(research.define_outcome, user, kind))
            user.line(f"{kind}: the card appears", partial(_until_card, user))
            user.line(f"{kind}: validated and tested", user.idle)
            line(f"{kind}: another risk group", partial(research.add_group, user))
            line(f"{kind}: every Accuracy page", partial(_read_accuracy, user))
            line(
                f"{kind}: print preview",
                lambda: (user.trigger("print"), user.pause(0.1), user.dialog(QDialog).reject()),
            )
            line(f"{kind}: the Word report", partial(user.save, "report", folder / "report.docx"))
            line(f"{kind}: every figure", partial(_save_figures, user, folder))
            line(f"{kind}: an external test", partial(research.apply_to, user, second))
            assert user.build.externals
            line(f"{kind}: remove an item in the editor", partial(research.remove_item, user))
        user.side.options.ticks["checklist"].setChecked(True)
        line("a checklist, validated", user.press_build)
        line("save the study", partial(user.save, "save_as", folder / "study.scorecard"))
        line("open the study", partial(user.open, folder / "study.scorecard"))
    finally:
        user.window.shut_down()


def _read_accuracy(user: Driver) -> None:
    for page in PAGES:
        user.show("accuracy").show_page(page)
        user.drawn()
    user.show("scorecard")


def _save_figures(user: Driver, folder: Path) -> None:
    user.trigger("figures")
    with mock.patch.object(QFileDialog, "getExistingDirectory", return_value=str(folder)):
        user.dialog(QDialog).accept()
    user.wait(lambda: not drawing_jobs().is_running(JobKind.SAVE))


def _until_card(user: Driver) -> None:
    user.press_build(wait=False)
    user.wait(lambda: JobKind.BUILD not in user.window.jobs.running)


def _scroll(user: Driver) -> None:
    bar = user.show("data").cells.verticalScrollBar()
    for step in range(21):
        bar.setValue(bar.maximum() * step // 20)
        user.pause(0)
