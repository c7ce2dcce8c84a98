"""A model with unrestricted weights on the measured values of a card's items."""

from dataclasses import dataclass

import numpy as np

from scorecard_app.cards.scorecard import SolverStatus
from scorecard_app.methods.fit import Fit
from scorecard_app.methods.separating.design import Design
from scorecard_app.methods.separating.diagnostics import Unsolved
from scorecard_app.methods.separating.steps import Steps
from scorecard_app.sheets.cohort import Cohort
from scorecard_app.words import number
from solvers.arrays import Floats


@dataclass(frozen=True, eq=False)
class Linear:
    """score = intercept + weights · measured columns. Its boundary lies where the score is zero."""

    steps: tuple[Steps, ...]
    weights: Floats
    intercept: float
    held: bool = True
    """Whether each number is held within its item's span, so that an outlier has no more say than on the card."""

    def score(self, cohort: Cohort) -> Floats:
        """One number a patient, which rises with the risk."""
        return measured(self.steps, cohort, self.held) @ self.weights + self.intercept

    def equation(self) -> tuple[tuple[str, float], ...]:
        """Terms in words, each with its weight. Their weighted sum is `score`."""
        terms = [term for each in self.steps for term in _terms(each, self.held)]
        return (("Intercept", self.intercept), *zip(terms, self.weights.tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class Scaled:
    """A design's measured columns on a common scale, ready for a solver."""

    design: Design
    held: bool
    rows: Floats
    centres: Floats
    spreads: Floats

    def model(self, weights: Floats, intercept: float) -> Linear:
        """The solver's answer in the columns' own units."""
        own = weights / self.spreads
        return Linear(self.design.steps, own, intercept - float(own @ self.centres), self.held)

    def per_step(self) -> Floats:
        """How far each scaled column moves, on average, for one step of its count."""
        counts = self.design.counts - self.design.counts.mean(axis=0)
        return np.asarray(np.einsum("ij,ij->j", counts, self.rows) / np.maximum((counts**2).sum(axis=0), 1e-12))


def fit_without_items(design: Design) -> Fit:
    """What any of the papers' methods gives when no column was worth choosing."""
    finished = design.smooth.additive.finished
    reason = (
        "No column says clearly more about the outcome than chance would, so the solver had no items to weigh."
        if finished
        else "The build ended before it had chosen any items: build again with more time."
    )
    return Fit(
        items=(),
        search=SolverStatus(cut_short=not finished),
        parameters=0,
        smooth=design.smooth,
        continuous=lambda _: Linear((), np.empty(0), 0.0),
        diagnostics=lambda _: Unsolved(reason),
        cautions=(reason,),
    )


def measured(steps: tuple[Steps, ...], cohort: Cohort, held: bool = True) -> Floats:
    """The columns of `Design.counts`, with each count of steps replaced by the number itself."""
    blocks = [np.empty((len(cohort), 0))]
    for each in steps:
        blocks.append(each.columns(cohort))
        if each.span is not None:
            low, high, fill = each.span
            values = cohort.predictor(each.item.column).values
            blocks[-1][:, 0] = np.where(np.isfinite(values), values.clip(low, high) if held else values, fill)
    return np.hstack(blocks)


def standardised(design: Design, weights: Floats) -> Scaled:
    """Columns with mean 0 and standard deviation 1 among patients with these weights."""
    rows = measured(design.steps, design.cohort)
    centres = np.average(rows, axis=0, weights=weights)
    # A power of two changes no digit, and keeps the squares of very large or small numbers from overflowing.
    sizes = np.ldexp(1.0, np.frexp(np.ptp(rows, axis=0))[1])
    spreads = sizes * np.sqrt(np.average(((rows - centres) / sizes) ** 2, axis=0, weights=weights))
    return _scaled(design, True, rows, centres, spreads)


def range_scaled(design: Design) -> Scaled:
    """Columns as recorded, each scaled to run from 0 to 1."""
    rows = measured(design.steps, design.cohort, held=False)
    return _scaled(design, False, rows, rows.min(axis=0), np.ptp(rows, axis=0))


def _scaled(design: Design, held: bool, rows: Floats, centres: Floats, spreads: Floats) -> Scaled:
    spreads = np.where(np.ptp(rows, axis=0) > 0, spreads, 1.0)
    return Scaled(design, held, (rows - centres) / spreads, centres, spreads)


def _terms(steps: Steps, held: bool) -> list[str]:
    """Each column in words, with enough detail to work it out by hand."""
    item, terms = steps.item, []
    for index, (label, counts) in enumerate(zip(steps.labels, steps.counts.T, strict=True)):
        if index == 0 and steps.span is not None:
            low, high, fill = map(number, steps.span)
            reading = [f"in {item.unit}"] * (item.unit not in item.name) + [f"held within {low} and {high}"] * held
            terms.append(f"{item.name} [{'; '.join([*reading, f'a gap counts as {fill}'])}]")
            continue
        reading = ["1 if so, else 0"]
        if counts.max() > 1:
            reading = [f"{name} = {count:.0f}" for name, count in zip(item.categories, counts, strict=False)]
        terms.append(f"{label} [{', '.join(reading)}; a gap counts as {counts[-1]:.0f}]")
    return terms
