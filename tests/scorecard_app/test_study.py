import json
from pathlib import Path

import pytest
from msgspec.structs import replace

from scorecard_app.errors import InputError
from scorecard_app.reports.report import report_pdf
from scorecard_app.study import STUDY_FORMAT, load_study

FORMATS = Path(__file__).parents[1] / "formats"


@pytest.fixture
def study():
    return load_study(FORMATS / "study-1.scorecard")


def test_a_study_of_format_1_opens_whole_and_prints(study):
    assert [build.card.origin for build in study.builds] == ["built", "built", "entered", "edited"]
    build = study.builds[0]
    assert report_pdf(build.card, build.validation, externals=build.externals).startswith(b"%PDF")


def test_the_present_format_has_its_file():
    assert load_study(FORMATS / f"study-{STUDY_FORMAT}.scorecard").build.validation.useful


def test_timed_and_ordered_cards_of_format_2_open_whole_and_print():
    path = FORMATS / "study-2-outcomes.scorecard"
    builds = load_study(path).builds
    assert [build.card.outcome.kind for build in builds] == ["timed", "ordered"]
    for build, saved in zip(builds, json.loads(path.read_bytes())["builds"], strict=True):
        tables = saved["card"]["risks"], *saved["card"]["further_risks"]
        risks = [[row["risk"] for row in table["rows"]] for table in tables]
        assert [[row.risk for row in table.rows] for table in build.card.all_risks] == risks
        assert len(build.validation.further) == len(risks) - 1 > 0
        assert build.validation.discrimination.value == saved["card"]["validation"]["c_index"][0]
        assert report_pdf(build.card, build.validation).startswith(b"%PDF")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": STUDY_FORMAT + 1}, "newer version"),
        ({"format": "one"}, "damaged"),
        ({"shown": 9}, "damaged"),
        ({"builds": [{"card": {}}]}, "damaged"),
        ({"settings": {"method": "os.system"}}, "damaged"),
    ],
)
def test_a_newer_or_damaged_study_is_refused(tmp_path, change, cause):
    path = tmp_path / "changed.scorecard"
    path.write_text(json.dumps(json.loads((FORMATS / "study-1.scorecard").read_bytes()) | change))
    with pytest.raises(InputError, match=cause):
        load_study(path)


def test_a_study_is_never_saved_over_its_data(study, tmp_path):
    data = tmp_path / "ward.csv"
    data.write_text("Age,Died")
    with pytest.raises(InputError, match="your data file"):
        replace(study, data_path=str(data)).save(data)


def test_entered_scores_are_not_counted_among_the_candidates(study):
    assert study.chosen_among(study.builds[0]) == 3
