"""The validated accuracy for coarser and finer sets of points, to show what each costs."""

from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from scorecard_app.cards.build import fit_card
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.cards.settings import Settings
from scorecard_app.evaluation.plan import Plan
from scorecard_app.evaluation.resamples.parallel import run_one
from scorecard_app.evaluation.results import Validation
from scorecard_app.evaluation.validation import validate
from scorecard_app.sheets.cohort import Cohort
from scorecard_app.workers import Workers
from solvers.control import Control

if TYPE_CHECKING:
    import pandas as pd

_LARGEST_POINTS = (1, 2, 3, 5, 10)


class LevelPoint(NamedTuple):
    """One set of weight levels, and the validation of the build that is held to it."""

    levels: tuple[float, ...]
    validation: Validation


def level_sets(own: tuple[float, ...]) -> list[tuple[float, ...]]:
    """Sets of whole points by rising size, with negative ones if `own` has any. `own` stands for its size."""
    sets = [(0, 1), *(tuple(range(-top if min(own) < 0 else 0, top + 1)) for top in _LARGEST_POINTS), own]
    return sorted({len(levels): levels for levels in sets}.values(), key=len)


def level_path(
    table: "pd.DataFrame",
    cohort: Cohort,
    settings: Settings,
    plan: Plan | None = None,
    *,
    control: Control | None = None,
    workers: Workers | None = None,
) -> tuple[LevelPoint, ...]:
    """Build and validate with each set of levels, on the same resamples. It raises Stopped after Stop."""
    plan, outer = plan or Plan(), control or Control()
    sets, points = level_sets(settings.allowed_points), []
    for index, levels in enumerate(sets):
        outer.report("Trying each set of weight levels", done=index, total=len(sets))
        quiet = outer.within(None, quiet=True)
        card = run_one(
            _build, cohort, replace(settings, levels=levels, checklist=False), control=quiet, workers=workers
        )
        points.append(LevelPoint(levels, validate(table, cohort, card, plan, control=quiet, workers=workers)))
    return tuple(points)


def _build(cohort: Cohort, settings: Settings, *, control: Control) -> Scorecard:
    return fit_card(cohort, settings, control)[0]
