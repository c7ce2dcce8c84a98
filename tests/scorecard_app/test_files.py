import errno
import os
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest

from scorecard_app import load_card
from scorecard_app.errors import InputError
from scorecard_app.files import save_file
from scorecard_app.reports.exports import CARD_FORMATS, export_card


@pytest.fixture
def earlier(tmp_path):
    path = tmp_path / "card.json"
    path.write_bytes(b"earlier")
    return path


def test_a_save_replaces_the_file_and_leaves_nothing_else(earlier):
    save_file(earlier, b"later", overwrite=True)
    assert earlier.read_bytes() == b"later"
    assert list(earlier.parent.iterdir()) == [earlier]


@pytest.mark.parametrize(
    ("owner", "step", "code"), [(os, "fsync", errno.ENOSPC), (Path, "replace", errno.EACCES)], ids=["full", "locked"]
)
def test_a_failed_save_keeps_the_earlier_file_and_says_why(earlier, monkeypatch, owner, step, code):
    def fail(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(owner, step, fail)
    with pytest.raises(InputError, match=f"card.json could not be saved: {os.strerror(code)}"):
        save_file(earlier, b"later", overwrite=True)
    assert earlier.read_bytes() == b"earlier"
    assert list(earlier.parent.iterdir()) == [earlier]


def test_a_save_killed_half_way_keeps_the_earlier_file(earlier):
    script = (
        "import os, sys; from scorecard_app.files import save_file;"
        "os.fsync = lambda _: os._exit(9); save_file(sys.argv[1], b'later', overwrite=True)"
    )
    assert subprocess.run([sys.executable, "-c", script, earlier]).returncode == 9
    assert sys.platform != "linux" or list(earlier.parent.iterdir()) == [earlier]
    assert earlier.read_bytes() == b"earlier"


def test_the_data_file_is_refused_under_any_name(earlier):
    other_name = earlier.with_name("link.json")
    other_name.hardlink_to(earlier)
    with pytest.raises(InputError, match="your data file"):
        save_file(other_name, b"later", protect=[earlier], overwrite=True)
    assert earlier.read_bytes() == b"earlier"


@pytest.mark.skipif(os.name != "posix", reason="permission bits are POSIX's")
def test_a_private_file_stays_private(earlier):
    earlier.chmod(0o600)
    save_file(earlier, b"later", overwrite=True)
    assert earlier.stat().st_mode & 0o777 == 0o600


def test_a_draft_that_an_earlier_save_left_is_removed(tmp_path):
    old, running = (tmp_path / f".{digit * 12}.saving" for digit in "ab")
    for draft in (old, running):
        draft.write_bytes(b"rows")
    os.utime(old, (0, 0))
    old.chmod(0o444)
    save_file(tmp_path / "card.json", b"{}")
    assert (old.exists(), running.exists()) == (False, True)


def test_a_read_only_file_is_never_replaced(earlier):
    earlier.chmod(0o444)
    with pytest.raises(InputError, match="read-only"):
        save_file(earlier, b"later", overwrite=True)
    assert [path.read_bytes() for path in earlier.parent.iterdir()] == [b"earlier"]


@pytest.mark.parametrize("suffix", CARD_FORMATS)
def test_an_export_replaces_its_like_but_another_programs_file_only_when_told(tmp_path, suffix):
    card, path = load_card(Path(__file__).parents[1] / "formats" / "card-1.json"), tmp_path / f"ward{suffix}"
    path.write_bytes(theirs := b'{"ward": 7}')
    with pytest.raises(InputError, match="another program"):
        export_card(card, path)
    assert path.read_bytes() == theirs
    export_card(card, path, overwrite=True)
    export_card(card, path)
    assert path.read_bytes() != theirs


def test_a_workbook_that_the_user_has_added_to_is_theirs(tmp_path):
    card, path = load_card(Path(__file__).parents[1] / "formats" / "card-1.json"), tmp_path / "card.xlsx"
    export_card(card, path)
    book = openpyxl.load_workbook(path)
    book.create_sheet("My patients")
    book.save(path)
    with pytest.raises(InputError, match="another program"):
        export_card(card, path)
