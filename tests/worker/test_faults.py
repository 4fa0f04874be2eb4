from benchmarks.faults import run


def test_nothing_is_lost_or_repeated_when_a_worker_is_killed_and_postgresql_crashes():
    happened, broken = run(seed=1, faults=["kill", "crash"], steps_between=8, pause=0.1, log=None)
    assert {name: count for name, count in broken.items() if count} == {}
    assert happened["crash recoveries of PostgreSQL"] == happened["workers killed while holding a job"] == 1
    assert happened["acknowledged records"] > 100
    assert happened["erasures"] > 0
