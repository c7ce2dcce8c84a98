"""Running the resamples, in the workers or inline, under one time budget."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from scorecard_app.cards.settings import Settings
from scorecard_app.evaluation.plan import Plan
from scorecard_app.methods.registry import METHODS
from scorecard_app.workers import Stopped, Workers
from solvers.control import Control

Result = TypeVar("Result")
_BUILDS_PER_LIMIT = 30


@dataclass(frozen=True)
class TimeShare:
    """A task's share of a time budget: what is left of it, divided among the turns that remain."""

    deadline: float = math.inf
    """On the wall clock, which all the processes share."""
    turns: int = 1

    @property
    def seconds(self) -> float:
        return max(0.0, self.deadline - time.time()) / self.turns


def time_budget(plan: Plan, settings: Settings, builds: int) -> float | None:
    """The seconds that the builds share: by default the build's own limit, and more for a long bootstrap.

    The bedside search ends by itself, so it is hurried only at the user's wish.
    """
    if plan.time_budget is not None or METHODS[settings.method].banded or settings.time_limit is None:
        return plan.time_budget
    return settings.time_limit * math.ceil(builds / _BUILDS_PER_LIMIT)


def run_one(task: Callable[..., Result], *arguments: Any, control: Control, workers: Workers | None) -> Result:
    """Run a task, and raise Stopped if Stop was pressed before its end."""
    result = task(*arguments, control=control) if workers is None else workers.run(task, *arguments, control=control)
    if control.stopped:
        raise Stopped
    return result


def run_all(
    task: Callable[..., Result],
    arguments: Sequence[tuple[Any, ...]],
    stage: str,
    budget: float | None,
    *,
    control: Control,
    workers: Workers | None,
) -> list[Result]:
    """Every task's result, in order, or Stopped. Each task gets a `TimeShare` as its last argument."""
    deadline = time.time() + min(math.inf if budget is None else budget, control.remaining)
    abreast = 1 if workers is None else workers.size
    orders = [
        (*each, TimeShare(deadline, math.ceil((len(arguments) - index) / abreast)))
        for index, each in enumerate(arguments)
    ]
    finished: Iterator[tuple[int, Result]]
    if workers is None:
        finished = enumerate(run_one(task, *order, control=control, workers=None) for order in orders)
    else:
        finished = workers.map(task, orders, control=control)
    results: dict[int, Result] = {}
    control.report(stage, done=0, total=len(orders))
    for index, result in finished:
        results[index] = result
        control.report(stage, done=len(results), total=len(orders))
    if control.stopped or len(results) < len(orders):
        raise Stopped
    return [results[index] for index in range(len(orders))]
