import os

from memseek import Memory


async def test_engrams_database_gateway_and_key_beat_another_programs(
    workspace, server, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DATABASE_URL", "postgresql:///not_ours?host=" + str(tmp_path))
    monkeypatch.setenv("OPENAI_API_KEY", "common")
    (tmp_path / ".env").write_text(
        f"ENGRAM_DATABASE_URL={workspace.url}\nENGRAM_LLM_PROVIDER=openai\nENGRAM_LLM_MODEL=m\nMEMSEEK_VOCABULARY_SIZE=0\n"
        f"ENGRAM_OPENAI_API_KEY=specific\nENGRAM_OPENAI_BASE_URL={server.url}\n"
    )
    # If the gateway were ignored, the call must still stay on this machine.
    monkeypatch.setenv("OPENAI_BASE_URL", server.url + "/common")
    server.chat = lambda request: {"records": []}
    async with Memory(workspace=workspace.name) as memory:
        task = await memory.start_task("Chat", "gateway", user_id="ana")
        await memory.record_turn(task.task_run_id, "I keep bees", "Noted")
        await memory.process_memory_jobs(limit=1)
    sent = {(request.path, request.headers["authorization"]) for request in server.chat_requests}
    assert sent == {("/v1/chat/completions", "Bearer specific")}
    assert (os.environ["OPENAI_API_KEY"], "ENGRAM_OPENAI_API_KEY" in os.environ) == ("common", False)
