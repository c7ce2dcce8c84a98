"""The supplement's equations: from a total to its risks, and the continuous models in full."""

from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.evaluation.results import Performance
from scorecard_app.reports.card.risk_wording import printed_risks, risk_title
from scorecard_app.reports.document.table import Table
from scorecard_app.words import number, significant

MAX_TERMS = 300
_RISK = "risk = 1 / (1 + exp(−log-odds))"
_LEVEL = "Past its turning point, at −b / 2c, the curve stays level."


def risk_equation_table(card: Scorecard) -> Table | None:
    """The curve behind each of the card's columns of risks."""
    tables = printed_risks(card)
    terms = 3 if any(each.bend for each in tables) else 2
    rows = tuple(
        (risk_title(each), *map(_coefficient, (each.intercept, each.slope, each.bend)[:terms])) for each in tables
    )
    note = (
        f"Log-odds = a + b × total{' + c × total²' * (terms > 2)}, and {_RISK}. {f'{_LEVEL} ' * (terms > 2)}"
        "Where the card joins several totals in one row, it prints the mean of this risk over that row's patients. "
        "At either end, it prints no risk more extreme than the number of patients there can show"
        f"{', and its columns are kept from crossing' * (len(tables) > 1)}. The card's table is the one to use."
    )
    return Table("Equation of the card's risks", ("Outcome", *"abc"[:terms]), rows, note) if rows else None


def equation_table(model: Performance, event: str = "the event") -> Table | None:
    """A continuous model in full. That on all the predictors is only a yardstick, and is left out if it is huge."""
    equation = model.equation
    if equation is None or not equation.terms or (model.role == "smooth" and len(equation.terms) > MAX_TERMS):
        return None
    note = "Multiply each term by its weight, and add them up to a score. "
    if (equation.intercept, equation.slope, equation.bend) == (0, 1, 0):
        note += "The score is the log-odds"
    else:
        note += f"Then log-odds = {_coefficient(equation.intercept)} {_added(equation.slope)} × score"
        note += f" {_added(equation.bend)} × score²" * bool(equation.bend)
    note += f", and {_RISK}, for {event}."
    if equation.bend:
        turn = _coefficient(-equation.slope / (2 * equation.bend))
        note += f" A score {'below' if equation.bend > 0 else 'above'} {turn} counts as that."
    rows = tuple((term, _coefficient(weight)) for term, weight in equation.terms)
    return Table(f"Equation: {model.name}", ("Term", "Weight"), rows, note)


def _added(value: float) -> str:
    return f"{'−' if value < 0 else '+'} {_coefficient(abs(value))}"


def _coefficient(value: float) -> str:
    return number(significant(value, 6))
