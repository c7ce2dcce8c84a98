import multiprocessing
import threading

import pytest

from scorecard_app.errors import InputError
from scorecard_app.workers import Stopped, WorkerDied, Workers
from solvers.control import Control
from tests import worker_tasks as tasks


@pytest.fixture
def workers():
    with Workers(2) as pool:
        yield pool


def stopping_at_first_progress():
    stop = threading.Event()
    return Control(stop=stop, on_progress=lambda _: stop.set())


def test_results_and_progress_come_back(workers):
    seen = []
    assert workers.run(tasks.square, 7, control=Control(on_progress=seen.append)) == 49
    assert [(each.stage, each.done) for each in seen] == [("squaring", 1)]
    assert dict(workers.map(tasks.square, [(2,), (3,), (4,)], control=Control())) == {0: 4, 1: 9, 2: 16}


def test_stop_keeps_the_result_and_does_not_reach_the_next_task(workers):
    assert workers.run(tasks.until_over, control=stopping_at_first_progress(), grace=30) == "stopped"
    assert workers.run(tasks.until_over, control=Control(time_limit=0.1)) == "timed out"


def test_a_task_that_ignores_stop_is_ended_and_the_pool_goes_on(workers):
    with pytest.raises(Stopped):
        workers.run(tasks.deaf, control=stopping_at_first_progress(), grace=0.05)
    assert workers.run(tasks.square, 3, control=Control()) == 9


def test_errors_come_back_and_the_pool_survives_a_crash(workers):
    with pytest.raises(InputError, match="one value"):
        workers.run(tasks.refuse, control=Control())
    with pytest.raises(WorkerDied):
        workers.run(tasks.crash, control=Control())
    assert workers.run(tasks.square, 3, control=Control()) == 9


def test_closing_ends_a_running_task_and_every_process():
    before = set(multiprocessing.active_children())
    pool, started, endings = Workers(2), threading.Event(), []

    def run():
        try:
            pool.run(tasks.deaf, control=Control(on_progress=lambda _: started.set()))
        except Stopped:
            endings.append("stopped")

    thread = threading.Thread(target=run)
    thread.start()
    assert started.wait(60)
    pool.close()
    thread.join()
    assert endings == ["stopped"]
    assert set(multiprocessing.active_children()) <= before


def test_tasks_that_run_side_by_side_get_one_thread_each(workers):
    assert dict(workers.map(tasks.allowed_threads, [(), ()], control=Control())) == {0: 1, 1: 1}
    assert workers.run(tasks.allowed_threads, control=Control()) is None
