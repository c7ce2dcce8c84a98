"""A compared score and a column that splits the validation are never items, and fitted items cannot be locked in."""

import json

import numpy as np
import pandas as pd
import pytest

from scorecard_app import ColumnReading, InputError, Reading, build_card, read_sheet, validate_card, validate_externally
from scorecard_app.cli import main

RANDOM = np.random.default_rng(0)
NOISE = pd.DataFrame(RANDOM.normal(50, 10, (300, 12)).round(1)).add_prefix("x")
SCORE, SITE = RANDOM.integers(0, 9, 300), RANDOM.integers(0, 3, 300)
LOG_ODDS = 0.6 * (SCORE - 5) + 1.2 * (SITE - 1) + (NOISE["x0"] - 50) / 10 + (NOISE["x1"] - 50) / 12
TABLE = NOISE.assign(NEWS=SCORE, Site=SITE, Died=RANDOM.random(300) < 1 / (1 + np.exp(-LOG_ODDS)))


def test_the_command_leaves_them_out(tmp_path, capsys):
    TABLE.to_csv(tmp_path / "a.csv", index=False)
    words = ["build", str(tmp_path / "a.csv"), "--outcome", "Died", "--compare-column", "news", "--by", "Site"]
    assert main([*words, "--json"]) == 0
    columns = {item["column"] for item in json.loads(capsys.readouterr().out)["card"]["items"]}
    assert "x0" in columns
    assert not columns & {"NEWS", "Site"}
    assert main([*words, "--require", "NEWS"]) == 2
    assert "cannot be an item" in capsys.readouterr().err


@pytest.mark.parametrize("plan", [{"score_column": "NEWS"}, {"scheme": "groups", "group_column": "Site"}])
def test_a_card_that_has_one_is_refused(plan):
    with pytest.raises(InputError, match="cannot be an item"):
        validate_card(build_card(TABLE, "Died"), TABLE, **plan)


def test_a_compared_score_goes_by_its_label(tmp_path):
    TABLE.to_csv(tmp_path / "a.csv", index=False)
    table = read_sheet(tmp_path / "a.csv", Reading(columns={"NEWS": ColumnReading(label="Early warning")})).table
    card = build_card(table[:200], "Died", exclude=["NEWS"], max_items=2)
    inside = validate_card(card, table[:200], score_column="NEWS", folds=2, repeats=1)[1]
    outside = validate_externally(card, table[200:], compare=["NEWS"])[1]
    assert inside.model("existing").name == outside.model("existing").name == "Early warning"


def test_no_resample_may_choose_one():
    table = TABLE.assign(Rival=TABLE["NEWS"].mask(np.arange(300) % 30 == 0))
    card = build_card(table, "Died", max_items=1)
    other = ({"NEWS", "Rival"} - set(card.columns)).pop()
    validation = validate_card(card, table, score_column=other, folds=3, repeats=1)[1]
    assert other not in [each.name for each in validation.cohort.columns]


def test_items_that_these_patients_chose_cannot_be_locked_in():
    first = build_card(TABLE, "Died", max_items=2)
    longer = build_card(TABLE, "Died", locked=first.items[1:], levels="0 to 10")
    with pytest.raises(InputError, match="locked_elsewhere"):
        validate_card(longer, TABLE)
    assert validate_card(longer, TABLE, locked_elsewhere=True, folds=2, repeats=1)[1].useful
    same = build_card(TABLE, "Died", max_items=2, locked=first.items)
    aucs = [validate_card(card, TABLE, folds=2, repeats=1)[1].auc for card in (first, same)]
    assert aucs[0] == aucs[1]
