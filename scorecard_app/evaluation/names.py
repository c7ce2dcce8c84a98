"""The standard name of each model, which every table, figure and file uses."""

from scorecard_app.evaluation.results import ModelRole

CARD = "Scorecard"
REGRESSIONS = {
    "Odds ratio": "Logistic",
    "Hazard ratio": "Cox",
    "Subdistribution hazard ratio": "Fine–Gray",
    "Common odds ratio": "Proportional-odds",
}
"""The regression that suits an outcome, by the name of its ratios."""


def model_name(role: ModelRole, method: str, ratio_name: str = "Odds ratio") -> str:
    """The name of the card, or of a model beside a card that this method built."""
    regression = f"{REGRESSIONS[ratio_name]} model"
    if role == "continuous":
        return {"bedside": regression, "plane": "Separating plane"}.get(method, "L1-norm SVM") + ", same items"
    return f"{regression}, all predictors" if role == "smooth" else CARD
