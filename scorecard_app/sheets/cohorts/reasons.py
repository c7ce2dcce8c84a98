"""Why a column is no predictor: the codes that the guards give, and their wording."""

from enum import Enum

from scorecard_app.privacy import MIN_PATIENTS
from scorecard_app.sheets.columns.categories import MAX_CATEGORIES
from scorecard_app.sheets.columns.column import Column


class Reason(Enum):
    """Code compares the members. Only `wording` and the messages of `preparing` read their text."""

    EXCLUDED = "It was left out by choice."
    FOLLOW_UP = "It is the follow-up time of the outcome."
    EMPTY = "It is empty."
    CONSTANT = "It is the same for every patient."
    RARE = f"Hardly any of its values is held by {MIN_PATIENTS} or more patients."
    MAGNITUDE = "Its numbers are too large or too small to print on a card. Put them in another unit."
    IDENTIFIER = "It looks like an identifier."
    PERSONAL = "It holds names or contact details."
    DATES = "It holds dates."
    FREE_TEXT = "It is free text."
    PAIRS = "It holds two numbers in each cell. Each half can be a computed column."
    TOO_MANY = f"It has more than {MAX_CATEGORIES} categories. Merge some to use it."
    FORM_STATUS = "It is REDCap's record of which form was filled in."
    TWO_UNITS = "Its values fall into two groups far apart, as if in two units."
    SCORED = "It was added by applying a card."
    NO_TIME = "The time limit came before it could be checked."
    LATER = "It looks like a follow-up time or length of stay."
    LEAK_BY_MISSING = "Whether it is filled in gives the outcome away."
    LEAK_BY_VALUES = "Its values give the outcome away: it separates the two groups almost perfectly."
    LEAK_BY_TIME = "It repeats the follow-up time of the outcome, or grows with it."
    JOINT_LEAK = "Together with other columns it gives the outcome away: they part the two groups almost perfectly."
    TREATMENT = "It looks like the treatment, which may have been chosen once the outcome was in sight."


LEAKS = (Reason.LEAK_BY_MISSING, Reason.LEAK_BY_VALUES, Reason.LEAK_BY_TIME, Reason.JOINT_LEAK)
"""The values prove these, so a build goes on without the column, and a card that uses it says so."""
TIMING = (Reason.LATER, Reason.TREATMENT)
"""Only the user knows, so the command line waits for the answer."""
UNINFORMATIVE = (Reason.EMPTY, Reason.CONSTANT)
"""A column may only seem so, while a question about its cells is open."""


def wording(column: Column, *reasons: Reason | None) -> str:
    """Why the column is not used, or nothing if it is. An open question speaks for a column with no other fault."""
    found = [reason for reason in reasons if reason]
    if column.doubt and all(reason in UNINFORMATIVE for reason in found):
        return column.doubt
    return " ".join(reason.value for reason in found)
