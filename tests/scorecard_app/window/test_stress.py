from tests.stress import RestlessUser


def test_a_restless_user_meets_no_fault_and_no_stale_card(tmp_path):
    user = RestlessUser(tmp_path, seed=1)
    try:
        for _ in range(80):
            user.step()
    finally:
        user.finish()
    assert user.faults == []
