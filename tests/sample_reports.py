"""A validated card for each kind of outcome, and ways to read its report."""

import re
from functools import cache

import numpy as np
import pypdfium2

from scorecard_app.cards.build import cohort_for, fit_card
from scorecard_app.cards.risks import Rule
from scorecard_app.cards.settings import Settings
from scorecard_app.evaluation.evidence import with_evidence
from scorecard_app.evaluation.plan import Plan
from scorecard_app.evaluation.validation import validate
from scorecard_app.reports.document.parts import Exhibit, Figure, Heading, Paragraph
from scorecard_app.reports.document.table import Table
from scorecard_app.sheets.decisions import Outcome
from solvers.control import Control
from tests.sample_validations import DIED, ward

_TIMED = {
    "column": "Status",
    "event": "dead",
    "follow_up": "Days",
    "within": ("3 years", "1 year"),
    "time_unit": "days",
}
OUTCOMES = {
    "binary": DIED,
    "timed": Outcome(**_TIMED, non_events=("alive", "moved")),
    "competing": Outcome(**_TIMED, non_events=("alive",), competing=("moved",)),
    "ordered": Outcome(column="Grade", event="Care", grades=("Home", "Help", "Care", "Dead")),
}


@cache
def patients():
    """The ward, with a follow-up and a grade that depend on age and sex."""
    table, random = ward(600).drop(columns="Recorded"), np.random.default_rng(5)
    risk = 0.06 * (table["Age"] - 68) + 0.6 * (table["Sex"] == "Male") + np.log(table["Urea"].fillna(7) / 7)
    times = random.exponential(1, (3, 600)) * np.array([2500 * np.exp(-risk), [5000] * 600, [2500] * 600])
    grades = np.digitize(risk + random.logistic(size=600), [-0.5, 0.7, 2])
    return table.assign(
        Days=np.ceil(times.min(axis=0)),
        Status=np.array(["dead", "moved", "alive"])[times.argmin(axis=0)],
        Grade=np.array(OUTCOMES["ordered"].grades)[grades],
    )


@cache
def study(kind, **choices):
    """A card with three risk groups, and its validation with two subgroup columns."""
    outcome = OUTCOMES[kind]
    table = patients()[["Name", "Age", "Urea", "Sex", "Pulse", "Site", *outcome.columns]]
    settings = Settings(exclude=("Site",), risk_groups=(Rule("risk", 0.2), Rule("risk", 0.45)), **choices)
    cohort = cohort_for(table, outcome, settings)
    card = fit_card(cohort, settings, Control())[0]
    validation = validate(table, cohort, card, Plan(folds=3, repeats=1, subgroup_column=("Sex", "Site")))
    return with_evidence(card, validation), validation


def exhibits(document, kind):
    return [each.content for each in document.parts if isinstance(each, Exhibit) and isinstance(each.content, kind)]


def prose(document):
    return "\n".join(each.text for each in document.parts if isinstance(each, Heading | Paragraph))


def words(document):
    """All the text, but for that inside pictures."""
    tables = [
        "\n".join((each.title, *map(" | ".join, (each.header, *each.rows)), each.note))
        for each in exhibits(document, Table)
    ]
    return "\n".join(
        (prose(document), *tables, *(f"{each.title}. {each.legend}" for each in exhibits(document, Figure)))
    )


def squeezed(text):
    return re.sub(r"\s", "", text).replace("\ufffe", "-")


def numbers_in(text):
    return [float(each) for each in re.findall(r"-?\d+\.?\d*", re.sub("− ?", "-", text).replace(",", ""))]


def page_texts(pdf):
    with pypdfium2.PdfDocument(pdf) as document:
        return [page.get_textpage().get_text_range() for page in document]
