"""The report for a journal: what TRIPOD+AI asks of the analysis, from a card and its validations alone."""

from collections.abc import Sequence
from dataclasses import dataclass

from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.evaluation.results import Validation
from scorecard_app.reports.accuracy import sentences, tables
from scorecard_app.reports.accuracy.figures import accuracy_charts
from scorecard_app.reports.card.page import card_html
from scorecard_app.reports.card.wording import card_status
from scorecard_app.reports.document.charts import render
from scorecard_app.reports.document.pages import fill
from scorecard_app.reports.document.parts import Figures, Part, Text
from scorecard_app.reports.document.pdf import to_pdf
from scorecard_app.reports.journal import cohort as patients
from scorecard_app.reports.journal.methods import limitations, methods_paragraphs

_INCHES = (3.75, 3.0)
_DPI = 220
_FOR_AUTHORS = (
    "The background, the aim, and who is meant to use the card",
    "The source of the data, its dates and setting, who was eligible, and any treatment given",
    "How and when the outcome and the predictors were measured, and whether blind to each other",
    "Fairness: whether the data represent, and the card serves, all the groups that it is meant for",
    "Ethical approval, funding, conflicts of interest, protocol, registration, data sharing and patient involvement",
    "What the results mean beside earlier work, and the next steps",
)


@dataclass(frozen=True)
class Section:
    """A heading and what stands under it."""

    title: str
    parts: Sequence[Part | None]
    new_page: bool = False
    holds_card: bool = False


def report_pdf(
    card: Scorecard,
    validation: Validation,
    *,
    externals: Sequence[Validation] = (),
    chosen_among: int = 1,
    paper: str = "A4",
    control: object = None,
) -> bytes:
    """The report. It takes `control` only to be a task for the workers."""
    sections = report_sections(card, validation, externals, chosen_among)
    charts = [chart for each in sections for part in each.parts if isinstance(part, Figures) for chart in part.charts]
    pictures = {f"figure{index}": render(chart, _INCHES, _DPI).content for index, chart in enumerate(charts, 1)}
    html = fill(
        "report.html",
        title=card.heading,
        population=card.population,
        status=card_status(card),
        sections=sections,
        card=card_html(card),
    )
    return to_pdf(html, pictures, paper=paper, title=f"Report: {card.heading}", footer=card.heading)


def report_sections(
    card: Scorecard, validation: Validation, externals: Sequence[Validation] = (), chosen_among: int = 1
) -> list[Section]:
    """Everything that the report says, in order."""
    summary = [" ".join(sentences.verdict(card, validation)), *sentences.comparator_sentences(validation)]
    summary += [f"{sentences.headline(each)}. {' '.join(sentences.verdict(card, each))}" for each in externals]
    risk = patients.risk_equation(card)
    equations = [Text(risk) if risk else None, *map(patients.equation_table, validation.models)]
    versions = ", ".join(f"{name} {version}" for name, version in validation.versions.items())
    made = f" The card dates from {card.date}." if card.date else ""
    return [
        Section("Summary", [Text(summary)]),
        Section("Methods", [Text(methods_paragraphs(card, validation, chosen_among))]),
        Section("Patients", [*_patients(card, validation), patients.left_out_table(validation.cohort)], new_page=True),
        Section("The card", [], new_page=True, holds_card=True),
        Section(sentences.headline(validation), _results(card, validation), new_page=True),
        *(
            Section(
                sentences.headline(each),
                [Text([" ".join(sentences.verdict(card, each))]), *_results(card, each), *_patients(card, each)],
                new_page=True,
            )
            for each in externals
        ),
        Section("Limitations", [Text(list(limitations(card, validation, externals, chosen_among)), bullets=True)]),
        Section("Equations", equations if any(equations) else [Text(["This score has points, but no risks."])]),
        Section("Versions and seed", [Text([f"{versions}. Seed {validation.seed}.{made}"])]),
        Section("What TRIPOD+AI also asks, and only the authors can say", [Text(_FOR_AUTHORS, bullets=True)]),
    ]


def _patients(card: Scorecard, validation: Validation) -> list[Part | None]:
    cohort = validation.cohort
    baseline = patients.baseline_table(card, cohort) if cohort.columns else None
    return [patients.flow_table(cohort), baseline, Text([patients.missing_sentence(card, cohort)])]


def _results(card: Scorecard, validation: Validation) -> list[Part | None]:
    return [
        tables.comparison_table(card, validation),
        tables.difference_table(validation),
        tables.training_table(validation),
        Figures(accuracy_charts(card, validation)),
        Text(
            [" ".join((*sentences.threshold_sentences(card, validation), sentences.target_warning(card, validation)))]
        ),
        tables.threshold_table(card, validation) if validation.thresholds else None,
        tables.chosen_table(card, validation),
        *(tables.subgroup_table(validation, breakdown) for breakdown in validation.breakdowns),
        tables.sample_size_table(validation),
    ]
