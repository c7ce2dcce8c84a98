"""From a table and settings to a scorecard."""

import dataclasses
import datetime
from importlib import import_module
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from msgspec.structs import replace

from scorecard_app import __version__
from scorecard_app.bundled import EXAMPLE_CAUTION, example_named
from scorecard_app.cards.groups import parse_start, risk_groups, with_rows_from
from scorecard_app.cards.items import Item, possible_totals
from scorecard_app.cards.migration import CENSORED_LEFT_OUT
from scorecard_app.cards.not_known import fit_not_known
from scorecard_app.cards.origin import Provenance
from scorecard_app.cards.risk_fitting import fit_risks
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.cards.settings import Settings, check_settings, column_settings, parse_levels
from scorecard_app.errors import InputError
from scorecard_app.methods.choices import check_choices
from scorecard_app.methods.fit import Fit
from scorecard_app.methods.registry import METHODS
from scorecard_app.outcomes.target import Target
from scorecard_app.sheets.cells.spellings import text_of
from scorecard_app.sheets.cohort import Cohort
from scorecard_app.sheets.decisions import Outcome
from scorecard_app.words import legible
from solvers.arrays import Floats
from solvers.control import Control

if TYPE_CHECKING:
    import pandas as pd

    from scorecard_app.sheets.preparing import Choices
    from scorecard_app.sheets.reading import Sheet

_CHECKING_SHARE = 0.6
"""Of the time limit, for checking the columns of a wide table."""
NO_ITEMS = "No useful card was found: no item earned any points, so every patient has the same risk."


def build_card(
    table: "pd.DataFrame",
    outcome: str | Outcome,
    event: object = None,
    *,
    follow_up: str = "",
    follow_up_from: str = "",
    within: object = None,
    competing: object = None,
    grades: object = None,
    control: Control | None = None,
    **settings: Any,
) -> Scorecard:
    """Build a card, without validating it. The other keywords are the fields of `Settings`.

    A time to event has a `follow_up` column (or dates, with `follow_up_from`), horizons `within`, of which the first is
    the main one, and any `competing` values. An ordered outcome has `grades`, best first; `event` is its main split.
    """
    from scorecard_app.sheets.columns.frame import labels_of

    chosen = settings_from(settings)
    control = (control or Control()).within(chosen.time_limit)
    if not isinstance(outcome, Outcome):
        plain: Any = _builtin(event)
        outcome = Outcome(column=str(outcome), event=plain)
    given = {
        "follow_up": follow_up,
        "start": follow_up_from,
        "within": _values(within),
        "competing": tuple(map(text_of, _values(competing))),
        "grades": tuple(map(text_of, _values(grades))),
    }
    outcome = replace(outcome, **{field: value for field, value in given.items() if value})
    if hasattr(type(table), "dtypes") and table.ndim == 2:  # Anything but a DataFrame is refused with the cohort.
        chosen = chosen.by_name(labels_of(table))
    return fit_card(
        cohort_for(table, outcome, chosen, control.within(control.remaining * _CHECKING_SHARE)), chosen, control
    )[0]


def settings_from(keywords: dict[str, Any]) -> Settings:
    """Checked settings from a caller's keywords, where any sequence or NumPy number will do."""
    if unknown := keywords.keys() - set(Settings.__struct_fields__):
        raise TypeError(f"There is no setting {min(unknown)!r}. They are: {', '.join(Settings.__struct_fields__)}.")
    plain = {name: _builtin(value) for name, value in keywords.items()}
    if isinstance(plain.get("levels"), str):
        plain["levels"] = parse_levels(plain["levels"])
    if starts := plain.get("risk_groups"):
        starts = starts if isinstance(starts, list) else str(starts).split(",")
        plain["risk_groups"] = [parse_start(each) if isinstance(each, str | int | float) else each for each in starts]
    for name in (*column_settings(), "compute"):
        if isinstance(plain.get(name), str):
            plain[name] = [plain[name]]
    try:
        settings = msgspec.convert(plain, Settings)
    except msgspec.ValidationError as error:
        raise InputError(f"A setting has the wrong kind of value: {str(error).replace('$.', '')}.") from error
    check_settings(settings)
    return settings


def cohort_for(
    data: "pd.DataFrame | Sheet", outcome: Outcome, settings: Settings, control: Control | None = None
) -> Cohort:
    """The guarded cohort, checked against the user's choices about items."""
    from scorecard_app.sheets.preparing import cohort_of, prepare_cohort
    from scorecard_app.sheets.reading import Sheet

    choices = choices_of(settings)
    choices["control"] = control
    if isinstance(data, Sheet):
        cohort = cohort_of(data.columns, outcome, flow=data.flow, **choices)
    else:
        cohort = prepare_cohort(data, outcome, **choices)
    check_choices(cohort, settings)
    return cohort


def choices_of(settings: Settings) -> "Choices":
    """What the settings say of columns and rows. No guard leaves out a column that is put back, required or locked."""
    needed = (*settings.require, *settings.locked_columns)
    if both := [name for name in needed if name in settings.exclude]:
        raise InputError(f"“{both[0]}” is both required and excluded. Drop one of the two choices.")
    locked = {part.column: tuple(part.categories) for item in settings.locked for part in item.parts}
    return {
        "exclude": settings.exclude,
        "include": (*settings.include, *needed),
        "compute": settings.compute,
        "patient": settings.patient,
        "rows": settings.rows,
        "test_where": settings.test_where,
        "named": settings.orders | locked,
    }


def with_population(card: Scorecard, sheet: "Sheet") -> Scorecard:
    """The card saying which file it comes from and, unless the user has said so, who it is for."""
    card = replace(
        card, provenance=replace(card.provenance, data_name=legible(sheet.path.name), data_checksum=sheet.checksum)
    )
    if example_named(sheet.path.name):
        return replace(card, cautions=tuple(dict.fromkeys((EXAMPLE_CAUTION, *card.cautions))))
    return replace(card, population=card.population or sheet.population)


def fit_card(cohort: Cohort, settings: Settings, control: Control) -> tuple[Scorecard, Fit]:
    """The whole build on these patients. Validation calls this in every resample."""
    check_settings(settings)
    adapter = import_module(METHODS[settings.method].adapter)
    control = control.within(settings.time_limit)
    fit: Fit = adapter.fit(cohort, settings, control)
    items, short = fit_not_known(fit.items, cohort, settings)
    if short and not control.over:
        # The same items are fitted again, on a scale that leaves room for "not known" above their highest band.
        columns = tuple(item.column for item in items if item not in settings.locked)
        roomy = replace(settings, score_gaps=(*settings.score_gaps, *short), require=columns, max_items=len(items))
        again: Fit = adapter.fit(cohort, roomy, control)
        if not again.search.cut_short:
            fit = dataclasses.replace(
                fit, items=again.items, parameters=again.parameters, diagnostics=again.diagnostics
            )
            items = ()
    return card_from(fit, cohort, settings, items), fit


def card_from(fit: Fit, cohort: Cohort, settings: Settings, items: tuple[Item, ...] = ()) -> Scorecard:
    """The card with a method's items, scored and calibrated by the program itself.

    `items` are those of the fit with their points for "not known", if these have been worked out already.
    """
    items, search = items or fit_not_known(fit.items, cohort, settings)[0], fit.search
    if cohort.unchecked:
        search = replace(search, cut_short=True)
    changed = sum(new != old for new, old in zip(items, fit.items, strict=True))
    if changed and search.objective is not None and "before" not in search.subject:
        search = replace(search, subject=f"{search.subject}, before “not known” got its points")
    card = Scorecard(
        outcome=cohort.outcome,
        items=tuple(item if item in settings.locked else replace(item, fitted=True) for item in items),
        group_rules=settings.grouping,
        provenance=Provenance(program=__version__),
        date=datetime.date.today().isoformat(),
        settings=settings,
        search=search,
        cautions=(*([] if fit.items else [NO_ITEMS]), *fit.cautions, *cohort.cautions),
    )
    return with_risks(
        card,
        card.total(cohort),
        cohort.target,
        parameters=fit.parameters + changed,
        prevalence=settings.prevalence,
        n_patients=cohort.n_patients,
    )


def with_risks(
    card: Scorecard,
    totals: Floats,
    target: Target,
    *,
    parameters: float = 0.0,
    prevalence: float | None = None,
    n_patients: int | None = None,
) -> Scorecard:
    """The card with its risks and risk groups fitted to these rows, of `n_patients` if some have several."""
    if prevalence is not None and card.outcome.kind != "binary":
        raise InputError("A true event rate corrects a case-control sample, whose outcome is yes or no. Drop it.")
    rules, possible = card.grouping, possible_totals(card.items)
    boundaries = [each.start.value for each in rules if each.start and each.start.kind == "total"]
    fitted = fit_risks(totals, target, possible, parameters=parameters, prevalence=prevalence, boundaries=boundaries)
    risks, *further = (
        replace(with_rows_from(each, boundaries, totals, possible), n_patients=n_patients) for each in fitted
    )
    groups, cautions = (
        risk_groups(rules, risks, possible),
        tuple(each for each in card.cautions if each != CENSORED_LEFT_OUT),
    )
    card = replace(card, cautions=cautions, censored_left_out=False)
    return replace(card, risks=risks, further_risks=tuple(further), group_rules=rules, groups=groups)


def _values(one_or_more: object) -> tuple[Any, ...]:
    plain = _builtin(one_or_more)
    return tuple(plain) if isinstance(plain, list) else () if plain is None else (plain,)


def _builtin(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _builtin(each) for key, each in value.items()}
    if isinstance(value, list | tuple | set | frozenset | range):
        return [_builtin(each) for each in value]
    return value.tolist() if isinstance(value, np.generic) or hasattr(value, "tolist") else value
