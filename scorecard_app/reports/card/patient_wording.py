"""What is said of one patient. The calculator and the workbook put the same phrases together in the same way."""

from scorecard_app.cards.groups import RiskGroup
from scorecard_app.cards.items import Item
from scorecard_app.cards.limits import limits_of
from scorecard_app.cards.patient import Assessment
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.reports.card.risk_wording import risk_title
from scorecard_app.words import number, risk_percent

PATIENT_PHRASES = {
    "nothing": "Nothing is known yet, so no risk is given.",
    "range": "With the missing values, the total could be from",
    "find": "To find:",
    "points": "Points from:",
    "unreadable": "Not scored: type a plain number, like 1200 or 37.5.",
    "code": "Not scored: this often means not known.",
    "confirm": "It is right",
    "convert": "It is in",
    "act": "At or above the action threshold.",
    "wait": "Below the action threshold.",
    "withheld": "No advice: the missing values could change it. Find them first.",
}


def doubt_sentence(part: Item) -> str:
    """For a number that is held back by the item's limits."""
    return f"Not scored: {limits_of(part).describe()} is expected."


def risk_sentences(card: Scorecard, row: int) -> list[str]:
    """Such as "Risk 24% (95% interval 19 to 30%)", for each endpoint with the main one first."""
    return [
        f"{risk_title(each)}{':' * bool(each.endpoint)} {risk_percent(each.rows[row].risk)} "
        f"(95% interval {each.rows[row].interval})"
        for each in card.all_risks
    ]


def risk_range_phrase(card: Scorecard) -> str:
    """What stands between the range of totals and that of risks."""
    return f", and the r{risk_title(card.risks)[1:]} from" if card.risks else ""


def verdict(card: Scorecard, group: RiskGroup) -> str:
    """The patient's group, and its side of the action threshold."""
    side = PATIENT_PHRASES["act" if group.acts else "wait"] if card.threshold else ""
    return f"{group.name}. {side}".rstrip() if group.name and len(card.groups) > 1 else side


def points_sentence(card: Scorecard, patient: Assessment) -> str:
    """Which items give the patient's points."""
    giving = [
        f"{item.name} {'+' * (points > 0)}{number(points)}{' (not known)' * assumed}"
        for item, points, assumed in zip(card.items, patient.points, patient.assumed, strict=True)
        if points
    ]
    return f"{PATIENT_PHRASES['points']} {', '.join(giving)}." if giving and not patient.nothing_known else ""


def patient_sentences(card: Scorecard, patient: Assessment) -> tuple[str, ...]:
    """What follows a patient's total and risk: what the missing values leave open, the verdict and the advice."""
    if patient.nothing_known:
        return (PATIENT_PHRASES["nothing"],)
    sentences = []
    if patient.lowest < patient.highest:
        span = f"{PATIENT_PHRASES['range']} {number(patient.lowest)} to {number(patient.highest)}"
        if patient.risk_range:
            span += f"{risk_range_phrase(card)} {' to '.join(map(risk_percent, patient.risk_range))}"
        sentences += [f"{span}.", f"{PATIENT_PHRASES['find']} {', '.join(patient.to_find)}."]
    if patient.group:
        sentences += [verdict(card, patient.group), patient.advice]
    elif patient.withheld:
        side = "" if patient.act is None else PATIENT_PHRASES["act" if patient.act else "wait"]
        sentences += [side, PATIENT_PHRASES["withheld"]]
    return tuple(filter(None, sentences))
