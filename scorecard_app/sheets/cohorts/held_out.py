"""Keeping some of a table's patients for a test: later years, or other hospitals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scorecard_app.errors import InputError
from scorecard_app.sheets.cells.spellings import name_key
from scorecard_app.sheets.cohort import Cohort, HeldOut, Predictor
from scorecard_app.sheets.cohorts.events import Events
from scorecard_app.sheets.cohorts.filters import filter_words, filtered_column, parse_filter, passes
from scorecard_app.sheets.cohorts.follow_up import check_reach
from scorecard_app.sheets.columns.column import Column
from scorecard_app.sheets.columns.suspects import without_codes
from solvers.arrays import Integers

KEPT_FOR_TEST = "Kept for the test"
ALSO_TESTED = "Of a patient who is also in the test"


@dataclass(frozen=True, eq=False)
class Split:
    """The rows that build the card and those that test it, each with their patients' numbers."""

    column: str
    description: str
    train: Integers
    train_ids: Integers | None
    test: Integers
    test_ids: Integers | None
    flow: tuple[tuple[str, int], ...]

    def held_out(self, columns: Sequence[Column], predictors: Sequence[Predictor], found: Events) -> HeldOut:
        """The test patients, with the columns that the build may use."""
        target, names = found.target(self.test), {each.name for each in predictors}
        try:
            check_reach(found.outcome, target)
            if not target.main.smaller_group:
                raise InputError("They all had the same outcome.")
        except InputError as error:
            raise InputError(f"The {self.description} cannot test the card. {error}") from None
        own = tuple(without_codes(each)[0].take(self.test).predictor() for each in columns if each.name in names)
        return HeldOut(Cohort(own, target, found.outcome, self.test, self.test_ids), self.description)


def split_rows(columns: Sequence[Column], text: str, rows: Integers, patient_ids: Integers | None) -> Split:
    """The `rows` that meet the typed condition are the test. No row of their patients builds the card."""
    known = {key(name): each.header for key in (name_key, str) for each in columns for name in (each.label, each.name)}
    condition = parse_filter(text, known)
    column = filtered_column(columns, condition)
    test = passes(column, condition)[rows]
    train = ~(test if patient_ids is None else np.isin(patient_ids, patient_ids[test]))
    if not test.any() or not train.any():
        raise InputError(f"“{text}” leaves no patient to {'build' if test.any() else 'test'} the card on. Change it.")
    words = filter_words(column, condition)
    description = f"patients where {words}" if words else f"patients chosen by {column.label}"
    train_ids, test_ids = (None, None) if patient_ids is None else (patient_ids[train], patient_ids[test])
    flow = ((KEPT_FOR_TEST, int(test.sum())), (ALSO_TESTED, int((~test & ~train).sum())))
    return Split(column.name, description, rows[train], train_ids, rows[test], test_ids, flow)
