"""Calling the tools that a catalog declares."""

from memseek.sdk import MemseekClient, exact_json
from memseek.sdk.operation import Json

# The argument with which a program asks a tool that reads for its data.
AS_JSON = {"as_json": {"type": "boolean", "description": "Give all the data, for a program to read."}}


async def call_tool(client: MemseekClient, name: str, arguments: Json) -> str | Json:
    """Text for a model to read, or else the body of the tool's HTTP route."""
    as_json = str(arguments.get("as_json")).lower() == "true"
    given = {key: value for key, value in arguments.items() if key not in AS_JSON}
    called = await client.call("read_tool", name=name, arguments=given, as_json=as_json)
    if "text" in called:
        return str(called["text"])
    if "result" in called:
        return dict(called["result"])
    if called["kind"] != "answer":
        return await client.call("use_tool", name=name, arguments=called["arguments"])
    answer = await client.call("answer", **called["arguments"])
    if as_json:
        return answer
    evidence = [{key: value for key, value in cited.items() if value} for cited in answer["evidence"]]
    return exact_json.write(
        {key: answer[key] for key in ("status", "answer", "gaps")} | {"evidence": evidence}
    ).decode()
