import pytest

from scorecard_app.words import count, listing, number, percent, risk_percent


@pytest.mark.parametrize(
    ("value", "text"), [(65.0, "65"), (-0.0, "0"), (-2.5, "−2.5"), (1e-7, "0.0000001"), (250000.0, "250000")]
)
def test_numbers_are_written_in_full(value, text):
    assert number(value) == text


def test_a_risk_is_never_certain():
    assert [risk_percent(risk) for risk in (0, 0.0004, 0.031, 0.24, 0.996, 1)] == [
        "<0.1%",
        "<0.1%",
        "3.1%",
        "24%",
        ">99%",
        ">99%",
    ]


def test_a_share_reads_all_or_none_only_when_it_is():
    assert [percent(share) for share in (0, 0.001, 0.999, 1)] == ["0%", "<1%", ">99%", "100%"]


def test_counts_and_lists():
    assert (count(1, "patient"), count(1204, "patient")) == ("1 patient", "1,204 patients")
    assert [listing(words) for words in ([], ["a"], ["a", "b", "c"])] == ["", "a", "a, b and c"]
