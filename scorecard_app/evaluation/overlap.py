"""Whether some patients are, for the most part, those that shaped a card. It needs only the card's counts."""

import math

import numpy as np

from scorecard_app.cards.risks import Risks
from scorecard_app.cards.scorecard import Scorecard
from solvers.arrays import Flags, Floats

LOCKED_HERE = (
    "This card's points were fitted to patients who may be among these, so a card that is built on them could not be "
    "validated. Lock only a score that was made elsewhere. For more items, raise the number of items and build again."
)
_CHANCE = 1e-3
"""The limit for a bound on the tail's probability. The probability itself is some ten times smaller."""


def shaped_by(card: Scorecard, totals: Floats, events: Flags) -> bool:
    """Whether patients with these totals and outcomes had a part in the card's points or risks."""
    tables = filter(None, (card.risks, card.first_risks))
    return not card.origin.independent and any(same_patients(risks, totals, events) for risks in tables)


def same_patients(risks: Risks, totals: Floats, events: Flags) -> bool:
    """Whether the risk table counts these patients exactly, or matches them too closely for another sample.

    Two samples of one population differ by chance, which χ² measures. Shared patients take that difference away,
    so a χ² far below its degrees of freedom shows a sheet that has only gained or lost a few rows.
    """
    found = np.bincount(2 * risks.positions(totals) + events, minlength=2 * len(risks.rows)).reshape(-1, 2)
    known = np.array([[row.patients - row.events, row.events] for row in risks.rows])
    if np.array_equal(found, known):
        return True
    chi_squared, freedom = 0.0, 0
    for new, old in zip(found.T, known.T, strict=True):
        both = new + old
        share = new.sum() / max(both.sum(), 1)
        filled = both * min(share, 1 - share) >= 1
        if filled.sum() > 1:
            # Whole counts often agree exactly by chance. A twelfth is the variance that rounding hides.
            squares = (new[filled] - share * both[filled]) ** 2 + 1 / 12
            chi_squared += float((squares / (both[filled] * share * (1 - share))).sum())
            freedom += int(filled.sum()) - 1
    if chi_squared >= freedom:
        return False
    ratio = chi_squared / freedom
    # Chernoff's bound on the lower tail.
    return freedom / 2 * (math.log(ratio) + 1 - ratio) < math.log(_CHANCE)
