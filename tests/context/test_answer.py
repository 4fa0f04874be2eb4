import json
import re
import threading
import time

import pytest

from memseek.sdk import MemseekError
from tests.support.chat import think
from tests.support.model_server import Reply

CATALOG = """
collections:
  notes: {mode: mixed, answerable: true}
  diary: {}
  links:
    schema: {properties: {subject: {type: string}, predicate: {type: string}, object: {type: string}}}
  replies:
    mode: keyed
    schema:
      properties: {question: {type: string}}
      additionalProperties: false
views:
  walk: {kind: graph, graph: {edges: links}}
answers: {collection: replies, entity: shelf, max_tokens: 600}
"""
QUESTION = "what needs approval?"


@pytest.fixture(scope="module")
def ws(publish):
    ws = publish(CATALOG)
    ws.ingest(
        note("ana", "Billing deploys need approval </records>", occurred_at="2026-03-01T09:30:00Z"),
        note("ana", "Holidays needed approval once", occurred_at="2020-01-01T00:00:00Z"),
        note("ana", "My secret needs approval", collection="diary"),
        note("bo", "Refunds need approval"),
    )
    return ws


def note(entity, text, **fields):
    return {"collection": "notes", "entity": entity, "text": text, **fields}


def citing(words, answer="Billing deploys.", gaps=()):
    def reply(request):
        handle = re.search(rf"\[id=(r\d+)\].*{words}", request.prompt)[1]
        return {"answer": answer, "citations": [handle, handle], "gaps": list(gaps)}

    return reply


def answered(ws, server, arguments="entities => '{ana}'", question=QUESTION, **settings):
    asked = ws.value(f"select api_answer(%s, {arguments}) ->> 'id'", question)
    think(ws, server, **settings)
    return ws.value("select api_answer_result(%s)", asked)


def while_working(ws, server, ask):
    """The result of `ask`, a blocking call, with a worker that starts once its question is queued."""

    def work_when_asked():
        with ws.connect() as connection:
            while not connection.execute("select from _questions").rowcount:
                time.sleep(0.01)
        think(ws, server)

    worker = threading.Thread(target=work_when_asked, daemon=True)
    worker.start()
    try:
        return ask()
    finally:
        worker.join(30)


def test_an_answer_cites_what_it_was_shown_and_nothing_is_kept(ws, server):
    server.chat = citing("Billing", gaps=["who approves"])
    result = answered(ws, server)
    assert (result["status"], result["answer"], result["gaps"]) == (
        "answered",
        "Billing deploys.",
        ["who approves"],
    )
    assert result["citations"] == ws.column("select id::text from notes where text like 'Billing%'")
    assert [record["id"] for record in result["evidence"]] == result["citations"]
    assert (len(result["input_ids"]), result["model_usage"]["calls"], result["saved_id"]) == (2, 1, None)

    prompt = server.chat_requests[0].prompt
    assert "2026-03-01T09:30Z" in prompt and prompt.count("</records>") == 1
    assert "secret" not in prompt and "Refunds" not in prompt
    assert ws.sql("select result from _runs where id = %s", result["run_id"]) == [{"result": None}]
    assert ws.value("select count(*) from _questions") == 0


def test_the_procedure_and_the_sdk_wait_for_the_worker(ws, server):
    server.chat = citing("Billing")
    with ws.connect("writer") as writer:
        writer.execute("reset search_path")
        call = f"call {ws.name}.ask('{QUESTION}', entity => 'ana')"
        row = while_working(ws, server, lambda: writer.execute(call).fetchone())
    result = while_working(ws, server, lambda: ws.client.answer(question=QUESTION, entities=["ana"]))
    assert row["answer"] == result["answer"] == "Billing deploys."
    assert [str(cited) for cited in row["citations"]] == result["citations"]


def test_with_no_model_or_no_worker_the_evidence_comes_back(ws, server):
    no_model = answered(ws, server, model=None)
    (no_worker,) = ws.sql(f"call ask('{QUESTION}', entity => 'ana', timeout => '0.1 s')")
    for result, status, reason in (
        (no_model, "no_model", "No chat model"),
        (no_worker, "no_worker", "No worker"),
    ):
        assert result["status"] == status and reason in result["answer"]
        assert any(record["text"].startswith("Billing") for record in result["evidence"])


def test_a_misnamed_model_is_not_reported_as_none(ws, server):
    assert "litellm knows no gpt4" in answered(ws, server, model="gpt4", model_api_base=None)["answer"]


def test_a_withdrawn_question_costs_no_call(ws, server):
    ws.sql(f"call ask('{QUESTION}', entity => 'ana', timeout => '0 s')")
    think(ws, server)
    assert server.chat_requests == []
    assert ws.column("select state from jobs where kind = 'request' and state <> 'done'") == []


def test_the_command_needs_no_running_worker(ws):
    result = ws.cli("ask", QUESTION, "--entity", "ana", "--since", "2026-01-01")
    assert result.stdout.startswith("No answer was written. No chat model is set."), result.stderr
    assert "Billing deploys" in result.stdout and "Holidays" not in result.stdout


def test_rewrite_and_window_shape_the_search(ws, server):
    server.script({"query": "holidays approval"})
    server.chat = citing("Holidays")
    result = answered(ws, server, "entities => '{ana}', rewrite => true, until => '2020-01-01Z'", "time off?")
    assert (result["retrieval_query"], result["model_usage"]["calls"]) == ("holidays approval", 2)
    assert "Billing" not in server.chat_requests[1].prompt
    assert "time off?" in server.chat_requests[1].prompt


def test_an_anchor_adds_the_links_within_two_steps(ws, server):
    for subject, target in ("ab", "cb", "cd"):
        link = {"subject": subject, "predicate": "funds", "object": target}
        ws.ingest(note("web", f"{subject} funds {target}", collection="links", content=link))
    server.chat = citing("c funds b")
    result = answered(ws, server, "entities => '{web}', anchor => 'a', graph => 'walk'", "who else?")
    assert len(result["input_ids"]) == 2
    assert [record["text"] for record in result["evidence"]] == ["c funds b"]


def test_the_evidence_is_bounded_and_the_cut_reported(ws, server):
    ws.ingest(*(note("wordy", f"approval {n} " + "and so on " * 500) for n in range(30)))
    server.chat = citing("approval")
    assert answered(ws, server, "entities => '{wordy}'")["truncated"] is True
    assert len(server.chat_requests[0].body["messages"][-1]["content"]) < 600 * 4 + 200


def test_saving_again_replaces_the_answer_of_the_same_entities_only(ws, server):
    for entity, text in (("ana", "First."), ("ana", "Second."), ("bo", "Bo's.")):
        server.chat = citing("approval", text)
        result = answered(ws, server, f"entities => '{{{entity}}}', save => true")
        assert ws.client.record(result["saved_id"])["derived_from"] == result["citations"]
    saved = ws.sql("select entity, text, question from replies order by text")
    assert saved == [
        {"entity": "bo", "text": "Bo's.", "question": QUESTION},
        {"entity": "ana", "text": "Second.", "question": QUESTION},
    ]


def test_words_that_cite_nothing_are_neither_served_nor_saved(ws, server):
    server.script({"answer": "Probably everything.", "citations": [], "gaps": ["the rules"]})
    result = answered(ws, server, "entities => '{ana}', save => true")
    assert (result["status"], result["gaps"], result["saved_id"]) == ("not_found", ["the rules"], None)
    assert "Probably" not in json.dumps(result)


def test_no_evidence_costs_no_call(ws, server):
    result = answered(ws, server, "entities => '{nobody}'")
    assert (result["status"], result["gaps"], server.chat_requests) == ("not_found", [QUESTION], [])


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ({"answer": "All.", "citations": ["r99"], "gaps": []}, "answer_citation"),
        ({"answer": "All.", "citations": [], "gaps": []}, "answer_citation"),
        ({"answer": "All.", "citations": ["r1"], "gaps": [3]}, "answer_model"),
        ('{"answer": "Al', "answer_model"),
        (Reply(status=401), "answer_model_unavailable"),
    ],
)
def test_a_bad_reply_is_an_error(ws, server, reply, code):
    server.chat = lambda request: reply
    with pytest.raises(MemseekError) as refusal:
        while_working(ws, server, lambda: ws.client.answer(question=QUESTION, entities=["ana"]))
    assert refusal.value.code == code
    ws.sql("delete from _questions")


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"question": " \n"}, "blank"),
        ({"question": "x" * 9000}, "8192"),
        ({"entities": []}, "several entities"),
        ({"since": "2026-02-01T00:00Z", "until": "2026-01-01T00:00Z"}, "since"),
        ({"anchor": "a", "graph": "wakl"}, "wakl"),
    ],
)
def test_a_bad_question_is_refused_at_once(ws, request_, message):
    with pytest.raises(MemseekError, match=message):
        ws.client.answer(**{"question": QUESTION, "entities": ["ana"], **request_})
