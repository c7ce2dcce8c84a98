"""A user who builds, stops, changes settings, opens other files and closes, at random and during runs."""

import random
import sys

from msgspec.structs import replace

from benchmarks.window.driver import Driver
from benchmarks.window.long_runs import descendants
from scorecard_app import read_sheet
from scorecard_app.bundled import EXAMPLE
from scorecard_app.cards.build import cohort_for, fit_card
from scorecard_app.methods.registry import METHODS
from scorecard_app.window.main_window import MainWindow
from scorecard_app.window.state.jobs import JobKind
from scorecard_app.window.widgets.faults import fault_details
from solvers.control import Control


class RandomUser:
    """`step` does one thing, and then checks that nothing on screen is stale without saying so."""

    def __init__(self, folder, seed, *, closing=0.02):
        self.folder, self.random, self.closing = folder, random.Random(seed), closing
        table = read_sheet(EXAMPLE).table
        self.files = {folder / "first.csv": table.head(420), folder / "second.csv": table.tail(700).iloc[:, 3:]}
        for path, part in self.files.items():
            part.to_csv(path, index=False)
        self.faults, self.builds_checked = [], 0
        self._others = descendants()
        self._earlier_hook, sys.excepthook = sys.excepthook, lambda _kind, error, _: self.faults.append(error)
        self._start()

    def _start(self):
        self.user = Driver(MainWindow(self.folder / "home"))
        self.user.window.jobs.failed.connect(self.faults.append)
        self.user.window.show()
        self.user.open(self.random.choice(list(self.files)))

    def step(self):
        user, pick = self.user, self.random.choice
        options, steps = user.side.options, user.window.steps
        moves = [
            *[steps["build"].trigger] * 5,
            *[steps["stop"].trigger] * 2,
            steps["try_all"].trigger,
            steps["validate"].trigger,
            steps["reload"].trigger,
            self.check_card,
            self._change_method,
            self._change_method,
            lambda: options.max_items.setValue(pick([1, 3, 5, 8])),
            lambda: options.levels.setCurrentText(pick(["0 to 3", "−2 to 2", "0, 0.5, 2"])),
            lambda: user.open(pick(list(self.files)), wait=False),
            lambda: user.show("data").use_changed.emit("Ward", pick([True, False])),
            lambda: user.show(pick(["data", "scorecard", "accuracy", "diagnostics", "compare"])),
            lambda: user.show("compare").items.how_many.click(),
            lambda: user.build and user.show("compare").cards.summary.row_clicked.emit(0),
        ]
        (self._reopen if self.random.random() < self.closing else pick(moves))()
        self.user.pause(pick([0, 0, 0.01, 0.05, 0.3]))
        self._check()

    def finish(self):
        """Close the window, and check that it left no process."""
        self._close()
        sys.excepthook = self._earlier_hook

    def _change_method(self):
        options, method = self.user.side.options, self.random.choice(list(METHODS))
        self.user.choose(method, self.random.choice(["l1", "l2", "linf"]) if method == "plane" else None)
        self.random.choice(list(options.engines.values())).click()
        options.time_limit.setValue(2)

    def _close(self):
        if not self.user.window.close():
            self.user.answer("Discard")
        self.user.wait(lambda: not self.user.window.isVisible())
        self.user.window.deleteLater()
        assert descendants() <= self._others

    def _reopen(self):
        self._close()
        self._start()

    def check_card(self):
        """Let all work end. A card that is not marked out of date is then what the panel's settings give."""
        self.user.idle()
        session, build = self.user.session, self.user.build
        if build is not None and self.user.results.banner.isHidden() and not build.card.search.cut_short:
            settings = self.user.side.options.applied_to(session.study.settings)
            cohort = cohort_for(session.sheet, self.user.side.outcome.outcome, settings)
            assert fit_card(cohort, replace(settings, time_limit=None), Control())[0].items == build.card.items
            self.builds_checked += 1

    def _check(self):
        assert [f"{error}\n{fault_details(error)}" for error in self.faults] == []
        session = self.user.session
        for build in session.study.builds:
            assert build.card.risks.patients == len(self.files[session.sheet.path])
            if build.validation is not None:
                assert build.validation.cohort.n_rows == build.card.risks.patients
                assert build.card.validation.auc == build.validation.auc.value
        if session.study.build and session.study.outdated(session.study.build):
            assert "Out of date" in self.user.results.banner.text() or JobKind.BUILD in session.jobs.running
