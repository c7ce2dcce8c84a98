"""Runs the examples of the README and the docs, and follows their links."""

import re
import shlex
from pathlib import Path

import pytest

import scorecard_app
from scorecard_app import build_card, read_sheet
from scorecard_app.bundled import EXAMPLE, EXAMPLE_OUTCOME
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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page_and_gives_the_test_command_of_ci():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
    (command,) = [line for line in readme.splitlines() if "bin/pytest" in line]
    assert command in (ROOT / ".ci" / "run").read_text(encoding="utf-8")
