"""What a result says about how it was found."""

from collections.abc import Collection
from enum import StrEnum
from typing import Literal

Engine = Literal["built-in", "cbc", "both"]


class Algorithm(StrEnum):
    """The algorithms that can solve a problem or its relaxation. Each value is the name to print."""

    CONVEX = "convex relaxation by tangent cuts"
    NEIGHBOURHOOD_SEARCH = "variable neighbourhood search"
    FACE_LPS = "one linear program for each face"
    SIGN_BRANCHING = "branch and bound on the weights' signs"
    RLT = "RLT branch and cut"
    INTERIOR_POINT = "interior-point LP"
    LOCAL_SEARCH = "local search"
    ENUMERATION = "enumeration"
    BRANCH_AND_BOUND = "branch and bound"
    CBC_LP = "PuLP-CBC LP"
    CBC_MILP = "PuLP-CBC MILP"


def engine_of(algorithms: Collection[Algorithm]) -> Engine:
    """Whether CBC ran all of these, some or none."""
    by_cbc = [algorithm in (Algorithm.CBC_LP, Algorithm.CBC_MILP) for algorithm in algorithms]
    return "built-in" if not any(by_cbc) else "cbc" if all(by_cbc) else "both"
