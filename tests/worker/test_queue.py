"""The queue's rules, in SQL alone."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from psycopg.types.json import Jsonb

CATALOG = "collections: {notes: {}}"


@pytest.fixture(scope="module")
def w(publish):
    return publish(CATALOG)


@pytest.fixture
def kind(request):
    return request.node.name


def claim(w, kind, lease="15 s", wanted=10):
    return w.sql("select _claim_jobs(%s, %s, 'test', %s::interval) as c", kind, wanted, lease)[0]["c"]["jobs"]


def jobs(w, kind):
    return w.sql("select * from jobs where kind = %s order by created_at", kind)


def test_requests_for_one_subject_are_one_job_whose_id_holds(w, kind):
    for entity, reason in [("ana", "write"), ("ana", "cron"), ("bo", "write")]:
        w.sql("select _enqueue(%s, 'n', %s, %s)", kind, entity, reason)
    listed = [(str(job["id"]), job["entity"], job["reasons"]) for job in jobs(w, kind)]
    assert [entry[1:] for entry in listed] == [("ana", ["cron", "write"]), ("bo", ["write"])]
    assert [(job["id"], job["entity"], job["reasons"]) for job in claim(w, kind)] == listed


def test_eight_writers_with_one_dedupe_key_leave_one_row_and_one_job(publish):
    w = publish(CATALOG)
    record = {"collection": "notes", "entity": "ana", "text": "Invoices go out on the 3rd", "dedupe_key": "k"}

    def write(_):
        with w.connect() as connection:
            return str(connection.execute("select id from ingest(%s::jsonb)", [Jsonb([record])]).fetchone())

    with ThreadPoolExecutor(8) as writers:
        assert len(set(writers.map(write, range(8)))) == 1
    assert len(w.sql("select 1 from notes")) == len(w.sql("select 1 from jobs")) == 1


def test_a_request_during_a_run_starts_another_after_it(w, kind):
    w.sql("select _enqueue(%s)", kind)
    (first,) = claim(w, kind)
    w.sql("select _enqueue(%s)", kind)
    assert claim(w, kind) == []
    w.sql("select _finish_job(%s, %s)", first["id"], first["token"])
    assert len(claim(w, kind)) == 1


def test_a_late_commit_is_not_lost_and_open_writers_block_nobody(w, kind):
    with w.connect() as a, w.connect() as b, a.transaction(), b.transaction():
        for writer, entity in [(a, "x"), (b, "y"), (a, "y"), (b, "x")]:
            writer.execute("set local lock_timeout = '1s'")
            writer.execute("select _enqueue(%s, 'n', %s)", [kind, entity])
        w.sql("select _enqueue(%s, 'n', 'x')", kind)
        (early,) = claim(w, kind)
        w.sql("select _finish_job(%s, %s)", early["id"], early["token"])
    assert sorted(job["entity"] for job in claim(w, kind)) == ["x", "y"]


def test_debounce_trails_the_last_request_up_to_the_earliest_deadline(w, kind):
    w.sql("select _enqueue(%s, quiet_until => now() - interval '1 s')", kind)
    w.sql("select _enqueue(%s, quiet_until => now() + interval '1 h')", kind)
    assert claim(w, kind) == []
    assert [job["state"] for job in jobs(w, kind)] == ["queued"]
    w.sql("select _enqueue(%s, run_after => now())", kind)
    assert len(claim(w, kind)) == 1


def test_an_expired_lease_passes_on_and_fences_out_its_holder(w, kind):
    w.sql("select _enqueue(%s)", kind)
    (old,) = claim(w, kind, lease="0 s")
    (new,) = claim(w, kind)
    assert (new["id"], new["attempts"]) == (old["id"], 2)
    with pytest.raises(psycopg.Error, match="taken over"):
        w.sql("select _hold_job(%s, %s)", old["id"], old["token"])
    w.sql("select _finish_job(%s, %s)", old["id"], old["token"])
    assert w.sql("select _renew_jobs(%s, %s, '1 h')", [old["id"]], [old["token"]]) == []
    assert jobs(w, kind)[0]["state"] == "running"


def test_a_job_that_kills_every_worker_dies(w, kind):
    w.sql("select _enqueue(%s)", kind)
    assert sum(len(claim(w, kind, lease="0 s")) for _ in range(12)) == 10
    assert [(job["state"], job["last_error_kind"]) for job in jobs(w, kind)] == [("dead", "lease_expired")]


def test_the_third_failure_is_final_until_a_retry(w, kind):
    w.sql("select _enqueue(%s)", kind)
    for _ in range(3):
        (job,) = claim(w, kind)
        w.sql("select _fail_job(%s, %s, 'broken', 'It broke.')", job["id"], job["token"])
        assert claim(w, kind) == []
        w.sql("update _jobs set not_before = null where kind = %s", kind)
    assert w.client.job(job["id"])["state"] == "dead"
    assert w.client.retry_job(job["id"])["state"] == "enqueued"
    with pytest.raises(Exception, match="only a dead job"):
        w.client.retry_job(job["id"])
    assert claim(w, kind)[0]["attempts"] == 1


def test_waiting_uses_no_attempt_and_new_requests_do_not_cut_it_short(w, kind):
    w.sql("select _enqueue(%s)", kind)
    for _ in range(12):
        w.sql("select _resume_jobs()")
        (job,) = claim(w, kind)
        w.sql("select _defer_job(%s, %s, 'no_model', 'Set a model.', '1 h')", job["id"], job["token"])
    w.sql("select _enqueue(%s)", kind)
    assert claim(w, kind) == []
    assert [(j["state"], j["waiting_for"], j["attempts"]) for j in jobs(w, kind)] == [
        ("queued", "no_model", 0)
    ]


def test_finished_jobs_are_bounded_by_number_and_age(publish):
    w = publish(CATALOG)
    w.sql(
        "insert into _jobs (id, kind, name, entity, reasons, run_after, state, ended_at) "
        "select gen_random_uuid(), 'k', '', '', '{}', now(), "
        "case when n = 10500 then 'dead' else 'done' end, now() - n * interval '1 s' "
        "from generate_series(1, 10500) n"
    )
    count = "select count(*) filter (where state = 'done') as done, count(*) as every from jobs"
    w.sql("select tick()")
    assert w.sql(count) == [{"done": 10_000, "every": 10_001}]
    w.sql("update _jobs set ended_at = ended_at - interval '8 days'")
    w.sql("select tick()")
    assert w.sql(count) == [{"done": 0, "every": 1}]


def test_one_failing_scheduled_step_does_not_stop_the_next(publish):
    w = publish(CATALOG)
    w.sql("create function _tick_a() returns void language plpgsql as $$ begin raise 'no'; end $$")
    w.sql("create function _tick_b() returns void language sql as $$ select _enqueue('ticked') $$")
    w.sql("select tick()")
    assert len(jobs(w, "ticked")) == 1
