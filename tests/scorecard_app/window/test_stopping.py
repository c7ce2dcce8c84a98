"""Stop and closing end long runs. How quickly they do is measured in benchmarks/interfaces.py."""

import psutil
import pytest

from benchmarks.window.long_runs import LONG_RUNS, descendants, solving_cbc, start_long_run


@pytest.mark.parametrize("run", LONG_RUNS)
def test_stop_keeps_the_best_card_and_closing_leaves_nothing(newcomer, tmp_path, run):
    before = descendants()
    start_long_run(newcomer, tmp_path, run)
    newcomer.click(newcomer.side.stop_button)
    newcomer.idle()
    card = newcomer.build.card
    assert card.items
    assert card.search.cut_short
    assert not card.search.proven
    assert card.validation is None
    assert solving_cbc() == []
    assert list((tmp_path / "temp").iterdir()) == []

    start_long_run(newcomer, tmp_path, run)
    running = descendants() - before
    assert newcomer.window.close()
    assert running
    assert [each for each in running if each.is_running() and each.status() != psutil.STATUS_ZOMBIE] == []
    assert list((tmp_path / "temp").iterdir()) == []
    assert list((tmp_path / "home" / "recovery").iterdir()) == []
