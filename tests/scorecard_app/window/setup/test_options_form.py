"""The methods by name, the choice of solver, and options that come and go."""

import pytest
from PySide6.QtWidgets import QLabel

from scorecard_app.cards.settings import Settings
from scorecard_app.window.setup.options_form import OptionsForm


@pytest.fixture
def form(qtbot):
    form = OptionsForm()
    qtbot.addWidget(form)
    form.show()
    return form


def labels(form):
    return {each.text().replace("&", "") for each in form.findChildren(QLabel) if each.buddy() and each.isVisible()}


def test_the_list_names_the_solvers(form):
    names = " ".join(form.method.itemText(index) for index in range(form.method.count()))
    for name in ("MILP (SVM-DISC)", "Relaxation and rounding", "DILSVM", "Separating plane", "RLT branch and cut"):
        assert name in names


@pytest.mark.parametrize(
    ("settings", "shown"),
    [
        (Settings(), {"Points"}),
        (Settings(method="dilsvm"), {"Weight levels", "Solver"}),
        (Settings(method="plane"), {"Weight levels", "Norm"}),
        (Settings(method="plane", norm="linf"), {"Weight levels", "Norm", "Solver"}),
    ],
)
def test_only_what_applies_is_shown(form, settings, shown):
    form.show_settings(settings)
    assert labels(form) == {"Method", "At most", *shown}
    assert form.applied_to(Settings()) == settings


def test_as_published_turns_to_cbc_and_the_user_can_turn_back(form):
    form.show_settings(Settings(method="rounding"))
    form.ticks["as_published"].click()
    assert form.engines["cbc"].isChecked()
    assert form.applied_to(Settings()) == Settings(method="rounding", as_published=True)
    form.engines["built-in"].click()
    assert form.applied_to(Settings()).solver == "built-in"


def test_cbc_is_not_carried_over_to_a_norm_that_it_cannot_solve(form):
    form.show_settings(Settings(method="plane", norm="linf", engine="cbc"))
    form.norms["l2"].click()
    assert form.applied_to(Settings()) == Settings(method="plane")
