"""What stands on each page of the Accuracy tab. The tables and charts are the report's own."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.evaluation.evidence import size_warning
from scorecard_app.evaluation.results import Validation
from scorecard_app.reports.accuracy import figures, sentences, tables
from scorecard_app.reports.accuracy.card_tables import group_table, points_table
from scorecard_app.reports.accuracy.forest import forest_chart
from scorecard_app.reports.accuracy.outcome_figures import outcome_chart
from scorecard_app.reports.document.charts import Chart
from scorecard_app.reports.document.table import Table
from scorecard_app.reports.journal.cohort import baseline_table, left_out_table
from scorecard_app.reports.journal.flow import flow_chart


class Sentence(NamedTuple):
    """`role` is that of a label."""

    text: str
    role: str = ""


class Charts(NamedTuple):
    """They stand in pairs, or alone across the page."""

    charts: tuple[Chart | None, ...]
    height: int


class Link(NamedTuple):
    """A button for one of the window's actions."""

    text: str
    action: str


Block = Sentence | Charts | Link | Table | None
PageContent = Callable[[Scorecard, Validation, bool], Iterator[Block]]
"""The third argument says whether small counts are hidden."""


def _summary(card: Scorecard, validation: Validation, hide: bool) -> Iterator[Block]:
    role = "error" if not validation.useful else "warning" if validation.kind == "apparent" else "lead"
    yield Sentence(sentences.verdict(card, validation)[0], role)
    calibration, faulty = sentences.calibration_sentence(card, validation), sentences.calibration_faults(validation)
    yield Sentence("" if faulty else calibration)
    warnings = (calibration if faulty else "", size_warning(validation), sentences.target_warning(card, validation))
    yield Sentence(" ".join(filter(None, (*warnings, sentences.overlap_sentence(card, validation)))), "warning")
    if test := validation.held_out:
        words = (
            f"{sentences.headline(test)}.",
            sentences.verdict(card, test)[0],
            sentences.calibration_sentence(card, test),
        )
        yield Sentence(" ".join(filter(None, words)), "info" if test.useful else "error")
    first = outcome_chart(card, validation, suppress_small=hide) or figures.roc_chart(card, validation)
    yield Charts((first, figures.calibration_chart(validation)), 370)
    yield Sentence(f"{sentences.headline(validation)}.", "muted")


def _figures(card: Scorecard, validation: Validation, hide: bool) -> Iterator[Block]:
    yield Charts(
        (*figures.accuracy_charts(card, validation, suppress_small=hide), *figures.endpoint_charts(card, validation)),
        300,
    )
    yield Link("Save every figure for print…", "figures")


def _tables(card: Scorecard, validation: Validation, hide: bool) -> Iterator[Block]:
    yield from map(Sentence, (*sentences.verdict(card, validation)[1:], *sentences.comparator_sentences(validation)))
    yield tables.comparison_table(card, validation)
    yield tables.endpoint_table(card, validation)
    yield tables.difference_table(validation)
    yield tables.training_table(validation)
    yield tables.completeness_table(validation, suppress_small=hide)
    how = (f"{sentences.headline(validation)}.", *sentences.resample_sentences(card, validation))
    yield Sentence(" ".join(how), "muted")


def _groups(card: Scorecard, validation: Validation, hide: bool) -> Iterator[Block]:
    yield group_table(card, validation, suppress_small=hide) or Sentence(
        "The risk groups have no figures in these patients.", "muted"
    )
    yield Link("Set the risk groups and their advice…", "groups")
    yield from (group_table(card, each, suppress_small=hide) for each in validation.further)
    yield Charts((outcome_chart(card, validation, suppress_small=hide),), 380)


def _patients(card: Scorecard, validation: Validation, hide: bool) -> Iterator[Block]:
    yield baseline_table(card, validation, suppress_small=hide)
    if flow := flow_chart(card, validation, suppress_small=hide):
        yield Charts((flow,), round(110 * flow.inches[1]))
    yield tables.sample_size_table(validation)
    yield left_out_table(validation.cohort)


def _items(card: Scorecard, validation: Validation, hide: bool) -> Iterator[Block]:
    yield points_table(card, validation, suppress_small=hide)
    yield Sentence(sentences.assumption_sentence(validation))
    yield tables.chosen_table(card, validation)


def _subgroups(card: Scorecard, validation: Validation, hide: bool) -> Iterator[Block]:
    if forest := forest_chart(validation, suppress_small=hide):
        yield Charts((forest,), round(120 * forest.inches[1]))
        yield tables.subgroup_table(validation, *validation.breakdowns, suppress_small=hide)
    else:
        yield Sentence("A card can work well overall and badly for some patients. Choose columns, such as sex or site.")
    yield Link("Choose the subgroup columns…", "plan")


CONTENT: dict[str, PageContent | None] = {
    "Summary": _summary,
    "Figures": _figures,
    "Tables": _tables,
    "Threshold": None,
    "Groups": _groups,
    "Patients": _patients,
    "Items": _items,
    "Subgroups": _subgroups,
}
"""The Threshold page has controls of its own."""
