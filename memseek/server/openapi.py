"""The OpenAPI document. It is made when someone first asks for it, so that no server's start pays for it."""

from functools import cache
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from memseek.database.release import RELEASE
from memseek.sdk.operation import OBJECT, TEXT, Json, Operation
from memseek.sdk.operations import OPERATIONS
from memseek.server.shapes import COMPONENTS, read_schemas, reference, reply_name

HEALTH = Operation(
    "health", "GET", "/health", "Say whether the database answers, and a worker has reported lately"
)
METRICS = Operation("metrics", "GET", "/metrics", "Read the workspace's numbers, for Prometheus")

# SQL checks these fields; their schemas only tell readers and client generators what they hold.
_DETAILED = {"records": {"type": "array", "items": reference("NewRecord")}, "spec": reference("SearchSpec")}
_EXAMPLES = {
    "ingest": {"records": [{"collection": "notes", "entity": "ana", "text": "Ana moved to Graz"}]},
    "search": {"q": "where does Ana live", "scope": {"entities": ["ana"]}},
}


class _WithoutDefaults(GenerateJsonSchema):
    """Generators take a field that has a default for one that is always there."""

    def default_schema(self, schema: Any) -> Json:
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


@cache
def document() -> Json:
    # Imported here because it loads the whole catalog language.
    from memseek.catalog.models.search_spec import SearchSpec

    paths: dict[str, Json] = {}
    for operation in (*OPERATIONS.values(), HEALTH, METRICS):
        paths.setdefault(operation.path, {})[operation.method.lower()] = _describe(operation)
    health = paths[HEALTH.path]["get"]
    health["security"] = []
    health["responses"]["503"] = _response("The database does not answer", reply_name(HEALTH.name))
    paths[METRICS.path]["get"]["responses"]["200"]["content"] = {"text/plain": {"schema": TEXT.schema}}
    spec = SearchSpec.model_json_schema(
        ref_template=COMPONENTS + "{model}", schema_generator=_WithoutDefaults
    )
    return {
        "openapi": "3.1.0",
        "info": {"title": "Memseek", "version": RELEASE},
        "security": [{"key": []}],
        "paths": paths,
        "components": {
            "schemas": {**spec.pop("$defs"), "SearchSpec": spec, **read_schemas()},
            "securitySchemes": {
                "key": {"type": "http", "scheme": "bearer", "description": "From `memseek key create`."}
            },
        },
    }


def _describe(operation: Operation) -> Json:
    schemas = {name: _DETAILED.get(name, kind.schema) for name, kind in operation.fields.items()}
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": schemas.pop(name)}
        for name in operation.path_fields
    ]
    described = {
        "operationId": operation.name,
        "summary": operation.summary,
        "tags": [operation.path.split("/")[1]],
        "parameters": parameters,
        "responses": {
            str(operation.status): _response("Done", reply_name(operation.name)),
            "4XX": _response("Refused", "Refusal"),
            "5XX": _response("The database or a model failed", "Refusal"),
        },
    }
    if operation.method == "POST":
        return described | {"requestBody": _body(operation, schemas)}
    parameters += (
        {
            "name": name,
            "in": "query",
            "required": name in operation.required,
            "schema": schema,
            "explode": schema is OBJECT.schema,
        }
        for name, schema in schemas.items()
    )
    return described


def _body(operation: Operation, schemas: Json) -> Json:
    required = [name for name in schemas if name in operation.required]
    listed = {"type": "object", "properties": schemas, "required": required, "additionalProperties": False}
    example = {"example": _EXAMPLES[operation.name]} if operation.name in _EXAMPLES else {}
    content = {"schema": schemas[operation.rest] if operation.rest else listed, **example}
    return {"required": bool(required), "content": {"application/json": content}}


def _response(description: str, shape: str) -> Json:
    return {"description": description, "content": {"application/json": {"schema": reference(shape)}}}
