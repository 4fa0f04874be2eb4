"""The frameworks' examples, and those of their guide, run as they stand."""

import json
import random
import re
import runpy
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

import memseek
from tests.support.model_server import Reply

EXAMPLES = Path(__file__).parents[2] / "examples"


def as_any_api(request):
    """Searches the notes if it can, and otherwise replies with all that it was sent."""
    heard = json.dumps(request.body.get("input") or request.body["messages"])
    if not request.path.endswith("/responses"):
        return heard
    text = {"type": "output_text", "text": heard, "annotations": []}
    item = {"type": "message", "role": "assistant", "content": [text]}
    if "search_memory" in str(request.body.get("tools")) and "function_call_output" not in heard:
        item = {
            "type": "function_call",
            "call_id": "c",
            "name": "search_memory",
            "arguments": '{"query": "Acme"}',
        }
    output = [{"id": f"i{random.getrandbits(48)}", "status": "completed", **item}]
    fixed = {
        "id": "r",
        "object": "response",
        "created_at": 0,
        "model": "scripted",
        "status": "completed",
        "tools": [],
    }
    return Reply(body={**fixed, "output": output})


@pytest.fixture
def as_a_user(ws, server, monkeypatch):
    """Programs run as they stand, but in this module's workspace and with no worker."""
    server.chat = as_any_api
    for name, value in {
        "OPENAI_BASE_URL": server.url,
        "OPENAI_API_KEY": "none",
        "MEMSEEK_DATABASE_URL": ws.url,
    }.items():
        monkeypatch.setenv(name, value)
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setattr("sys.argv", ["example"])
    connect = memseek.connect
    with ExitStack() as clients:
        monkeypatch.setattr(
            memseek,
            "connect",
            lambda **given: clients.enter_context(
                connect(**given if "catalog" in given else {"workspace": ws.name}, worker=False)
            ),
            raising=False,
        )
        yield


@pytest.mark.parametrize(
    ("example", "last_words"),
    [
        ("langchain_agent", "allergic to peanuts"),
        ("langgraph_store", "allergic to peanuts"),
        ("openai_agents_session", "allergic to peanuts"),
        ("pydantic_ai_agent", "allergic to peanuts"),
        ("pydantic_ai_mcp_showcase", "Acme sells sensors"),
    ],
)
def test_an_example_runs(as_a_user, capfd, example, last_words):
    with ThreadPoolExecutor(1) as thread:
        thread.submit(runpy.run_path, str(EXAMPLES / f"{example}.py")).result()
    assert last_words in capfd.readouterr().out.strip().splitlines()[-1]


def test_the_manuals_examples_run(as_a_user, ws):
    page = (EXAMPLES.parent / "docs/guides/frameworks.md").read_text()
    with ThreadPoolExecutor(1) as thread:
        for code in re.findall(r"```python\n(.*?)```", page, re.S):
            thread.submit(exec, code.replace('"ana"', '"reader"'), {}).result()
    assert ws.value("select count(*) from messages where entity = 'reader' and text = 'I keep bees'") >= 2
