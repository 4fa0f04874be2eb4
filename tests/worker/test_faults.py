from benchmarks.faults import run


def test_nothing_is_lost_or_repeated_when_a_worker_is_killed_and_postgresql_crashes():
    happened, broken = run(seed=1, faults=["kill", "crash"], seconds_between=1, pause=0.15)
    assert happened["acknowledged records"] > 50
    assert happened["erasures"] > 0
    assert {name: count for name, count in broken.items() if count} == {}
