from uuid import uuid4

import pytest

from tests.support.databases import Workspace
from tests.support.tickets import TICKETS, Application


@pytest.fixture(scope="module")
def shared_workspace(database_url):
    workspace = Workspace(database_url)
    yield workspace
    workspace.close()
    with workspace.connect() as connection:
        connection.execute("delete from memseek.workspaces where name = %s", [workspace.name])


@pytest.fixture
def follow(shared_workspace):
    """Makes a table, and follows it. Each has a collection of its own in one workspace, which is quicker to set up."""
    made = []

    def start(definition=TICKETS, **options):
        made.append(Application(shared_workspace, f"t{uuid4().hex[:8]}"))
        made[-1].create(definition)
        if options.pop("publish", True):
            made[-1].publish(**options)
        return made[-1]

    yield start
    for application in made:
        application.close()
    if made and shared_workspace.value("select to_regclass('_records')"):
        shared_workspace.sql("delete from _records; delete from _entities; delete from _marks")
