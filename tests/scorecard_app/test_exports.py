"""The package's public names."""

import ast
import re
import subprocess
import sys
from collections import Counter
from importlib.resources import files
from pathlib import Path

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


def test_no_two_types_share_a_name():
    names = Counter()
    for path in (path for package in (scorecard_app, solvers) for path in Path(package.__file__).parent.rglob("*.py")):
        for node in ast.parse(path.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ClassDef):
                names[node.name] += 1
            elif isinstance(node, ast.Assign) and not isinstance(node.value, ast.Call):
                names.update(re.findall(r"^[A-Z][a-z]\w*$", ast.unparse(node.targets[0])))
    assert {"Scorecard", "Floats"} <= names.keys()
    assert [name for name, times in names.items() if times > 1] == []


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
