"""A time to event, from a table to the card's risks and their validation."""

import json

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.utils import concordance_index

from scorecard_app import InputError, build_card, load_card, validate_card, validate_externally
from scorecard_app.cli import main
from scorecard_app.evaluation.statistics.sample_size import riley_survival
from scorecard_app.methods.registry import METHODS
from scorecard_app.outcomes.concordance import concordance
from scorecard_app.outcomes.timed import Horizon, Timed
from scorecard_app.sheets.decisions import Outcome
from scorecard_app.sheets.preparing import prepare_cohort
from solvers.regression.newton import regress


def followed(size=1500, seed=0, competing=False):
    """About half are censored. Also each patient's true risk by a number of days."""
    random = np.random.default_rng(seed)
    age, nodes, noise = random.normal(60, 10, size).round(), random.poisson(2, size), random.normal(size=size)
    hazard, other = np.exp(0.05 * (age - 60) + 0.3 * (nodes - 2)) / 2500, competing / 2000 + 1e-12
    ends = np.array([random.uniform(0, 3650, size), *(random.exponential(1 / each, size) for each in (hazard, other))])
    table = pd.DataFrame({"Age": age, "Nodes": nodes, "Noise": noise.round(1)})
    table = table.assign(Days=np.ceil(ends.min(axis=0)), Status=ends.argmin(axis=0))
    return table, lambda days: hazard / (hazard + other) * (1 - np.exp(-(hazard + other) * days))


def build(table, **options):
    return build_card(table, "Status", 1, **{"follow_up": "Days"} | options)


@pytest.mark.parametrize("competing", [False, True])
def test_the_risks_hold_at_each_horizon_and_rise_with_it(competing):
    table, truth = followed(6000, competing=competing)
    card = build(table, within=[1825, 365, "7 years"], competing=[2] * competing)
    fifths = np.array_split(np.argsort(card.total(table), kind="stable"), 5)
    risks = {days: card.risk(table, within=days) for days in (365, 1825, 7 * 365.25)}
    for days, found in risks.items():
        assert [(found - truth(days))[each].mean() for each in fifths] == pytest.approx([0] * 5, abs=0.035)
    assert (np.diff(list(risks.values()), axis=0) >= 0).all()
    assert np.array_equal(card.risk(table), card.risk(table, within="5 years"))
    assert [each.endpoint for each in card.all_risks] == ["within 1825 days", "within 365 days", "within 7 years"]
    assert card.risks.patients == len(table)
    with pytest.raises(InputError, match="no risk within 100"):
        card.risk(table, within=100)


def test_sicker_patients_being_lost_sooner_does_not_bias_their_risks():
    table, truth = followed(8000)
    lost = np.ceil(np.random.default_rng(1).exponential(np.where(table["Nodes"] > 2, 1500, 1e9)))
    table = table.assign(Status=table["Status"] * (table["Days"] <= lost), Days=np.minimum(table["Days"], lost))
    assert build(table, within=1825).risk(table).mean() == pytest.approx(truth(1825).mean(), abs=0.02)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_is_calibrated_and_validated(method):
    table = followed(600)[0]
    card, validation = validate_card(build(table, within=[1825, 730], method=method), table, folds=3, repeats=1)
    observed = 1 - KaplanMeierFitter().fit(table["Days"], table["Status"]).predict(1825)
    assert validation.prevalence == pytest.approx(observed) == card.risks.prevalence
    assert card.risk(table).mean() == pytest.approx(observed, abs=0.025)
    training = concordance_index(table["Days"], -card.total(table), table["Status"])
    assert validation.card.training["c_index"] == pytest.approx(training)
    assert 0.6 < card.validation.c_index[0] == validation.discrimination.value < training + 0.01
    assert validation.card.training["sensitivity"] == pytest.approx(card.threshold.sensitivity)
    (further,) = validation.further
    assert further.endpoint == "within 730 days"
    assert further.card.estimates["observed_expected"].value == pytest.approx(1, abs=0.12)
    assert [row.total for row in further.thresholds] == [row.total for row in validation.thresholds]
    assert validation.outcomes.incidence().risks[-1] == pytest.approx(observed, abs=0.002)


@pytest.mark.filterwarnings("ignore:::lifelines")
def test_hazard_ratios_agree_with_lifelines():
    table = followed(500)[0].drop(columns="Noise")
    card, validation = validate_card(build(table, within=3000, cuts={"Age": [60], "Nodes": [3]}), table, repeats=1)
    bands = pd.DataFrame({"Age": table["Age"] >= 60, "Nodes": table["Nodes"] >= 3, "Days": table["Days"]})
    fit = CoxPHFitter().fit(bands.assign(Died=table["Status"] * (table["Days"] <= 3000)), "Days", "Died").summary
    assert (set(card.columns), validation.ratio_name) == ({"Age", "Nodes"}, "Hazard ratio")
    for band in (each for each in validation.ratios if not each.reference):
        expected = fit.loc[band.item, ["exp(coef)", "exp(coef) lower 95%", "exp(coef) upper 95%"]].tolist()
        assert [band.ratio.value, band.ratio.lower, band.ratio.upper] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_concordance_counts_the_pairs_of_each_resample_apart(seed):
    random = np.random.default_rng(seed)
    times, status, scores = random.integers(1, 9, 40), random.integers(0, 3, 40), random.integers(0, 5, 40) * 1.0
    rows = np.tile(np.arange(40), 2)
    pairs = Timed(times * 1.0, status, (Horizon(5, ""),)).pairs("c_index")
    found = concordance(np.append(scores, scores - 100), rows, np.repeat([0, 1], 40), np.ones(80), pairs)[0]
    outlived = (times > times[:, None]) | ((times == times[:, None]) & (status == 0)) | (status == 2)
    signs = np.sign(scores[:, None] - scores)[(status == 1)[:, None] & outlived]
    assert found == pytest.approx((signs.mean() + 1) / 2)


def test_a_term_without_a_finite_ratio_is_not_fitted():
    target = Timed(np.arange(1.0, 21), np.repeat([1, 0], 10), (Horizon(15, ""),))
    assert regress(target.likelihood, np.repeat([[1.0, 0.0]], 10, axis=1)) is None


def test_follow_up_that_ends_on_the_horizon_is_complete():
    table = pd.DataFrame({"X": np.arange(60) % 7, "Days": [30] * 40 + [10] * 20, "Status": [0] * 40 + [1] * 20})
    endpoint = prepare_cohort(table, Outcome(column="Status", follow_up="Days", within=30)).target.main
    assert (endpoint.unweighted, endpoint.rate) == (True, pytest.approx(1 / 3))


def test_two_dates_give_the_card_of_their_difference():
    table = followed(400)[0]
    start = pd.Timestamp("2010-01-01") + pd.to_timedelta(np.arange(400) * 3, "D")
    dated = table.assign(Diagnosed=start, Seen=start + pd.to_timedelta(table["Days"].to_numpy(), "D")).drop(
        columns="Days"
    )
    card = build(dated, follow_up="Seen", follow_up_from="Diagnosed", within="5 years")
    assert card.risks == build(table, within="5 years").risks
    with pytest.raises(InputError, match="not swapped"):
        build(dated, follow_up="Diagnosed", follow_up_from="Seen")
    with pytest.raises(InputError, match="when follow-up began"):
        build(dated, follow_up="Seen")


def test_the_default_horizon_is_round_and_reached():
    table = followed(600)[0]
    assert build(table).outcome.describe() == "Status is 1 within 5 years"
    assert build(table.rename(columns={"Days": "t"}), follow_up="t").outcome.spans == (2000,)


def test_a_column_without_a_unit_gets_the_only_one_that_fits():
    table = followed(300)[0].rename(columns={"Days": "t"})
    cohort = prepare_cohort(table, Outcome(column="Status", follow_up="t", within="5 years"))
    assert (cohort.outcome.time_unit, cohort.notes) == ("days", ("“t” states no unit, and is read in days.",))
    assert build(table.assign(t=table["t"] / 365), follow_up="t", within="5 years").outcome.time_unit == "years"
    with pytest.raises(InputError, match="could be in days, weeks or months"):
        build(table.assign(t=table["t"] / 9), follow_up="t", within="1 year")


@pytest.mark.parametrize(
    ("longest", "message"), [(1500, "could be in days or weeks"), (50, "Too few patients"), (40, "months or years")]
)
def test_a_span_beyond_the_follow_up_is_not_met_in_a_longer_unit(longest, message):
    table = followed(300)[0].rename(columns={"Days": "t"})
    with pytest.raises(InputError, match=message):
        build(table.assign(t=table["t"] / table["t"].max() * longest), follow_up="t", within="5 years")


@pytest.mark.parametrize(("status", "direction"), [(0, "high"), (1, "low")])
def test_times_that_only_one_outcome_has_are_refused(status, direction):
    table = followed(300)[0]
    table.loc[(table["Status"] == status) & (table.index % 2 == 0), "Days"] = np.nan
    with pytest.raises(InputError, match=f"every risk too {direction}"):
        build(table, within=1000)


@pytest.mark.parametrize("repeats_status", [False, True])
def test_visits_on_a_running_clock_are_one_follow_up(repeats_status):
    table, new = (followed(300, seed)[0].assign(MRN=range(seed, seed + 300)) for seed in (0, 1000))

    def visits(last):
        earlier = [last.assign(Days=last["Days"] // part, Status=last["Status"] * repeats_status) for part in (3, 2)]
        return pd.concat([*earlier, last], ignore_index=True)

    card = build(table, within=1000)
    assert build(visits(table), within=1000).risks == card.risks
    assert validate_externally(card, visits(new))[1].auc == validate_externally(card, new)[1].auc


@pytest.mark.parametrize(
    ("time", "values"), [("Days", ("Discharged", "Died")), ("Length of stay (days)", ("No", "Yes"))]
)
def test_patients_who_went_home_are_not_censored_unasked(time, values):
    table = followed(300)[0].rename(columns={"Days": time})
    died = (table["Status"] == 1) & (table[time] <= 1000)
    table["Status"] = np.array(values)[table["Status"]]
    with pytest.raises(InputError, match="can the event still happen"):
        build_card(table, "Status", values[1], follow_up=time, within=1000)
    card = build_card(table, "Status", values[1], follow_up=time, within=1000, competing=values[0])
    assert card.risks.prevalence == pytest.approx(died.mean())
    censored = build_card(table, Outcome(column="Status", event=values[1], non_events=values[:1]), follow_up=time)
    assert validate_card(censored, table, folds=2, repeats=1)[1].kind == "resampled"


def test_a_spreadsheets_day_numbers_are_dates_beside_a_start():
    table, new = (followed(300, seed)[0] for seed in (0, 1))
    dated, new_dated = (
        each.assign(A=40_000 + each.index % 9, Days=40_000 + each.index % 9 + each["Days"]) for each in (table, new)
    )
    card, plain = build(dated, follow_up_from="A", within=1000), build(table, within=1000)
    assert card.risks.rows == plain.risks.rows
    assert validate_externally(card, new_dated)[1].auc == validate_externally(plain, new)[1].auc


def test_a_status_in_other_words_is_not_left_out_of_a_test():
    table, new = (followed(400, seed, competing=True)[0] for seed in (0, 1))
    table["Status"] = table["Status"].map({0: "alive", 1: "relapse", 2: "died"})
    card = build_card(table, "Status", "relapse", follow_up="Days", competing="died", within=1000)
    with pytest.raises(InputError, match="lacks the card's competing event"):
        validate_externally(card, new, event=1)
    new["Status"] = new["Status"].map({0: "censored", 1: "relapse", 2: "died"})
    with pytest.raises(InputError, match="would distort the risks"):
        validate_externally(card, new)
    assert validate_externally(card, new, recode={"Status": {"censored": "alive"}})[1].cohort.n_rows == 400


def test_a_subgroup_that_is_not_followed_to_the_horizon_has_no_figures():
    table = followed(600)[0].assign(Site=["A", "B", "C"] * 200)
    cut = (table["Site"] == "C") & (table["Days"] > 700)
    table.loc[cut, ["Days", "Status"]] = 700, 0
    card = build(table, within=1500, exclude="Site")
    groups = validate_card(card, table, folds=2, repeats=1, subgroup_column="Site")[1].breakdowns[0].groups
    assert ["sensitivity" in each.estimates for each in groups] == [True, True, False]


def test_a_status_that_names_the_event_free_is_asked_about():
    with pytest.raises(InputError, match="Which is the event"):
        build_card(followed(300)[0].rename(columns={"Status": "Alive"}), "Alive", follow_up="Days")


def test_a_stratum_that_few_outlast_keeps_its_own_censoring():
    times = np.concatenate([np.arange(1.0, 101), np.arange(1.0, 101), np.arange(0.5, 60, 0.6)])
    target = Timed(times, np.arange(300) % 2, (Horizon(55, ""),))
    weights = target.endpoints_within(np.arange(300) // 100)[0].weights
    assert [weights[:100].sum(), weights[100:].sum()] == pytest.approx([100, 200])


def test_unusable_times_are_counted():
    table = followed(300)[0]
    table.loc[:2, "Days"], table.loc[3:4, "Days"] = -4, np.nan
    cohort = prepare_cohort(table, Outcome(column="Status", follow_up="Days", within=1000))
    assert dict(cohort.flow) == {"No follow-up time recorded": 2, "Follow-up ends before it starts": 3}
    assert len(cohort) == 295


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"within": "15 years"}, "Too few patients are followed for 15 years"),
        ({"within": [1, 2, 3, 4]}, "room for 3"),
        ({"within": ["1 year", "12 months"]}, "the same"),
        ({"within": "soon"}, "above zero"),
        ({"within": 0}, "above zero"),
        ({"within": 0.5}, "0 patients with the event"),
        ({"within": [1000, 0.5]}, "0 patients with the event"),
        ({"competing": [7]}, "No patient has “7”"),
        ({"prevalence": 0.1}, "case-control"),
        ({"follow_up": "", "within": 30}, "needs a follow-up"),
    ],
)
def test_what_cannot_be_done_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        build(followed(300)[0], **options)


def test_a_third_status_is_never_taken_for_censoring_unasked():
    with pytest.raises(InputError, match="as a competing event"):
        build(followed(300, competing=True)[0])


def test_the_command_line(tmp_path, capsys):
    followed(400, competing=True)[0].to_csv(path := tmp_path / "ward.csv", index=False)
    words = ["--outcome", "Status", "--event", "1", "--competing", "2", "--follow-up", "Days", "--repeats", "1"]
    spans = ["--within", "5 years", "--within", "1 year"]
    assert main(["build", str(path), *words, *spans, "--json", "--out", str(tmp_path / "card.json")]) == 0
    figures = json.loads(capsys.readouterr().out)["validation"]
    assert {"c_index", "uno_c", "observed_expected"} <= figures["card"].keys()
    assert (list(figures["further"]), figures["ratio_name"]) == (["within 1 year"], "Subdistribution hazard ratio")
    assert load_card(tmp_path / "card.json").outcome.describe() == "Status is 1 within 5 years (competing event: 2)"


def test_rileys_example_for_a_time_to_event():
    assert riley_survival(0.065, 2.07, 2, 30, 0.051).needed == 5143


def test_the_risks_of_a_censored_public_cohort(shared):
    table = pd.read_csv(shared / "data" / "timed" / "gbsg2.csv")
    assert build_card(table, "event", follow_up="time", within=1825).risk(table).mean() == pytest.approx(
        0.508, abs=0.01
    )


def test_a_cohort_in_which_everyone_has_the_event_in_the_end():
    table = followed(400)[0].assign(Status=1)
    card = build(table, within=1000)
    assert card.risks.prevalence == pytest.approx((table["Days"] <= 1000).mean())


@pytest.mark.parametrize("years", [6, 15])
def test_the_year_of_last_contact_is_no_item_under_any_name_but_the_year_of_entry_is(years):
    random = np.random.default_rng(0)
    entry, age = random.uniform(0, years, 800), random.normal(60, 10, 800).round()
    end = entry + random.exponential(years / 2 / np.exp(0.05 * (age - 60)))
    table = pd.DataFrame({"Age": age, "V1": 2000 + entry // 1, "V2": 2000 + np.minimum(end, years - 0.01) // 1})
    cohort = prepare_cohort(table.assign(Died=end < years * 0.9), Outcome(column="Died"))
    assert [each.name for each in cohort.predictors] == ["Age", "V1"]
