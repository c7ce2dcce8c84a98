import numpy as np
import pytest

from scorecard_app.cards.build import settings_from
from scorecard_app.cards.settings import Settings, parse_levels
from scorecard_app.errors import InputError
from scorecard_app.methods.registry import LEVEL_PRESETS, describe_levels


@pytest.mark.parametrize(
    ("text", "levels"),
    [
        ("-2,-1,0,1,2", (-2, -1, 0, 1, 2)),
        ("2 1 −0.5; 1", (-0.5, 1, 2)),
        ("0, 1, 2,", (0, 1, 2)),
        ("0, ½, 1½", (0, 0.5, 1.5)),
        ("−1 to 3", (-1, 0, 1, 2, 3)),
        ("0 or 1", (0, 1)),
    ],
)
def test_typed_levels(text, levels):
    assert parse_levels(text) == levels


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (" , ", "empty"),
        ("0, one", "“one” is not"),
        ("0, nan", "“nan” is not"),
        ("1, 1", "at least two"),
        ("0 0,5 1", "decimal mark"),
        ("0;0,5;1", "decimal mark"),
        ("0, 0,5, 1", "decimal mark"),
        ("0 to 9999", "limit"),
        ("0, 0.12345678", "by hand"),
    ],
)
def test_bad_levels_name_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_levels(text)


@pytest.mark.parametrize("levels", [*LEVEL_PRESETS.values(), (-1.5, 0.25, 7)])
def test_described_levels_read_back(levels):
    assert parse_levels(describe_levels(levels)) == levels


def test_keywords_may_be_numpy_values_or_a_lone_name():
    settings = settings_from({"levels": np.arange(3), "max_items": np.int64(2), "exclude": "Age"})
    assert (settings.levels, settings.max_items, settings.exclude) == ((0, 1, 2), 2, ("Age",))


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"method": "forest"}, "no method"),
        ({"norm": "l3"}, "no norm"),
        ({"max_items": 0}, "items"),
        ({"levels": []}, "empty"),
        ({"levels": ["a", "b"]}, "levels"),
        ({"levels": [0, float("nan")]}, "level nan"),
        ({"time_limit": -1}, "time limit"),
        ({"prevalence": 5}, "between 0 and 1"),
        ({"method": "plane", "engine": "cbc"}, "only under L∞"),
    ],
)
def test_senseless_settings_are_refused(keywords, cause):
    with pytest.raises(InputError, match=cause):
        settings_from(keywords)


def test_what_a_method_ignores_does_not_tell_settings_apart():
    assert Settings(norm="l1", cost=9, levels=(5, 4, 3, 2, 1, 0)).in_force() == Settings()
    assert Settings(method="plane", norm="l1").in_force().norm == "l1"


def test_choices_follow_a_renamed_column_and_go_with_a_refused_one():
    settings = Settings().with_choices("Age", require=True, cuts=(65,)).with_choices("Ward", exclude=True)
    assert settings.for_columns({"Age": "Years"}) == Settings(require=("Years",), cuts={"Years": (65,)})
    assert settings.without("Age") == Settings(exclude=("Ward", "Age"))
