from uuid import uuid4

import pytest

from memseek import Memory
from memseek.settings import Settings


@pytest.fixture(scope="module")
def workspace(publish):
    return publish("task_memory")


@pytest.fixture
def open_memory(workspace):
    """A Memory on the shared workspace. With `server`, that is its chat model."""

    def opened(server=None, **options):
        model = {"model": "openai/scripted", "model_api_base": server.url} if server else {"model": None}
        settings = Settings(vocabulary_size=0, **model)
        return Memory(workspace.url, workspace=workspace.name, settings=settings, **options)

    return opened


@pytest.fixture
def agent(workspace):
    name = f"agent-{uuid4().hex[:8]}"
    yield name
    # Or a later test's model would be sent this one's turns.
    workspace.sql("select memory_purge(%s)", name)


@pytest.fixture
async def memory(open_memory):
    """With no worker, so it finds things by their words alone."""
    async with open_memory(worker=False) as memory:
        yield memory


@pytest.fixture
async def thinking(open_memory, server):
    async with open_memory(server) as memory:
        yield memory
