"""No request gives a 500. MEMSEEK_FUZZ=20 makes the run twenty times as long."""

import copy
import os
import random

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from memseek.sdk.operations import OPERATIONS
from tests.server.furnished import CATALOG, as_http, furnish, valid_requests
from tests.support.server import bearer
from tests.support.worker import worker_process

EFFORT = int(os.environ.get("MEMSEEK_FUZZ", "1"))
AWKWARD = [
    *(None, True, 0, -1, 1.5, 2**31, 2**63, 10**30, 1e308, 1e-320),
    *("", " ", "*", "\0", "\ud83d", "'\"\\%s {{x}} $1", "x" * 9000, "a@0", "a@99999999999", "infinity"),
    *("0000-01-01T00:00:00Z", "9999-12-31T23:59:59-23:59", "2024-02-30T00:00:00Z"),
    *([], [None], [[]], [{}], ["a", 1], {}, {"": None}, {"a": {"b": []}}),
]


@pytest.fixture(scope="module")
def ws(serve):
    workspace = serve(CATALOG)
    workspace.ids = furnish(workspace, "The locker is blue")
    # Without one, each valid question would wait for it.
    with worker_process(workspace.url, "--workspace", workspace.name):
        yield workspace


def places(value, path=()):
    children = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    for step, child in children:
        yield (*path, step)
        yield from places(child, (*path, step))


def with_value(request, path, value):
    parent = changed = copy.deepcopy(request)
    for step in path[:-1]:
        parent = parent[step]
    parent[path[-1]] = value
    return changed


def test_valid_requests_with_one_awkward_value(ws):
    """Requests made from the OpenAPI schema alone seldom get past the first unknown name."""
    cases = [
        (operation, request, path, value)
        for operation in OPERATIONS.values()
        for request in valid_requests(operation, ws.ids)
        for path in places(request)
        for value in AWKWARD
    ]
    failures = []
    for operation, request, path, value in random.Random(0).sample(cases, min(len(cases), 700 * EFFORT)):
        response = ws.http.request(**as_http(operation, with_value(request, path, value)))
        if response.status_code >= 500 or (response.is_error and not response.json()["detail"]):
            failures.append((operation.name, path, repr(value)[:40]))
    assert not failures, "\n".join(map(str, failures))


def test_requests_made_from_the_openapi_schema(ws, server):
    schema = schemathesis.openapi.from_url(f"{server}/openapi.json")
    schema.validate()
    operations = [found.ok() for found in schema.get_all_operations()]
    assert len(operations) > len(OPERATIONS)
    for operation in operations:

        @settings(
            max_examples=4 * EFFORT,
            derandomize=True,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(operation.as_strategy() | operation.as_strategy(generation_mode=GenerationMode.NEGATIVE))
        def fuzz(case):
            checks = [not_a_server_error, response_schema_conformance]
            case.call_and_validate(headers=bearer(ws.key), checks=checks, allow_redirects=False)

        fuzz()
