"""A manuscript while it is written. Tables, figures and references get their numbers as the text mentions them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.evaluation.results import Validation
from scorecard_app.reports.accuracy.sentences import outcome_kind
from scorecard_app.reports.accuracy.tables import joined
from scorecard_app.reports.document.charts import Chart
from scorecard_app.reports.document.parts import Exhibit, Facsimile, Figure, Heading, Paragraph, Part
from scorecard_app.reports.document.table import Table
from scorecard_app.sheets.decisions import OutcomeKind
from scorecard_app.words import listing

Content = Table | Chart | Figure | Facsimile | None


def panels(title: str, *charts: Chart | None) -> Figure | None:
    """A figure of those charts that there are. One alone keeps its own title."""
    present = tuple(filter(None, charts))
    return Figure(title if len(present) > 1 else present[0].title, present) if present else None


def labels(exhibits: Sequence[Exhibit]) -> str:
    """Such as "Tables 2 and S1; Figure 3"."""
    numbers: dict[str, list[str]] = {each.noun: [] for each in exhibits}
    for each in sorted(exhibits, key=lambda each: (each.series, each.number)):
        numbers[each.noun].append(f"{each.series}{each.number}")
    return "; ".join(f"{noun}{'s' * (len(own) > 1)} {listing(own)}" for noun, own in numbers.items())


@dataclass
class Draft:
    """What the manuscript is about, and what has been written so far."""

    card: Scorecard
    validation: Validation
    externals: Sequence[Validation] = ()
    chosen_among: int = 1
    suppress_small: bool = False

    parts: list[Part] = field(default_factory=list)
    supplement: list[Exhibit] = field(default_factory=list)
    cited: list[str] = field(default_factory=list)
    topics: dict[str, list[Exhibit]] = field(default_factory=dict)
    """The exhibits on each topic, for the checklist to point at."""
    _waiting: list[Exhibit] = field(default_factory=list)
    _numbers: Counter[tuple[bool, str]] = field(default_factory=Counter)

    @property
    def kind(self) -> OutcomeKind:
        return outcome_kind(self.card, self.validation)

    @property
    def tests(self) -> tuple[Validation, ...]:
        return (self.validation, *self.externals)

    @property
    def externally_tested(self) -> bool:
        """Whether the card was tested on another data set that is known not to hold its training patients."""
        tests = (each for each in self.tests if each.kind == "external" and each is not self.validation.held_out)
        return any(self.card.origin.independent or each.overlap is not None for each in tests)

    def heading(self, text: str, level: int = 2) -> None:
        self.parts.append(Heading(text, level))

    def say(self, *sentences: str, lead: str = "") -> None:
        """A paragraph of the sentences that are not empty, and then the exhibits that it mentioned."""
        if text := joined(*sentences):
            self.parts.append(Paragraph(text, lead=lead))
        self.parts += self._waiting
        self._waiting = []

    def ask(self, what: str, lead: str = "") -> None:
        """A place for what only the authors can write."""
        self.parts.append(Paragraph(f"[Authors: {what}]", "prompt", lead))

    def cite(self, *keys: str) -> str:
        """Such as " [3, 4]", for keys of `REFERENCES`."""
        self.cited += [key for key in keys if key not in self.cited]
        return f" [{', '.join(map(str, sorted(self.cited.index(key) + 1 for key in keys)))}]"

    def see(self, topic: str, *main: Content, extra: Sequence[Content] = ()) -> str:
        """Such as " (Table 2, Figure S1)", or nothing. The `extra` ones go to the supplement."""
        added = []
        for contents, series, place in ((main, "", self._waiting), (extra, "S", self.supplement)):
            for content in filter(None, contents):
                self._numbers[key := (isinstance(content, Table), series)] += 1
                whole = Figure(content.title, (content,)) if isinstance(content, Chart) else content
                place.append(exhibit := Exhibit(whole, series, self._numbers[key]))
                added.append(exhibit)
        self.topics.setdefault(topic, []).extend(added)
        return f" ({labels(added)})" if added else ""
