"""What whole points cost: cards beside their continuous models, and accuracy against the number of weight levels."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from scorecard_app.cards.settings import Settings
from scorecard_app.evaluation.results import Validation
from scorecard_app.methods.registry import L2_ALGORITHM, describe_levels
from scorecard_app.reports.accuracy.sentences import main_metric
from scorecard_app.reports.document.charts import GREY, MAIN, ORANGE, Chart, shortened
from scorecard_app.words import number
from solvers.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from scorecard_app.evaluation.level_path import LevelPoint

_MODELS = (("Scorecard", MAIN, "o"), ("Continuous model", ORANGE, "s"))
_ACCURACY = (
    "Accuracy is taken at the action threshold. Where events are rare, a useful card can fall below guessing the "
    "commoner outcome; in balanced accuracy guessing scores 50%."
)


def paired_chart(validations: Mapping[str, Validation]) -> Chart:
    """Each named card beside the same method with continuous weights."""
    tests = list(validations.values())
    caption = f"In patients that the builds did not see, with 95% intervals. {_ACCURACY}"
    arguments = (
        [shortened(name.removesuffix(f" ({L2_ALGORITHM})"), 30) for name in validations],
        _estimates(tests),
        100 * tests[0].guessing_accuracy,
        _metrics(tests[0]),
    )
    size, numbers = (7.5, 1.1 + 0.4 * len(tests)), _numbers(list(validations), tests)
    return Chart("Each card beside its continuous model", _draw_pairs, arguments, caption, size, numbers)


def level_path_chart(settings: Settings, points: "Sequence[LevelPoint]") -> Chart:
    """The card that each set of weight levels gives."""
    tests = [each.validation for each in points]
    labels = [str(len(each.levels)) for each in points]
    sets = "; ".join(f"{len(each.levels)}: {_levels(each.levels)}" for each in points)
    title = f"Accuracy against the number of weight levels: {settings.method_name}"
    return Chart(
        title,
        _draw_path,
        (labels, _estimates(tests), 100 * tests[0].guessing_accuracy, _metrics(tests[0])),
        f"The levels are {sets}.",
        (7.5, 2.6),
        _numbers([_levels(each.levels) for each in points], tests),
    )


def _numbers(names: list[str], tests: Sequence[Validation]) -> tuple[tuple[str | float, ...], ...]:
    rows = [
        (name, model, metric, *values)
        for metric, models in zip(_metrics(tests[0]).values(), _estimates(tests), strict=True)
        for (model, *_), figures in zip(_MODELS, models, strict=True)
        for name, values in zip(names, figures.T.tolist(), strict=True)
    ]
    return ("Build", "Model", "Measure", "Value", "Lower 95%", "Upper 95%"), *rows


def _levels(levels: tuple[float, ...]) -> str:
    whole = len(levels) > 2 and set(np.diff(levels)) == {1}
    return f"{number(levels[0])} to {number(levels[-1])}" if whole else describe_levels(levels)


def _metrics(validation: Validation) -> dict[str, str]:
    return dict([main_metric(validation)]) | {"accuracy": "Accuracy (%)", "balanced_accuracy": "Balanced accuracy (%)"}


def _estimates(validations: Sequence[Validation]) -> Floats:
    """By metric, then card or continuous model, then value, lower or upper limit, then validation."""
    metrics = _metrics(validations[0])
    table = np.full((len(metrics), len(_MODELS), 3, len(validations)), np.nan)
    for column, validation in enumerate(validations):
        for row, model in enumerate((validation.card, validation.model("continuous"))):
            for panel, name in enumerate(metrics):
                scale = 100 if panel else 1
                if model is not None and (found := model.estimates.get(name)):
                    table[panel, row, :, column] = scale * found.value, scale * found.lower, scale * found.upper
    return table


def _draw_pairs(
    figure: "Figure", names: list[str], estimates: Floats, guessing: float, metrics: dict[str, str]
) -> None:
    panels, rows = figure.subplots(1, len(metrics), sharey=True), np.arange(len(names))
    heights = rows + np.array([[-0.17], [0.17]])
    for axes, label, models in zip(panels, metrics.values(), estimates, strict=True):
        axes.plot(models[:, 0], heights, color=GREY, linewidth=0.8)
        for (name, colour, marker), (value, lower, upper), height in zip(_MODELS, models, heights, strict=True):
            axes.hlines(height, lower, upper, color=colour, linewidth=1.3)
            axes.plot(value, height, marker, color=colour, markersize=5, label=name)
        axes.set_xlabel(label)
        axes.yaxis.grid(False)
    panels[1].axvline(guessing, color=GREY, linestyle="--", label="Guessing")
    panels[0].set(yticks=rows, yticklabels=names, ylim=(len(names) - 0.5, -0.5))
    figure.legend(*panels[1].get_legend_handles_labels(), loc="outside upper right", ncols=3)


def _draw_path(
    figure: "Figure", labels: list[str], estimates: Floats, guessing: float, metrics: dict[str, str]
) -> None:
    panels, places = figure.subplots(1, len(metrics)), np.arange(len(labels))
    for axes, label, (card, continuous) in zip(panels, metrics.values(), estimates, strict=True):
        axes.fill_between(places, card[1], card[2], color=MAIN, alpha=0.15, linewidth=0)
        for (name, colour, marker), values in zip(_MODELS, (card[0], continuous[0]), strict=True):
            axes.plot(places, values, marker=marker, color=colour, markersize=4, label=name)
        axes.set(
            xticks=places, xticklabels=labels, xlabel="Weight levels", ylabel=label.replace("accuracy ", "accuracy\n")
        )
    panels[1].axhline(guessing, color=GREY, linestyle="--", label="Guessing")
    figure.legend(*panels[1].get_legend_handles_labels(), loc="outside upper right", ncols=3)
