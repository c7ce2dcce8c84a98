"""The additive model that a card copies.

    maximise  log-likelihood(intercept + Σⱼ fⱼ(xⱼ)) − ½ θ·precision·θ

Each fⱼ is a line plus hinges, or indicators, with weights θ. The precision is tuned between the steps of Newton's
method (see `prior`), so the fit needs no cross-validation.

That a test was ordered often gives away the outcome. Were missing values fitted as the median, a curve would bend
there to follow them. So during the fit a missing value has the mean terms of the known values, which says nothing
about the curve. In the finished model it counts as the median, as it does on a card."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from solvers.arrays import Flags, Floats
from solvers.bands.basis import Feature, SplineBasis
from solvers.bands.prior import Prior
from solvers.bands.screening import categories_differ, has_signal, overlooked, within_budget
from solvers.control import Control
from solvers.regression.likelihood import Likelihood
from solvers.regression.newton import damped_step

_KEPT_CELLS = 12_000_000
"""A larger design matrix is made afresh, a block at a time, whenever it is needed."""
_BLOCK_CELLS = 250_000
_MAX_STEPS = 25
_TOLERANCE = 0.5
"""Newton's method ends with a step of less than this χ², which is a fraction of one standard error."""
_SMALL_MOVE = 0.1
"""After a step that moves the log-odds less than this, as a root mean square, the information is as good as it was."""
_FEW_CATEGORIES = 4
"""A column with more is not expected to matter more, so its categories share the prior variance of so many."""
_MIN_DEVIATION = 0.15
"""A rarer yes/no term is scaled like one that 2% of patients have, so its prior does not grow without limit."""


@dataclass(frozen=True, eq=False)
class AdditiveFit:
    """log-odds = intercept + Σⱼ weights[j] · bases[j].terms(xⱼ), over the columns that are in the model."""

    columns: tuple[int, ...]
    """Their places among those that were given. Only a wide table loses any."""
    bases: tuple[SplineBasis, ...]
    intercept: float
    weights: tuple[Floats, ...]
    log_odds: Floats
    """Of the patients that it was fitted to."""
    covariance: Floats
    """The sums of squares and products of the columns' effects, each patient weighted by risk × (1 − risk)."""
    edf: Floats
    """Each column's effective number of parameters."""
    tried: int
    candidates: int
    """The numbers of columns and of terms that were considered."""
    signal: bool
    """Whether the columns say more about the outcome than chance would."""
    by_chance: frozenset[int]
    """The columns with many categories, which differ no more than chance would have them."""
    finished: bool

    def effect(self, column: int, values: Floats) -> Floats:
        """What these values of one column add to the log-odds."""
        return self.weights[column] @ self.bases[column].terms(values)


def fit_additive(
    columns: Sequence[Feature], likelihood: Likelihood, control: Control | None = None, *, passed_over: int = 0
) -> AdditiveFit:
    """Fit the model by Newton's method. After Stop or the time limit, the steps taken so far stand.

    So many more columns were `passed_over` for looking weak, which makes these look stronger than they are.
    """
    control = control or Control()
    start = likelihood.derivatives(likelihood.null())
    kept, offered = within_budget(columns, start[0], control)
    tried = passed_over + sum(basis.size > 0 for basis in offered.values())
    model = _fit(columns, kept, tried, likelihood, start, control)
    if dropped := {index: basis for index, basis in offered.items() if index not in kept}:
        if more := overlooked(dropped, columns, likelihood.derivatives(model.log_odds)[0], control):
            again = _fit(columns, dict(sorted((kept | more).items())), tried, likelihood, start, control)
            model = again if again.finished else model
        model = replace(model, finished=model.finished and not control.over)
    finished = model.finished and len(offered) == len(columns)
    return replace(model, candidates=_parameters(offered.values()), finished=finished)


def _parameters(bases: Iterable[SplineBasis]) -> int:
    return sum(basis.size - (len(basis.indicators) > 1) for basis in bases)


def _fit(
    features: Sequence[Feature],
    kept: dict[int, SplineBasis],
    tried: int,
    likelihood: Likelihood,
    start: tuple[Floats, Floats],
    control: Control,
) -> AdditiveFit:
    """The model on the `kept` columns. `start` holds the likelihood's derivatives without any."""
    columns, bases = [features[index] for index in kept], list(kept.values())
    log_odds, (residuals, curvatures) = likelihood.null(), start
    design = _Design(bases, columns, len(log_odds))
    owners = np.repeat(np.arange(len(bases)), [basis.size for basis in bases])

    moments, sums = design.products(None, residuals)
    change, hinges = _standardising(bases, moments)
    information, gradient = change.T @ moments @ change * curvatures.mean(), change.T @ sums
    signal = has_signal(information[1:, 1:], gradient[1:], owners, hinges, tried=tried)
    # A column's categories may differ on their own, or only once the others are allowed for. Either will do.
    doubtful = [
        index
        for index, rows in enumerate(design.rows)
        if len(bases[index].indicators) > _FEW_CATEGORIES
        and not categories_differ(information[rows, rows], gradient[rows])
    ]

    weights = np.zeros(len(change))
    weights[0] = log_odds[0]
    prior = Prior(information, owners, hinges, len(bases), tried - sum(basis.size > 0 for basis in bases))
    finished = False
    for count in range(_MAX_STEPS):
        precision, target = prior.tune(information, information @ weights + gradient)
        step = target - weights
        distance = float(step @ information @ step)
        move = design.log_odds(change @ step)
        weights, log_odds = damped_step(likelihood, weights, log_odds, step, move, precision)
        finished = (count > 0 and distance < _TOLERANCE) or count == _MAX_STEPS - 1
        if finished or control.over:
            break
        residuals, curvatures = likelihood.derivatives(log_odds)
        if count and move @ move < _SMALL_MOVE**2 * len(move):
            gradient = change.T @ design.sums(residuals)
        else:
            moments, sums = design.products(np.sqrt(curvatures), residuals)
            information, gradient = change.T @ moments @ change, change.T @ sums

    centred = information[1:, 1:] - np.outer(information[0, 1:], information[0, 1:]) / information[0, 0]
    effects = np.zeros((len(bases), len(owners)))
    effects[owners, np.arange(len(owners))] = weights[1:]
    raw = change @ weights
    filling = design.filling(raw)
    return AdditiveFit(
        columns=tuple(kept),
        bases=tuple(bases),
        intercept=float(raw[0] - filling.mean()),
        weights=tuple(raw[rows] for rows in design.rows),
        log_odds=log_odds + filling - filling.mean(),
        covariance=effects @ centred @ effects.T,
        edf=prior.edf,
        tried=tried,
        candidates=_parameters(bases),
        signal=signal,
        by_chance=frozenset(index for index in doubtful if not categories_differ(*prior.evidence(index))),
        finished=finished,
    )


class _Design:
    """The terms of all patients, after a row of ones, in blocks that fit the processor's cache."""

    def __init__(self, bases: Sequence[SplineBasis], columns: Sequence[Feature], patients: int) -> None:
        ends = np.cumsum([1, *(basis.size for basis in bases)]).tolist()
        self.rows = [slice(ends[index], ends[index + 1]) for index in range(len(bases))]
        self._size, self._bases, self._columns, self._patients = ends[-1], bases, columns, patients
        self._neutral = {
            index: offsets
            for index, pair in enumerate(zip(bases, columns, strict=True))
            if (offsets := _neutral(*pair)).any()
        }
        self._kept = list(self._made()) if patients * self._size <= _KEPT_CELLS else None

    def _made(self) -> Iterator[tuple[slice, Floats]]:
        length = max(_BLOCK_CELLS // self._size, 4096)
        for start in range(0, self._patients, length):
            patients = slice(start, min(start + length, self._patients))
            block = np.empty((self._size, patients.stop - start))
            block[0] = 1
            for basis, column, rows in zip(self._bases, self._columns, self.rows, strict=True):
                basis.write(column.values[patients], block[rows])
            for index, offsets in self._neutral.items():
                block[self.rows[index]] += offsets[:, None] * np.isnan(self._columns[index].values[patients])
            yield patients, block

    def filling(self, weights: Floats) -> Floats:
        """What each patient's log-odds gain when their missing values count as the fill, and not as the mean."""
        gains = np.zeros(self._patients)
        for index, offsets in self._neutral.items():
            gains -= (weights[self.rows[index]] @ offsets) * np.isnan(self._columns[index].values)
        return gains

    def log_odds(self, weights: Floats) -> Floats:
        return np.concatenate([weights @ block for _, block in self._kept or self._made()])

    def sums(self, residuals: Floats) -> Floats:
        """Each term's product with the residuals."""
        return np.asarray(sum(block @ residuals[patients] for patients, block in self._kept or self._made()))

    def products(self, roots: Floats | None, residuals: Floats) -> tuple[Floats, Floats]:
        """The Gram matrix with weights `roots`², and each term's product with the residuals."""
        gram, sums = np.zeros((self._size, self._size)), np.zeros(self._size)
        for patients, block in self._kept or self._made():
            sums += block @ residuals[patients]
            weighted = block if roots is None else block * roots[patients]
            gram += weighted @ weighted.T
        return gram, sums


def _neutral(basis: SplineBasis, column: Feature) -> Floats:
    """The known values' mean terms, less those of a missing value. Zeros if there is none, or it has its own term."""
    missing = np.isnan(column.values)
    if basis.missing_term or not basis.size or not missing.any():
        return np.zeros(basis.size)
    terms = basis.terms(np.append(column.values[~missing], np.nan))
    return np.asarray(terms[:, :-1].mean(axis=1) - terms[:, -1])


def _standardising(bases: Sequence[SplineBasis], moments: Floats) -> tuple[Floats, Flags]:
    """The matrix that takes comparable weights to those of the raw terms, and which terms are hinges.

    Lines and indicators count per standard deviation. Hinges lose their straight part, so
    that a curve is drawn towards its best line and not towards the slope at its left end.
    """
    means = moments[0] / moments[0, 0]
    covariance = moments / moments[0, 0] - np.outer(means, means)
    change, hinges = np.eye(len(moments)), np.zeros(len(moments), dtype=bool)
    deviations, first = np.sqrt(np.maximum(covariance.diagonal(), 1e-12)).tolist(), 1
    for basis in bases:
        end = first + basis.size
        # A contrast between two of several categories has the variance of two indicators.
        share = 1.0 if basis.two_valued else 0.5 * _FEW_CATEGORIES / max(len(basis.indicators), _FEW_CATEGORIES)
        for term in range(first, end):
            change[term, term] = share**0.5 / max(deviations[term], _MIN_DEVIATION)
        if basis.limits is not None and not basis.two_valued:
            change[first, first] = 1 / deviations[first]
            for term in range(first + 1, first + 1 + len(basis.knots)):
                change[term, term], hinges[term] = 1 / deviations[first], True
                change[first, term] = -covariance[first, term] / deviations[first] ** 3
        first = end
    change[0, 1:] = -means[1:] @ change[1:, 1:]
    return change, hinges[1:]
