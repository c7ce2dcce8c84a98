"""Runs the examples of the README and the docs, and follows their links."""

import ast
import re
import shlex
import shutil
from pathlib import Path

import pytest

import scorecard_app
from scorecard_app import build_card, load_card, read_sheet
from scorecard_app.bundled import EXAMPLE, EXAMPLE_OUTCOME, EXAMPLES
from scorecard_app.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RELEASED = (ROOT / "tests" / "formats" / "release-0.1.0-examples.md").read_text(encoding="utf-8").split("\n## ")[1:]
TEXTS = {page.name: page.read_text(encoding="utf-8") for page in PAGES}
TEXTS |= {f"0.1.0-{text.split()[0]}": text for text in RELEASED}


def examples(text):
    """Each Python block, and each `scorecard` command that does not open the window, in order."""
    found = []
    for language, block in re.findall(r"^```(sh|python)\n(.*?)^```", text, re.M | re.S):
        if language == "python":
            found.append(block)
        else:
            lines = (shlex.split(line, comments=True) for line in block.replace("\\\n", " ").splitlines())
            found += [words[1:] for words in lines if len(words) > 2 and Path(words[0]).name == "scorecard"]
    return found


@pytest.fixture(scope="module")
def wards(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wards")
    table = read_sheet(EXAMPLE).table.rename(columns={EXAMPLE_OUTCOME: "Died"})
    table.columns = [name.partition(" (")[0] for name in table.columns]
    table[:750].to_excel(folder / "ward7.xlsx", index=False)
    table[750:].to_excel(folder / "ward9.xlsx", index=False)
    build_card(read_sheet(folder / "ward7.xlsx").table, "Died").save(folder / "card.json")
    shutil.copyfile(EXAMPLES["survival"].path, folder / "bowel.xlsx")
    shutil.copyfile(EXAMPLES["grades"].path, folder / "stroke.xlsx")
    return folder


@pytest.mark.parametrize("page", [name for name, text in TEXTS.items() if examples(text)])
def test_the_examples_run(page, wards, tmp_path, monkeypatch):
    for file in wards.iterdir():
        (tmp_path / file.name).write_bytes(file.read_bytes())
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for example in examples(TEXTS[page]):
        if isinstance(example, str):
            exec(example, names)
        else:
            assert main(example) == 0, example


def test_the_names_that_release_0_1_0_gives_in_its_text_are_where_it_says():
    from scorecard_app.cards.alternatives import alternatives
    from scorecard_app.workers import Stopped

    assert (alternatives, Stopped) == (scorecard_app.alternatives, scorecard_app.Stopped)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    for name, anchor in re.findall(r'(?:\]\(|src=")(?!https?:)([^)#"]*)#?([^)"]*)', text):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_every_image_is_shown():
    manual = "".join(TEXTS[page.name] for page in PAGES)
    assert [each.name for each in (ROOT / "docs" / "images").iterdir() if f"images/{each.name}" not in manual] == []


def test_the_examples_import_only_public_names():
    blocks = [each for page in PAGES for each in examples(TEXTS[page.name]) if isinstance(each, str)]
    modules = {node.module for each in blocks for node in ast.walk(ast.parse(each)) if isinstance(node, ast.ImportFrom)}
    assert modules == {"scorecard_app", "scorecard_app.estimator", "solvers"}


def test_the_manual_names_the_options_of_build_and_none_that_is_gone(capsys, monkeypatch):
    def options(text):
        return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*[a-z]", text))

    monkeypatch.setenv("COLUMNS", "300")  # So that no option is broken at a hyphen.
    offered = {}
    for command in ("build", "apply", "show", "inspect"):
        with pytest.raises(SystemExit):
            main([command, "--help"])
        offered[command] = options(capsys.readouterr().out)
    assert offered["build"] <= options(TEXTS["reference.md"])
    pages = ("walkthrough.md", "data.md", "results.md", "using-a-card.md", "reference.md")
    assert options(" ".join(TEXTS[name] for name in pages)) <= set().union(*offered.values())


def test_the_example_of_a_card_file_opens(tmp_path):
    (block,) = re.findall(r"^```json\n(.*?)^```", TEXTS["formats.md"], re.M | re.S)
    (tmp_path / "card.json").write_text(block, encoding="utf-8")
    assert load_card(tmp_path / "card.json").columns == ("Urea", "Confused", "Systolic", "Diastolic")


def test_the_readme_lists_every_page_and_gives_the_test_command_of_ci():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
    (command,) = [line for line in readme.splitlines() if "bin/pytest" in line]
    assert command in (ROOT / ".ci" / "run").read_text(encoding="utf-8")
