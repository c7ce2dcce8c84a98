"""The constraint ‖w‖ = 1 and its linear estimates: tangents from below, chords from above.

Distances in the L1, L2 or L∞ norm put the weights on the unit sphere of the dual norm. Every function takes a stack
of weight vectors or boxes, one a row.
"""

import numpy as np

from solvers.arrays import Floats

DUAL_ORDER = {"l1": np.inf, "l2": 2.0, "linf": 1.0}


def lengths(w: Floats, norm: str) -> Floats:
    """‖w‖ in the dual of `norm`."""
    return np.asarray(np.linalg.norm(w, DUAL_ORDER[norm], axis=-1))


def normalised(w: Floats, norm: str) -> Floats:
    """The same directions at length 1. A zero vector stays zero."""
    return w / np.maximum(lengths(w, norm), 1e-300)[..., None]


def tangents(w: Floats, norm: str) -> Floats:
    """Vectors t with t·w = ‖w‖, and t·v ≤ ‖v‖ for every v."""
    if norm == "l2":
        return normalised(w, norm)
    if norm == "linf":
        return np.sign(w)
    return np.where(np.arange(w.shape[-1]) == np.abs(w).argmax(axis=-1)[..., None], np.sign(w), 0.0)


def terms(w: Floats, norm: str) -> Floats:
    """The terms that sum to 1 on the sphere: wⱼ² for L2 and |wⱼ| for L∞."""
    return w * w if norm == "l2" else np.abs(w)


def chords(lower: Floats, upper: Floats, norm: str) -> tuple[Floats, Floats]:
    """Slopes and intercepts of the RLT over-estimators: each term is at most its chord within the box."""
    if norm == "l2":
        return lower + upper, -lower * upper
    spans_zero = (lower < 0) & (upper > 0)
    slopes = np.where(spans_zero, (upper + lower) / np.where(spans_zero, upper - lower, 1.0), np.sign(lower + upper))
    return slopes, np.where(spans_zero, upper * (1 - slopes), 0.0)


def fitted_to_sphere(lower: Floats, upper: Floats, norm: str) -> tuple[Floats, Floats]:
    """Shrink boxes without losing any point of the sphere. A box that misses it comes back with lower > upper."""
    least = terms(np.maximum(np.maximum(lower, -upper), 0.0), norm)
    most = terms(np.maximum(-lower, upper), norm)
    rounding = 1e-15 * (lower.shape[-1] + 1)
    outer = 1 + rounding - (least.sum(axis=-1, keepdims=True) - least)
    inner = 1 - rounding - (most.sum(axis=-1, keepdims=True) - most)
    if norm == "l2":
        outer, inner = np.sign(outer) * np.sqrt(np.abs(outer)), np.sqrt(np.maximum(inner, 0.0))
    lower, upper = np.maximum(lower, -outer), np.minimum(upper, outer)
    hollow = inner > 0
    return (
        np.where(hollow & (lower > -inner), np.maximum(lower, inner), lower),
        np.where(hollow & (upper < inner), np.minimum(upper, -inner), upper),
    )


def pulled_to_sphere(w: Floats, centre: Floats, norm: str) -> Floats:
    """Scale short vectors up to length 1, and draw long ones in along the line to `centre`, which lies inside.

    If `centre` minimises a convex loss, drawing in cannot raise that loss, whereas scaling down can.
    """
    if centre.any():
        for _ in range(8):  # Newton's method, which stays outside the sphere because a norm is convex.
            excess = np.maximum(lengths(w, norm) - 1, 0.0)
            if excess.max() < 1e-12:
                break
            rate = (tangents(w, norm) * (w - centre)).sum(axis=-1)
            w = w - (excess / np.maximum(rate, np.maximum(excess, 1e-300)))[..., None] * (w - centre)
    return normalised(w, norm)
