"""A research export made from any cohort, and the window's steps for it."""

from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFileDialog

from benchmarks.window.driver import Driver
from scorecard_app.window.card.apply_dialog import ApplyDialog
from scorecard_app.window.editor.dialog import EditorDialog
from scorecard_app.window.setup.validation_dialog import ValidationDialog

OUTCOMES = {"binary": "Died", "timed": "Status", "ordered": "Rankin"}


def write_export(table: pd.DataFrame, path: Path, *, seed: int = 0, repeated: float = 0.2) -> Path:
    """The table's predictors with dates, codes, a code book and an outcome of each kind. Some patients get two rows."""
    generator, size = np.random.default_rng(seed), len(table)
    markers = table.select_dtypes("number").iloc[:, :4]
    age, bmi, height = (generator.normal(*each, size) for each in ((64, 12), (27, 4), (170, 9)))
    risk = 0.5 * ((markers - markers.mean()) / markers.std()).sum(axis=1).to_numpy() + 0.04 * (age - 64)
    admitted = pd.Timestamp("2015-01-01") + pd.to_timedelta(generator.integers(0, 2190, size), "D")
    times = np.stack([generator.uniform(30, 3600, size), *generator.exponential([3500 / np.exp(risk), [9000] * size])])
    export = table.iloc[:, 1:-1].assign(
        record_id=seed * 10**7 + np.arange(size),
        dob=(admitted - pd.to_timedelta(np.round(365.25 * age), "D")).date,
        adm=admitted.date,
        site=generator.integers(1, 4, size),
        wt=(bmi * (height / 100) ** 2).round(1),
        ht=height.round(),
        Died=np.where(generator.logistic(size=size) < risk - 1.2, "Yes", "No"),
        Status=np.array(["Alive", "Relapse", "Other death"])[times.argmin(axis=0)],
        Rankin=np.digitize(risk + generator.logistic(size=size), [-1.6, -0.7, 0, 0.7, 1.4, 2.2]),
    )
    export["Follow-up (days)"] = np.ceil(times.min(axis=0))
    pd.concat([export, export.head(round(repeated * size))]).to_csv(path, index=False)
    book = {"dob": "Date of birth", "adm": "Date of admission", "site": "Hospital", "wt": "Weight", "ht": "Height"}
    pd.DataFrame({"Variable": export.columns}).assign(
        Label=lambda each: each["Variable"].map(book),
        Values=lambda each: each["Variable"].map({"site": "1=North; 2=South; 3=West"}),
    ).to_csv(path.with_stem(f"{path.stem}_codebook"), index=False)
    return path


def pick(box: QComboBox, value: object) -> None:
    index = box.findData(value)
    assert index >= 0, value
    box.setCurrentIndex(index)
    box.activated.emit(index)


def define_outcome(user: Driver, kind: str) -> None:
    """Choose the export's outcome of that kind, and leave its other outcomes out."""
    picker = user.side.outcome
    pick(picker.column, OUTCOMES[kind])
    user.pause(0)
    picker.open_dialog()
    user.pause(0)
    dialog = picker.dialog
    pick(dialog.kind, kind)
    if kind == "timed":
        for value, meaning in {"Alive": "non_events", "Relapse": "also", "Other death": "competing"}.items():
            pick(dialog.events.meanings[value], meaning)
            user.pause(0)
        pick(dialog.follow_up.follow_up, "Follow-up (days)")
        for entry, span in zip(dialog.follow_up.spans, ("5 years", "2 years"), strict=False):
            entry.setText(span)
    user.pause(0)
    dialog.accept()
    user.pause(0)
    assert picker.outcome.kind == kind
    for name in (*OUTCOMES.values(), "Follow-up (days)"):
        if name not in picker.outcome.columns:
            user.show("data").use_changed.emit(name, False)
            user.pause(0)


def compute(user: Driver, function: str) -> None:
    """Add the column that the dialog proposes."""
    tab = user.show("data")
    tab.compute_button.click()
    user.pause(0)
    pick(tab.dialog.function, function)
    user.pause(0)
    tab.dialog.accept()


def keep_later_patients(user: Driver) -> None:
    """Keep the last year for a test, and ask for results by hospital."""
    user.trigger("plan")
    dialog = user.dialog(ValidationDialog)
    dialog.subgroups.findItems("Hospital", Qt.MatchFlag.MatchExactly)[0].setCheckState(Qt.CheckState.Checked)
    pick(dialog.held_out.column, "adm")
    user.pause(0)
    dialog.held_out.value.setCurrentText("2020-01-01")
    user.pause(0)
    dialog.accept()


def apply_to(user: Driver, path: Path) -> None:
    """Apply the card to another export, and keep the test if there is one."""
    with mock.patch.object(QFileDialog, "getOpenFileName", return_value=(str(path), "")):
        user.trigger("apply")
    user.idle()
    dialog = user.dialog(ApplyDialog)
    dialog.keep.click()
    dialog.reject()


def remove_item(user: Driver) -> None:
    """Make an edited card without the last item."""
    user.trigger("edit")
    user.pause(0)
    dialog = user.dialog(EditorDialog)
    dialog.items.setCurrentRow(dialog.items.count() - 1)
    user.pause(0)
    dialog.remove.click()
    user.pause(0)
    dialog.accept()


def add_group(user: Driver) -> None:
    """Add a risk group, or remove one if there are five, and give advice."""
    user.trigger("groups")
    user.pause(0)
    dialog = user.dialog(EditorDialog)
    groups = dialog.wording.groups
    (groups.more if groups.more.isEnabled() else groups.rows[1].remove).click()
    user.pause(0)
    groups.rows[-1].advice.setText("Senior review")
    dialog.accept()
