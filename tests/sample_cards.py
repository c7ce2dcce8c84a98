"""Invented cards for the tests of pages, exports and widgets."""

from functools import cache

import numpy as np
import pandas as pd
from msgspec.structs import replace

from scorecard_app.cards.build import build_card, with_risks
from scorecard_app.cards.groups import GroupRule
from scorecard_app.cards.items import Item, possible_totals
from scorecard_app.cards.risks import Rule
from scorecard_app.cards.scorecard import Evidence, Scorecard
from scorecard_app.cards.settings import Settings
from scorecard_app.outcomes.binary import Binary
from scorecard_app.sheets.decisions import Outcome

AGE = Item(column="Age", unit="years", cuts=(65, 75), points=(0, 1, 3), unknown=1, usual=(20, 95))
LACTATE = Item(column="Lactate", unit="mmol/L", cuts=(2, 4), points=(0, 2, 4), unknown=0, usual=(0.5, 9))
SMOKER = Item(column="Smoker", categories={"No": 0, "Former": 0, "Yes": 1}, unknown=0)
TEMPERATURE = Item(column="Temperature", unit="°C", cuts=(36, 38, 39.5), points=(2, 0, 1, 2), unknown=0)
PRESSURE = Item(
    column="Low blood pressure",
    either=(
        Item(column="Systolic", unit="mmHg", cuts=(90,), points=(2, 0), unknown=0),
        Item(column="Diastolic", unit="mmHg", cuts=(60,), over=(60,), points=(2, 0), unknown=0),
    ),
    unknown=0,
)
VALIDATED = Evidence(
    source="5-fold cross-validation, repeated 5 times",
    patients=1500,
    events=300,
    auc=0.81,
    lower=0.78,
    upper=0.84,
    sensitivity=0.74,
    specificity=0.72,
)


def card_of(*items, patients=1500, **fields):
    """A card with these items, and with risks from simulated totals."""
    random = np.random.default_rng(0)
    possible = possible_totals(items)
    totals = possible[(random.beta(1.6, 2.4, patients) * len(possible)).astype(int)]
    events = random.random(patients) < 1 / (1 + np.exp(1.6 - 1.4 * (totals - totals.mean()) / (totals.std() or 1)))
    card = Scorecard(outcome=Outcome(column="Died", event="Yes"), items=items, date="2026-03-14", settings=Settings())
    return replace(with_risks(card, totals, Binary(events)), **fields)


def advised(card, *advice):
    """The card with this advice for its groups, lowest first."""
    return card.regrouped([replace(each, advice=text) for each, text in zip(card.grouping, advice, strict=True)])


def groups_at(*totals, action=None, advice=None):
    """Rules for unnamed groups that start at these totals."""
    starts = [None, *(Rule("total", total) for total in totals)]
    return tuple(
        GroupRule(start=start, advice=text, action=bool(start) and start.value == action)
        for start, text in zip(starts, advice or [""] * len(starts), strict=True)
    )


def ward_card(**fields):
    """Five items, with everything filled in."""
    card = card_of(
        AGE,
        LACTATE,
        TEMPERATURE,
        SMOKER,
        PRESSURE,
        title="Ward deterioration score",
        population="Adults admitted with suspected infection",
        time_span="30 days from admission",
        validation=VALIDATED,
    )
    return replace(advised(card, "Routine observations.", "Senior review within one hour."), **fields)


def checklist_card():
    items = (
        Item(column="Confused", cuts=(1,), points=(0, 1), yes_no=True, unknown=0),
        Item(column="Temperature", unit="°C", cuts=(36, 38), points=(1, 0, 1), unknown=0),
        Item(column="Age", cuts=(65,), points=(0, 1), unknown=1),
        Item(column="Consciousness", categories={"Alert": 0, "Unresponsive": 1}, unknown=0),
    )
    return card_of(*items, settings=Settings(checklist=True)).acting_at(Rule("total", 2))


def crowded_card():
    """Twelve items with long names and seven bands, and a full risk table."""
    items = [
        Item(
            column=f"Highest serum concentration of marker {at} in the first 24 hours"
            if at % 3
            else f"Marker_{at}" * 5,
            unit="µmol/L",
            cuts=(100, 120, 140, 160, 180, 200)[: 6 - at % 4],
            points=(-1.5, 0, 1, 2, 3, 4, 5)[: 7 - at % 4],
            unknown=0,
        )
        for at in range(12)
    ]
    cautions = ("The cohort is too small for this many candidate items: 662 patients are needed.",)
    return card_of(*items, patients=20_000, validation=VALIDATED, cautions=cautions)


@cache
def card_with_endpoints(kind):
    """A "timed" or an "ordered" card with two endpoints and three groups."""
    table, random = ward_patients(900), np.random.default_rng(1)
    days = random.exponential(400 * np.exp(-0.04 * (table["Age"] - 60) - 0.3 * (table["Lactate"].fillna(2) - 2)))
    if kind == "timed":
        last = random.uniform(50, 1200, len(table))
        table = table.assign(Died=(days < last) * 1, Days=np.minimum(days, last).round() + 1)
        outcome = {"event": 1, "follow_up": "Days", "within": ["1 year", "90 days"]}
    else:
        table = table.assign(Died=np.where(days < 100, "Died", np.where(days < 300, "Care home", "Home")))
        outcome = {"event": "Care home", "grades": ["Home", "Care home", "Died"]}
    card = build_card(table, "Died", **outcome, risk_groups=[0.4, 0.7])
    card = card.with_advice({"Green": "Go home.", "Amber": "Review.", "Red": "Admit."})
    return replace(card, validation=replace(VALIDATED, c_index=(0.7, 0.65, 0.75)))


def ward_patients(patients=600, seed=0, shift=0.0):
    """Invented patients with the columns of `ward_card`. `shift` raises everyone's log-odds."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "Patient ID": [f"{at:04}" for at in range(patients)],
            "Age": random.integers(20, 95, patients).astype(float),
            "Lactate": random.gamma(3, 0.8, patients).round(1).clip(0.5, 9),
            "Temperature": random.normal(37.4, 1.1, patients).round(1),
            "Smoker": random.choice(["No", "Former", "Yes"], patients),
            "Systolic": random.normal(118, 22, patients).round(),
            "Diastolic": random.normal(72, 12, patients).round(),
        }
    )
    log_odds = shift - 6.5 + 0.05 * table["Age"] + 0.7 * table["Lactate"] + 0.8 * (table["Systolic"] < 100)
    table["Died"] = np.where(random.random(patients) < 1 / (1 + np.exp(-log_odds)), "Yes", "No")
    table.loc[random.random(patients) < 0.05, "Lactate"] = np.nan
    return table
