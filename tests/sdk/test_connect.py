"""connect() and client.entity(), as a first program uses them."""

import subprocess
import sys
from contextlib import closing

import pytest

import memseek
from memseek import MemseekError
from memseek.server.keys import create_key
from tests.support.chat import rows, said, statement
from tests.support.databases import Workspace, database_on
from tests.support.model_server import Reply
from tests.support.server import running_server
from tests.support.worker import wait_until


@pytest.fixture(scope="module")
def url(database_url):
    with database_on(database_url) as url:
        yield url


@pytest.fixture(autouse=True)
def environment(url, monkeypatch):
    monkeypatch.setenv("MEMSEEK_DATABASE_URL", url)
    monkeypatch.setenv("MEMSEEK_VOCABULARY_SIZE", "0")


@pytest.fixture
def model(server, monkeypatch):
    monkeypatch.setenv("MEMSEEK_MODEL", "openai/scripted")
    monkeypatch.setenv("MEMSEEK_MODEL_API_BASE", server.url)
    return server


def distil(request):
    if "<new_messages" not in request.prompt:
        return {"records": []}
    new = rows(request, "new_messages").items()
    return {"records": [statement(f"Says: {said(row)}", id_, kind="preference") for id_, row in new]}


def test_an_empty_database_is_set_up_and_searched_by_meaning_with_no_other_process(entity):
    with memseek.connect() as client:
        ana = client.entity(entity)
        assert (ana.context("anything"), ana.search("anything"), ana.erase()) == ("", [], 0)
        ana.add(["My puppy is called Rex", "The invoice is overdue"], session_id="s")
        ana.add("dog", session_id="t")
        assert [hit.text for hit in ana.search("dog")][:2] == ["dog", "My puppy is called Rex"]
        assert ana.search("invoice")[0].relevance > 0.1
        brief = ana.context("the invoice " * 5000)
        assert "overdue" in brief and ana.messages("s")[1].id in brief.ids
        assert (ana.wait(), ana.memories()) == (False, [])


async def test_memories_are_distilled_corrected_and_forgotten(model, entity):
    model.chat = distil
    async with memseek.connect_async() as client:
        ana = client.entity(entity)
        await ana.add("I live in Linz")
        assert await ana.wait()
        (memory,) = await ana.memories()
        assert (memory.collection, memory.text) == ("memories", "Says: I live in Linz")
        corrected = await ana.correct(memory.id, "Lives in Graz")
        assert [hit.text for hit in await ana.search("lives")] == ["Lives in Graz"]
        await ana.forget(corrected.id)
        assert await ana.memories() == []
        assert await ana.erase(dry_run=True) == await ana.erase() > 0


def test_over_http_too_another_entitys_record_does_not_exist(url, entity):
    memseek.connect(worker=False).close()
    with running_server(url) as address, memseek.connect(address, create_key(url, "main")) as client:
        ana, bo = client.entity(entity), client.entity(f"{entity}-bo")
        (his,) = bo.add("I row on Sundays", session_id="s")
        client.configure_entity(ana.name, reads=[bo.name])
        for attempt in (lambda: ana.correct(his.id, "I do not"), lambda: ana.forget(his.id, as_agent=True)):
            with pytest.raises(MemseekError, match="there is no record"):
                attempt()
        assert (ana.messages("s"), bo.messages("s")) == ([], [his])
        with pytest.raises(MemseekError, match="entity: must be a string"):
            client.entity(None)


def test_a_script_that_closes_nothing_ends_quietly_and_loses_nothing(url, entity):
    script = f"import memseek; memseek.connect().entity({entity!r}).add('I keep bees')"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    with memseek.connect() as client:
        assert [hit.text for hit in client.entity(entity).search("bees")] == ["I keep bees"]


def test_closing_hands_back_a_job_that_waits_for_a_model(url, model, entity):
    model.chat = lambda request: Reply("late", delay=300)
    with memseek.connect() as client:
        client.entity(entity).add("I keep wasps")
        wait_until(lambda: any("wasps" in request.prompt for request in model.chat_requests))
    with closing(Workspace(url, "main")) as ws:
        assert ws.column("select state from jobs where entity = %s and kind = 'derive'", entity) == [
            "enqueued"
        ]


def test_a_search_waits_for_vectors_that_an_erasure_has_put_off_briefly(publish, entity):
    ws = publish("agent_memory")
    ws.client.entity(entity).add("I keep bees")
    ws.sql("select _gather_jobs()")
    put_off = "update _jobs set waiting_for = %s, not_before = now() + %s::interval"

    def is_awaited(reason, delay):
        ws.sql(put_off, reason, delay)
        return ws.value("select _awaiting_vectors(array[%s], null, null)", entity) is not None

    assert is_awaited("erasure", "1 second")
    assert not is_awaited("erasure", "1 minute")
    assert not is_awaited("embedding_unavailable", "1 second")
