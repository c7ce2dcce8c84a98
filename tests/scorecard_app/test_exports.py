"""The package's public names."""

import ast
import subprocess
import sys
from importlib.resources import files

import pytest

import scorecard_app
import solvers


@pytest.mark.parametrize("package", [scorecard_app, solvers])
def test_type_checkers_see_the_names_that_programs_get(package):
    tree = ast.parse((files(package) / "__init__.py").read_text(encoding="utf-8"))
    (typed,) = (node for node in tree.body if isinstance(node, ast.If))
    homes = {name.name: node.module for node in typed.body for name in node.names}
    assert homes == {name: getattr(package, name).__module__ for name in package.__all__}
    assert (files(package) / "py.typed").is_file()


def test_a_card_is_built_and_shown_without_qt_or_the_optional_libraries():
    script = """
import sys
sys.modules.update(dict.fromkeys(["sklearn", "scipy", "PySide6"]))
from scorecard_app import build_card, read_sheet, validate_externally
from scorecard_app.bundled import EXAMPLE, EXAMPLE_OUTCOME
table = read_sheet(EXAMPLE).table
card, _ = validate_externally(build_card(table[:500], EXAMPLE_OUTCOME), table[500:], training=table[:500])
assert "externally tested" in card._repr_html_()
"""
    subprocess.run([sys.executable, "-c", script], check=True)
