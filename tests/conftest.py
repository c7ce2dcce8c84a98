"""Settings and fixtures for the whole suite."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")
NO_DATA = "the public data sets are absent: set SCORECARD_DATA to their folder"


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail on a skip, except for the system or absent data")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter is not None:
        for report in reporter.stats.get("skipped", ()):
            if "skipif" not in report.keywords and NO_DATA not in report.longrepr[2]:
                reporter.write_line(f"\n{report.nodeid} must not be skipped. {report.longrepr[2]}", red=True)
                session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets and sample sheets, which is not part of the project."""
    folder = Path(os.environ.get("SCORECARD_DATA", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip(NO_DATA)
    return folder


@pytest.fixture(scope="session", autouse=True)
def _application(qapp):
    """A PDF would start a QGuiApplication, after which no test could have the QApplication that widgets need."""
