import os
import subprocess
import sys
from pathlib import Path

import pytest

from memseek import Memory as Engram
from tests.support.chat import statement
from tests.support.databases import database_on

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def url(database_url):
    with database_on(database_url) as url:
        yield url


def start(url, name, **env):
    settings = {"MEMSEEK_DATABASE_URL": url, "MEMSEEK_VOCABULARY_SIZE": "0", "GEMINI_API_KEY": "", **env}
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    return subprocess.Popen(
        [sys.executable, "-u", EXAMPLES / name], env=os.environ | settings, text=True, **pipes
    )


def output(process, typed=""):
    printed, _ = process.communicate(typed, timeout=120)
    assert process.returncode == 0
    return printed


def test_two_examples_share_their_first_use_of_a_database(url):
    tour, document = map(output, [start(url, "basic_usage.py"), start(url, "long_input_usage.py")])
    for words in (
        "Current: The launch budget is $7k",
        "[led_to, depth 2]",
        "Pending: Add an alert",
        "Purged: 9",
    ):
        assert words in tour
    assert "72 hours" in document and "Not in the passages: arbitration" in document


def test_the_chatbot(url, server):
    server.script("Noted.", "Bees.")
    chatbot = start(url, "chatbot.py", MEMSEEK_MODEL="openai/scripted", MEMSEEK_MODEL_API_BASE=server.url)
    chatbot.stdout.readline()

    def ask(line):
        chatbot.stdin.write(f"{line}\n/forget end\n")
        chatbot.stdin.flush()
        return "".join(iter(chatbot.stdout.__next__, "error: there is no memory 'end'\n"))

    with chatbot:
        assert [ask("I keep bees"), ask("What do I keep?")] == ["Noted.\n", "Bees.\n"]
        assert "User: I keep bees" in server.chat_requests[1].prompt
        first = ask("/remember The budget is 5k").split()[0]
        second = ask(f"/revise {first} The budget is 7k").split()[0]
        for command in (
            f"/lineage {first}",
            f"/history {first}",
            "/history",
            "/history 2",
            "/evidence budget",
        ):
            assert {first, second} <= set(ask(command).split())
        server.script({"citations": []}, {"answer": "It was 5k.", "citations": ["r1"], "gaps": []})
        for command in ("/history active", "/memories", "/search budget"):
            assert {first, second} & set(ask(command).split()) == {second}
        assert ask("/recall What was the budget before?") == "It was 5k.\n"
        assert ask(f"/forget {second}") == "Forgotten.\n"
        assert ask("/remember").startswith("error:") and "/revise" in ask("/what")
        assert ask("/clear") == "Memories erased: 5\n"
        assert output(chatbot) == ""


async def test_a_program_written_for_engram(url, server, monkeypatch):
    async def handle_message(task_id, message):
        async with Engram(memory_policy="default") as engram:
            context = await engram.build_context(task_id, query=message)
            await engram.record_turn(task_id, message, "Noted")
            await engram.process_memory_jobs(limit=10)
            return context.text

    for name, value in {
        "ENGRAM_DATABASE_URL": url,
        "ENGRAM_LLM_PROVIDER": "openai",
        "ENGRAM_LLM_MODEL": "scripted",
        "ENGRAM_OPENAI_API_KEY": "made-up",
        "OPENAI_API_KEY": "",
        "MEMSEEK_MODEL_API_BASE": server.url,
        "MEMSEEK_VOCABULARY_SIZE": "0",
    }.items():
        monkeypatch.setenv(name, value)
    server.script({"records": [statement("Ana keeps bees", "r1")]}, {"records": []})
    async with Engram() as engram:
        task = await engram.start_task("Chat", "assistant", user_id="ana")
    await handle_message(task.task_run_id, "I keep bees")
    assert "Ana keeps bees" in await handle_message(task.task_run_id, "What about my bees?")
    assert server.chat_requests[0].headers["authorization"] == "Bearer made-up"
