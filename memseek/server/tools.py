"""Calling the tools that a catalog declares."""

from memseek.errors import MemseekError
from memseek.sdk import MemseekClient
from memseek.sdk.operation import Json


async def call_tool(client: MemseekClient, name: str, arguments: Json) -> Json:
    (tool,) = (await client.call("tools", name=name))["tools"]
    # SQL checks the values. Checking the names keeps `key`, `supersedes` and `save` out of an agent's reach.
    allowed = tool["input_schema"]["properties"]
    # A caller with one entity is not offered the argument, and may still name it.
    if unknown := arguments.keys() - allowed - {"entities" if tool["kind"] == "answer" else "entity"}:
        detail = f"{name} has no argument {min(unknown)[:80]!r}; it takes {', '.join(allowed) or 'none'}"
        raise MemseekError("tool_argument", detail)
    match tool["kind"]:
        case "view":
            return await client.query_view(tool["binding"]["reference"], **arguments)
        case "artifact":
            return await client.render_artifact(tool["binding"]["reference"], **arguments)
        case "ingest" | "correct" | "forget":
            return await client.call("use_tool", name=name, arguments=arguments)
        case operation:
            return await client.call(operation, **arguments)
