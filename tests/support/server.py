"""A real Memseek server on a free loopback port, in a thread of this process."""

import socket
import threading
import time
from contextlib import asynccontextmanager, contextmanager

import httpx2
import uvicorn
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from memseek.explorer import add_explorer
from memseek.server.app import create_app
from memseek.settings import Settings


@contextmanager
def running_server(database_url, **settings):
    """Yields its URL."""
    settings = Settings(database_url=database_url, **settings)
    app = create_app(settings)
    add_explorer(app, settings)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, loop="asyncio"))
    with socket.socket(proto=socket.IPPROTO_TCP) as listener:
        listener.bind(("127.0.0.1", 0))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        while not server.started:
            assert thread.is_alive(), "the server did not start"
            time.sleep(0.01)
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


@asynccontextmanager
async def mcp_client(server_url, key, **options):
    async with (
        httpx2.AsyncClient(headers=bearer(key), timeout=60) as http,
        Client(streamable_http_client(f"{server_url}/mcp", http_client=http), **options) as client,
    ):
        yield client
