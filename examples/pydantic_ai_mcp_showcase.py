"""A Pydantic AI agent answers from linked notes, through the six read-only MCP tools of the gbrain catalog.

    uv run --extra pydantic-ai examples/pydantic_ai_mcp_showcase.py ["A question"]    # needs OPENAI_API_KEY

The MCP server is held to one entity, so no tool has an argument for whose notes to read.
"""

import os
import sys
from uuid import uuid4

from fastmcp.client.transports import StdioTransport
from gbrain_showcase import PAGES
from pydantic_ai import Agent
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.messages import ToolCallPart

import memseek
from memseek.cli.common import say
from memseek.local import database_url

WORKSPACE = "example_gbrain"
os.environ.setdefault("PYDANTIC_AI_NO_VERSION_CHECK", "1")

with memseek.connect(workspace=WORKSPACE, catalog="gbrain") as client:
    entity = f"brain.{uuid4().hex[:8]}"
    client.records.ingest_many(
        {"collection": "pages", "entity": entity, "key": key, "content": {"title": title, "body": body}}
        for key, (title, body) in PAGES.items()
    )
    command = ["-m", "memseek", "mcp", "--workspace", WORKSPACE, "--entity", entity]
    server = StdioTransport(sys.executable, command, env={"MEMSEEK_URL": database_url()}, keep_alive=False)
    notes = MCPToolset(server, init_timeout=60)
    agent = Agent(
        "openai:gpt-6-luna", instructions="Answer from the notes, and cite their ids.", toolsets=[notes]
    )

    result = agent.run_sync(" ".join(sys.argv[1:]) or "Who invested in Acme, and what do they care about?")
    for part in (part for message in result.all_messages() for part in message.parts):
        if isinstance(part, ToolCallPart):
            say(f"  {part.tool_name}({part.args_as_json_str()})")
    say(result.output)
