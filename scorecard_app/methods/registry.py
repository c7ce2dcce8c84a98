"""The methods on offer. This file imports nothing heavy, so that the window and `--help` start at once."""

from dataclasses import dataclass

from scorecard_app.words import number


@dataclass(frozen=True)
class Method:
    """A way to build a card. `adapter` names the module whose `fit` does it."""

    title: str
    published: str
    sentence: str
    levels: tuple[float, ...]
    adapter: str
    options: frozenset[str]
    """The settings that apply to this method but not to every method."""
    exact: bool = False
    """Whether it searches for a proof, and so may use all of its time limit."""
    banded: bool = False
    """Whether each band gets points of its own, not equal steps, from a search that ends by itself."""


_SVM_OPTIONS = frozenset({"cost", "tune_cost", "as_published", "engine"})
DEFAULT_METHOD = "bedside"
METHODS = {
    DEFAULT_METHOD: Method(
        "Bedside card (recommended)",
        "Bands and points fitted to an additive model",
        "Finds the bands and points that best follow the risk.",
        (0, 1, 2, 3, 4, 5),
        "scorecard_app.methods.bedside.adapter",
        frozenset({"max_cuts", "locked", "checklist"}),
        banded=True,
    ),
    "milp": Method(
        "MILP (SVM-DISC)",
        "SVM-DISC as a mixed-integer program",
        "Searches all allowed points for the card that misclassifies the fewest patients.",
        (-2, -1, 0, 1, 2),
        "scorecard_app.methods.separating.svm",
        _SVM_OPTIONS,
        exact=True,
    ),
    "rounding": Method(
        "Relaxation and rounding",
        "SVM-DISC by relaxation and rounding",
        "Aims at the fewest errors too, but fast: solves with any weights, then rounds them to the allowed points.",
        (-2, -1, 0, 1, 2),
        "scorecard_app.methods.separating.svm",
        _SVM_OPTIONS | {"randomised"},
    ),
    "dilsvm": Method(
        "DILSVM",
        "DILSVM, the discrete-level SVM with hinge loss",
        "Keeps patients as far as it can on their own side of the threshold.",
        (-2, -1, 0, 1, 2),
        "scorecard_app.methods.separating.svm",
        _SVM_OPTIONS | {"randomised"},
    ),
    "plane": Method(
        "Separating plane",
        "Exact L1, L2 or L∞ plane separation",
        "Finds the boundary that leaves patients least far on the wrong side, and rounds it to points.",
        (-5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5),
        "scorecard_app.methods.separating.plane",
        frozenset({"norm", "engine", "quick", "as_published"}),
        exact=True,
    ),
}
NORMS = {"l1": "L1", "l2": "L2", "linf": "L∞"}
L2_ALGORITHM = "RLT branch and cut"
ENGINES = {"built-in": "Built-in", "cbc": "PuLP-CBC"}
LEVEL_PRESETS: dict[str, tuple[float, ...]] = {
    "0 or 1": (0, 1),
    **{f"0 to {top}": tuple(range(top + 1)) for top in (3, 5, 10, 15, 20)},
    **{f"−{top} to {top}": tuple(range(-top, top + 1)) for top in (1, 2, 5)},
}


def describe_levels(levels: tuple[float, ...]) -> str:
    """A preset's name, or else the levels as a list. `settings.parse_levels` reads either back."""
    names = {preset: name for name, preset in LEVEL_PRESETS.items()}
    return names.get(levels) or ", ".join(map(number, levels))
