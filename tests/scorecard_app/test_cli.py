import json
import subprocess
import sys

import numpy as np
import pytest

from scorecard_app import build_card, load_card, read_sheet
from scorecard_app.bundled import EXAMPLE, EXAMPLE_OUTCOME
from scorecard_app.cli import main


@pytest.fixture
def ward(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = read_sheet(EXAMPLE).table.head(400).rename(columns={EXAMPLE_OUTCOME: "Died"})
    table.assign(Well="No").to_csv("ward.csv", index=False)
    return ["build", "ward.csv", "--outcome", "Died"]


def printed(capsys, *arguments):
    assert main([*arguments, "--json"]) == 0
    output = capsys.readouterr()
    assert output.err == ""
    return json.loads(output.out)


def test_json_holds_the_card_of_python_with_its_notes_and_validation(ward, capsys):
    result = printed(capsys, *ward, "--out", "card.json", "--repeats", "1")
    table = read_sheet("ward.csv").table
    card = build_card(table, outcome="Died", event="Yes")
    assert result["card"]["items"] == card.to_dict()["items"]
    assert np.array_equal(load_card("card.json").risk(table), card.risk(table))
    assert any("Patient ID" in note for note in result["notes"])
    for model in ("card", "continuous"):
        assert 0.6 < result["validation"][model]["auc"] < 0.9
        assert 0.5 < result["validation"][model]["accuracy"] < 0.9
    assert result["card"]["validation"]["auc"] == result["validation"]["card"]["auc"]


def test_without_validation_the_card_says_so(ward, capsys):
    assert printed(capsys, *ward, "--no-validation")["validation"] is None
    assert main([*ward, "--no-validation"]) == 0
    assert "Not validated" in capsys.readouterr().out


@pytest.mark.parametrize("levels", [["--levels=-1,0,0.5"], ["--levels", "-1,0,0.5"]])
def test_levels_may_start_with_a_minus(ward, capsys, levels):
    result = printed(capsys, *ward, *levels, "--no-validation")
    assert result["card"]["settings"]["levels"] == [-1, 0, 0.5]


def test_choices_about_items(ward, capsys):
    choices = ["--cuts", "Age (years)=65,75", "--require", "Age (years)", "--exclude", "Lactate (mmol/L)"]
    choices += ["--order", "Consciousness=Alert|Confused|Unresponsive", "--rising", "Consciousness", "--items", "3"]
    card = printed(capsys, *ward, *choices, "--sensitivity", "0.95", "--no-validation")["card"]
    items = {item["column"]: item for item in card["items"]}
    assert len(items) <= 3
    assert items["Age (years)"]["cuts"] == [65, 75]
    assert "Lactate (mmol/L)" not in items
    assert card["threshold"]["sensitivity"] >= 0.95


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (["--levels="], "empty"),
        (["--levels=a,b"], "“a” is not"),
        (["--outcome", "Well"], "one value"),
        (["--outcome", "Dead"], "Dead"),
        (["--require", "Sex", "--exclude", "Sex"], "both required and excluded"),
        (["--rising", "Sex", "--falling", "Sex"], "both --rising and --falling"),
        (["--cuts", "65"], "COLUMN=LIST"),
        (["--out", "card.docx"], ".pdf"),
        (["--out", "ward.csv"], "your data file"),
        (["--out", "absent/card.pdf"], "folder does not exist"),
        (["--report", "report.pdf", "--no-validation"], "--no-validation"),
        (["--report", "same.pdf", "--out", "same.pdf"], "own name"),
        (["--by", "Ward", "--validation", "bootstrap"], "--by"),
        (["--example"], "either"),
    ],
)
def test_a_problem_with_the_input_exits_with_2_and_its_cause(ward, capsys, more, cause):
    assert main([*ward, *more]) == 2
    output = capsys.readouterr()
    assert cause in output.err
    assert output.out == ""


def test_a_missing_file_is_named(capsys):
    assert main(["build", "absent.xlsx", "--outcome", "Died"]) == 2
    assert "absent.xlsx" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform != "linux", reason="the other systems always have a display")
def test_without_a_display_it_points_to_build(monkeypatch, capsys):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    assert main([]) == 2
    assert "scorecard build" in capsys.readouterr().err


@pytest.mark.parametrize("command", [[], ["build"], ["apply"], ["inspect"]])
def test_help_loads_nothing_heavy(command):
    run = [sys.executable, "-X", "importtime", "-m", "scorecard_app", *command, "--help"]
    result = subprocess.run(run, capture_output=True, text=True, check=True)
    assert "usage: scorecard" in result.stdout
    assert [name for name in ("numpy", "pandas", "PySide6") if f" {name}\n" in result.stderr] == []
