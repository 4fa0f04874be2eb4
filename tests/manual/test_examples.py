"""Follows each page from top to bottom, in an empty database and folder, and compares what it shows with what happens.

    sql        Rows are shown under their statement, as `-- → cell | cell`. A select that shows none must find some.
    python     All that a block prints is shown in it, as `# → line`.
    console    `$ memseek ...` is followed by its standard output, or by its error.
    yaml       A first line such as `# shop/views.yaml` makes it that file. `catalog.yaml` is also published.

In what is shown, `...` stands for anything and one id for any other. On the line above a block, `<!-- not run -->`
skips it, `<!-- file: PATH -->` saves it, and `<!-- scripted reply -->` makes it the chat model's next reply.
`<!-- catalog: NAME -->`, anywhere, starts the page with that bundled catalog in `main`.
"""

import ast
import asyncio
import doctest
import inspect
import io
import re
import shlex
from contextlib import ExitStack, redirect_stdout
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest
from typer.testing import CliRunner

from memseek.cli.main import app
from memseek.errors import MemseekError
from tests.support.databases import Workspace, database_on
from tests.support.manual import PAGES, blocks, name_of

SHOWN = re.compile(r"(?:--|#) → ?(.*)")
STATEMENT = re.compile(r"(.*?;)( *(?:--[^\n]*)?\n(?:-- →[^\n]*\n)*)", re.DOTALL)
COMMAND = re.compile(r"^\$ memseek (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
ID = re.compile(r"\b[0-9a-f]{8}(?:-[0-9a-f-]{27})?\b")


def run_sql(connection, code):
    for statement, comments in STATEMENT.findall(code):
        shown = "\n".join(SHOWN.findall(comments))
        try:
            result = connection.execute(statement).pgresult
        except psycopg.Error as error:
            yield statement, shown, f"ERROR: {error.diag.message_primary}"
            continue
        rows = [
            " | ".join((result.get_value(row, cell) or b"").decode() for cell in range(result.nfields))
            for row in range(result.ntuples)
        ]
        if shown or (result.nfields and not rows):
            yield statement, shown, "\n".join(rows) if rows else "(no rows)"


def run_python(runner, names, code):
    with redirect_stdout(io.StringIO()) as printed:
        result = eval(compile(code, "example", "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
        if inspect.iscoroutine(result):
            runner.run(result)
    yield code, "\n".join(SHOWN.findall(code)), printed.getvalue()


def run_console(code):
    for command, shown in COMMAND.findall(code):
        try:
            printed = (
                CliRunner().invoke(app, shlex.split(command, comments=True), catch_exceptions=False).stdout
            )
        except MemseekError as error:
            printed = f"error: {error.detail}"
        yield command, shown, printed


def agree(shown, printed):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    return doctest.OutputChecker().check_output(ID.sub("ID", shown), ID.sub("ID", printed), flags)


def file_of(block):
    named = re.match(r"file: (\S+)", block.remark) or re.match(r"# (\S+\.yaml)\n", block.code)
    return named and Path(named[1])


def steps(page):
    return [
        block
        for block in blocks(page)
        if block.remark != "not run"
        and (
            block.language in ("sql", "python", "console")
            or block.remark == "scripted reply"
            or file_of(block)
        )
    ]


@pytest.fixture(scope="module")
def fresh_database(database_url):
    """Copying a database is several times quicker than publishing. Roles are named after it, so it keeps its name."""
    with ExitStack() as stack:
        url = stack.enter_context(database_on(database_url))
        admin = stack.enter_context(psycopg.connect(database_url, autocommit=True))
        name = urlsplit(url).path[1:]

        def replace_with(template):
            admin.execute(f"drop database {name} with (force)")
            admin.execute(f"create database {name} template {template}")

        @cache
        def template_with(catalog):
            replace_with("template1")
            Workspace(url, "main").publish(catalog)
            admin.execute(f"create database {name}_{catalog} template {name}")
            stack.callback(admin.execute, f"drop database {name}_{catalog}")
            return f"{name}_{catalog}"

        def fresh(catalog):
            replace_with(template_with(catalog) if catalog else "template1")
            return url

        yield fresh
        replace_with("template1")


@pytest.mark.parametrize("page", [page for page in PAGES if steps(page)], ids=name_of)
def test_examples_give_what_they_show(page, fresh_database, server, tmp_path, monkeypatch):
    bundled = re.search(r"<!-- catalog: (\w+) -->", page.read_text())
    url = fresh_database(bundled and bundled[1])
    monkeypatch.setenv("MEMSEEK_DATABASE_URL", url)
    monkeypatch.chdir(tmp_path)
    # The worker's command would take over the logging of this process.
    monkeypatch.setattr("memseek.worker.logs.start_logging", lambda level: None)
    names, results = {"__name__": "__main__"}, []

    with psycopg.connect(url, autocommit=True) as connection, asyncio.Runner() as runner:
        connection.execute("set timezone = 'UTC'")
        for block in steps(page):
            if path := file_of(block):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(block.code)
                if path == Path("catalog.yaml"):
                    assert Workspace(url, "main").publish(block.code)["loaded"]
            elif block.remark == "scripted reply":
                server.script(block.code)
                monkeypatch.setenv("MEMSEEK_MODEL", "openai/scripted")
                monkeypatch.setenv("MEMSEEK_MODEL_API_BASE", server.url)
            elif block.language == "sql":
                results += run_sql(connection, block.code)
            elif block.language == "python":
                results += run_python(runner, names, block.code)
            else:
                results += run_console(block.code)

    wrong = [
        f"{example.strip()}\n--- the page shows\n{shown}\n--- it gives\n{printed}"
        for example, shown, printed in results
        if not agree(shown, printed)
    ]
    if wrong:
        pytest.fail("\n\n".join(wrong), pytrace=False)
