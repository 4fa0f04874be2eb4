"""Models that misbehave, go away or cost too much, and workers that die."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.support.chat import restate, rows, said, think
from tests.support.model_server import ModelServer, Reply
from tests.support.worker import wait_until

CATALOG = """
collections:
  notes: {mode: event}
  claims: {mode: event}
derivations:
  - name: claim
    trigger: {write: {collections: [notes]}}
    sources:
      new: {collections: [notes], max_records: 50, max_tokens: 4000}
    tasks:
      - {id: found, use: llm, with: {prompt: "{{new.rendered}}"}}
    emit: {collection: claims}
"""


@pytest.fixture(scope="module")
def workspace(publish):
    return publish(CATALOG)


def write(workspace, entity, *texts):
    return workspace.ingest(*({"collection": "notes", "entity": entity, "text": text} for text in texts))


def claims(workspace, entity):
    return sorted(workspace.column("select text from claims where entity = %s", entity))


def runs(workspace, entity):
    return workspace.sql("select * from runs where entity = %s order by seq", entity)


def open_job(workspace, entity):
    (job,) = workspace.sql(
        "select * from jobs where entity = %s and kind = 'derive' and state <> 'done'", entity
    )
    return job


def test_a_run_records_inputs_outputs_tokens_and_cost(workspace, server, entity):
    ids = write(workspace, entity, "r1", "b\\u0000")
    server.chat = lambda request: Reply(restate(request), usage=(1000, 100))
    think(workspace, server, model="openai/gpt-4o-mini")

    (run,) = runs(workspace, entity)
    assert claims(workspace, entity) == ["noted: b\\u0000", "noted: r1"]
    assert ([str(id_) for id_ in run["input_ids"]], run["output_count"]) == (ids, 2)
    assert (run["prompt_tokens"], run["completion_tokens"], run["calls"]) == (1000, 100, 1)
    assert 0 < run["cost"] < 0.01
    schema = server.chat_requests[0].body["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["records"]["items"]["properties"]["citations"]["items"]["enum"] == [
        "r1",
        "r2",
    ]
    page = workspace.client.run(run["id"], output_limit=1)
    assert (page["outputs"][0]["citations"], page["truncated"], page["next_output_offset"]) == (
        [ids[0]],
        True,
        1,
    )

    costs = "select prompt_tokens from run_costs where model = 'openai/gpt-4o-mini'"
    workspace.sql("update _runs set created_at = created_at - interval '31 days'")
    workspace.sql("select tick(), refresh_views(true)")
    assert (runs(workspace, entity), workspace.value(costs)) == ([], 1000)


@pytest.mark.parametrize(
    ("bad", "complaint"),
    [
        ('{"records": [{"text": "cut', "cut off or malformed"),
        (Reply({"records": []}, finish_reason="length"), "output limit"),
        ("Nothing \x00 to note.", "no JSON object"),
        ({"facts": []}, "records"),
        ({"records": [{"text": "invented", "citations": ["r9"]}]}, '"r9" is not the id'),
        ({"records": [{"text": "uncited", "citations": []}]}, "citations"),
        ({"records": [{"text": " ", "citations": ["r1"]}]}, "blank"),
    ],
)
def test_a_bad_reply_gets_one_correction_and_then_fails_visibly(workspace, server, entity, bad, complaint):
    write(workspace, entity, "a")
    server.script(bad, bad)
    think(workspace, server)
    assert complaint in server.chat_requests[1].body["messages"][-1]["content"]
    (run,) = runs(workspace, entity)
    assert (run["status"], run["error_kind"], run["calls"]) == ("failed", "invalid_output", 2)
    assert claims(workspace, entity) == []

    workspace.client.retry_job(open_job(workspace, entity)["id"])
    server.script(bad)
    server.chat = restate
    think(workspace, server)
    assert claims(workspace, entity) == ["noted: a"]


def test_a_real_record_that_was_not_shown_cannot_be_cited(workspace, server, entity):
    (earlier,) = write(workspace, entity, "a")
    server.chat = restate
    think(workspace, server)
    write(workspace, entity, f"see {earlier}")
    server.chat = lambda request: {"records": [{"text": "borrowed", "citations": [earlier]}]}
    think(workspace, server)
    assert claims(workspace, entity) == ["noted: a"]


@pytest.mark.parametrize("poisoned", ["not JSON", Reply("content policy", status=400)])
def test_a_poisoned_input_is_set_aside_alone(workspace, server, entity, poisoned):
    ids = write(workspace, entity, *"abc", "poison", *"defgh")
    server.chat = lambda request: poisoned if "poison" in request.prompt else restate(request)
    think(workspace, server)

    assert claims(workspace, entity) == [f"noted: {letter}" for letter in "abcdefgh"]
    (aside,) = workspace.sql(
        "select record_id::text, state, job_id from pending_inputs where entity = %s", entity
    )
    assert aside == {"record_id": ids[3], "state": "set_aside", "job_id": open_job(workspace, entity)["id"]}


def test_an_input_that_breaks_the_server_lets_the_others_by(workspace, server, entity):
    write(workspace, entity, "poison", "a")
    server.chat = lambda request: Reply(status=500) if "poison" in request.prompt else restate(request)
    think(workspace, server, limit=4)
    assert claims(workspace, entity) == ["noted: a"]
    assert workspace.column("select state from pending_inputs where entity = %s", entity) == ["stalled"]


@pytest.mark.parametrize("sentence", ["Fact number {}. ", "第{}件事。", "</a{}> "])
def test_an_input_too_long_for_its_source_is_read_whole_in_parts(workspace, server, entity, sentence):
    long = "".join(map(sentence.format, range(2000)))
    _, long_id, _ = write(workspace, entity, "a", long, "b")
    server.chat = lambda request: {"records": [{"text": "seen", "citations": list(rows(request))}]}
    think(workspace, server)

    first, *parts, last = (said(*rows(request).values()) for request in server.chat_requests)
    assert (first, last) == ("a", "b")
    assert all(
        len(request.body["messages"][1]["content"].encode()) <= 16_000 for request in server.chat_requests
    )
    pieces = [part.removeprefix("[...] ").removesuffix(" [...]") for part in parts]
    assert len(pieces) > 1
    assert "".join(pieces) == long.replace("</", "<\\/")
    assert [str(run["input_ids"][0]) for run in runs(workspace, entity)[1:-1]] == [long_id] * len(parts)


def test_everything_is_derived_once_a_rate_limit_ends(workspace, server, entity):
    texts = [f"note {number}" for number in range(250)]
    write(workspace, entity, *texts)
    server.script(*[Reply(status=429)] * 5)
    for _ in range(5):
        think(workspace, server, limit=1)
        assert open_job(workspace, entity)["waiting_for"] == "model_unavailable"
    server.chat = restate
    think(workspace, server)
    assert claims(workspace, entity) == sorted(f"noted: {text}" for text in texts)
    assert [len(rows(request)) for request in server.chat_requests] == [50] * 10


@pytest.mark.parametrize(("header", "waits"), [("600", True), ("soon", False)])
def test_a_rate_limit_that_names_a_wait_is_given_it(workspace, server, entity, header, waits):
    write(workspace, entity, "a")
    server.script(Reply(status=429, headers={"Retry-After": header}))
    think(workspace, server, limit=1)
    job = open_job(workspace, entity)
    assert job["waiting_for"] == "model_unavailable"
    assert ((job["run_after"] - job["created_at"]).total_seconds() >= 600) == waits


def test_a_server_that_is_down_is_no_fault_of_the_inputs(workspace, server, entity):
    write(workspace, entity, "a", "b")
    with ModelServer() as stopped:
        pass
    think(workspace, stopped, limit=1)
    assert "cannot be reached" in open_job(workspace, entity)["detail"]
    server.chat = restate
    think(workspace, server)
    assert [len(rows(request)) for request in server.chat_requests] == [2]


@pytest.mark.parametrize("settings", [{"model": None}, {"llm_fake": True}, {"model": "misspelt"}])
def test_work_waits_until_there_is_a_model(workspace, server, entity, settings):
    write(workspace, entity, "a")
    think(workspace, server, **settings)
    assert (open_job(workspace, entity)["waiting_for"], runs(workspace, entity)) == ("no_model", [])
    server.chat = restate
    think(workspace, server)
    assert (claims(workspace, entity), len(server.chat_requests)) == (["noted: a"], 1)


def test_the_budget_pauses_work_until_it_is_raised(publish, server):
    workspace = publish(CATALOG)
    assert workspace.client.call("budget")["daily_tokens"] == 2_000_000
    workspace.sql("select set_daily_budget(5000)")
    for number in range(20):
        write(workspace, f"user{number}", *(f"note {n}" for n in range(25)))
    server.chat = restate
    think(workspace, server)

    (budget,) = workspace.sql("select * from budget")
    assert budget["paused"]
    assert budget["spent_today"] == workspace.value("select sum(prompt_tokens + completion_tokens) from runs")
    assert len(server.chat_requests) < 12
    assert "daily budget of 5000" in str(workspace.client.status())
    assert workspace.cli("budget", 100_000).stdout.splitlines()[0].endswith("with a limit of 100,000")
    think(workspace, server)
    assert (workspace.value("select count(*) from claims"), len(server.chat_requests)) == (500, 20)


def test_a_call_in_flight_writes_nothing_of_an_erased_record(workspace, server, entity):
    secret, _ = write(workspace, entity, "zq5521", "a")
    gate = threading.Event()
    server.chat = lambda request: Reply(restate(request), gate=gate)
    with ThreadPoolExecutor(1) as thread:
        worker = thread.submit(think, workspace, server)
        wait_until(lambda: server.chat_requests)
        workspace.client.erase(record_ids=[secret])
        left = workspace.value("select count(*) from _run_states")
        gate.set()
        worker.result()
    assert (left, claims(workspace, entity)) == (0, ["noted: a"])
    assert [run["error_kind"] for run in runs(workspace, entity)] == ["erased", None]


def test_a_killed_workers_job_is_finished_once_by_another(workspace, server, entity):
    write(workspace, entity, "a")
    server.script(Reply({"records": []}, gate=threading.Event()))
    server.chat = restate
    program = (
        "import asyncio, sys; from memseek.settings import Settings; from memseek.worker import loop, runs;"
        "asyncio.run(loop.run_worker(sys.argv[1], workspace=sys.argv[2], handlers=runs.run_handlers(Settings())))"
    )
    settings = {"MODEL": "openai/scripted", "MODEL_API_BASE": server.url, "WORKER_LEASE_SECONDS": "2"}
    environment = os.environ | {f"MEMSEEK_{name}": value for name, value in settings.items()}
    with subprocess.Popen(
        [sys.executable, "-c", program, workspace.url, workspace.name], env=environment
    ) as doomed:
        try:
            wait_until(lambda: server.chat_requests)
        finally:
            doomed.kill()
    (held,) = workspace.sql(
        "select j.id, j.token, r.id as run from _jobs j join _runs r on r.job_id = j.id"
        " where j.entity = %s and r.status = 'running'",
        entity,
    )
    think(workspace, server)

    late = {"output": {"records": [{"text": "late", "citations": ["r1"]}]}}
    with pytest.raises(psycopg.Error, match="taken over"):
        workspace.sql("select _continue_run(%s, %s, %s, 0, %s)", *held.values(), late)
    assert claims(workspace, entity) == ["noted: a"]
    assert [run["error_kind"] for run in runs(workspace, entity)][-2:] == ["interrupted", None]


def test_a_record_that_commits_late_is_not_skipped(workspace, server, entity):
    server.chat = restate
    with workspace.connect() as slow, slow.transaction():
        write(workspace, entity, "first")
        slow.execute("insert into notes (entity, text) values (%s, 'slow')", [entity])
        write(workspace, entity, "fast")
        think(workspace, server)
        assert claims(workspace, entity) == ["noted: fast", "noted: first"]
    think(workspace, server)
    assert "noted: slow" in claims(workspace, entity)


def test_targets_are_tried_in_order(publish, server, monkeypatch):
    monkeypatch.setenv("SECOND_KEY", "second-key")
    workspace = publish(f"""{CATALOG}
models:
  providers:
    keyless: {{base_url: "{server.url}", api_key_env: NO_SUCH_KEY}}
    first: {{base_url: "{server.url}"}}
    second: {{base_url: "{server.url}", api_key_env: SECOND_KEY,
             json_capability: json_object, token_limit_field: max_tokens}}
  aliases:
    default: {{targets: ["keyless:a", "first:b", "second:c"], params: {{temperature: 0, max_output_tokens: 77}}}}
""")
    write(workspace, "ana", "a")
    server.chat = lambda request: Reply(status=503) if request.model == "b" else restate(request)
    think(workspace, server, model=None)

    first, second = server.chat_requests
    assert (first.body["max_completion_tokens"], second.body["max_tokens"], second.body["temperature"]) == (
        77,
        77,
        0,
    )
    assert second.body["response_format"] == {"type": "json_object"}
    assert second.headers["authorization"] == "Bearer second-key"
    assert [run["model"] for run in runs(workspace, "ana")] == ["openai/c"]


def test_a_call_that_outlasts_the_run_is_given_up_and_made_again(publish, server):
    workspace = publish(CATALOG + "    limits: {max_wall_s: 2}\n")
    server.chat = restate
    write(workspace, "ana", "a")
    server.script(Reply({"records": []}, gate=threading.Event()))
    think(workspace, server)
    assert claims(workspace, "ana") == ["noted: a"]
    assert "max_wall_s" in workspace.value("select min(error) from runs")
