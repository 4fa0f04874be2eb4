from contextlib import ExitStack

import httpx
import pytest

from memseek.server.keys import create_key
from tests.server.replies import check_reply
from tests.support.server import bearer, running_server


@pytest.fixture(scope="module")
def server(database_url):
    with running_server(database_url) as url:
        yield url


@pytest.fixture(scope="module")
def serve(publish, server):
    """Like `publish`; the workspace also has a `key`, and `http`, a client that sends it and checks each reply."""
    with ExitStack() as clients:

        def served_workspace(catalog):
            workspace = publish(catalog)
            workspace.key = create_key(workspace.url, workspace.name)
            workspace.http = clients.enter_context(
                httpx.Client(
                    base_url=server,
                    headers=bearer(workspace.key),
                    timeout=60,
                    event_hooks={"response": [check_reply]},
                )
            )
            return workspace

        yield served_workspace
