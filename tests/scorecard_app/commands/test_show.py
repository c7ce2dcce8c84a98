import json
import shutil
from pathlib import Path

import pytest

from scorecard_app import load_card
from scorecard_app.cli import main
from scorecard_app.study import load_study

FORMATS = Path(__file__).parents[2] / "formats"
STUDY, CARD = FORMATS / "study-1.scorecard", FORMATS / "release-0.1.0" / "advice.json"


def show(*words):
    return main(["show", *map(str, words)])


def test_json_lists_card_files(capsys):
    for path, cards in ((CARD, [load_card(CARD)]), (STUDY, [each.card for each in load_study(STUDY).builds])):
        assert show(path, "--json") == 0
        assert json.loads(capsys.readouterr().out) == {"cards": [card.to_dict() for card in cards]}


def test_a_study_prints_and_exports_without_its_data(tmp_path, capsys):
    study = load_study(STUDY)
    assert show(STUDY, "--out", tmp_path / "c.json", "--out", tmp_path / "c.html", "--report", tmp_path / "r.pdf") == 0
    assert "Card 4 of 4: Edited card" in capsys.readouterr().out
    assert load_card(tmp_path / "c.json") == study.build.card
    assert (tmp_path / "r.pdf").read_bytes().startswith(b"%PDF")
    assert show(STUDY, "--card", 3, "--out", tmp_path / "c.json") == 0
    assert load_card(tmp_path / "c.json") == study.builds[2].card


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--report", "r.pdf"], "the validation"),
        (["--card", 2], "no card 2"),
        (["--out", "advice.json"], "never"),
    ],
)
def test_what_cannot_be_shown_is_refused_with_nothing_written(tmp_path, monkeypatch, capsys, words, cause):
    monkeypatch.chdir(tmp_path)
    shutil.copy(CARD, tmp_path)
    assert show("advice.json", "--out", "c.html", *words) == 2
    assert cause in capsys.readouterr().err
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [CARD.read_bytes()]
