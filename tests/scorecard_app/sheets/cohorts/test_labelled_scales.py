"""A scale whose steps all have labels can still be compared with a number."""

import json

import numpy as np
import pandas as pd

from scorecard_app import load_card, read_sheet
from scorecard_app.cli import main

LABELS = ["--values", "Rankin=0=Well|1=Slight|2=Moderate|3=Severe|6=Dead", "--values", "Class=1=Fit|2=Ill|3=Very ill"]


def test_an_event_and_a_filter_take_the_codes(tmp_path, capsys):
    random = np.random.default_rng(0)
    rankin = random.choice([0, 1, 2, 3, 6], 600)
    table = pd.DataFrame({"Age": (random.normal(60, 9, 600) + 2 * rankin).round(), "Class": random.integers(1, 4, 600)})
    table = table.assign(Rankin=rankin)
    data, new, card = (str(tmp_path / name) for name in ("data.csv", "new.csv", "card.json"))
    table[:400].to_csv(data, index=False)
    table[400:].to_csv(new, index=False)
    choices = ["--outcome", "Rankin", "--event-if", ">=3", "--where", "Class>=2", "--no-validation", "--out", card]
    assert not main(["build", data, *LABELS, *choices, "--json"])
    printed, kept = json.loads(capsys.readouterr().out), table[:400].query("Class >= 2")
    rows = printed["card"]["risks"]["rows"]
    assert [sum(row[each] for row in rows) for each in ("patients", "events")] == [
        len(kept),
        (kept["Rankin"] >= 3).sum(),
    ]
    assert not main(
        ["apply", card, new, "--outcome", "Rankin", "--save-card", card, "--out", str(tmp_path / "scored.csv")]
    )
    assert load_card(card).external[0].events == (rankin[400:] >= 3).sum()


def test_the_outcomes_own_codes_raise_no_note(tmp_path, capsys):
    random = np.random.default_rng(0)
    pd.DataFrame(random.integers(0, 4, (200, 2)), columns=["Route", "Grade"]).to_csv(tmp_path / "a.csv", index=False)
    main(["build", str(tmp_path / "a.csv"), "--outcome", "Grade", "--grades", "0|1|2|3", "--no-validation"])
    assert [line[:9] for line in capsys.readouterr().out.splitlines() if "few whole" in line] == ["- “Route”"]


def test_the_name_of_a_form_is_no_unit(tmp_path):
    (tmp_path / "a.csv").write_text("age,score\n50,3\n61,4\n72,9\n")
    (tmp_path / "book.csv").write_text("Variable / Field Name,Form Name,Field Label\nage,g,Age\nscore,g,Score\n")
    columns = read_sheet(tmp_path / "a.csv", dictionary=tmp_path / "book.csv").columns
    assert [(each.label, each.unit) for each in columns] == [("Age", ""), ("Score", "")]
