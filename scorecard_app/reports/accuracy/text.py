"""A validation for a terminal."""

from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.evaluation.results import Validation
from scorecard_app.reports.accuracy import sentences, tables
from scorecard_app.reports.accuracy.card_tables import group_table
from scorecard_app.reports.card.text import printable, table_text, wrapped


def accuracy_text(card: Scorecard, validation: Validation) -> str:
    """The verdict, the comparison, the threshold and any subgroups, as lines of plain text."""
    title = sentences.headline(validation)
    lines = [title, "-" * len(title)]
    lines += wrapped(*sentences.verdict(card, validation), *sentences.comparator_sentences(validation))
    lines += wrapped(sentences.overlap_sentence(card, validation), sentences.assumption_sentence(validation))
    for table in filter(
        None,
        (
            tables.comparison_table(card, validation),
            tables.endpoint_table(card, validation),
            group_table(card, validation) if len(card.groups) > 2 else None,
            tables.subgroup_table(validation, *validation.breakdowns) if validation.breakdowns else None,
            tables.completeness_table(validation),
        ),
    ):
        lines += ["", table.title, table_text(table)]
    lines += [
        "",
        *wrapped(*sentences.threshold_sentences(card, validation), sentences.target_warning(card, validation)),
    ]
    lines += wrapped(*sentences.resample_sentences(card, validation))
    lines += ["", accuracy_text(card, validation.held_out)] if validation.held_out else []
    return printable("\n".join(lines))
