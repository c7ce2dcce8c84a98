"""Every figure of a card's validations, each under the name of its files."""

import re
from collections.abc import Iterator, Sequence

from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.errors import InputError
from scorecard_app.evaluation.results import Validation
from scorecard_app.reports.accuracy import figures
from scorecard_app.reports.accuracy.forest import forest_chart
from scorecard_app.reports.accuracy.outcome_figures import outcome_chart, totals_chart
from scorecard_app.reports.document.charts import Chart
from scorecard_app.reports.journal.flow import flow_chart
from scorecard_app.words import listing

_ROLES = {"card": "card", "same-items": "continuous", "all-predictors": "smooth", "existing": "existing"}


def chosen_models(tests: Sequence[Validation], curves: Sequence[str]) -> set[str]:
    """The models that these words ask for: a model's name in any case, or one of the `_ROLES`."""
    models, chosen = [model for test in tests for model in test.models], set()
    for word in curves:
        named = {
            each.name for each in models if word.casefold() == each.name.casefold() or _ROLES.get(word) == each.role
        }
        if not named and word not in _ROLES:
            names = dict.fromkeys(f"“{each.name}”" for each in models)
            raise InputError(f"There is no curve “{word}”. Choose among {listing([*_ROLES, *names], 'or')}.")
        chosen |= named
    return chosen


def named_charts(
    card: Scorecard, tests: Sequence[Validation], curves: figures.Names, suppress: bool
) -> Iterator[tuple[str, Chart]]:
    """Such as "roc", "calibration-2-within-1-year" or "test1-flow". No two names are alike."""
    for place, test in enumerate(tests):
        charts = {
            "flow": None if test is tests[0].held_out else flow_chart(card, test, suppress_small=suppress),
            "incidence" if test.cohort.follow_up else "grades": outcome_chart(card, test, suppress_small=suppress),
            "subgroups": forest_chart(test, suppress_small=suppress),
            **dict(zip(("roc-all", "calibration-all"), figures.endpoint_charts(card, test), strict=False)),
        }
        for index, each in enumerate((test, *test.further)):
            suffix = "-".join(["", str(index + 1), *re.findall(r"\w+", each.endpoint.lower()[:40])]) * bool(index)
            charts[f"roc{suffix}"] = figures.roc_chart(card, each, curves)
            charts[f"calibration{suffix}"] = figures.calibration_chart(each, curves)
            charts[f"decision{suffix}"] = figures.decision_chart(each, curves)
            charts[f"totals{suffix}"] = totals_chart(card, each, suppress_small=suppress)
        yield from ((f"test{place}-" * bool(place) + name, chart) for name, chart in charts.items() if chart)
