"""The HTTP application: a route for each operation, and /mcp, /health and /metrics."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, nullcontext
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware

from memseek import local
from memseek.database.install import install_shared
from memseek.errors import MemseekError
from memseek.sdk import MemseekClient, exact_json
from memseek.sdk.operation import Json, Operation
from memseek.sdk.operations import OPERATIONS
from memseek.server import openapi
from memseek.server.gate import Gate
from memseek.server.mcp import McpEndpoint
from memseek.server.requests import read_fields
from memseek.settings import Settings

# A write that takes less than this is finished, even if nobody waits for its reply.
_ABANDONED_SECONDS = 1


def create_app(settings: Settings) -> FastAPI:
    origins = settings.cors_origins.replace(",", " ").split()
    mcp = McpEndpoint(origins, settings.max_body_bytes)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        url = settings.database_url or local.database_url()
        install_shared(url)
        app.state.gate = Gate(url, settings)
        try:
            async with mcp.sessions.run():
                yield
        finally:
            await app.state.gate.close()

    app = FastAPI(
        title="Memseek",
        lifespan=lifespan,
        exception_handlers={MemseekError: _refusal, HTTPException: _routing_refusal},
        # Spans would carry query strings and errors' messages, and both can quote records.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        redirect_slashes=False,
        redoc_url=None,
    )
    app.openapi = openapi.document  # type: ignore[method-assign]
    app.add_route("/mcp", mcp)  # type: ignore[arg-type]
    app.add_route(openapi.HEALTH.path, health)
    app.add_route(openapi.METRICS.path, metrics)
    for operation in OPERATIONS.values():
        app.add_route(operation.path, _endpoint(operation, settings.max_body_bytes), [operation.method])
    if origins:
        app.add_middleware(CORSMiddleware, allow_origins=origins, allow_methods=["*"], allow_headers=["*"])
    return app


async def health(request: Request) -> Response:
    state = await request.app.state.gate.health()
    return _json(state, 200 if state["ok"] else 503)


async def metrics(request: Request) -> Response:
    transport = await request.app.state.gate.admit(request.headers)
    gauges = (await transport.call(openapi.METRICS, {}))["metrics"]
    return Response(transport.metrics.exposition(gauges), media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _endpoint(operation: Operation, max_body_bytes: int) -> Callable[[Request], Awaitable[Response]]:
    async def serve(request: Request) -> Response:
        # The key comes first, so that no stranger's body is ever read.
        client = MemseekClient(await request.app.state.gate.admit(request.headers))
        fields = await read_fields(operation, request, max_body_bytes)
        async with _while_wanted(request) if operation.writes else nullcontext():
            return _json(await client.call(operation.name, **fields), operation.status)

    return serve


@asynccontextmanager
async def _while_wanted(request: Request) -> AsyncIterator[None]:
    """A write that waits for a lock would keep its connection long after its client has given up and tried again."""

    async def watch() -> None:
        await asyncio.sleep(_ABANDONED_SECONDS)
        while (await request.receive())["type"] != "http.disconnect":
            pass
        limit.reschedule(0)

    try:
        async with asyncio.timeout(None) as limit:
            watcher = asyncio.create_task(watch())
            try:
                yield
            finally:
                watcher.cancel()
    except TimeoutError:
        raise MemseekError("timeout", "cancelled, because the client had gone", 504) from None


async def _refusal(request: Request, error: Any) -> Response:
    return _json(
        error.payload, error.status_code, {"WWW-Authenticate": "Bearer"} if error.status_code == 401 else {}
    )


async def _routing_refusal(request: Request, error: Any) -> Response:
    detail = f"there is no route {request.method} {request.scope['path'][:200]}; /docs lists them"
    payload = {"error": HTTPStatus(error.status_code).name.lower(), "detail": detail}
    return _json(payload, error.status_code, error.headers)


def _json(body: Json, status: int, headers: Mapping[str, str] | None = None) -> Response:
    return Response(exact_json.write(body), status, headers, "application/json")
