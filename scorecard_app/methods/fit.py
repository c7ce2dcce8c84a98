"""What a method's adapter gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from scorecard_app.cards.items import Item
from scorecard_app.cards.scorecard import SolverStatus
from scorecard_app.methods.selection import AdditiveModel
from scorecard_app.sheets.cohort import Cohort
from solvers.arrays import Floats
from solvers.control import Control

if TYPE_CHECKING:
    from scorecard_app.methods.diagnostics import Diagnostics


class Model(Protocol):
    """A model with unrestricted weights, for comparison with a card."""

    def score(self, cohort: Cohort) -> Floats:
        """One number a patient, which rises with the risk."""

    def equation(self) -> tuple[tuple[str, float], ...]:
        """Terms in words, each with its weight. Their weighted sum is `score`."""


@dataclass(frozen=True)
class Fit:
    """A method's items, and the means to explain them. The two functions are called only when needed."""

    items: tuple[Item, ...]
    search: SolverStatus
    parameters: float
    """About how many numbers were fitted to the outcomes. The risks are shrunk to allow for them."""
    smooth: AdditiveModel
    """The penalised regression with curves, on all columns."""
    continuous: Callable[[Control], Model]
    """Fits the same method with unrestricted weights, on the same items."""
    diagnostics: Callable[[Control], "Diagnostics"]
    """Gathers what the Diagnostics tab shows. The result can be pickled."""
    cautions: tuple[str, ...] = ()
    """Sentences that the printed card must carry."""
