"""The parts of a document. Each has a `kind`, by which a template tells them apart."""

from collections.abc import Sequence
from dataclasses import dataclass

from scorecard_app.reports.document.charts import Chart
from scorecard_app.reports.document.table import Table


@dataclass(frozen=True)
class Text:
    """Paragraphs, or the points of a list. Empty ones are left out."""

    paragraphs: Sequence[str]
    bullets: bool = False
    kind = "text"


@dataclass(frozen=True)
class Figures:
    """Charts, which stand in pairs."""

    charts: Sequence[Chart]
    kind = "figures"


Part = Text | Table | Figures
