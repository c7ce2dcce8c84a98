"""The scorecard as a scikit-learn classifier, for pipelines, cross-validation and searches."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d, validate_data

from scorecard_app.cards.build import build_card
from scorecard_app.cards.items import Item
from scorecard_app.cards.limits import unit_of
from scorecard_app.cards.risks import Rule
from scorecard_app.errors import InputError
from scorecard_app.methods.registry import DEFAULT_METHOD
from scorecard_app.sheets.cohorts.guards import unusable
from scorecard_app.sheets.columns.frame import column_of
from scorecard_app.sheets.decisions import Rows
from solvers.arrays import Floats
from solvers.regression.likelihood import logit

_TIE_BREAK = 1e-9


class ScorecardClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Builds a card for a yes/no outcome, which it then holds as `card_`.

    `X` may have missing values and categories. A DataFrame with named columns goes through the guards of `build_card`,
    which leave out identifiers and columns that give the outcome away. An array's columns are called x0, x1, ... and
    are all candidates.

    `event` is the class that the points count towards, by default `classes_[1]`. The other parameters are the fields of
    `Settings`, with its defaults.
    """

    def __init__(
        self,
        method: str = DEFAULT_METHOD,
        *,
        event: object = None,
        levels: Sequence[float] | str | None = None,
        max_items: int = 5,
        max_cuts: int = 3,
        checklist: bool = False,
        norm: str = "l2",
        cost: float = 4.0,
        tune_cost: bool = False,
        miss_cost: float | None = None,
        as_published: bool = False,
        randomised: bool = False,
        engine: Literal["auto", "built-in", "cbc"] = "auto",
        quick: bool = False,
        prevalence: float | None = None,
        rule: Rule | None = None,
        risk_groups: Sequence[Rule | float | str] = (),
        time_limit: float | None = 30,
        seed: int = 0,
        patient: str | None = None,
        rows: Rows | None = None,
        require: Sequence[str] = (),
        exclude: Sequence[str] = (),
        include: Sequence[str] = (),
        directions: Mapping[str, Literal["rising", "falling"]] | None = None,
        cuts: Mapping[str, Sequence[float]] | None = None,
        orders: Mapping[str, Sequence[str]] | None = None,
        score_gaps: Sequence[str] = (),
        locked: Sequence[Item] = (),
    ) -> None:
        self.method = method
        self.event = event
        self.levels = levels
        self.max_items = max_items
        self.max_cuts = max_cuts
        self.checklist = checklist
        self.norm = norm
        self.cost = cost
        self.tune_cost = tune_cost
        self.miss_cost = miss_cost
        self.as_published = as_published
        self.randomised = randomised
        self.engine = engine
        self.quick = quick
        self.prevalence = prevalence
        self.rule = rule
        self.risk_groups = risk_groups
        self.time_limit = time_limit
        self.seed = seed
        self.patient = patient
        self.rows = rows
        self.require = require
        self.exclude = exclude
        self.include = include
        self.directions = directions
        self.cuts = cuts
        self.orders = orders
        self.score_gaps = score_gaps
        self.locked = locked

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def fit(self, X: ArrayLike | pd.DataFrame, y: ArrayLike) -> Self:
        """Build the card. A Series gives its name to the outcome."""
        table = self._table(X, reset=True)
        outcome = name if isinstance(name := getattr(y, "name", None), str) and name.strip() else "Outcome"
        while outcome in table:
            outcome += "_"
        labels = column_or_1d(y, warn=True)
        check_consistent_length(table, labels)
        if pd.isna(labels).any():
            raise InputError("y contains NaN. Leave out the patients whose outcome is not known.")
        check_classification_targets(labels)
        classes = np.unique(labels)
        if len(classes) != 2:
            found = "one class" if len(classes) == 1 else f"{len(classes)} classes"
            raise InputError(f"Only binary classification is supported, and y has {found}.")
        event = classes[1] if self.event is None else self.event
        if event not in classes.tolist():
            raise InputError(f"The event {event!r} is not one of the classes, which are {classes.tolist()}.")

        settings = self.get_params() | {"event": event}
        settings |= {name: dict(settings[name] or {}) for name in ("directions", "cuts", "orders")}
        if not hasattr(self, "feature_names_in_"):
            usable = (name for name in table.columns if not unusable(column_of(table[name], name, None)))
            settings["include"] = [name for name in usable if name not in (*np.ravel(self.exclude), self.patient)]
        self.card_ = build_card(table.assign(**{outcome: labels}), outcome, **settings)
        self.classes_, self._event_index = classes, classes.tolist().index(event)
        return self

    def total(self, X: ArrayLike | pd.DataFrame) -> Floats:
        """Each row's total points. The card acts from `card_.threshold.total`."""
        table = self._table(X)
        return self.card_.total(table, units=self._units())

    def predict_proba(self, X: ArrayLike | pd.DataFrame) -> Floats:
        """The card's printed risk and its complement, in the order of `classes_`.

        A row with no item known has the overall event rate, where the card itself gives no risk.
        """
        risks = self._risks(self._table(X))
        return np.column_stack((1 - risks, risks) if self._event_index else (risks, 1 - risks))

    def decision_function(self, X: ArrayLike | pd.DataFrame) -> Floats:
        """The log-odds of `classes_[1]`. Totals that share a printed risk keep their order, as in the card's AUC."""
        table = self._table(X)
        log_odds = logit(self._risks(table)) + _TIE_BREAK * self.card_.total(table, units=self._units())
        return log_odds if self._event_index else -log_odds

    def predict(self, X: ArrayLike | pd.DataFrame) -> NDArray[Any]:
        """The likelier class, as scikit-learn expects. The card's action threshold is usually at a lower risk."""
        likelier = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likelier])

    def _risks(self, table: pd.DataFrame) -> Floats:
        assert self.card_.risks is not None
        return np.nan_to_num(self.card_.risk(table, units=self._units()), nan=self.card_.risks.prevalence)

    def _units(self) -> dict[str, str]:
        """X is in the units of `fit`, so a fold of only the oldest patients is scored, and not refused."""
        return {part.column: unit_of(part) for part in self.card_.parts}

    def _table(self, X: Any, *, reset: bool = False) -> pd.DataFrame:
        if not reset:
            check_is_fitted(self)
        if not isinstance(X, pd.DataFrame):
            # NumPy would turn a list's numbers into text, if it also holds text.
            X = check_array(X, dtype=object if isinstance(X, list) else None, ensure_all_finite=False, estimator=self)
        validate_data(self, X, reset=reset, skip_check_array=True)
        table = pd.DataFrame(X)
        names = list(getattr(self, "feature_names_in_", (f"x{index}" for index in range(table.shape[1]))))
        return table if list(table.columns) == names else table.set_axis(names, axis=1)
