"""A document, described once for PDF and for Word."""

from dataclasses import dataclass, replace
from string import ascii_uppercase
from typing import Literal

from scorecard_app.reports.document.charts import Chart, render
from scorecard_app.reports.document.table import Table

TEXT_INCHES = 6.5
"""The width of the text, which both A4 and Letter have room for."""
PRINT_DPI = 300


@dataclass(frozen=True)
class Heading:
    """Level 0 is the document's title."""

    text: str
    level: int = 1


@dataclass(frozen=True)
class Paragraph:
    """Plain text after a bold `lead`. A "prompt" says what the authors must write in its place."""

    text: str
    style: Literal["body", "bullet", "prompt", "reference"] = "body"
    lead: str = ""


@dataclass(frozen=True)
class Figure:
    """One chart, or several as lettered panels."""

    title: str
    charts: tuple[Chart, ...]

    @property
    def legend(self) -> str:
        """What follows the title. The panels' captions may share sentences, and each is said once."""
        if len(self.charts) == 1:
            return self.charts[0].caption
        sentences = [each.caption.removesuffix(".").split(". ") for each in self.charts]
        shared = [each for each in sentences[0] if all(each in own for own in sentences)]
        panels = (
            [f"({letter}) {chart.title}", *(each for each in own if each not in shared)]
            for letter, chart, own in zip(ascii_uppercase, self.charts, sentences, strict=False)
        )
        return " ".join(f"{each}." for panel in (*panels, shared) for each in panel)

    def pictures(self) -> list[tuple[bytes, tuple[float, float]]]:
        """Each panel as PNG, with its size in inches. Panels stand in pairs of one height."""
        if len(self.charts) == 1:
            return [(render(self.charts[0], self.charts[0].inches, PRINT_DPI).content, self.charts[0].inches)]
        width = TEXT_INCHES / 2 - 0.05
        inches = width, max(each.inches[1] - each.inches[0] + width for each in self.charts)
        lettered = (replace(chart, letter=letter) for chart, letter in zip(self.charts, ascii_uppercase, strict=False))
        return [(render(chart, inches, PRINT_DPI).content, inches) for chart in lettered]


@dataclass(frozen=True)
class Facsimile:
    """A page for Qt's text engine, shown as it prints."""

    title: str
    html: str


@dataclass(frozen=True)
class Exhibit:
    """A table or figure with its number: 2, or S2 in the `series` "S"."""

    content: Table | Figure | Facsimile
    series: str
    number: int

    @property
    def noun(self) -> str:
        return "Table" if isinstance(self.content, Table) else "Figure"

    @property
    def label(self) -> str:
        """Such as "Table S2"."""
        return f"{self.noun} {self.series}{self.number}"


Part = Heading | Paragraph | Exhibit


@dataclass(frozen=True)
class Document:
    """`title` is also the footer of every page."""

    title: str
    parts: tuple[Part, ...]
