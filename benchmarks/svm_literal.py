"""The paper's SVM-MILP, program (2), written term by term in PuLP: the peer in benchmarks and the oracle in tests."""

import numpy as np
import pulp


def literal_model(X, y, levels, C, *, integer, hinge=False):
    """Return the model, its variables α (one list a column) and b. With `hinge` it is DILSVM."""
    kind = "Integer" if integer else "Continuous"
    levels = [float(level) for level in levels]
    big_m = 2 * X.shape[1] * max(map(abs, levels)) * float(np.abs(X).max()) + 2
    model = pulp.LpProblem("svm")
    alpha = [[model.add_variable(f"a{j}_{k}", 0, 1, kind) for k in range(len(levels))] for j in range(X.shape[1])]
    flat = [variable for column in alpha for variable in column]
    b = model.add_variable("b")
    slacks = [model.add_variable(f"xi{i}", 0) for i in range(len(X))]
    losses = slacks if hinge else [model.add_variable(f"z{i}", 0, 1, kind) for i in range(len(X))]
    model += pulp.lpDot([level**2 / 2 for level in levels] * X.shape[1], flat) + float(C) * pulp.lpSum(losses)
    for column in alpha:
        model += pulp.lpSum(column) == 1
    for row, event, slack, loss in zip(X, y, slacks, losses, strict=True):
        sign = 1.0 if event else -1.0
        # Pairs are PuLP's fastest way to build a row, and zeros are left out, so the peer is not slowed.
        terms = [term for term in zip(flat, np.outer(sign * row, levels).ravel().tolist(), strict=True) if term[1]]
        model += pulp.LpAffineExpression([*terms, (b, sign), (slack, 1.0)]) >= 1
        if not hinge:
            model += pulp.LpAffineExpression([(slack, 1.0), (loss, -big_m)]) <= 0
    return model, alpha, b
