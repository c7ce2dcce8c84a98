"""Defining the outcome, and reading it again in a new sheet."""

import msgspec
import numpy as np
import pandas as pd
import pytest

from scorecard_app.commands.answers import option_for
from scorecard_app.errors import InputError
from scorecard_app.sheets.cohorts import events as outcomes
from scorecard_app.sheets.decisions import Outcome, Reading
from scorecard_app.sheets.formats.source import open_source
from scorecard_app.sheets.new_outcomes import read_new_events
from scorecard_app.sheets.notes import OpenQuestion
from scorecard_app.sheets.preparing import cohort_of, prepare_cohort
from tests.sample_sheets import rows_of, write_text


def table_of(values, **others):
    columns = {name: list(each) * 3 for name, each in {"Y": values, **others}.items()}
    return pd.DataFrame({"Age": 50 + np.arange(3 * len(values)) % 5, **columns})


def per_row(cohort, amount):
    found = dict(zip(cohort.rows.tolist(), cohort.events.tolist(), strict=True))
    return [found.get(row) for row in range(amount)]


@pytest.mark.parametrize(
    ("values", "definition", "expected"),
    [
        ([0, 1, None], {}, [0, 1, None]),
        ([0, 1], {"event": 0}, [1, 0]),
        ([False, True], {"event": "yes"}, [0, 1]),
        (["N", "Y", "unknown"], {"event": True}, [0, 1, None]),
        (["no", "YES", "1", "FALSE"], {}, [0, 1, 1, 0]),
        ([1, 2], {"event": "1.0"}, [1, 0]),
        (["Dead", "Alive"], {"event": "dead"}, [1, 0]),
        (["F", "M"], {"event": "F"}, [1, 0]),
        (["Yes", "No", "Moved"], {"left_out": ("moved",)}, [1, 0, None]),
        (["Yes", "No", "Moved"], {"non_events": ("Moved",)}, [1, 0, 0]),
        (["Yes", "No", "Moved"], {"event": "Yes", "also": ("Moved",)}, [1, 0, 1]),
        ([0, 1, 2], {"event": 1, "also": ("2",)}, [0, 1, 1]),
        (["Yes", None], {"blank_is_no": True}, [1, 0]),
        (["Dead", None], {"event": "Dead", "blank_is_no": True}, [1, 0]),
        ([1, None], {"blank_is_no": True}, [1, 0]),
        (["Yes", "No", None, "unknown"], {"blank_is_no": True}, [1, 0, 0, None]),
        (["Dead", "Alive", None], {"event": "Dead", "blank_is_no": True}, [1, 0, 0]),
        ([1.5, 2, 2.5, None], {"threshold": 2}, [0, 1, 1, None]),
        ([1.5, 2, 2.5], {"threshold": 2, "comparison": "<"}, [1, 0, 0]),
        ([1.5, 2, 2.5, 999], {"threshold": 2, "comparison": ">"}, [0, 0, 1, None]),
    ],
)
def test_definitions_hold_for_the_cohort_and_for_each_new_patient_alone(tmp_path, values, definition, expected):
    table = table_of(values)
    cohort = prepare_cohort(table, Outcome(column="Y", **definition))
    assert per_row(cohort, len(values)) == expected
    assert sum(amount for _, amount in cohort.flow) == 3 * expected.count(None)
    saved = msgspec.json.decode(msgspec.json.encode(cohort.outcome), type=Outcome)
    assert prepare_cohort(table, saved).outcome == saved
    for row, meant in enumerate(expected):
        alone = open_source(write_text(tmp_path / "one.csv", rows_of(table[row : row + 1])))
        np.testing.assert_equal(read_new_events(alone, saved, Reading()).values, [np.nan if meant is None else meant])


def test_a_plain_outcome_is_saved_plainly():
    outcome = prepare_cohort(table_of(["No", "Yes"]), Outcome(column="y")).outcome
    assert msgspec.to_builtins(outcome) == {"column": "Y", "event": "Yes"}


@pytest.mark.parametrize(
    ("values", "definition", "option"),
    [
        ([1, 2], {}, "--event"),
        (["Dead", "Alive"], {}, "--event"),
        (["Yes", "No", "Moved"], {"event": "Yes"}, "--leave-out"),
        ([0, 1, 9], {"event": 1}, "--non-event"),
        (["Yes", None], {"event": "Yes"}, "--blank"),
        (np.arange(60) / 7, {}, "--event-if"),
    ],
)
def test_nothing_is_guessed(values, definition, option):
    with pytest.raises(OpenQuestion) as asked:
        prepare_cohort(table_of(values), Outcome(column="Y", **definition))
    assert option in option_for(asked.value.note)


@pytest.mark.parametrize(
    ("values", "definition", "words"),
    [
        (["No", "No"], {}, "only one value"),
        ([None, None], {}, "empty for every patient"),
        (["No", "Yes"], {"event": "Dead"}, "No patient has “Dead”"),
        (["No", "Yes"], {"threshold": 1}, "column of numbers"),
        ([1, 2, 3], {"threshold": 7}, "0 patients with the event"),
        (["a", "b"], {"event": "a", "left_out": ("A",)}, "two meanings"),
        ([0, 1], {"within": 30}, "needs a follow-up"),
    ],
)
def test_unusable_outcomes_are_refused(values, definition, words):
    with pytest.raises(InputError, match=words):
        prepare_cohort(table_of(values), Outcome(column="Y", **definition))


def test_an_event_within_a_time_span(tmp_path):
    table = table_of([1, 1, 1, 0, 0, 0, 1], **{"Days (days)": [5, 30, 31, 29, 30, 90, None]})
    cohort = prepare_cohort(table, Outcome(column="Y", follow_up="Days (days)", within=30))
    assert per_row(cohort, 7) == [1, 1, 0, 0, 0, 0, None]
    assert cohort.target.main.weights[:6] == pytest.approx([1, 1.25, 1.25, 0, 1.25, 1.25])
    assert dict(cohort.flow) == {outcomes.NO_TIME: 3}
    assert cohort.outcome.describe() == "Y is 1 within 30 days"
    assert [each.name for each in cohort.predictors] == ["Age"]
    again = read_new_events(open_source(write_text(tmp_path / "new.csv", rows_of(table))), cohort.outcome, Reading())
    assert (again.flow, again.target().main.rate) == (cohort.flow, cohort.target.main.rate)


def test_a_value_that_the_card_does_not_know_is_not_a_no(tmp_path):
    outcome = prepare_cohort(table_of(["Dead", "Alive"]), Outcome(column="Y", event="Dead")).outcome
    new = open_source(write_text(tmp_path / "new.csv", rows_of(table_of(["Dead", "Moved", None]))))
    assert dict(read_new_events(new, outcome, Reading()).flow) == {outcomes.NO_OUTCOME: 3, outcomes.SET_ASIDE: 3}


def test_unknown_never_becomes_no_with_the_blanks(read_cells):
    sheet, outcome = read_cells("Yes", "No", "", "unknown"), Outcome(column="X", blank_is_no=True)
    assert per_row(cohort_of(sheet.columns, outcome), 4) == [1, 0, 0, None]
    with pytest.raises(InputError, match="no longer tells"):
        prepare_cohort(sheet.table, outcome)
