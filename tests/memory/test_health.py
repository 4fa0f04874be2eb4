import socket

import pytest

from memseek import Memory, MemseekError
from memseek.memory import DatabaseConnectionError
from memseek.resources import CATALOGS
from memseek.settings import Settings
from tests.support.model_server import Reply


async def test_a_working_memory_is_healthy_and_lends_its_model(open_memory, server):
    memory = open_memory(server, openai_api_key="sk-given")
    assert not memory.is_connected and open_memory().llm is None
    async with memory:
        await memory.warmup()
        health = await memory.health_check()
        assert memory.is_connected and health["status"] == "healthy"
        assert health["components"]["embedding"]["dimension"] == 384

        server.script("Hello", Reply("no such model", status=400))
        assert await memory.llm.complete("Hi", system="Be brief", temperature=0.5) == "Hello"
        (request,) = server.chat_requests
        assert (request.prompt, request.body["temperature"]) == ("Be brief\nHi", 0.5)
        assert request.headers["authorization"] == "Bearer sk-given"
        with pytest.raises(MemseekError, match="no such model"):
            await memory.llm.complete_full([{"role": "user", "content": "Hi"}])


async def test_a_failing_embedding_provider_is_unhealthy(publish, server):
    root = CATALOGS / "task_memory"
    models = f"""
providers: {{own: {{base_url: "{server.url}"}}}}
embedding: {{provider: own, model: small, dimensions: 16}}
"""
    ws = publish(
        {str(p.relative_to(root)): p.read_text() for p in root.rglob("*.yaml")} | {"conf/models.yaml": models}
    )
    server.embed = lambda request: Reply(status=503)
    async with Memory(ws.url, workspace=ws.name, settings=Settings(vocabulary_size=0, model=None)) as memory:
        assert (await memory.health_check(skip_embedding_test=True))["status"] == "healthy"
        health = await memory.health_check()
    assert health["status"] == "unhealthy" and "503" in health["components"]["embedding"]["error"]


async def test_a_database_that_is_down_has_an_error_of_its_own():
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        memory = Memory(f"postgresql://127.0.0.1:{unanswered.getsockname()[1]}/none")
        with pytest.raises(DatabaseConnectionError):
            await memory.connect()
    assert not memory.is_connected


async def test_it_takes_an_applications_sqlalchemy_url(workspace):
    url = workspace.url.replace("postgresql:", "postgresql+asyncpg:")
    async with Memory(url, workspace=workspace.name, worker=False) as memory:
        assert await memory.get_memories("nobody") == []
