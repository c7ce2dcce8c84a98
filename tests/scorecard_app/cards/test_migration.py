"""Invented cards that release 0.1.0 saved, against what that release printed and scored for them."""

import json
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import pytest

from scorecard_app import InputError, load_card
from scorecard_app.cards.migration import settings_to_format_2
from scorecard_app.cards.scorecard import CARD_FORMAT
from scorecard_app.cards.settings import Settings
from scorecard_app.reports.card.text import card_text
from scorecard_app.study import load_study

FORMATS = Path(__file__).parents[2] / "formats"
SAVED = FORMATS / "release-0.1.0"
PRINTED = json.loads((FORMATS / "release-0.1.0-printed.json").read_bytes())


def holds(whole, part):
    """Whether everything in `part` is in `whole`, which may have gained keys."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def lost_wording(card, printed):
    """The lines that are gone, of all but the program's own verdicts: the status and the closing paragraph."""
    blocks = [block.splitlines() for block in "\n".join(printed).split("\n\n")]
    head = [line for line in blocks[0] if line.startswith((blocks[0][0], "For:", "Outcome:", "Time span:"))]
    lines = iter(card_text(card).splitlines())
    return [line for block in (head, *blocks[1:-1]) for line in block if line not in lines]


def changed(tmp_path, source, change):
    content = json.loads(source.read_bytes())
    change(content)
    (tmp_path / source.name).write_text(json.dumps(content))
    return tmp_path / source.name


@pytest.mark.parametrize("name", PRINTED["cards"])
def test_a_card_of_the_first_release_opens_whole(name, tmp_path):
    card, then, table = load_card(SAVED / f"{name}.json"), PRINTED["cards"][name], pd.DataFrame(PRINTED["patients"])
    assert card.total(table).tolist() == then["totals"]
    np.testing.assert_equal(card.risks and card.risk(table).tolist(), then["risks"])
    assert holds(msgspec.to_builtins([card.threshold, card.rule]), [then["threshold"], then["rule"]])
    assert [[total, card.group_at(total).advice] for total, _ in then["advice"]] == then["advice"]
    assert lost_wording(card, then["text"]) == []
    saved = json.loads((SAVED / f"{name}.json").read_bytes())
    assert holds(card.to_dict(), {key: saved[key] for key in ("risks", "validation", "external", "search", "origin")})
    assert [(each.from_total, each.acts) for each in card.regrouped().groups] == [
        (each.from_total, each.acts) for each in card.groups
    ]
    card.save(tmp_path / "again.json")
    assert load_card(tmp_path / "again.json") == card


def test_a_study_of_the_first_release_keeps_its_cards_and_results():
    builds = load_study(FORMATS / "study-1.scorecard").builds
    for build, then in zip(builds, PRINTED["study"], strict=True):
        assert lost_wording(build.card, then["card"]) == []
        results = [[model.estimates for model in test.models] for test in (build.validation, *build.externals) if test]
        assert holds(json.loads(msgspec.json.encode(results)), then["estimates"])


def test_a_threshold_that_was_typed_into_the_file_stays(tmp_path):
    card = load_card(changed(tmp_path, SAVED / "advice.json", lambda card: card["threshold"].update(total=7)))
    assert card.threshold.total == card.regrouped().threshold.total == 7


def test_the_present_format_has_its_file():
    path = FORMATS / f"card-{CARD_FORMAT}.json"
    assert holds(load_card(path).to_dict(), json.loads(path.read_bytes()))


def test_format_1_may_have_remarks_of_the_users_own(tmp_path):
    path = changed(tmp_path, SAVED / "advice.json", lambda card: card.update(remark="Ward 7"))
    assert load_card(path) == load_card(SAVED / "advice.json")


@pytest.mark.parametrize("source", [SAVED / "advice.json", FORMATS / "card-2.json"], ids=["format 1", "format 2"])
@pytest.mark.parametrize("place", [(), ("outcome",), ("items", 0), ("risks", "rows", 1), ("settings",)])
def test_a_meaning_that_the_program_does_not_know_is_refused(tmp_path, source, place):
    key = "recurrent" if place else "horizons"

    def add(content):
        for step in place:
            content = content[step]
        content[key] = 1

    with pytest.raises(InputError, match=f"{key}”, which this version does not know"):
        load_card(changed(tmp_path, source, add))


def test_a_study_with_an_unknown_key_deep_inside_is_refused(tmp_path):
    path = changed(tmp_path, FORMATS / "study-2.scorecard", lambda study: study["builds"][0]["validation"].update(x=1))
    with pytest.raises(InputError, match=r"“builds\.validation\.x”"):
        load_study(path)


@pytest.mark.parametrize(("levels", "top"), [(None, 5), ([0, 1, 2], 2)])
def test_a_long_card_of_the_first_release_keeps_its_range_of_points(levels, top):
    settings = msgspec.convert(settings_to_format_2({"max_items": 8, "levels": levels}), Settings)
    assert settings.allowed_points == tuple(range(top + 1)) != Settings(max_items=8).allowed_points
