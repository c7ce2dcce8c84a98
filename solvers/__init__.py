"""Optimisation on plain arrays: exact separating planes, discrete-weight SVMs and the bedside search."""

from importlib import import_module
from typing import Any

_HOMES = {
    "Control": "solvers.control",
    "Progress": "solvers.control",
    "discrete_svm": "solvers.discrete.solve",
    "separating_plane": "solvers.plane.solve",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
