"""The catalog's tools as an MCP server, over streamable HTTP and over standard input and output."""

import json
from collections.abc import Callable
from typing import Any

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.context import CallNext, HandlerResult
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.types import Receive, Scope, Send

from memseek.database.release import RELEASE
from memseek.errors import MemseekError
from memseek.sdk import MemseekClient, exact_json
from memseek.sdk.operation import Json
from memseek.server.tools import AS_JSON, call_tool

Context = ServerRequestContext[Any, Any]
_LOCAL_ORIGINS = ["http://127.0.0.1:*", "http://localhost:*", "http://[::1]:*"]


class McpEndpoint:
    """The ASGI application at /mcp. It keeps no sessions, so any server process can take any request."""

    def __init__(self, origins: list[str], max_body_bytes: int) -> None:
        self.sessions = StreamableHTTPSessionManager(
            _server(lambda context: context.request.scope["memseek.client"]),  # type: ignore[union-attr]
            json_response=True,
            stateless=True,
            # Any host name may lead here: a page that rebinds one still has no key.
            security_settings=TransportSecuritySettings(
                validate_host=False, allowed_origins=[*_LOCAL_ORIGINS, *origins]
            ),
            max_request_body_size=max_body_bytes,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["memseek.client"] = MemseekClient(await scope["app"].state.gate.admit(Headers(scope=scope)))
        await self.sessions.handle_request(scope, receive, send)


async def serve_stdio(client: MemseekClient) -> None:
    server = _server(lambda context: client)
    async with client, stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def _server(client_of: Callable[[Context], MemseekClient]) -> Server[Any]:
    async def offered(context: Context) -> Json:
        try:
            return await client_of(context).call("tools")
        except MemseekError as error:
            raise MCPError(types.INTERNAL_ERROR, error.detail, error.payload) from error

    async def list_tools(
        context: Context, page: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_as_mcp_tool(tool) for tool in (await offered(context))["tools"]])

    async def run_tool(context: Context, call: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            result = await call_tool(client_of(context), call.name, call.arguments or {})
        except MemseekError as error:
            # As a result and not a protocol error, so that the model reads it and can correct its call.
            return types.CallToolResult(content=[_as_text(error.payload)], is_error=True)
        if isinstance(result, str):
            # Hosts show a model the structure too, or in place of the text.
            return types.CallToolResult(content=[types.TextContent(text=result)])
        # The text is exact. The SDK writes the structure itself, and knows only plain values.
        plain = json.loads(json.dumps(result, default=lambda unparsed: unparsed.written))
        return types.CallToolResult(content=[_as_text(result)], structured_content=plain)

    async def add_instructions(ctx: Context, call_next: CallNext) -> HandlerResult:
        """They are the workspace's, and the SDK has room only for a server's."""
        result: Any = await call_next(ctx)
        is_greeting = ctx.method in ("initialize", "server/discover")
        if is_greeting and (instructions := _instructions(await offered(ctx))):
            return {**result, "instructions": instructions}
        return result  # type: ignore[no-any-return]

    server = Server(
        "memseek",
        version=RELEASE,
        on_list_tools=list_tools,
        on_call_tool=run_tool,
        # No argument is mirrored in a header. Without this the SDK lists the tools at each call to find out.
        get_tool_input_schema=lambda name: None,
    )
    # In place of the SDK's tracing.
    server.middleware = [add_instructions]
    return server


def _instructions(offered: Json) -> str:
    """A held agent has no other way to learn which names it may give, or which rows are its own."""
    sentences = [(offered["interface"] or {}).get("instructions")]
    if held_to := offered.get("held_to"):
        own = ", ".join(
            f"any whose name starts with {name!r}" if name.endswith("/") else repr(name) for name in held_to
        )
        sentences.append(f"Your entities: {own}. Records of any other are shared with you, to read only.")
    return " ".join(filter(None, sentences))


def _as_mcp_tool(tool: Json) -> types.Tool:
    destroys = tool["kind"] in ("correct", "forget", "write_page")
    reads = not destroys and tool["kind"] not in ("ingest", "append_page")
    schema = tool["input_schema"]
    return types.Tool(
        name=tool["name"],
        title=tool["title"],
        description=tool["description"],
        input_schema={**schema, "properties": {**schema["properties"], **(AS_JSON if reads else {})}},
        annotations=types.ToolAnnotations(
            read_only_hint=reads, destructive_hint=destroys, idempotent_hint=reads, open_world_hint=False
        ),
    )


def _as_text(result: Json) -> types.TextContent:
    return types.TextContent(text=exact_json.write(result).decode())
