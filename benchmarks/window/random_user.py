"""A user who builds, stops, changes settings, edits, opens other files and closes, at random and during runs."""

import random
import sys
from functools import partial

from msgspec.structs import replace
from PySide6.QtWidgets import QDialog

from benchmarks.window import research
from benchmarks.window.driver import Driver
from benchmarks.window.long_runs import descendants
from scorecard_app import read_sheet
from scorecard_app.bundled import EXAMPLE
from scorecard_app.cards.build import cohort_for, fit_card
from scorecard_app.methods.registry import METHODS
from scorecard_app.reports.exports import CARD_FORMATS
from scorecard_app.study import load_study
from scorecard_app.window.main_window import MainWindow
from scorecard_app.window.results.accuracy_tab import PAGES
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
        self.export = research.write_export(table.head(500), folder / "export.csv", repeated=0)
        self.second = research.write_export(table.tail(400), folder / "elsewhere.csv", seed=1)
        self.files[self.export] = table.head(500)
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
            options.ticks["checklist"].toggle,
            lambda: user.show("accuracy").show_page(pick(PAGES)),
            lambda: user.show("compare").pages.turn_to(pick(["Cards", "Discrete against continuous", "Items"])),
            lambda: [undo.click() for _, undo in user.side.standing.values() if undo.isVisible()],
            self._score_a_patient,
            *[self._work_on_a_paper] * 6,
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

    def _score_a_patient(self):
        view = self.user.show("scorecard").view
        for picker in view.pickers.values() if self.user.build else ():
            if picker.field.isVisible() and self.random.random() < 0.5:
                picker.typed.emit(self.random.choice(["", "3", "72", "999", "-80", "1e99", "n/a"]), False)
            else:
                self.random.choice([*picker.buttons, picker.not_known]).click()

    def _work_on_a_paper(self):
        """Outcomes of each kind, computed columns, tests, groups, edits and files, while other work may be running."""
        user, pick, steps = self.user, self.random.choice, self.user.window.steps
        user.wait(lambda: not user.window.jobs.is_running(JobKind.READ, JobKind.COHORT))
        if user.session.sheet.path != self.export:
            user.open(self.export)
            research.define_outcome(user, pick(list(research.OUTCOMES)))
            return
        moves = [lambda: research.define_outcome(user, pick(list(research.OUTCOMES))), user.side.build]
        moves += [partial(research.compute, user, "bmi")] * ("BMI" not in user.session.sheet.names)
        moves += [partial(research.keep_later_patients, user)] * steps["plan"].isEnabled()
        if user.build:
            moves += [partial(research.add_group, user), partial(research.apply_to, user, self.second), self._save]
            moves += [partial(research.remove_item, user)] * (len(user.build.card.items) > 1)
        moves += [partial(user.save, "report", self.folder / "report.docx")] * steps["report"].isEnabled()
        pick(moves)()
        for dialog in user.window.findChildren(QDialog):
            dialog.done(QDialog.DialogCode.Rejected)

    def _save(self):
        self.user.save("export", self.folder / f"card{self.random.choice(list(CARD_FORMATS))}")
        assert load_study(self.user.save("save_as", self.folder / "kept.scorecard")).build.card == self.user.build.card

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
        if build and build.settings and self.user.results.banner.isHidden() and not build.card.search.cut_short:
            settings = self.user.side.options.applied_to(session.study.settings)
            cohort = cohort_for(session.sheet, self.user.side.outcome.outcome, settings)
            assert fit_card(cohort, replace(settings, time_limit=None), Control())[0].items == build.card.items
            self.builds_checked += 1

    def _check(self):
        assert [f"{error}\n{fault_details(error)}" for error in self.faults] == []
        session = self.user.session
        for build in session.study.builds:
            kept = build.card.settings and build.card.settings.test_where
            assert kept or build.card.risks.patients == len(self.files[session.sheet.path])
            if build.validation is not None:
                assert build.validation.cohort.n_rows == build.card.risks.patients
                printed = build.card.validation and build.card.validation.auc
                assert printed == (build.validation.auc.value if build.card.origin.testable else None)
        if session.study.build and session.study.outdated(session.study.build):
            assert "Out of date" in self.user.results.banner.text() or JobKind.BUILD in session.jobs.running
