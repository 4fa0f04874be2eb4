"""Every route and tool, asked with one workspace's key for what another holds."""

import json

import pytest

from memseek.sdk import MemseekError, SyncMemseekClient
from memseek.sdk.operations import OPERATIONS
from tests.server.furnished import ARGUMENTS, CATALOG, WALK, as_http, furnish, valid_requests
from tests.support.server import mcp_client

SECRET = "The locker code is quokka"


@pytest.fixture(scope="module")
def owner(serve):
    workspace = serve(CATALOG)
    workspace.ids = furnish(workspace, SECRET)
    return workspace


@pytest.fixture(scope="module")
def neighbour(serve):
    """The same catalog, entity and keys, so that only the workspace tells the two apart."""
    workspace = serve(CATALOG)
    furnish(workspace, "The locker is blue")
    return workspace


def contents(workspace):
    return [workspace.sql(f"select * from {view} order by id") for view in ("records", "jobs", "runs")]


def found_nothing(reply):
    return reply.get("deleted_count") == 0 or reply == {"records": []}


def test_no_route_reaches_another_workspace(owner, neighbour):
    before = contents(owner)
    shown_to_owner = set()
    for operation in sorted(OPERATIONS.values(), key=lambda operation: operation.name == "erase"):
        for arguments in valid_requests(operation, owner.ids):
            if not operation.writes and "quokka" in owner.http.request(**as_http(operation, arguments)).text:
                shown_to_owner.add(operation.name)
            arguments.pop("dry_run", None)
            response = neighbour.http.request(**as_http(operation, arguments))
            assert response.status_code < 500, (operation.name, response.text)
            assert "quokka" not in response.text and owner.name not in response.text, operation.name
            if any(owned in json.dumps(arguments) for owned in owner.ids.values()):
                assert response.is_error or found_nothing(response.json()), operation.name
            else:
                assert not any(owned in response.text for owned in owner.ids.values()), operation.name
    assert contents(owner) == before
    # The same requests do find it with the right key.
    assert shown_to_owner >= {
        "record",
        "timeline",
        "search",
        "query_view",
        "render_artifact",
        "document",
        "run",
    }


async def test_no_tool_reaches_another_workspace(owner, neighbour, server):
    calls = {
        "find": ARGUMENTS,
        "brief": ARGUMENTS,
        "walk": WALK,
        "record": {"id": owner.ids["records"]},
        "answer": {"question": "locker code?", "entities": ["ana"]},
        "jot": {"entity": "ana", "text": "hello"},
    }
    before = contents(owner)
    async with mcp_client(server, neighbour.key) as client:
        for tool in (await client.list_tools()).tools:
            result = await client.call_tool(tool.name, calls[tool.name])
            assert result.is_error == (tool.name == "record")
            assert "quokka" not in result.model_dump_json()
    assert contents(owner) == before
    async with mcp_client(server, owner.key) as client:
        for tool in ("find", "brief", "walk", "record"):
            assert "quokka" in (await client.call_tool(tool, calls[tool])).model_dump_json()


def test_naming_another_workspace_is_refused(owner, neighbour, server):
    with (
        SyncMemseekClient(server, neighbour.key, workspace=owner.name) as client,
        pytest.raises(MemseekError) as error,
    ):
        client.timeline(entity="ana")
    assert error.value.status_code == 403
