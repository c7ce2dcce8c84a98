from benchmarks.window.random_user import RandomUser


def test_a_user_who_acts_at_random_meets_no_fault_and_no_stale_card(tmp_path):
    user = RandomUser(tmp_path, seed=1)
    try:
        for _ in range(3):
            for _ in range(25):
                user.step()
            user.user.idle()
            user.user.press_build()
            user.check_card()
    finally:
        user.finish()
    assert user.faults == []
    assert user.builds_checked >= 2
