"""Holding replies to the OpenAPI document."""

import re
from functools import cache

from jsonschema import Draft202012Validator

from memseek.server.openapi import document
from memseek.server.shapes import COMPONENTS, reference


def _closed(schema):
    """The document lets a reply gain fields, for its clients' sake. Here each must be listed."""
    if isinstance(schema, list):
        return [_closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    closing = {"additionalProperties": False} if isinstance(schema.get("required"), list) else {}
    return closing | {key: _closed(value) for key, value in schema.items()}


@cache
def _validator():
    components = _closed(document()["components"])
    return Draft202012Validator(
        {"components": components}, format_checker=Draft202012Validator.FORMAT_CHECKER
    )


def strays(shape, reply):
    errors = _validator().descend(reply, reference(shape))
    return [f"{error.json_path}: {error.message[:300]}" for error in errors]


def check_reply(response):
    """An httpx hook."""
    method, status = response.request.method.lower(), str(response.status_code)
    for path, item in document()["paths"].items():
        if method in item and re.fullmatch(re.sub(r"{\w+}", "[^/]+", path), response.url.path):
            replies = item[method]["responses"]
            if content := (replies.get(status) or replies[f"{status[0]}XX"])["content"].get(
                "application/json"
            ):
                response.read()
                shape = content["schema"]["$ref"].removeprefix(COMPONENTS)
                found = strays(shape, response.json())
                assert not found, f"not a {shape} of memseek/server/shapes.yaml: {found}"
            return
