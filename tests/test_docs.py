"""Runs the examples of each page, in order, in a database of the page's own."""

import ast
import asyncio
import inspect
import re
import subprocess
from pathlib import Path

import pytest

from memseek.local.binaries import postgres_binaries
from tests.support.databases import Workspace, database_on

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"(<!-- not run -->\s*)?^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def examples(page):
    return [
        (language, code)
        for skipped, language, code in BLOCK.findall(page.read_text())
        if not skipped and (language in ("sql", "python") or code.startswith("# catalog.yaml"))
    ]


def run_sql(url, code):
    command = [postgres_binaries() / "psql", "-X", "-v", "ON_ERROR_STOP=1", url]
    result = subprocess.run(command, input=code, capture_output=True, text=True, timeout=60)
    assert result.returncode == 0, f"{result.stderr}\nin\n{code}"


def run_python(runner, code, page, names):
    result = eval(compile(code, page.name, "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
    if inspect.iscoroutine(result):
        runner.run(result)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, database_url, tmp_path, monkeypatch):
    with database_on(database_url) as url, asyncio.Runner() as runner:
        monkeypatch.setenv("MEMSEEK_DATABASE_URL", url)
        monkeypatch.setenv("MEMSEEK_VOCABULARY_SIZE", "0")
        monkeypatch.chdir(tmp_path)
        workspace, names = Workspace(url, "main"), {"__name__": "__main__"}
        if bundled := re.search(r"<!-- catalog: (\w+) -->", page.read_text()):
            workspace.publish(bundled[1])
        for language, code in examples(page):
            if language == "sql":
                run_sql(url, code)
            elif language == "python":
                run_python(runner, code, page, names)
            else:
                (tmp_path / "catalog.yaml").write_text(code)
                assert workspace.publish(code)["loaded"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text()))
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    manual = PAGES[0].read_text().partition("## Manual")[2]
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in manual] == []
