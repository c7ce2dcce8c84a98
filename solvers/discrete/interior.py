"""A sum of hinges, minimised by Mehrotra's predictor-corrector interior-point method.

    minimise  Σⱼ (½ ridgeⱼ θⱼ² + slopeⱼ θⱼ) + Σᵢ costᵢ · max(0, targetᵢ − Aᵢ·θ)

The relaxations and the continuous SVM all have this form. The dual has one multiplier in [0, costᵢ] for each hinge,
and each Newton step solves one system of the size of θ, so time grows in line with the number of patients.
"""

from collections.abc import Callable

import numpy as np

from solvers.arrays import Floats

# Two steps already point the right way, so a solve that is stopped at once still gives a usable direction.
MIN_STEPS = 2
MAX_STEPS = 200


def minimise_hinges(
    A: Floats, targets: Floats, costs: Floats, slope: Floats, ridge: Floats, over: Callable[[], bool], accuracy: float
) -> tuple[Floats, Floats]:
    """Return θ and the hinges' multipliers, at a relative duality gap of `accuracy` or as soon as `over()`."""
    # Folding the costs into the rows puts every multiplier in [0, 1]. Columns are brought to one size too.
    unit = costs.mean()
    columns = np.ascontiguousarray(A.T) * (costs / unit)
    sizes = np.sqrt(np.einsum("ij,ij->i", columns, columns) + ridge / unit)
    columns /= sizes[:, None]
    targets, slope, ridge = targets * costs / unit, slope / unit / sizes, ridge / unit / sizes**2
    count = len(targets)
    diagonal = np.diag_indices(len(slope))

    theta = np.zeros(len(slope))
    # Rows: the multiplier and its room below 1, then their partners, the surplus over the target and the shortfall.
    point = np.full((4, count), 0.5)
    point[2:] = np.maximum(0, [-targets, targets]) + 0.1 * (np.abs(targets).mean() or 1.0)
    step = np.empty_like(point)
    shares, slacks = point[:2], point[2:]
    for taken in range(MAX_STEPS):
        imbalance = columns @ shares[0] - slope - ridge * theta
        residual = targets - theta @ columns
        gap = float(np.vdot(shares, slacks))
        size = abs(slacks[1].sum() + theta @ (slope + 0.5 * ridge * theta))
        if (gap <= accuracy * (size + 1e-3) and np.abs(imbalance).max() <= accuracy**0.5) or (
            taken >= MIN_STEPS and over()
        ):
            break
        ratios = slacks / shares
        spread = 1 / (ratios[0] + ratios[1])
        weighted = columns * spread
        normal = weighted @ columns.T
        normal[diagonal] = normal[diagonal] * (1 + 1e-13) + ridge
        aims = np.zeros((2, 1))
        for predicting in (True, False):
            pull = residual + aims[0] - aims[1]
            move = np.linalg.solve(normal, weighted @ pull + imbalance)
            step[0] = spread * (pull - move @ columns)
            step[1] = -step[0]
            step[2:] = aims - slacks - ratios * step[:2]
            lengths = 1 / np.maximum(1.0, -(step / point).reshape(2, -1).min(axis=1) / 0.9995)
            if ridge.any():
                lengths[:] = lengths.min()
            if predicting:
                reached = float(np.vdot(shares + lengths[0] * step[:2], slacks + lengths[1] * step[2:]))
                aims = ((reached / gap) ** 3 * gap / (2 * count) - step[:2] * step[2:]) / shares
        shares += lengths[0] * step[:2]
        slacks += lengths[1] * step[2:]
        theta += lengths[1] * move
        if gap < 1e-15 * (size + 1e-3):
            break
    return theta / sizes, shares[0] * costs
