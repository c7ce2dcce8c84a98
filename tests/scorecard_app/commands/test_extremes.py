"""Inputs at the edge of what numbers, names and disks can hold end in a result or in a message."""

import errno
import os
import sys
import tempfile

import pytest

from scorecard_app import load_card
from scorecard_app.cli import main
from tests.sample_cards import ward_patients


@pytest.fixture
def build(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*options, scale=1, name="ward.csv"):
        table = ward_patients(150)
        table.assign(Lactate=table["Lactate"] * scale).to_csv(name, index=False)
        status = main(["build", name, "--outcome", "Died", "--no-validation", *options])
        return status, " ".join("".join(capsys.readouterr()).split())

    return run


@pytest.mark.parametrize("scale", [1e-300, 1e-320, 1e300])
def test_numbers_that_cannot_be_printed_stay_off_the_card(build, scale):
    status, printed = build("--method", "plane", scale=scale)
    assert (status, "“Lactate” is not used. Its numbers are too large or too small" in printed) == (0, True)


@pytest.mark.parametrize(
    ("option", "cause"),
    [("--levels=0,1000000", "too large"), ("--cost=1e13", "too large"), ("--miss-cost=1e308", "must lie between")],
)
def test_settings_past_the_solvers_reach_are_refused(build, option, cause):
    status, printed = build("--method", "milp", option)
    assert (status, cause in printed) == (2, True)


def test_a_full_disk_is_named_and_a_workbook_needs_no_temporary_file(build, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "_mkstemp_inner", full)
    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    assert build("--out", "card.xlsx")[0] == 0
    status, printed = build("--method", "milp", "--engine", "cbc")
    assert (status, "No space left" in printed) == (2, True)


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems allow only Unicode names.")
def test_a_file_name_that_is_not_unicode_can_go_on_a_card(build):
    name = os.fsdecode(b"caf\xe9.csv")
    assert build("--out", "card.json", name=name)[0] == 0
    ward_patients(200, seed=1).to_csv(name, index=False)
    assert main(["apply", "card.json", name, "--out", "o.csv", "--outcome", "Died", "--save-card", "o.json"]) == 0
    card = load_card("o.json")
    assert card.provenance.data_name == card.external[0].source == "caf\ufffd.csv"
