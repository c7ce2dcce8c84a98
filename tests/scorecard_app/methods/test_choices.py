import numpy as np
import pytest

from scorecard_app.cards.settings import Settings
from scorecard_app.methods.choices import order_of
from scorecard_app.sheets.cohort import Predictor


@pytest.mark.parametrize(
    ("values", "order"),
    [
        (("I", "II", "III", "IV", "None"), ("None", "I", "II", "III", "IV")),
        (("Stage I", "Stage IV", "stage III"), ("Stage I", "stage III", "Stage IV")),
        (("Mild", "Moderate", "None", "Severe"), ("None", "Mild", "Moderate", "Severe")),
        (("High", "Low", "Normal"), None),
        (("High", "Low", "Medium"), ("Low", "Medium", "High")),
        (("I", "II", "Paced"), None),
        (("Class I", "I", "II"), None),
        (("East", "North", "South"), None),
    ],
)
def test_only_a_plain_scale_has_an_order_of_its_own(values, order):
    predictor = Predictor("Grade", np.arange(len(values), dtype=float), values)
    assert order_of(predictor, Settings()) == order
