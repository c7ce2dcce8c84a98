"""The items of TRIPOD+AI, in brief, each with where the manuscript answers it and what the authors must add."""

from scorecard_app.reports.document.table import NONE, Table
from scorecard_app.reports.journal.draft import Draft, labels

_ITEMS = (
    # The item, its subject, the section and the topics of the exhibits that answer it, and what is left to add.
    ("1", "Title", "Title", "", "Name the patients and the outcome in clinical words"),
    ("2", "Abstract", "Summary", "", "Background, setting, meaning and registration"),
    ("3a", "Clinical context", "", "", "Why a score is needed, and which ones exist"),
    ("3b", "Intended use", "", "", "For whom, by whom, and at which point in care"),
    ("3c", "Health inequalities", "", "", "Any that are known between groups of patients"),
    ("4", "Objectives", "Summary", "", "Repeat them in the introduction"),
    ("5a", "Source of data", "", "", "Each source, why it was used, and whom it represents"),
    ("5b", "Dates", "", "", "First and last enrolment, and the end of follow-up"),
    ("6a", "Setting", "", "", "The level of care, and the centres"),
    ("6b", "Eligibility", "Participants", "", "The criteria applied before the file was made"),
    ("6c", "Treatments", "", "", "Those given, and how they bear on the outcome"),
    (
        "7",
        "Data preparation",
        "Predictors and missing values",
        "",
        "Cleaning and checks, and whether alike for all groups",
    ),
    ("8a", "Outcome", "Participants and outcome", "", "How and when it was assessed, and why it was chosen"),
    ("8b", "Outcome assessors", "", "", "Who they were, if it needed judgement"),
    ("8c", "Blinding of outcome", "", "", "Whether assessors knew the predictors"),
    ("9a", "Choice of predictors", "Predictors and missing values", "predictors", "Why these were collected"),
    ("9b", "Definition of predictors", "", "participants", "How and when each was measured, and any blinding"),
    ("9c", "Predictor assessors", "", "", "Who they were, if it needed judgement"),
    ("10", "Sample size", "", "size", "How the size of each cohort came about"),
    ("11", "Missing data", "Predictors and missing values", "missing", "Why values were missing"),
    ("12a", "Use of the data", "Validation", "", ""),
    ("12b", "Handling of predictors", "Building the card", "", ""),
    ("12c", "Model building", "Building the card; Validation", "stability", ""),
    ("12d", "Heterogeneity: methods", "", "subgroups", "How centres were allowed for, if there were several"),
    ("12e", "Measures", "Measures of performance", "", ""),
    ("12f", "Updating: methods", "updating", "", ""),
    ("12g", "Calculation of predictions", "", "card", ""),
    ("13", "Class imbalance", "imbalance", "", ""),
    ("14", "Fairness", "", "subgroups", "Which groups matter, and what was done for them"),
    ("15", "Output and thresholds", "Building the card", "groups thresholds", "The clinical reason for each threshold"),
    ("16", "Development against test data", "", "cohorts", "Any difference in setting, eligibility or measurement"),
    ("17", "Ethics", "", "", "The committee, and consent or its waiver"),
    ("18a", "Funding", "", "", "The funders and their part"),
    ("18b", "Conflicts of interest", "", "", "Those of every author"),
    ("18c", "Protocol", "", "", "Where it is, or that there was none"),
    ("18d", "Registration", "", "", "The register and number, or that there was none"),
    ("18e", "Data sharing", "", "", "Whether and how the data can be had"),
    ("18f", "Code sharing", "Software and reporting", "", "Share the study file, which holds no patient's record"),
    ("19", "Patient involvement", "", "", "What patients or the public did, or that they did not"),
    ("20a", "Flow of participants", "Participants", "participants", "Exclusions before the file was made"),
    ("20b", "Characteristics", "Participants", "participants", "Key dates and treatments"),
    ("20c", "Comparison of cohorts", "", "cohorts", ""),
    ("21", "Numbers in each analysis", "Participants", "", ""),
    ("22", "The model in full", "The card", "card", "Any limit on its reuse"),
    ("23a", "Performance", "", "performance subgroups", ""),
    ("23b", "Heterogeneity: results", "", "subgroups", "Results by centre, if there were several"),
    ("24", "Updating: results", "updating", "", ""),
    ("25", "Interpretation", "", "", "The results beside earlier work, including fairness"),
    ("26", "Limitations", "Limitations", "", "Those of the design and the data"),
    ("27a", "Poor or missing inputs", "", "card", "What users should do about doubtful values"),
    ("27b", "Demands on users", "", "", "The skill needed to collect the items"),
    ("27c", "Next steps", "", "", "Further validation, and studies of impact"),
)


def tripod_table(draft: Draft) -> Table:
    """It points at the exhibits that the draft has, so it is made last."""
    special = {
        "updating": "Building the card" if draft.card.recalibrated_on else "Not applicable",
        "imbalance": "Not applicable" if draft.card.origin.independent else "Building the card",
    }
    rows = []
    for item, subject, section, topics, to_add in _ITEMS:
        places = [
            special.get(section, section),
            labels([each for topic in topics.split() for each in draft.topics.get(topic, ())]),
        ]
        if topics == "cohorts" and not draft.externals:
            places, to_add = ["Not applicable"], ""
        rows.append((item, subject, "; ".join(filter(None, places)) or NONE, to_add or NONE))
    note = "The subjects are paraphrased. Journals ask for the published checklist, with page numbers."
    return Table(
        "The items of TRIPOD+AI",
        ("Item", "Subject", "Where it is answered", "What the authors must add"),
        tuple(rows),
        note,
        4,
    )
