"""Boxes of weights, the nodes of the search tree: how a certificate narrows them, and how they are divided."""

from dataclasses import dataclass, fields, replace
from typing import Any, TypeVar, cast

import numpy as np

from solvers.arrays import Flags, Floats, Integers
from solvers.plane.norms import chords, fitted_to_sphere, terms
from solvers.plane.simplex import cold_bases

# Open boxes × columns past which a search finishes branches off, to bound its memory.
MAX_OPEN_CELLS = 2_000_000

Stack = TypeVar("Stack", bound=Any)


@dataclass(frozen=True)
class Boxes:
    """Boxes, each with a bound on the loss of its planes, and a count of fruitless attempts to raise it.

    A box's LP starts from its basis, and its gradient steps from its point (w, γ).
    """

    lower: Floats
    upper: Floats
    bounds: Floats
    bases: Integers
    points: Floats
    failures: Integers

    def __len__(self) -> int:
        return len(self.bounds)

    def __getitem__(self, which: Flags | Integers | slice) -> "Boxes":
        return Boxes(*(getattr(self, field.name)[which] for field in fields(self)))


def fresh(lower: Floats, upper: Floats, bound: float) -> Boxes:
    """Boxes whose LPs have not been solved."""
    count = len(lower)
    points = np.column_stack([(lower + upper) / 2, np.zeros(count)])
    return Boxes(lower, upper, np.full(count, bound), cold_bases(*lower.shape), points, np.zeros(count, np.intp))


def joined(*parts: Stack) -> Stack:
    """These boxes, or these answers for boxes, in one stack."""
    arrays = (np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(parts[0]))
    return cast(Stack, type(parts[0])(*arrays))


def faces(lower: Floats, upper: Floats, bound: float) -> Boxes:
    """The 2n faces of one box: first each weight at its lower limit, then each at its upper one."""
    fixed = np.tile(np.eye(len(lower), dtype=bool), (2, 1))
    limits = np.concatenate([lower, upper])[:, None]
    return fresh(np.where(fixed, limits, lower), np.where(fixed, limits, upper), bound)


def orthants(lower: Floats, upper: Floats, bound: float) -> Boxes:
    """One box for each pattern of signs that a box allows."""
    free = lower * upper < 0
    positive = np.arange(2 ** free.sum())[:, None] >> (free.cumsum() - free) & 1 == 1
    return fresh(np.where(free & positive, 0.0, lower), np.where(free & ~positive, 0.0, upper), bound)


def narrowed(lower: Floats, upper: Floats, slopes: Floats, room: Floats) -> tuple[Floats, Floats]:
    """Cut off the weights at which a certificate's slopes put the loss more than `room` above its bound."""
    with np.errstate(all="ignore"):
        reach = np.maximum(room, 0.0)[:, None] / slopes
    # The far side is a difference of two numbers, so the margin makes its rounding error keep weights, not lose them.
    margin = 1e-15 * np.maximum(-lower, upper)
    return (
        np.where(slopes < 0, np.maximum(lower, upper + reach - margin), lower),
        np.where(slopes > 0, np.minimum(upper, lower + reach + margin), upper),
    )


def largest_errors(lower: Floats, upper: Floats, norm: str) -> tuple[Floats, Floats]:
    """Where each chord errs most, and by how much."""
    slopes, intercepts = chords(lower, upper, norm)
    places = (lower + upper) / 2 if norm == "l2" else np.clip(0.0, lower, upper)
    return places, slopes * places + intercepts - terms(places, norm)


def filled(boxes: Boxes, norm: str, count: int) -> Boxes:
    """Divide boxes without bounding them, while that gives no more than `count`."""
    for _ in range(count.bit_length()):
        if not 0 < 2 * len(boxes) <= count:
            break
        boxes = divided(boxes, norm)
    return boxes


def divided(boxes: Boxes, norm: str, w: Floats | None = None) -> Boxes:
    """Divide each box across the weight whose chord errs most, at its worst and at the LP's answer `w` together.

    L∞ divides at zero. L2 divides between the middle and `w`. A box whose chords are all exact stays whole, and parts
    that miss the sphere are dropped.
    """
    places, errors = largest_errors(boxes.lower, boxes.upper, norm)
    index = np.flatnonzero(errors.max(axis=1) > 0)
    if w is not None:
        w = np.clip(w, boxes.lower, boxes.upper)
        slopes, intercepts = chords(boxes.lower, boxes.upper, norm)
        errors = np.where(errors > 0, errors + slopes * w + intercepts - terms(w, norm), -1.0)
        if norm == "l2":
            places = (places + w) / 2
    column = errors[index].argmax(axis=1)
    parts = joined(boxes, boxes[index])
    parts.upper[index, column] = parts.lower[len(boxes) + np.arange(len(index)), column] = places[index, column]
    lower, upper = fitted_to_sphere(parts.lower, parts.upper, norm)
    return replace(parts, lower=lower, upper=upper)[np.flatnonzero((lower <= upper).all(axis=1))]
