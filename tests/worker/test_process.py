"""The worker as an operator meets it: a process, its logs, and the commands around it."""

import json
import signal
import threading

from tests.support.model_server import ModelServer, Reply
from tests.support.worker import drain, wait_until, worker_process

CATALOG = "collections: {notes: {}}"
NOTE = {"collection": "notes", "entity": "ana", "text": "The locker code is 5521"}


def states(w):
    return {row["topic"]: row["state"] for row in w.client.status()["status"]}


def test_status_names_the_missing_worker_and_the_worker_logs_no_text(publish, tmp_path):
    w = publish(CATALOG)
    assert states(w) == {"catalog": "ok", "worker": "idle", "vectors": "ok"}
    w.ingest(NOTE)
    assert states(w) == {"catalog": "ok", "worker": "problem", "vectors": "waiting", "embed": "waiting"}
    assert "Run: memseek worker" in w.cli("status").stdout

    with (tmp_path / "log").open("w") as log, worker_process(w.url, "-w", w.name, log=log) as worker:
        wait_until(lambda: states(w) == {"catalog": "ok", "worker": "ok", "vectors": "ok"})
    logged = (tmp_path / "log").read_text()
    assert worker.returncode == 0
    assert states(w)["worker"] == "idle"
    events = [json.loads(line)["event"] for line in logged.splitlines()]
    assert [event for event in events if event != "starting"] == [
        "workspace_served",
        "worker_started",
        "job_ran",
        "job_ran",
        "worker_stopped",
    ]
    assert "locker" not in logged


def test_a_reader_sees_jobs_status_and_metrics(publish):
    w = publish(CATALOG)
    w.ingest(NOTE)
    with w.connect("reader") as reader:
        assert [job["kind"] for job in reader.execute("select * from jobs")] == ["embed"]
        assert len(reader.execute("select * from status").fetchall()) == 4
        gauges = {row["name"]: row["value"] for row in reader.execute("select * from metrics")}
    assert gauges["memseek_jobs"] == gauges["memseek_unembedded_records"] == 1
    assert gauges["memseek_dead_jobs"] == 0


def test_a_frozen_worker_loses_its_job_and_cannot_commit_late(publish):
    answer = threading.Event()
    with ModelServer(embed=lambda request: Reply([[1.0] + [0.0] * 15], gate=answer)) as server:
        models = {
            "providers": {"mock": {"base_url": server.url}},
            "embedding": {"provider": "mock", "model": "small", "dimensions": 16},
        }
        w = publish(json.dumps({"collections": {"notes": {}}, "models": models}))
        w.ingest(NOTE)
        with worker_process(w.url, "--drain", "-w", w.name, worker_lease_seconds=2) as frozen:
            wait_until(lambda: server.embedding_requests)
            frozen.send_signal(signal.SIGSTOP)
            try:
                server.embed = lambda request: None
                answer.set()
                drain(w)
                finished = w.sql("select * from jobs"), w.sql("select embedding::text from _vectors")
            finally:
                frozen.send_signal(signal.SIGCONT)
            assert frozen.wait(60) == 0
    assert (w.sql("select * from jobs"), w.sql("select embedding::text from _vectors")) == finished
    assert {job["state"] for job in finished[0]} == {"done"}
    assert not finished[1][0]["embedding"].startswith("[1,")
