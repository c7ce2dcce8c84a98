import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import psutil
import pytest
from msgspec.structs import replace

from benchmarks.window.long_runs import solving_cbc
from scorecard_app import build_card, load_card, read_sheet
from scorecard_app.bundled import EXAMPLE, EXAMPLE_OUTCOME
from scorecard_app.cards.origin import Origin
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
    assert card["groups"][1]["sensitivity"] >= 0.95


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
    result = subprocess.run(run, capture_output=True, encoding="utf-8", check=True)
    assert "usage: scorecard" in result.stdout
    assert [name for name in ("numpy", "pandas", "PySide6") if f" {name}\n" in result.stderr] == []


def test_a_card_fitted_to_these_patients_cannot_be_locked_and_is_a_flattered_rival(ward, capsys):
    printed(capsys, *ward, "--items", "3", "--no-validation", "--out", "own.json")
    assert main([*ward, "--lock", "own.json"]) == 2
    assert "could not be validated" in capsys.readouterr().err
    notes = printed(capsys, *ward, "--compare-card", "own.json", "--repeats", "1")["notes"]
    assert "own.json was fitted to these same patients" in notes[0]

    others = read_sheet(EXAMPLE).table.tail(600).rename(columns={EXAMPLE_OUTCOME: "Died"})
    elsewhere = build_card(others, "Died", max_items=3)
    replace(elsewhere, origin=Origin.ENTERED).save("elsewhere.json")
    result = printed(capsys, *ward, "--lock", "elsewhere.json", "--no-validation")
    assert result["card"]["items"][:3] == elsewhere.to_dict()["items"]


def test_the_validations_columns_are_found_whatever_their_case(ward, capsys, tmp_path):
    item = {"column": "SEX", "categories": {"Female": 0, "Male": 1}, "unknown": 0}
    (tmp_path / "old.json").write_text(json.dumps({"format": 1, "outcome": {"column": "Died"}, "items": [item]}))
    result = printed(capsys, *ward, "--compare-card", "old.json", "--subgroups", "ward", "--repeats", "1")
    assert len(result["validation"]["existing"]) == 1
    assert sum(group["patients"] for group in result["validation"]["subgroups"]["ward"].values()) == 400


def test_an_option_that_the_method_ignores_gets_a_note(ward, capsys):
    options = [*ward, "--no-validation", "--norm", "l1"]
    assert printed(capsys, *options)["notes"][0] == "--norm does not apply to --method bedside, and was ignored."
    assert "ignored" not in " ".join(printed(capsys, *options, "--method", "plane")["notes"])


@pytest.mark.skipif(sys.platform == "win32", reason="it has no hang-up signal")
def test_closing_the_terminal_leaves_no_process_and_no_file(tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(50, 10, (1500, 16)).round(1)).add_prefix("Marker ")
    table["Died"] = table.sum(axis=1) - 800 > random.normal(0, 60, len(table))
    table.to_csv(tmp_path / "markers.csv", index=False)
    (scratch := tmp_path / "scratch").mkdir()
    command = [sys.executable, "-m", "scorecard_app", "build", tmp_path / "markers.csv", "--outcome", "Died"]
    command += ["--method", "milp", "--engine", "cbc", "--items", "12"]
    # An ignored signal is inherited, as when the tests run under nohup.
    earlier = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    with psutil.Popen(command, env={**os.environ, "TMPDIR": str(scratch)}, start_new_session=True) as run:
        signal.signal(signal.SIGHUP, earlier)
        while not (solvers := solving_cbc(run)):
            assert run.poll() is None
            time.sleep(0.05)
        assert list(scratch.iterdir())
        os.killpg(run.pid, signal.SIGHUP)
        assert run.wait(30) == 128 + signal.SIGHUP
    assert not any(each.is_running() for each in solvers)
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize(("example", "endpoints"), [("survival", 2), ("grades", 3)])
def test_each_kind_of_outcome_has_an_example(capsys, example, endpoints):
    card = printed(capsys, "build", "--example", example, "--no-validation")["card"]
    assert (1 + len(card["further_risks"]), len(card["items"])) == (endpoints, 5)
    assert "invented" in card["cautions"][0]


@pytest.mark.parametrize("method", ["rounding", "dilsvm"])
def test_the_card_names_the_solver_that_ran(capsys, ward, method):
    ways = {(): "built-in", ("--engine=cbc",): "cbc", ("--as-published",): "cbc"}
    for options, engine in (ways | {("--as-published", "--engine=built-in"): "built-in"}).items():
        result = printed(capsys, *ward, "--method", method, "--no-validation", *options)
        assert result["card"]["search"]["engine"] == engine
        assert not any("ignored" in note for note in result["notes"])


@pytest.mark.parametrize("command", ["inspect", "build"])
def test_a_closed_pipe_ends_it_quietly(command):
    more = ["--outcome", EXAMPLE_OUTCOME, "--no-validation", "--json"] if command == "build" else []
    run = [sys.executable, "-m", "scorecard_app", command, EXAMPLE, *more]
    with subprocess.Popen(run, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as program:
        program.stdout.close()
        assert (program.stderr.read(), program.wait()) == (b"", 141)
