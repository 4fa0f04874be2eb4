import json

import pytest

from memseek.importers.importing import import_path
from memseek.importers.report import Report
from memseek.importers.workspace import open_workspace
from tests.support.databases import Workspace
from tests.support.worker import drain


def chat(folder):
    texts = [f"Hive {number} gave {number + 3} jars of honey this summer." for number in range(70)]
    lines = [{"text": text, "entity": "ana" if number < 65 else "bo"} for number, text in enumerate(texts)]
    (folder / "chat.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return folder / "chat.jsonl"


def notes(folder):
    for number in range(60):
        words = "A stub." if number < 2 else "A page with a good deal to say for itself. " * 6
        (folder / f"{number}.md").write_text(
            f"{words} See [[{(number + 1) % 60}]] and [[{(number + 2) % 60}]]."
        )
    return folder


@pytest.mark.parametrize("save", [chat, notes])
def test_a_dry_run_foretells_the_calls_and_sets_up_nothing(database_url, server, transfer, tmp_path, save):
    workspace, path = Workspace(database_url), save(tmp_path)
    with open_workspace(database_url, workspace.name) as opened:
        import_path(opened, path, Report(), dry_run=True)
    with workspace.connect() as connection:
        assert not connection.execute(
            "select from pg_namespace where nspname = %s", [workspace.name]
        ).rowcount
    _, calls, fewest, most = zip(*opened.model_calls, strict=True)

    transfer(import_path, workspace, path)
    server.chat = lambda request: {"records": []}
    drain(workspace, model="openai/scripted", model_api_base=server.url)
    sent = (
        sum(
            len(json.dumps(request.body["messages"])) + len(json.dumps(request.body.get("response_format")))
            for request in server.chat_requests
        )
        / 4
    )
    assert sum(calls) == len(server.chat_requests)
    assert 0.8 * sum(fewest) <= sent <= sum(most)
    workspace.sql("delete from memseek.workspaces where name = %s", workspace.name)
    workspace.close()
