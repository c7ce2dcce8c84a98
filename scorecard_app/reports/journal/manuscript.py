"""The manuscript for a journal, from a card and its validations alone."""

from collections.abc import Iterator

from scorecard_app.reports.accuracy.sentences import calibration_faults, calibration_sentence, counted, main_metric
from scorecard_app.reports.card.page import card_html
from scorecard_app.reports.card.wording import card_status
from scorecard_app.reports.document.counts import SMALL
from scorecard_app.reports.document.parts import Document, Facsimile, Paragraph
from scorecard_app.reports.journal import findings
from scorecard_app.reports.journal.building import regression_name
from scorecard_app.reports.journal.draft import Draft
from scorecard_app.reports.journal.limitations import limitations
from scorecard_app.reports.journal.methods import outcome_words, write_methods
from scorecard_app.reports.journal.references import REFERENCES
from scorecard_app.reports.journal.results import write_results
from scorecard_app.reports.journal.tripod import tripod_table
from scorecard_app.words import count, listing, percent


def manuscript(draft: Draft) -> Document:
    """Write the empty draft from its title to its supplement."""
    card = draft.card
    study = f"{_study_kind(draft)} of a"
    untitled = f"{study.capitalize()} {card.heading[0].lower()}{card.heading[1:]}"
    draft.heading(f"{card.title}: {study} points score" if card.title else untitled, 0)
    draft.say(card_status(card), lead="Status:")
    _write_summary(draft)
    draft.heading("Introduction", 1)
    draft.ask("say why a score is needed, which ones exist, who would use it and when, and the aim of the study.")
    write_methods(draft)
    write_results(draft)
    draft.heading("Discussion", 1)
    draft.ask("interpret the results beside earlier work, for all groups of patients, and give the next steps.")
    draft.heading("Limitations")
    draft.parts += [Paragraph(each, "bullet") for each in limitations(draft)]
    draft.heading("Declarations", 1)
    draft.ask("give funding, conflicts of interest, protocol, registration, data sharing and patient involvement.")
    draft.heading("References", 1)
    draft.parts += [Paragraph(f"{index}. {REFERENCES[key]}", "reference") for index, key in enumerate(draft.cited, 1)]
    draft.see("checklist", extra=[tripod_table(draft)])
    # The printed card gives the events and patients of every total.
    counts = (
        each for row in (card.risks.rows if card.risks else ()) for each in (row.events, row.patients - row.events)
    )
    if not (draft.suppress_small and any(0 < each < SMALL for each in counts)):
        draft.see("page", extra=[Facsimile("The card as it is printed for use", card_html(card))])
    draft.heading("Supplement", 1)
    return Document(card.heading, (*draft.parts, *draft.supplement))


def _study_kind(draft: Draft) -> str:
    tested = any(each.kind == "external" for each in draft.tests)
    if draft.card.origin.independent:
        return "external validation" if tested else "evaluation"
    if tested:
        return "development and validation"
    return "development and internal validation" if draft.validation.kind == "resampled" else "development"


def _write_summary(draft: Draft) -> None:
    card, validation = draft.card, draft.validation
    draft.heading("Summary", 1)
    draft.ask("give the clinical problem, the design and the setting.", "Background.")
    aim = (
        "evaluate an existing"
        if card.origin.independent
        else "develop a"
        if _study_kind(draft) == "development"
        else "develop and validate a"
    )
    who = f" It is meant for: {card.population.rstrip('.')}." * bool(card.population)
    draft.say(f"To {aim} points score (the card) that predicts {outcome_words(draft)}.{who}", lead="Objective.")
    draft.say(*_summary_methods(draft), lead="Methods.")
    found = [*findings.cohort_sentences(draft, validation), findings.card_sentence(card)]
    for test in draft.tests:
        size = f"The test cohort had {count(test.cohort.n_rows, counted(test))}." * (test is not validation)
        found += [size, findings.discrimination_sentence(test), calibration_sentence(card, test)]
        found += [findings.threshold_sentence(card, test), *findings.comparison_sentences(test, "existing")]
    draft.say(*found, lead="Results.")
    draft.say(*_conclusions(draft), lead="Conclusions.")


def _summary_methods(draft: Draft) -> Iterator[str]:
    card, validation = draft.card, draft.validation
    if not card.origin.independent:
        candidates = (
            count(len(validation.cohort.columns), "candidate predictor")
            if validation.kind == "resampled"
            else "the candidates"
        )
        edited = ", and the card was then edited by hand" * (not card.origin.testable)
        yield f"Items were chosen from {candidates} with a penalised additive {regression_name(draft)} model{edited}."
    if validation.prevalence_adjusted:
        yield f"The sample was case-control, and risks assume an event rate of {percent(validation.prevalence, 1)}."
    if validation.kind == "resampled":
        yield f"The whole procedure was validated by {validation.source}."
    if sources := [each.source for each in draft.tests if each.kind == "external"]:
        yield f"The card was tested unchanged in {listing(sources)}."
    area = "the area under the ROC curve (AUC)"
    yield (
        f"We measured discrimination by {'the C-index and ' * (main_metric(validation)[0] != 'auc')}{area}, with "
        "calibration and net benefit."
    )


def _conclusions(draft: Draft) -> Iterator[str]:
    tests = [each for each in draft.tests if each.kind != "apparent"]
    if not tests:
        yield "The card has not been validated, and these figures are likely to flatter it."
    elif not all(each.useful for each in tests):
        yield (
            f"The card was not shown to do better than chance{' in every test' * any(each.useful for each in tests)}, "
            "and should not be used on patients."
        )
    else:
        wrong = ", but its risks were miscalibrated" * any(map(calibration_faults, tests))
        yield f"The card discriminated better than chance in patients who had no part in building it{wrong}."
        yield "The cohort was smaller than the number of candidate predictors calls for." * draft.validation.too_small
        yield (
            "Its effect on care has not been studied."
            if draft.externally_tested
            else "It needs external validation before clinical use."
        )
