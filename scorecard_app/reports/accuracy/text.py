"""A validation for a terminal."""

import re

from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.evaluation.results import Validation
from scorecard_app.reports.accuracy import sentences
from scorecard_app.reports.accuracy.tables import comparison_table, subgroup_table
from scorecard_app.reports.card.text import table_text
from scorecard_app.reports.card.text import wrapped as wrapped


def accuracy_text(card: Scorecard, validation: Validation) -> str:
    """The verdict, the comparison, the threshold and any subgroups, as lines of plain text."""
    title = sentences.headline(validation)
    lines = [title, "-" * len(title)]
    lines += wrapped(*sentences.verdict(card, validation), *sentences.comparator_sentences(validation))
    subgroups = [subgroup_table(validation, breakdown) for breakdown in validation.breakdowns]
    for table in (comparison_table(card, validation), *subgroups):
        lines += ["", table.title, table_text(table)]
    lines += [
        "",
        *wrapped(*sentences.threshold_sentences(card, validation), sentences.target_warning(card, validation)),
    ]
    lines += wrapped(*sentences.resample_sentences(card, validation))
    return re.sub(r"[\x00-\x09\x0b-\x1f]", " ", "\n".join(lines))
