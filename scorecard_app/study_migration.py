"""Study files of earlier formats, rewritten as the present one."""

from scorecard_app.cards.migration import card_to_format_2, settings_to_format_2
from scorecard_app.documents import Json, renamed
from scorecard_app.evaluation.names import model_name


def study_to_format_2(study: Json) -> Json:
    """A study of release 0.1.0."""
    return renamed(study, basis="data_version") | {
        "format": 2,
        "settings": settings_to_format_2(study.get("settings", {})),
        "builds": [_build(each) for each in study["builds"]],
    }


def _build(build: Json) -> Json:
    validation, method = build.get("validation"), (build["card"].get("settings") or {}).get("method", "bedside")
    return renamed(build, basis="data_version") | {
        "card": card_to_format_2(build["card"]),
        "validation": validation and _validation(validation, method),
        "externals": [_validation(each, method) for each in build.get("externals", ())],
    }


def _model(model: Json, method: str) -> Json:
    name = model["name"] if model["role"] == "existing" else model_name(model["role"], method)
    return renamed(model, ladders="threshold_tables", tested="test_counts") | {"name": name}


def _validation(validation: Json, method: str) -> Json:
    validation = renamed(
        validation,
        corrected="prevalence_adjusted",
        fitted_here="risks_in_sample",
        chosen="selection_frequency",
        effort="resample_stats",
    )
    cohort = renamed(validation["cohort"], patients="n_rows", people="n_patients")
    return validation | {
        "cohort": cohort | {"columns": [renamed(each, gaps="missing") for each in cohort["columns"]]},
        "models": [_model(each, method) for each in validation["models"]],
        "breakdowns": [renamed(each, tested="test_counts") for each in validation["breakdowns"]],
    }
