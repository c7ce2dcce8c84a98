"""Build, validate and print clinical scoring systems from a spreadsheet."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

# A name is imported on its first use, so that `--help` and the window start at once.
if TYPE_CHECKING:
    from scorecard_app.cards.alternatives import Alternative as Alternative
    from scorecard_app.cards.alternatives import alternatives as alternatives
    from scorecard_app.cards.build import build_card as build_card
    from scorecard_app.cards.build import cohort_for as cohort_for
    from scorecard_app.cards.groups import RiskGroup as RiskGroup
    from scorecard_app.cards.items import Item as Item
    from scorecard_app.cards.risks import Rule as Rule
    from scorecard_app.cards.scorecard import Scorecard as Scorecard
    from scorecard_app.cards.scorecard import load_card as load_card
    from scorecard_app.cards.settings import Settings as Settings
    from scorecard_app.errors import InputError as InputError
    from scorecard_app.evaluation.api import validate_card as validate_card
    from scorecard_app.evaluation.api import validate_externally as validate_externally
    from scorecard_app.evaluation.level_path import level_path as level_path
    from scorecard_app.evaluation.norms import compare_norms as compare_norms
    from scorecard_app.evaluation.plan import Plan as Plan
    from scorecard_app.evaluation.results import Estimate as Estimate
    from scorecard_app.evaluation.results import Validation as Validation
    from scorecard_app.evaluation.size_path import size_path as size_path
    from scorecard_app.reports.exports import export_card as export_card
    from scorecard_app.reports.report import report_pdf as report_pdf
    from scorecard_app.reports.report import save_figures as save_figures
    from scorecard_app.reports.report import save_report as save_report
    from scorecard_app.sheets.cohort import Cohort as Cohort
    from scorecard_app.sheets.decisions import ColumnReading as ColumnReading
    from scorecard_app.sheets.decisions import Filter as Filter
    from scorecard_app.sheets.decisions import Outcome as Outcome
    from scorecard_app.sheets.decisions import Reading as Reading
    from scorecard_app.sheets.preparing import prepare_cohort as prepare_cohort
    from scorecard_app.sheets.reading import Sheet as Sheet
    from scorecard_app.sheets.reading import read_sheet as read_sheet
    from scorecard_app.study import Study as Study
    from scorecard_app.study import load_study as load_study
    from scorecard_app.workers import Stopped as Stopped
    from scorecard_app.workers import Workers as Workers
    from solvers.control import Control as Control
    from solvers.control import Progress as Progress
else:
    _MODULES = {
        "scorecard_app.cards.alternatives": ("Alternative", "alternatives"),
        "scorecard_app.cards.build": ("build_card", "cohort_for"),
        "scorecard_app.cards.groups": ("RiskGroup",),
        "scorecard_app.cards.items": ("Item",),
        "scorecard_app.cards.risks": ("Rule",),
        "scorecard_app.cards.scorecard": ("Scorecard", "load_card"),
        "scorecard_app.cards.settings": ("Settings",),
        "scorecard_app.errors": ("InputError",),
        "scorecard_app.evaluation.api": ("validate_card", "validate_externally"),
        "scorecard_app.evaluation.level_path": ("level_path",),
        "scorecard_app.evaluation.norms": ("compare_norms",),
        "scorecard_app.evaluation.plan": ("Plan",),
        "scorecard_app.evaluation.results": ("Estimate", "Validation"),
        "scorecard_app.evaluation.size_path": ("size_path",),
        "scorecard_app.reports.exports": ("export_card",),
        "scorecard_app.reports.report": ("report_pdf", "save_figures", "save_report"),
        "scorecard_app.sheets.cohort": ("Cohort",),
        "scorecard_app.sheets.decisions": ("ColumnReading", "Filter", "Outcome", "Reading"),
        "scorecard_app.sheets.preparing": ("prepare_cohort",),
        "scorecard_app.sheets.reading": ("Sheet", "read_sheet"),
        "scorecard_app.study": ("Study", "load_study"),
        "scorecard_app.workers": ("Stopped", "Workers"),
        "solvers.control": ("Control", "Progress"),
    }
    _HOMES = {name: module for module, names in _MODULES.items() for name in names}
    __all__ = sorted(_HOMES)

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__():
        return [*globals(), *__all__]
