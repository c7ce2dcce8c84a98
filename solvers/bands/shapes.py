"""The nearest curve, in weighted least squares, that rises, falls or turns once."""

import numpy as np

from solvers.arrays import Floats


def rising(curve: Floats, weights: Floats) -> Floats:
    """The nearest curve that never falls."""
    return np.array(_pool(curve.tolist(), weights.tolist())[0])


def one_way_share(curve: Floats) -> float:
    """The share of a curve's variance that its nearest rising curve reproduces."""
    variance = float(curve.var())
    return min(float(rising(curve, np.ones(len(curve))).var()) / variance, 1.0) if variance > 1e-20 else 0.0


def turning_once(curve: Floats, weights: Floats) -> Floats:
    """The nearest curve with at most one peak or one valley."""
    ups = curve[1:] >= curve[:-1]
    if np.count_nonzero(ups[1:] != ups[:-1]) <= 1:
        return curve
    sizes, options = weights.tolist(), []
    for sign in (1, -1):
        values = (sign * curve).tolist()
        left, right = _pool(values, sizes)[1], _pool(values[::-1], sizes[::-1])[1]
        options += [
            (before + after, sign, index) for index, (before, after) in enumerate(zip(left, right[::-1], strict=True))
        ]
    least = min(options)[0]
    _, sign, index = next(option for option in options if option[0] <= least * (1 + 1e-9))
    values = (sign * curve).tolist()
    before, after = _pool(values[:index], sizes[:index])[0], _pool(values[index:][::-1], sizes[index:][::-1])[0]
    return np.array([sign * value for value in before + after[::-1]])


def _pool(values: list[float], weights: list[float]) -> tuple[list[float], list[float]]:
    """Pool adjacent violators: the nearest rising curve, and the squared error of that for every prefix."""
    blocks: list[tuple[float, float, int]] = []
    error, errors = 0.0, [0.0]
    for mean, weight in zip(values, weights, strict=True):
        length = 1
        while blocks and blocks[-1][0] > mean:
            other, other_weight, other_length = blocks.pop()
            share = other_weight / (weight + other_weight)
            error += weight * share * (other - mean) ** 2
            mean, weight, length = mean + share * (other - mean), weight + other_weight, length + other_length
        blocks.append((mean, weight, length))
        errors.append(error)
    return [mean for mean, _, length in blocks for _ in range(length)], errors
