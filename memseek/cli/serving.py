"""Commands that serve HTTP and MCP."""

from typing import Annotated

import typer

from memseek.cli.common import HeldTo, Workspace, database_in_use, database_to_install, say

app = typer.Typer()


@app.command("serve")
def serve_command(
    host: Annotated[str | None, typer.Option(help="The address to listen on.  [default: 127.0.0.1]")] = None,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="[default: 8000]")] = None,
) -> None:
    """Serve the HTTP API, with MCP at /mcp and the explorer at /."""
    import uvicorn

    from memseek.database.install import install_shared
    from memseek.settings import Settings
    from memseek.worker.logs import log_start, start_logging

    settings = Settings()
    start_logging(settings.log_level)
    # Here a wrong database URL is one line; in the application's start-up it would be a traceback.
    install_shared(database_to_install(log_start))
    uvicorn.run(
        "memseek.api:app",
        host=host or settings.api_host,
        port=settings.api_port if port is None else port,
        timeout_graceful_shutdown=10,
    )


@app.command("mcp")
def mcp_command(
    url: Annotated[str | None, typer.Option(help="A Memseek server.  [default: MEMSEEK_URL]")] = None,
    api_key: Annotated[str | None, typer.Option(help="Its key.  [default: MEMSEEK_API_KEY]")] = None,
    workspace: Workspace = "main",
    entity: HeldTo = None,
    check: Annotated[bool, typer.Option("--check", help="List the tools and exit.")] = False,
) -> None:
    """Serve MCP on standard input and output: through a server if one is given, else from the database."""
    import asyncio

    from memseek.sdk import MemseekClient
    from memseek.settings import Settings

    settings = Settings()
    api_key = api_key or settings.api_key
    # Never past a key to the database: the key may be a read-only one.
    url = url or settings.url or (f"http://127.0.0.1:{settings.api_port}" if api_key else database_in_use())
    client = MemseekClient(
        url, api_key, workspace=workspace, held_to=entity, read_url=settings.read_database_url
    )

    async def list_tools() -> None:
        async with client:
            names = [tool["name"] for tool in (await client.call("tools"))["tools"]]
        say(f"{len(names)} tools: {', '.join(names)}")

    if check:
        asyncio.run(list_tools())
    else:
        from memseek.server.mcp import serve_stdio

        asyncio.run(serve_stdio(client))
