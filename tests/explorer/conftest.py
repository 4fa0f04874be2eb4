"""One workspace and one server for all of these tests, each of which writes under an entity of its own."""

from contextlib import ExitStack

import pytest

from tests.explorer.browsing import CATALOG, Browser
from tests.support.databases import Workspace, database_on
from tests.support.server import running_server


@pytest.fixture(scope="package")
def ws(postgres):
    with database_on(postgres) as url:
        workspace = Workspace(url)
        workspace.publish(CATALOG)
        with running_server(url) as workspace.server:
            yield workspace
        workspace.close()


@pytest.fixture
def stranger(ws):
    """Makes a browser that has not signed in."""
    with ExitStack() as browsers:
        yield lambda: browsers.enter_context(Browser(ws.server))


@pytest.fixture(scope="package")
def browser(ws):
    with Browser(ws.server) as signed_in:
        signed_in.follow_link(ws)
        yield signed_in
