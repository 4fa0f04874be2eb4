"""The OpenAPI description of an operation."""

from memseek.sdk.operation import BOOLEAN, ID, IDS, OBJECT, TEXT, TIME, Json, Operation

_ERROR = {
    "type": "object",
    "properties": {"error": TEXT.schema, "detail": TEXT.schema},
    "required": ["error", "detail"],
}
# SQL checks records; this only tells readers and client generators what one holds.
_RECORD = {
    "type": "object",
    "properties": {
        **dict.fromkeys(["collection", "entity", "text", "type", "key", "dedupe_key"], TEXT.schema),
        **dict.fromkeys(["content", "scores", "annotations"], OBJECT.schema),
        **dict.fromkeys(["derived_from", "supersedes"], IDS.schema),
        **dict.fromkeys(["occurred_at", "captured_at"], TIME.schema),
        "expected_id": ID.schema,
        "tombstone": BOOLEAN.schema,
    },
    "required": ["entity"],
}
_EXAMPLES = {
    "ingest": {"records": [{"collection": "notes", "entity": "ana", "text": "Ana moved to Graz"}]},
    "search": {
        "q": "where does Ana live",
        "mode": "hybrid",
        "scope": {"entities": ["ana"]},
        "include": ["text"],
    },
}

KEYED: Json = {
    "security": [{"key": []}],
    "responses": {
        status: {"description": description, "content": {"application/json": {"schema": _ERROR}}}
        for status, description in {"4XX": "Refused", "5XX": "The database or a model failed"}.items()
    },
}
SECURITY_SCHEMES = {"key": {"type": "http", "scheme": "bearer", "description": "From `memseek key create`."}}


def describe_operation(operation: Operation) -> Json:
    schemas = {name: kind.schema for name, kind in {**operation.required, **operation.optional}.items()}
    if "records" in schemas:
        schemas["records"] = {"type": "array", "items": _RECORD}
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": schemas.pop(name)}
        for name in operation.path_fields
    ]
    if operation.method == "GET":
        parameters += [
            {
                "name": name,
                "in": "query",
                "required": name in operation.required,
                "schema": schema,
                "explode": False,
            }
            for name, schema in schemas.items()
        ]
        if operation.rest:
            parameters.append(
                {"name": operation.rest, "in": "query", "schema": OBJECT.schema, "explode": True}
            )
        return {**KEYED, "parameters": parameters}
    required = [name for name in schemas if name in operation.required]
    body = {
        "type": "object",
        "properties": schemas,
        "required": required,
        "additionalProperties": bool(operation.rest),
    }
    example = {"example": _EXAMPLES[operation.name]} if operation.name in _EXAMPLES else {}
    content = {"application/json": {"schema": body, **example}}
    return {
        **KEYED,
        "parameters": parameters,
        "requestBody": {"required": bool(required), "content": content},
    }
