"""Any method's diagnostics as pages of figures and tables, with a verdict in words."""

import math
from dataclasses import dataclass

from scorecard_app.methods.bedside.partial_effects import PartialEffects
from scorecard_app.methods.diagnostics import Diagnostics
from scorecard_app.methods.registry import NORMS
from scorecard_app.methods.separating.diagnostics import Sides, SolverTrace, Unsolved
from scorecard_app.methods.separating.plane_diagnostics import PlaneDiagnostics
from scorecard_app.methods.separating.svm_diagnostics import SvmDiagnostics
from scorecard_app.reports.diagnostics.figures import (
    GROUPS,
    levels_chart,
    search_charts,
    spread_chart,
    view_chart,
    weights_chart,
)
from scorecard_app.reports.diagnostics.partial_effects import bands_table, curve_chart
from scorecard_app.reports.document.charts import Chart
from scorecard_app.reports.document.table import NONE, Table
from scorecard_app.words import count, number, percent, significant
from solvers.arrays import Integers
from solvers.control import Progress, relative_gap

FIGURES = ("Objective", "Bound", "Gap", "Nodes", "Time")


@dataclass(frozen=True)
class DiagnosticPage:
    """One page. The parts of a row stand side by side."""

    title: str
    rows: tuple[tuple[Chart | Table, ...], ...]
    private: bool = False
    """It shows single patients, and so must stay out of reports."""
    table_rows: tuple[int, ...] = ()
    """The position in the user's table of the patient on each line of this page's table."""


@dataclass(frozen=True)
class Findings:
    """`tone` is good for a proof, warning for an answer that must not be trusted, and otherwise info."""

    verdict: str
    tone: str
    figures: tuple[str, ...] = ()
    """The values of `FIGURES`, for a method that has an objective."""
    sections: tuple[DiagnosticPage, ...] = ()


def findings_of(diagnostics: Diagnostics, row_numbers: Integers | None = None) -> Findings:
    """What there is to show. `row_numbers` gives each position in the table its row number in the user's file."""
    if isinstance(diagnostics, Unsolved):
        return Findings(diagnostics.reason, "warning")
    if isinstance(diagnostics, PartialEffects):
        return _bedside(diagnostics)
    solver_run, search = diagnostics.solver_run, diagnostics.solver_run.search
    if isinstance(diagnostics, PlaneDiagnostics):
        sections, remark = _plane(diagnostics, row_numbers), " The card is that plane, rounded to points."
    else:
        sections, remark = _svm(diagnostics), ""
    verdict = f"{diagnostics.settings.method_name}: {search.describe()[0].lower()}{search.describe()[1:]}.{remark}"

    if diagnostics.cautions:
        verdict = " ".join(diagnostics.cautions)
    return Findings(
        f"{verdict} {search.solved_by}",
        "warning" if diagnostics.cautions else "good" if search.proven else "info",
        search_figures(Progress("", solver_run.seconds, search.objective, search.bound, solver_run.nodes)),
        (*sections, _search(solver_run)),
    )


def search_figures(progress: Progress, digits: int = 6) -> tuple[str, ...]:
    """The values of `FIGURES`."""
    gap = relative_gap(progress.objective, progress.bound)
    return (
        *(NONE if value is None else _digits(value, digits) for value in (progress.objective, progress.bound)),
        NONE if gap is None else percent(gap, 2),
        f"{progress.nodes:,}",
        f"{progress.seconds:.{2 if progress.seconds < 10 else 1}f} s" if progress.seconds >= 0.01 else "<0.01 s",
    )


def _bedside(curves: PartialEffects) -> Findings:
    if not curves.items:
        return Findings("This card has no items, so there are no bands to show.", "warning")
    charts = [curve_chart(each) for each in curves.items]
    abreast = 2 if len(charts) in (1, 2, 4) else 3
    verdict = (
        "The points follow a smooth model of the risk, in which one more point multiplies the "
        f"{'hazard' if curves.timed else 'odds'} of the event by about "
        f"{_digits(math.exp(min(curves.log_odds_per_point, 50)), 2)}."
    )
    rows = tuple(tuple(charts[index : index + abreast]) for index in range(0, len(charts), abreast))
    sections = (
        DiagnosticPage("Curves and bands", rows),
        DiagnosticPage("Patients in each band", ((bands_table(curves),),)),
    )
    return Findings(verdict, "info", sections=sections)


def _search(solver_run: SolverTrace) -> DiagnosticPage:
    return DiagnosticPage("Search", (search_charts(solver_run.trace),))


def _plane(plane: PlaneDiagnostics, row_numbers: Integers | None) -> tuple[DiagnosticPage, ...]:
    distances = spread_chart(
        "Signed distances from the plane",
        plane.spread,
        f"{NORMS[plane.settings.norm]} distance, in scaled columns",
        0.0,
        plane.clearance,
        "Patients with the event belong on the right."
        + (" The shaded strip is the clearance, which the plane tries to keep empty." if plane.clearance else ""),
    )
    view = view_chart("The patients and the plane", plane.view, "Each mark is a patient.")
    weights = weights_chart(
        "Weights before and after rounding",
        plane.weights,
        "Plane",
        "The plane’s weights are given in points for each step, on the card’s scale.",
    )
    equation = Table(
        "The plane’s equation, in the columns’ own units",
        ("Term", "Weight"),
        tuple((term, _digits(weight, 6)) for term, weight in plane.equation),
        "Multiply each term by its weight and add them up, to get a patient’s signed distance. The plane lies at 0, "
        "and the event is predicted above it.",
    )
    headings = {"wrong": "Wrong side", "on": "On the plane"} | (
        {"inside": "Own side, within the clearance", "clear": "Own side, clear"}
        if plane.clearance
        else {"right": "Own side"}
    )
    return (
        DiagnosticPage("Patients", ((distances, view), (_sides_table(plane.sides, headings),)), private=True),
        _furthest(plane, row_numbers),
        DiagnosticPage("Equation", ((equation,),)),
        DiagnosticPage("Rounding", ((weights, _rounding_table(plane)),)),
    )


def _furthest(plane: PlaneDiagnostics, row_numbers: Integers | None) -> DiagnosticPage:
    rows = tuple(
        (
            str(each.row + 1 if row_numbers is None else row_numbers[each.row]),
            "Had the event" if each.event else "Did not have the event",
            _digits(each.distance, 3),
            number(each.total),
        )
        for each in plane.furthest
    )
    note = "The further a patient lies on the wrong side, the more the row is worth checking for a mistake."
    table = Table(
        "Furthest on the wrong side: click one to find the row in Data" if rows else "No patient is on the wrong side",
        ("Row", "Outcome", "Distance", "Total on the card"),
        rows,
        note if rows else "",
        labels=2,
    )
    return DiagnosticPage(
        "Furthest wrong", ((table,),), private=True, table_rows=tuple(each.row for each in plane.furthest)
    )


def _rounding_table(plane: PlaneDiagnostics) -> Table:
    rows = tuple(
        (name, f"{each.auc:.3f}", percent(each.sensitivity), percent(each.specificity))
        for name, each in zip(("Plane", "In bands", "Card"), plane.stages, strict=True)
    )
    change = round(plane.stages[-1].auc, 3) - round(plane.stages[0].auc, 3)
    effect = f"{'raised' if change > 0 else 'lowered'} the AUC by {abs(change):.3f}" if change else "kept the AUC"
    note = (
        f"Putting numbers into bands, and then rounding the points, {effect}. These figures come from the training "
        "patients, each at the threshold with the highest sum of sensitivity and specificity. The Accuracy tab has "
        "those from unseen patients."
    )
    return Table("What rounding cost", ("", "AUC", "Sensitivity", "Specificity"), rows, note)


def _svm(svm: SvmDiagnostics) -> tuple[DiagnosticPage, ...]:
    scores = spread_chart(
        "Totals around the boundary",
        svm.spread,
        "Total points",
        svm.boundary,
        svm.margin,
        "Patients with the event belong on the right. The shaded strip is the margin.",
    )
    note = (
        f"The solver predicts the event above a total of {_digits(svm.boundary, 4)}; the card’s action threshold is "
        f"chosen afterwards. The margin is {_digits(svm.margin, 4)} on each side, and patients inside it "
        f"{'count towards the objective' if svm.margin_counts else 'cost nothing'}. "
        f"C is {number(svm.cost)}{', found by tuning' if svm.settings.tune_cost else ''}."
    )
    headings = {"wrong": "Wrong side", "inside": "Own side, inside the margin", "clear": "Own side, clear"}
    charts = [scores]
    if svm.view is not None:
        caption = "The card’s boundary follows its bands. The continuous SVM uses the measured values."
        charts.append(view_chart("The discrete and the continuous boundary", svm.view, caption))
    relaxed = weights_chart(
        "Relaxed and rounded weights",
        svm.weights,
        "Relaxed",
        "The relaxed weights solve an easier problem, in which points may be any number. The search starts from them.",
    )
    return (
        DiagnosticPage("Weights", ((levels_chart(svm.settings.allowed_points, svm.weights), relaxed),)),
        DiagnosticPage(
            "Patients",
            (tuple(charts), (_sides_table(svm.sides, headings, note),)),
            private=svm.view is not None,
        ),
    )


def _sides_table(sides: tuple[Sides, Sides], headings: dict[str, str], note: str = "") -> Table:
    """`headings` gives the columns, by the names that `Sides` has for them."""
    everyone = sides[0] + sides[1]
    rows = tuple(
        (name, *(f"{getattr(group, kind):,} ({percent(getattr(group, kind) / group.patients)})" for kind in headings))
        for name, group in zip((*GROUPS, "All"), (*sides, everyone), strict=True)
    )
    note = f"From the {count(everyone.patients, 'training patient')}. {note}".strip()
    return Table("Where the patients lie", ("", *headings.values()), rows, note)


def _digits(value: float, digits: int) -> str:
    return number(significant(value, digits))
