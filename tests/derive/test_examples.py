"""The two showcase scripts, as their docstrings say to run them: first with no model, then with one."""

import os
import pty
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from memseek.catalog import read_files
from memseek.database.install import install_shared
from tests.context.parrot import parrot
from tests.support.databases import throwaway_database

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def run_example():
    with throwaway_database() as url:
        install_shared(url)

        def run(script, stdin=subprocess.DEVNULL, **settings):
            settings |= {"MEMSEEK_DATABASE_URL": url, "MEMSEEK_VOCABULARY_SIZE": "0"}
            command = [sys.executable, EXAMPLES / script]
            done = subprocess.run(
                command, env=os.environ | settings, stdin=stdin, capture_output=True, text=True
            )
            assert done.returncode == 0, done.stderr
            return done.stdout

        yield run


def test_with_no_model_both_show_what_needs_none(run_example):
    keyboard, terminal = pty.openpty()
    os.write(
        keyboard, b"help\ngraph people/noor\nsearch\nfly\nanswer Who invested in Acme?\nremember Hi\nquit\n"
    )
    with ThreadPoolExecutor() as pool:
        memory = pool.submit(run_example, "agent_memory.py")
        shown = run_example("gbrain_showcase.py", stdin=terminal)
    assert "user | And never deploy billing" in memory.result()
    os.close(keyboard)
    os.close(terminal)
    for expected in (
        *("people/noor ─invested_in→ companies/acme", "notes/sourdough", "Acme has 40 paying stores"),
        *("search <query>", "no command 'fly'", "No answer was written"),
    ):
        assert expected in shown


def test_with_a_model_every_layer_fills(run_example, server):
    server.chat = parrot
    model = {"MEMSEEK_MODEL": "openai/scripted", "MEMSEEK_MODEL_API_BASE": server.url}
    with ThreadPoolExecutor() as pool:
        memory, brain = pool.map(
            lambda name: run_example(name, **model), ["agent_memory.py", "gbrain_showcase.py"]
        )
    assert "(none)" not in memory + brain
    tree = memory.partition("opened down to what was said:\n")[2]
    assert list(dict.fromkeys(line.split(":")[0].strip() for line in tree.splitlines())) == [
        "persona",
        "scenes",
        "memories",
        "messages",
    ]
    assert "Saved as" in brain


@pytest.mark.parametrize("name", ["agent_memory", "gbrain"])
def test_the_examples_folder_has_the_bundled_catalogs(name):
    assert read_files(EXAMPLES / f"{name}_catalog") == read_files(name)
