"""Reading an HTTP request as an operation's fields."""

from contextlib import suppress
from typing import Any, NoReturn

from starlette.datastructures import QueryParams
from starlette.requests import ClientDisconnect, Request

from memseek.errors import MemseekError
from memseek.sdk import exact_json
from memseek.sdk.operation import Json, Kind, Operation


async def read_fields(operation: Operation, request: Request, max_body_bytes: int) -> Json:
    given = _query_fields(operation, request.query_params)
    if operation.method == "POST":
        given = _joined(given, _parsed(await read_body(request, max_body_bytes)))
    return _joined(request.path_params, {operation.rest: given} if operation.rest else given)


def _joined(in_url: Json, others: Json) -> Json:
    if twice := in_url.keys() & others.keys():
        raise MemseekError("request_schema", f"{min(twice)!r} is given twice")
    return in_url | others


def _query_fields(operation: Operation, query: QueryParams) -> Json:
    kinds = {} if operation.rest else operation.fields
    return {name: _query_value(name, query.getlist(name), kinds.get(name)) for name in query}


def _query_value(name: str, texts: list[str], kind: Kind | None) -> Any:
    json_type = kind.schema["type"] if kind else "string"
    if json_type == "array":
        return [item for text in texts for item in text.split(",") if item]
    if len(texts) > 1:
        raise MemseekError("request_schema", f"{name!r} is given twice")
    if json_type != "string":
        # What cannot be read stays text, for the operation's own check to refuse by name.
        with suppress(MemseekError):
            # Lower case, because Python's HTTP libraries write True.
            return _json(texts[0].lower().encode())
    return texts[0]


async def read_body(request: Request, limit: int) -> bytearray:
    too_large = MemseekError("request_too_large", f"a request's body may be at most {limit:,} bytes", 413)
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                raise too_large
    except ClientDisconnect:
        raise MemseekError("invalid_json", "the body was cut short") from None
    return body


def _parsed(body: bytearray) -> Json:
    fields = _json(body) if body else {}
    if not isinstance(fields, dict):
        raise MemseekError("request_schema", "the body must be a JSON object")
    return fields


def _json(body: bytes | bytearray) -> Any:
    # A lone surrogate is let through, for the client to clean: it should not cost a whole batch.
    try:
        return exact_json.read_input(
            body.decode("utf-8-sig", "surrogatepass"), parse_constant=_refuse_constant
        )
    except ValueError as error:
        raise MemseekError("invalid_json", f"the body is not JSON: {error}") from None


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a number")
