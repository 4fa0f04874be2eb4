import atexit
import gc
import os
from uuid import uuid4

import pytest

from tests.support.databases import Workspace, database_on, throwaway_server
from tests.support.model_server import ModelServer

# With litellm and the agent frameworks loaded, the default spends a tenth of the run on collecting.
gc.set_threshold(100_000, 20, 100)
atexit.register(gc.freeze)

# A developer's own database, models and keys must not reach the tests.
for name in ("DATABASE_URL", "OPENAI_API_KEY", "LLM_FAKE"):
    os.environ[name] = ""
for name in ("DATABASE_URL", "READ_DATABASE_URL", "MODEL", "MODEL_API_BASE", "URL", "API_KEY", "WORKSPACE"):
    os.environ[f"MEMSEEK_{name}"] = ""

# The agent frameworks would otherwise send traces, or look for new releases.
os.environ.update(
    LANGSMITH_TRACING="false", OPENAI_AGENTS_DISABLE_TRACING="1", FASTMCP_CHECK_FOR_UPDATES="off"
)
os.environ.update(PYDANTIC_AI_NO_VERSION_CHECK="1", PYDANTIC_AI_NO_BANNER="1", DO_NOT_TRACK="1")


@pytest.fixture(scope="session")
def postgres():
    # Nothing has to outlive a crash of this one. The tests of crashes and replicas have their own.
    unlogged = {
        "wal_level": "minimal",
        "max_wal_senders": 0,
        "full_page_writes": "off",
        "wal_init_zero": "off",
    }
    with throwaway_server(**unlogged) as url:
        yield url


@pytest.fixture(scope="module")
def database_url(postgres):
    """One for each module: every workspace that a database holds slows the next one's catalog lookups."""
    with database_on(postgres) as url:
        yield url


@pytest.fixture(scope="module")
def publish(database_url):
    """Publishes a catalog in a new workspace, which lasts until the test module ends."""
    workspaces = []

    def new_workspace(catalog):
        workspace = Workspace(database_url)
        workspace.publish(catalog)
        workspaces.append(workspace)
        return workspace

    yield new_workspace
    for workspace in workspaces:
        workspace.close()


@pytest.fixture
def server():
    """A scripted model server."""
    with ModelServer() as started:
        yield started


@pytest.fixture
def entity():
    return f"e-{uuid4().hex[:8]}"
