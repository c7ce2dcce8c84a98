import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from scorecard_app.errors import InputError
from scorecard_app.files import save_file


@pytest.fixture
def earlier(tmp_path):
    path = tmp_path / "card.json"
    path.write_bytes(b"earlier")
    return path


def test_a_save_replaces_the_file_and_leaves_nothing_else(earlier):
    save_file(earlier, b"later")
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
        save_file(earlier, b"later")
    assert earlier.read_bytes() == b"earlier"
    assert list(earlier.parent.iterdir()) == [earlier]


def test_a_save_killed_half_way_keeps_the_earlier_file(earlier):
    script = (
        "import os, sys; from scorecard_app.files import save_file;"
        "os.fsync = lambda _: os._exit(9); save_file(sys.argv[1], b'later')"
    )
    assert subprocess.run([sys.executable, "-c", script, earlier]).returncode == 9
    assert earlier.read_bytes() == b"earlier"


def test_the_data_file_is_refused_under_any_name(earlier):
    other_name = earlier.with_name("link.json")
    other_name.hardlink_to(earlier)
    with pytest.raises(InputError, match="your data file"):
        save_file(other_name, b"later", protect=[earlier])
    assert earlier.read_bytes() == b"earlier"


@pytest.mark.skipif(os.name != "posix", reason="permission bits are POSIX's")
def test_a_private_file_stays_private(earlier):
    earlier.chmod(0o600)
    save_file(earlier, b"later")
    assert earlier.stat().st_mode & 0o777 == 0o600
