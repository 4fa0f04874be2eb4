"""What providers are sent, and what is made of their answers. Error bodies have the shape that each provider's have."""

import json
import warnings
from datetime import date, timedelta

import pytest

from memseek.settings import DEFAULT_OPENAI_MODEL
from memseek.worker.litellm_loader import load_litellm
from memseek.worker.schemas import portable
from tests.support.chat import restate, rows, think
from tests.support.model_server import Reply

CATALOG = """
collections:
  notes: {mode: event}
  claims:
    mode: event
    schema: {type: object, properties: {number: {type: integer}}}
derivations:
  - name: claim
    trigger: {write: {collections: [notes]}}
    sources:
      new: {collections: [notes], max_records: 60}
    tasks:
      - id: found
        use: llm
        with:
          prompt: "{{new.rendered}}"
          max_output_tokens: 1000
          params: {temperature: 0}
          output_schema:
            type: object
            required: [records]
            properties:
              records:
                type: array
                maxItems: 60
                items:
                  type: object
                  required: [citations, text]
                  properties:
                    supersedes: {type: array, items: {type: string}}
                    citations: {type: array, minItems: 1, items: {type: string}}
                    text: {type: string, maxLength: 1000}
                    content: {type: object}
    emit: {collection: claims, max_records: 60}
"""
DRAFT = '{"text": "noted: a", "citations": ["r1"]'
ANSWER = f'{{"records": [{DRAFT}}}]}}'


@pytest.fixture(scope="module")
def workspace(publish):
    return publish(CATALOG)


@pytest.fixture(autouse=True)
def keys(monkeypatch, server):
    for provider in ("ANTHROPIC", "GEMINI"):
        monkeypatch.setenv(f"{provider}_API_KEY", "made-up-key")
    # litellm asks this address about a model, whichever one the call names.
    monkeypatch.setenv("OLLAMA_API_BASE", server.url.removesuffix("/v1"))


def write(workspace, entity, *texts):
    workspace.ingest(*({"collection": "notes", "entity": entity, "text": text} for text in texts))


def claims(workspace, entity):
    return workspace.column("select text from claims where entity = %s", entity)


def open_job(workspace, entity):
    (job,) = workspace.sql(
        "select * from jobs where entity = %s and kind = 'derive' and state <> 'done'", entity
    )
    return job


def batch_sizes(server):
    return [size for request in server.chat_requests if (size := len(rows(request)))]


def anthropic_error(status, kind, message):
    return Reply(status=status, body={"type": "error", "error": {"type": kind, "message": message}})


async def test_the_default_model_has_three_months_left():
    known = (await load_litellm()).model_cost[DEFAULT_OPENAI_MODEL.removeprefix("openai/")]
    ends = date.fromisoformat(known.get("deprecation_date", "9999-01-01"))
    assert ends > date.today() + timedelta(days=90), f"move to {known.get('successor_model')}"


def test_the_default_model_gets_room_to_reason_and_no_temperature(workspace, server, entity):
    write(workspace, entity, "a")
    server.chat = restate
    think(workspace, server, model=DEFAULT_OPENAI_MODEL)
    (request,) = server.chat_requests
    assert (request.body["max_completion_tokens"], request.body["reasoning_effort"]) == (17_000, "low")
    assert not {"max_tokens", "temperature"} & request.body.keys()


def test_an_unknown_model_that_reasons_past_the_limit_is_asked_without_one(workspace, server, entity):
    write(workspace, entity, "a")
    server.script(Reply("", finish_reason="length", message={"reasoning_content": "Let me see"}), ANSWER)
    think(workspace, server, model="openai/ponderer")
    assert [request.body.get("max_tokens") for request in server.chat_requests] == [1000, None]
    assert claims(workspace, entity) == ["noted: a"]


def test_the_schema_is_in_the_catalogs_order_and_its_large_bounds_only_in_the_prompt(
    workspace, server, entity
):
    write(workspace, entity, "a", "b")
    server.script({"records": [{"text": "x" * 1001, "citations": ["r1"]}]}, ANSWER)
    think(workspace, server)
    first, correction = server.chat_requests
    enforced = first.body["response_format"]["json_schema"]["schema"]["properties"]["records"]
    shown = json.JSONDecoder().raw_decode(first.prompt.partition("JSON Schema: ")[2])[0]["properties"][
        "records"
    ]
    assert list(shown["items"]["properties"]) == ["supersedes", "citations", "text", "content"]
    # Nothing was shown that could be superseded.
    assert list(enforced["items"]["properties"]) == ["citations", "text", "content"]
    assert (shown["maxItems"], shown["items"]["properties"]["text"]["maxLength"]) == (60, 1000)
    assert ("maxItems" in enforced, enforced["items"]["properties"]["text"]) == (False, {"type": "string"})
    assert enforced["items"]["properties"]["citations"]["maxItems"] == 2
    assert "1000" in correction.body["messages"][-1]["content"]


def test_a_property_named_like_a_keyword_stays_and_no_bounded_list_holds_another():
    inner = {"type": "array", "maxItems": 3, "default": {"maxLength": 1}}
    schema = {"type": "array", "maxItems": 5, "items": {"properties": {"pattern": inner}}}
    assert portable(schema)["items"] == {
        "properties": {"pattern": {"type": "array", "default": {"maxLength": 1}}}
    }


def test_gemini_is_sent_no_bounds(workspace, server, entity):
    write(workspace, entity, "a")
    candidate = {"content": {"role": "model", "parts": [{"text": ANSWER}]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 9, "candidatesTokenCount": 9, "totalTokenCount": 18}
    server.script(Reply(body={"candidates": [candidate], "usageMetadata": usage}))
    think(workspace, server, model="gemini/gemini-3.1-flash-lite")
    sent = json.dumps(server.chat_requests[0].body["generationConfig"])
    assert ("citations" in sent, "maxItems" in sent, "maxLength" in sent) == (True, False, False)
    assert claims(workspace, entity) == ["noted: a"]


def test_ollama_is_asked_for_the_context_that_the_prompt_needs(workspace, server, entity):
    reply = {"message": {"role": "assistant", "content": ANSWER}, "prompt_eval_count": 6000, "eval_count": 9}
    server.chat = lambda request: Reply(body=reply)
    for text in ("word " * 6000, "short"):
        write(workspace, entity, text)
        think(workspace, server, model="ollama/llama3.1", model_api_base=server.url.removesuffix("/v1"))
    long, short = (request.body for request in server.chat_requests if request.path == "/api/chat")
    assert long["options"]["num_ctx"] == short["options"]["num_ctx"] == 16_384
    assert (long["truncate"], long["shift"], long["format"]["required"]) == (False, False, ["records"])


def test_a_batch_that_a_server_cut_is_made_to_fit(workspace, server, entity):
    write(workspace, entity, *(f"{number} " + "word " * 1200 for number in range(4)))
    server.chat = lambda request: Reply(
        {"records": [{"text": f"read {len(rows(request))}", "citations": ["r1"]}]},
        usage=(min(len(request.prompt) // 4, 4096), 9),
    )
    think(workspace, server)
    assert claims(workspace, entity) == ["read 2", "read 2"]


@pytest.mark.parametrize(
    ("model", "reply", "reason"),
    [
        (
            "anthropic/claude-x",
            anthropic_error(400, "invalid_request_error", "Usage limit reached"),
            "Usage limit",
        ),
        ("anthropic/claude-x", anthropic_error(529, "overloaded_error", "Overloaded"), "529"),
        ("gemini/gemini-x", Reply("API key expired: made-up-key", status=400), "API key expired"),
        (
            "openai/x",
            Reply(status=429, body={"error": {"message": "", "code": "insufficient_quota"}}),
            "quota",
        ),
        ("openai/x", Reply("The model x is retired", status=404), "x is retired"),
        ("openai/x", Reply("out of memory", status=500), "out of memory"),
    ],
)
def test_a_fault_of_the_account_or_the_provider_is_waited_out(
    workspace, server, entity, model, reply, reason
):
    write(workspace, entity, *map(str, range(60)))
    server.chat = lambda request: reply
    think(workspace, server, model=model, limit=2)
    job = open_job(workspace, entity)
    assert (job["state"], job["waiting_for"]) == ("queued", "model_unavailable")
    assert reason in job["detail"]
    assert "made-up-key" not in job["detail"]
    assert len(server.chat_requests) <= 4

    server.chat_requests.clear()
    server.chat = restate
    think(workspace, server)
    assert (len(claims(workspace, entity)), batch_sizes(server)) == (60, [60])


def test_a_reason_that_quotes_the_prompt_stays_out_of_the_job(workspace, server, entity):
    write(workspace, entity, "zq5521")
    server.chat = lambda request: Reply(f"cannot take {request.prompt[-50:]}", status=400)
    think(workspace, server, limit=1)
    assert "cannot take" in open_job(workspace, entity)["detail"]
    assert "zq5521" not in str(open_job(workspace, entity))


def test_a_request_too_large_for_the_rate_limit_is_halved(workspace, server, entity):
    write(workspace, entity, *"abcd")
    too_large = Reply(
        "Request too large for x on tokens per min (TPM): Limit 30000, Requested 30601.", status=429
    )
    server.chat = lambda request: too_large if len(rows(request)) > 2 else restate(request)
    think(workspace, server)
    assert (len(claims(workspace, entity)), batch_sizes(server)) == (4, [4, 2, 2])


@pytest.mark.parametrize(
    ("refusal", "reason"),
    [
        (
            Reply("", message={"content": None, "refusal": "I will not discuss that"}),
            "I will not discuss that",
        ),
        (Reply("", finish_reason="content_filter"), "content filter"),
        (Reply("Your input was flagged", status=403), "flagged"),
    ],
)
def test_a_refusal_keeps_its_reason(workspace, server, entity, refusal, reason):
    write(workspace, entity, "a", "poison")
    server.chat = lambda request: refusal if "poison" in request.prompt else restate(request)
    think(workspace, server)
    assert claims(workspace, entity) == ["noted: a"]
    assert open_job(workspace, entity)["last_error_kind"] == "model_refused"
    assert reason in workspace.value(
        "select error from runs where entity = %s order by seq desc limit 1", entity
    )


@pytest.mark.parametrize(
    "reply",
    [
        f'<thought>Perhaps {{"records": []}}</thought>{ANSWER}',
        f"[{DRAFT}}}]",
        f'{{"records": [{DRAFT},}},]}}',
        f'{{"records": [{DRAFT}, "supersedes": null, "content": null}}]}}',
        Reply(
            "",
            finish_reason="tool_calls",
            message={
                "tool_calls": [
                    {"id": "1", "type": "function", "function": {"name": "reply", "arguments": ANSWER}}
                ]
            },
        ),
    ],
)
def test_an_untidy_reply_needs_no_second_call(workspace, server, entity, reply):
    write(workspace, entity, "a")
    server.script(reply)
    think(workspace, server)
    assert (claims(workspace, entity), len(server.chat_requests)) == (["noted: a"], 1)


def test_an_integer_of_any_size_is_kept(workspace, server, entity):
    write(workspace, entity, "a")
    server.script(f'{{"records": [{DRAFT}, "content": {{"serial": 98765432109876543210}}}}]}}')
    think(workspace, server)
    stored = "select content ->> 'serial' from claims where entity = %s"
    assert workspace.value(stored, entity) == "98765432109876543210"


def test_an_integer_too_large_for_its_column_earns_a_correction(workspace, server, entity):
    write(workspace, entity, "a")
    server.script(f'{{"records": [{DRAFT}, "content": {{"number": 98765432109876543210}}}}]}}', ANSWER)
    think(workspace, server)
    assert workspace.sql("select text, number from claims where entity = %s", entity) == [
        {"text": "noted: a", "number": None}
    ]


def test_a_reply_that_the_database_cannot_store_holds_up_no_other_input(publish, server):
    workspace = publish(CATALOG)
    workspace.sql("alter table _records add check (text <> 'noted: poison')")
    write(workspace, "ana", "poison", "a")
    server.chat = restate
    think(workspace, server)
    assert claims(workspace, "ana") == ["noted: a"]


def test_anthropic_is_sent_the_schema_and_understood(workspace, server, entity):
    write(workspace, entity, "a")
    message = {"id": "m", "type": "message", "role": "assistant", "model": "m", "stop_reason": "end_turn"}
    usage = {"input_tokens": 9, "output_tokens": 9}
    server.script(Reply(body=message | {"content": [{"type": "text", "text": ANSWER}], "usage": usage}))
    think(workspace, server, model="anthropic/claude-haiku-4-5")
    (request,) = server.chat_requests
    assert '"citations"' in json.dumps(
        [request.body.get(key) for key in ("tools", "output_config", "output_format")]
    )
    assert claims(workspace, entity) == ["noted: a"]


def test_small_bounds_and_plain_patterns_are_enforced_by_the_server():
    word = {"type": "string", "minLength": 1, "maxLength": 8, "pattern": "^[a-z]+$"}
    schema = {"type": "array", "minItems": 3, "maxItems": 5, "items": word}
    assert portable(schema) == schema
    assert [portable({"pattern": pattern}) for pattern in ("ab", r"^\d$", "^(?!x)a$")] == [{}] * 3


async def test_litellms_warning_stays_silent_when_the_filters_are_reset():
    await load_litellm()
    with warnings.catch_warnings(record=True, action="always") as shown:
        await load_litellm()
        warnings.warn("Item 'a' on TypedDict class 'B' is using the `ReadOnly` qualifier.", stacklevel=1)
    assert shown == []
