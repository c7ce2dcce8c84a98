"""Optimisation on plain arrays: exact separating planes, discrete-weight SVMs and the bedside search."""

from importlib import import_module
from typing import TYPE_CHECKING

_HOMES = {
    "Control": "solvers.control",
    "Progress": "solvers.control",
    "discrete_svm": "solvers.discrete.solve",
    "separating_plane": "solvers.plane.solve",
}
__all__ = ["Control", "Progress", "discrete_svm", "separating_plane"]

if TYPE_CHECKING:
    from solvers.control import Control, Progress
    from solvers.discrete.solve import discrete_svm
    from solvers.plane.solve import separating_plane
else:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)
