"""Nearly-as-good cards with other items, for when a test is costly or slow."""

import math
from dataclasses import dataclass

from msgspec.structs import replace

from scorecard_app.cards.build import fit_card
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.cards.settings import Settings
from scorecard_app.methods.selection import fit_smooth
from scorecard_app.sheets.cohort import Cohort
from solvers.bands.ranking import expected_auc
from solvers.control import Control
from solvers.regression.likelihood import expit

MAX_ALTERNATIVES = 5
MAX_LOSS = 0.03
"""The most AUC that an alternative may be expected to give up."""
_MAX_BUILDS = 20


@dataclass(frozen=True)
class Alternative:
    """A card without the `dropped` columns, and with the `added` ones. Building with `settings` gives it again."""

    card: Scorecard
    settings: Settings
    dropped: tuple[str, ...]
    added: tuple[str, ...]
    loss: float
    """The AUC that it gives up if the smooth model's risks are the true ones. This is not a validated figure."""


def alternatives(
    cohort: Cohort, settings: Settings, card: Scorecard, *, control: Control | None = None
) -> tuple[Alternative, ...]:
    """Cards that each do without one of the card's items, then without two, and so on. The best comes first.

    Required and locked items stay. All the builds share one time limit, and after Stop those found so far stand.
    """
    control = (control or Control()).within(settings.time_limit)
    risks = expit(fit_smooth(cohort, settings, control).log_odds)
    own = expected_auc(card.total(cohort), risks)
    kept = {*settings.require, *settings.locked_columns}
    queue = [frozenset({name}) for name in sorted(set(card.columns) - kept)]
    seen, found = {frozenset(card.columns)}, list[Alternative]()
    # The queue grows while it is read: a good alternative leads on to those that also lack one of its items.
    for done, without in enumerate(queue):
        if control.over or done == _MAX_BUILDS + len(card.columns):
            break
        if len(without) > 1 and len(found) >= MAX_ALTERNATIVES:
            break
        total = max(min(len(queue), 2 * MAX_ALTERNATIVES), done + 1)
        control.report("Trying other items", done=done, total=total)
        changed = replace(
            settings,
            exclude=(*settings.exclude, *sorted(without)),
            include=tuple(name for name in settings.include if name not in without),
        )
        share = control.remaining / (total - done + 1)
        other = fit_card(cohort, changed, control.within(share if math.isfinite(share) else None, quiet=True))[0]
        loss = own - expected_auc(other.total(cohort), risks)
        if control.stopped or not other.items or loss > MAX_LOSS:
            continue
        queue += [more for name in sorted(set(other.columns) - kept) if (more := without | {name}) not in queue]
        if frozenset(other.columns) not in seen:
            seen.add(frozenset(other.columns))
            found.append(Alternative(other, changed, _only_in(card, other), _only_in(other, card), loss))
    return tuple(sorted(found, key=lambda each: round(each.loss, 9))[:MAX_ALTERNATIVES])


def _only_in(card: Scorecard, other: Scorecard) -> tuple[str, ...]:
    return tuple(name for name in card.columns if name not in other.columns)
