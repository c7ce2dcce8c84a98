"""Tasks for the tests of the workers. A spawned process must be able to import them by name."""

import os
import time

from scorecard_app.errors import InputError


def square(value, *, control):
    control.report("squaring", done=1, total=1)
    return value * value


def until_over(*, control):
    control.report("started")
    while not control.over:
        time.sleep(0.01)
    return "stopped" if control.stopped else "timed out"


def deaf(*, control):
    control.report("started")
    time.sleep(600)


def refuse(*, control):
    raise InputError("Column “Died” has one value.")


def crash(*, control):
    os._exit(1)


def allowed_threads(*, control):
    return control.within(1).threads
