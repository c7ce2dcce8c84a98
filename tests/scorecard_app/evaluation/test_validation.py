"""The whole validation: that it is honest, complete, and safe to save."""

import json
import threading

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace
from sklearn import metrics as oracle

from scorecard_app.cards.build import cohort_for, fit_card, with_risks
from scorecard_app.cards.origin import Origin
from scorecard_app.cards.risks import Rule
from scorecard_app.cards.settings import Settings
from scorecard_app.errors import InputError
from scorecard_app.evaluation.evidence import validation_dict, with_evidence, with_rule
from scorecard_app.evaluation.plan import Plan
from scorecard_app.evaluation.resamples import folds
from scorecard_app.evaluation.resamples.resampling import resampling_for
from scorecard_app.evaluation.results import Estimate, Validation
from scorecard_app.evaluation.size_path import size_path
from scorecard_app.evaluation.validation import pool_pays, validate
from scorecard_app.methods.registry import METHODS
from scorecard_app.workers import Stopped, Workers
from solvers.control import Control
from tests.sample_validations import DIED, OLD_SCORE, QUICK, built, full_study, noise, validate_external, ward


@pytest.fixture(scope="module")
def study():
    return built(ward())


def saved(validation):
    """The validation after saving and opening, which fails on NaN or infinity."""
    return msgspec.json.decode(msgspec.json.encode(validation), type=Validation)


def values(estimates):
    return {name: each.value for name, each in estimates.items()}


@pytest.mark.parametrize("rule", [Rule(), Rule("sensitivity", 0.95), Rule("risk", 0.3), Rule("cost", 4)])
def test_the_figures_are_those_of_building_in_each_fold_by_hand(rule):
    table, cohort, card = built(ward(), rule=rule)
    resampling = resampling_for(cohort, QUICK, 0, exact=False)
    aucs, lines, optimism = [], [], []
    for at in range(8):
        train, test = (cohort.take(rows) for rows in resampling.split(at))
        own, fit = fit_card(train, card.settings, Control())
        scores = own.total(test), fit.continuous(Control()).score(test), fit.smooth.score(test)
        aucs.append([oracle.roc_auc_score(test.events, each) for each in scores])
        lines.append((test.events, scores[0] >= own.threshold.total, own.risk(test)))
        trained = np.where(test.events, own.threshold.sensitivity, 1 - own.threshold.specificity)
        optimism.append(trained - lines[-1][1])
    events, _, risks = map(np.concatenate, zip(*lines, strict=True))
    validation = validate(table, cohort, card, QUICK)
    found = values(validation.card.estimates)
    assert [model.estimates["auc"].value for model in validation.models] == pytest.approx(
        np.mean(aucs, axis=0), abs=1e-3
    )
    sensitivity = card.threshold.sensitivity - max(np.concatenate(optimism)[events].mean(), 0)
    specificity = card.threshold.specificity + min(np.concatenate(optimism)[~events].mean(), 0)
    hits, passes = events.mean() * sensitivity, (~events).mean() * specificity
    assert (found["sensitivity"], found["specificity"]) == pytest.approx((sensitivity, specificity))
    assert found["accuracy"] == pytest.approx(hits + passes)
    assert found["ppv"] == pytest.approx(hits / (hits + (~events).mean() - passes))
    (row,) = [row for row in validation.thresholds if row.total == card.threshold.total]
    assert row.estimates.items() <= validation.card.estimates.items()
    curve = validation.card.roc
    assert np.interp(1 - specificity, np.linspace(0, 1, len(curve)), curve) == pytest.approx(sensitivity, abs=0.005)
    assert found["brier"] == pytest.approx(oracle.brier_score_loss(events, risks))
    assert validation.card.training["auc"] == pytest.approx(oracle.roc_auc_score(cohort.events, card.total(table)))
    assert validation.card.training["sensitivity"] == pytest.approx(card.threshold.sensitivity)
    for model in validation.models[1:]:
        for name, gap in model.differences.items():
            assert gap.value == pytest.approx(model.estimates[name].value - found[name])


def test_pure_noise_gives_chance_and_no_useful_card():
    aucs = []
    for seed in range(20):
        table, cohort, card = built(noise(seed))
        validation = validate(table, cohort, card, Plan(folds=5, repeats=1))
        evidence = with_evidence(card, validation).validation
        assert not evidence.useful
        assert "No useful card was found" in evidence.cautions[0]
        assert saved(validation) == validation
        aucs.append(evidence.auc)
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("plan", [QUICK, Plan(scheme="bootstrap", repeats=20)])
def test_a_card_forced_out_of_noise_is_not_flattered(plan):
    required = tuple(f"Test {at}" for at in range(8))
    found = [validate(*built(noise(seed, columns=8), require=required, max_items=8), plan) for seed in range(5)]
    assert np.mean([each.card.training["auc"] for each in found]) > 0.6
    assert np.mean([each.auc.value for each in found]) == pytest.approx(0.5, abs=0.05)
    assert not any(each.useful for each in found)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_is_validated(method):
    validation = validate(*built(ward(250), method=method), Plan(folds=3, repeats=1))
    assert [model.role for model in validation.models] == ["card", "continuous", "smooth"]
    assert all(0.68 < model.estimates["auc"].value < 0.9 for model in validation.models)
    assert validation.resample_stats.proven == (3 if METHODS[method].exact else validation.resample_stats.proven)
    assert validation.resample_stats.time_budget == (None if method == "bedside" else 30)
    assert saved(validation) == validation


def test_the_resamples_share_one_time_budget(study, monkeypatch):
    clock, allowed = [0.0], []

    def slow(cohort, settings, control):
        allowed.append(control.remaining)
        clock[0] += control.remaining
        return fit_card(cohort, settings, control)

    monkeypatch.setattr("time.time", lambda: clock[0])
    monkeypatch.setattr(folds, "fit_card", slow)
    validate(*study, replace(QUICK, time_budget=90))
    assert 70 < sum(allowed) <= 90
    assert min(allowed) > 7


def test_leaving_out_sites_reports_each_site(study):
    validation = validate(*study, Plan(scheme="groups", group_column="Site"))
    sites = validation.breakdowns[0].groups
    assert {site.name: site.patients for site in sites} == study[0]["Site"].value_counts().to_dict()
    assert validation.resample_stats.resamples == 3
    aucs = [site.estimates["auc"].value for site in sites]
    assert min(aucs) < validation.auc.value < max(aucs)


def test_the_bootstrap_corrects_downwards(study):
    validation = validate(*study, Plan(scheme="bootstrap", repeats=20))
    training = validation.card.training["auc"]
    assert training - 0.06 < validation.auc.value < training
    assert training - 0.06 < validation.harrell_auc < training


def test_workers_give_the_same_result_and_report_progress(study):
    reports = []
    with Workers(2) as workers:
        pooled = validate(*study, QUICK, workers=workers, control=Control(on_progress=reports.append))
    assert pooled == validate(*study, QUICK)
    assert [(report.done, report.total) for report in reports] == [(done, 9) for done in range(10)]


@pytest.mark.parametrize("after", [0, 3, 9])
def test_a_stopped_validation_gives_no_result(study, after):
    stop = threading.Event()
    with pytest.raises(Stopped):
        validate(*study, QUICK, control=Control(stop=stop, on_progress=lambda at: at.done == after and stop.set()))


def test_a_failed_build_counts_as_chance(study, monkeypatch):
    calls = iter(range(99))

    def failing(*arguments):
        if next(calls) in (1, 2):
            raise InputError("No card.")
        return fit_card(*arguments)

    sound = validate(*study, QUICK)
    monkeypatch.setattr(folds, "fit_card", failing)
    validation = validate(*study, QUICK)
    assert validation.resample_stats.failed == 2
    assert validation.auc.value == pytest.approx(0.75 * sound.auc.value + 0.25 * 0.5, abs=0.02)


def test_a_pool_is_started_only_for_slow_builds(study, monkeypatch):
    monkeypatch.setattr("scorecard_app.evaluation.validation.core_count", lambda: 2)
    assert [pool_pays(*study[1:], Plan(), seconds) for seconds in (0.01, 1)] == [False, True]


def test_a_new_rule_gives_what_a_new_validation_would(study):
    rule, plan = Rule("sensitivity", 0.9), replace(QUICK, subgroup_column="Sex", score_column="Recorded")
    card, changed = with_rule(study[2], saved(validate(*study, plan)), rule)
    table, cohort, rebuilt = built(ward(), rule=rule)
    fresh = validate(table, cohort, rebuilt, plan)
    assert changed == fresh
    assert card == with_evidence(rebuilt, fresh)


def test_picking_a_row_moves_the_card_there_by_a_rule_that_other_cards_share():
    card, validation, _ = full_study()
    assert [row.total for row in validation.thresholds] == [row.low for row in card.risks.rows[1:]]
    for row in validation.thresholds:
        assert row.rule.kind == ("youden" if row.total == card.threshold.total else "risk")
        for rule in (row.rule, Rule("total", row.total)):
            moved, changed = with_rule(card, validation, rule)
            assert moved.threshold.total == row.total
            assert changed.rule == row.rule
            assert moved.validation.sensitivity == row.estimates["sensitivity"].value


def test_a_new_threshold_leaves_no_stale_external_figure():
    card, validation, external = full_study()
    moved, _ = with_rule(card, validation, Rule("sensitivity", 0.99))
    assert moved.external[0].sensitivity is None
    (test,) = with_rule(moved, external, moved.rule)[0].external
    table = ward(300, seed=1)
    assert test.sensitivity == pytest.approx(
        oracle.recall_score(table["Died"], card.total(table) >= moved.threshold.total)
    )


def test_a_case_control_sample_gives_its_populations_figures():
    population = ward(12_000, seed=2)
    died = population["Died"] == 1
    population = population[~died | (np.arange(12_000) % 5 == 0)]
    sample = population[(population["Died"] == 1) | (np.arange(len(population)) % 8 == 0)]
    table, cohort, card = built(sample, prevalence=population["Died"].mean(), rule=Rule("risk", 0.1))
    validation = validate(table, cohort, card, QUICK)
    found, events, risks = values(validation.card.estimates), population["Died"] == 1, card.risk(population)
    assert found["ppv"] == pytest.approx(events[risks >= 0.1].mean(), abs=0.03)
    assert found["brier"] == pytest.approx(oracle.brier_score_loss(events, risks), abs=0.003)
    assert all(abs(model.estimates["intercept"].value) < 0.1 for model in validation.models)
    at = np.searchsorted(validation.risk_grid, 0.1)
    odds = validation.risk_grid[at] / (1 - validation.risk_grid[at])
    benefit = np.mean((risks >= validation.risk_grid[at]) * np.where(events, 1, -odds))
    assert validation.card.net_benefit[at] == pytest.approx(benefit, abs=0.005)


def test_an_external_test_takes_the_card_as_it_stands():
    card, _, external = full_study()
    table = ward(300, seed=1)
    events, totals, found = table["Died"], card.total(table), values(external.card.estimates)
    assert (external.kind, external.risks_in_sample) == ("external", False)
    assert found["auc"] == pytest.approx(oracle.roc_auc_score(events, totals))
    assert found["brier"] == pytest.approx(oracle.brier_score_loss(events, card.risk(table)))
    assert found["accuracy"] == pytest.approx(oracle.accuracy_score(events, totals >= card.threshold.total))
    for row in external.thresholds:
        assert row.estimates["sensitivity"].value == pytest.approx(oracle.recall_score(events, totals >= row.total))
    assert [test.source for test in with_evidence(card, external).external] == ["north.xlsx"]


def test_the_training_sheet_never_passes_as_external(study):
    table, cohort, _ = built(study[0].sample(frac=1, random_state=0))
    validation = validate_external(table, cohort, study[2])
    assert validation.kind == "apparent"
    assert with_evidence(study[2], validation) == study[2]


def test_nor_does_it_after_a_recalibration(study):
    table, cohort, card = study
    new, others, _ = built(ward(300, seed=1))
    recalibrated = replace(with_risks(card, card.total(new), others.target), first_risks=card.risks)
    assert validate_external(table, cohort, recalibrated).kind == "apparent"


@pytest.mark.parametrize(
    ("auc", "built_here", "external"),
    [
        ((0.6, 0.49, 0.7), False, False),
        ((0.63, 0.52, 0.73), False, True),
        ((0.7, 0.58, 0.8), True, True),
        ((1, 0.9, 1), True, True),
    ],
)
def test_a_built_card_must_clear_chance_by_more_than_a_fixed_one(auc, built_here, external):
    for validation, useful in zip(full_study()[1:], (built_here, external), strict=True):
        assert (
            replace(validation, models=(replace(validation.card, estimates={"auc": Estimate(*auc)}),)).useful == useful
        )


def test_an_edited_card_has_training_figures_only(study):
    edited = replace(full_study()[0], origin=Origin.EDITED)
    validation = validate(*study[:2], edited)
    assert validation.kind == "apparent"
    assert with_evidence(edited, validation).validation is None


def test_an_entered_score_counts_as_externally_tested(study):
    table, cohort, _ = study
    totals = OLD_SCORE.total(table)
    bare = validate(table, cohort, OLD_SCORE)
    assert bare.auc.value == pytest.approx(oracle.roc_auc_score(cohort.events, totals))
    assert "brier" not in bare.card.estimates
    card = with_risks(OLD_SCORE, totals, cohort.target)
    (test,) = with_evidence(card, validate(table, cohort, card)).external
    assert test.sensitivity == pytest.approx(oracle.recall_score(cohort.events, totals >= 2))
    (test,) = with_rule(card, validate(table, cohort, card), Rule())[0].external
    assert test.sensitivity is None, "a threshold that was chosen on these patients is not tested by them"


def test_an_existing_score_is_compared_on_the_patients_who_have_it(study):
    table, cohort, card = study
    edited = replace(card, origin=Origin.EDITED)
    _, old, recorded = validate(table, cohort, edited, Plan(score_column="Recorded"), comparators=[OLD_SCORE]).models
    both = table.dropna(subset="Recorded")
    aucs = [oracle.roc_auc_score(both["Died"], each) for each in (both["Recorded"], card.total(both))]
    assert recorded.patients == len(both)
    assert recorded.differences["auc"].value == pytest.approx(aucs[0] - aucs[1])
    right = [
        (each >= at) == cohort.events
        for each, at in ((OLD_SCORE.total(table), 2), (card.total(table), card.threshold.total))
    ]
    gains, gap = right[0] * 1.0 - right[1], old.differences["accuracy"]
    assert gap.value == pytest.approx(gains.mean())
    assert gap.upper - gap.value == pytest.approx(1.96 * gains.std() / 20, rel=0.03)


def test_a_score_that_falls_with_the_risk_is_turned_round(study):
    table, cohort, card = study
    plan = replace(QUICK, score_column="Recorded")
    rising, falling = (
        validate(each, cohort, card, plan).models[-1] for each in (table, table.assign(Recorded=-table["Recorded"]))
    )
    assert falling.name == "Recorded (lower is worse)"
    assert falling.estimates == rising.estimates


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        (Plan(score_column="Sex"), "does not hold numbers"),
        (Plan(subgroup_column="Gone"), "does not have"),
        (Plan(scheme="groups", group_column=DIED.column), "No group"),
    ],
)
def test_an_unfit_column_is_named(study, plan, message):
    with pytest.raises(InputError, match=message):
        validate(*study, plan)


def test_what_is_saved_holds_no_patient_and_does_not_grow_with_them():
    small, large = (msgspec.json.encode(validate(*built(ward(size)), QUICK)) for size in (2000, 10_000))
    assert b"Zebedee" not in small
    assert len(large) < 1.6 * len(small)


def test_the_card_is_marked_if_the_cohort_is_too_small():
    for patients, marked in ((150, True), (2000, False)):
        table, cohort, card = built(ward(patients))
        cautions = with_evidence(card, validate(table, cohort, card, QUICK)).validation.cautions
        assert any("too small" in caution for caution in cautions) == marked


def test_the_dict_for_scripts():
    _, validation, _ = full_study()
    found = json.loads(json.dumps(validation_dict(validation), allow_nan=False))
    assert found["card"]["auc"] == validation.auc.value
    assert 0.5 < found["continuous"]["accuracy"] < 1
    assert [each["name"] for each in found["existing"]] == ["Old score", "Recorded"]
    assert found["chosen"]["Age"] == 1


def test_each_point_of_the_item_curve_is_that_cards_validation(study):
    table, cohort, card = study
    curve = size_path(table, cohort, card.settings, QUICK)
    assert [point.max_items for point in curve.points] == [1, 2, 3, 4]
    two = built(table, max_items=2)
    assert curve.nearest(2.3).auc == validate(*two, QUICK).auc
    assert curve.nearest(2.3).columns == two[2].columns
    assert curve.points[1].auc.value > curve.points[0].auc.value + 0.03


def test_the_item_curve_starts_with_room_for_required_items(study):
    settings = replace(study[2].settings, require=("Age", "Sex"))
    assert [point.max_items for point in size_path(*study[:2], settings, most=3).points] == [2, 3]


def test_a_method_as_published_names_the_version_of_pulp():
    table = ward(120)
    settings = Settings(method="rounding", as_published=True, max_items=2)
    card = fit_card(cohort := cohort_for(table, DIED, settings), settings, Control())[0]
    assert card.search.engine == "cbc"
    assert "PuLP" in validate(table, cohort, card, Plan(folds=2, repeats=1)).versions
