"""Settings and fixtures for the whole suite."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets and sample sheets, which is not part of the project."""
    folder = Path(os.environ.get("SCORECARD_DATA", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip("the public data sets are absent: set SCORECARD_DATA to their folder")
    return folder


@pytest.fixture(scope="session", autouse=True)
def _application(qapp):
    """A PDF would start a QGuiApplication, after which no test could have the QApplication that widgets need."""
