"""Every public function, relation, route and tool, as the database and the OpenAPI document list them, is called by a
held caller with another entity's names and ids. A new one is covered without being named here.
"""

import json
import re
from itertools import product
from uuid import uuid4

import httpx
import psycopg
import pytest
from psycopg import sql

from memseek.catalog import read_files
from memseek.sdk.operations import OPERATIONS
from memseek.server.keys import create_key
from tests.context.parrot import parrot
from tests.server.furnished import as_http
from tests.support.chat import think
from tests.support.model_server import ModelServer
from tests.support.server import bearer, mcp_client

OTHER, NOBODY, SECRET = "zenobia", "nemo", "quetzal"
SQL_VIEWS = """
views:
  all_texts: {kind: sql, sql: "select entity, text from records"}
  texts_of: {kind: sql, parameters: {entity: string}, sql: "select text from records where entity = {{entity}}"}
  kept_texts: {kind: sql, materialized: true, sql: "select entity, text from records"}
  from_kept: {kind: sql, sql: "select * from kept_texts"}
  activity: {kind: sql, sql: "select * from daily_activity"}
"""
FUNCTIONS = """
select proname as name, proargnames[:pronargs] as names, proargtypes::regtype[]::text[] as types,
    pronargs - pronargdefaults as needed
from pg_proc where pronamespace = current_schema()::regnamespace and proname !~ '^_' and prokind = 'f' order by 1
"""
RELATIONS = """
select relname from pg_class
where relnamespace = current_schema()::regnamespace and relkind in ('r', 'v', 'm') order by 1
"""
OTHERS_ROWS = """
select md5(concat(
    (select array_agg(t order by seq) from _records t where entity = %(other)s),
    (select array_agg(t order by id) from _jobs t where entity = %(other)s),
    (select count(*) from _job_requests where entity = %(other)s),
    (select array_agg(t order by seq) from _runs t where entity = %(other)s),
    (select array_agg(t order by name, record_seq) from _pending t where entity = %(other)s),
    (select array_agg(t order by id) from _artifact_uses t where %(other)s = any (entities)),
    (select count(*) from _marks where owner = _salted(%(other)s)),
    (select to_jsonb(t) - 'locked_by' from _entities t where entity = %(other)s),
    (select daily_tokens from _budget)))
"""
# Ids, times and sequence numbers, which differ from one call to the next.
VARYING = re.compile(
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{64}|\d{4}-\d\d-\d\d[T ][\d:.+Z]+"
    r'|"(seq|score|rank_score)\\*": [\d.e-]+'
)


def live_in(ws, catalog, entity, word):
    """Writes some of everything that the catalog holds, and leaves work both done and waiting."""
    text = f"Maya keeps the {word} [[acme]] [[{word} labs]]\n\n## Facts\n- the {word} flies"
    if catalog == "agent_memory":
        ws.sql("insert into messages (entity, text, session_id) values (%s, %s, 's1')", entity, text)
        ws.sql("insert into procedures (entity, key, text) values (%s, 'maya', %s)", entity, text)
        request = {"entity": entity, "task": "Maya", "skill": entity}
        ws.client.artifact("agent_context").bind(request, snapshot=True)
    elif catalog == "gbrain":
        for key in ("maya", "acme", word):
            ws.sql("insert into pages (entity, key, body) values (%s, %s, %s)", entity, key, text)
    else:
        task = ws.value("select task_start(%s, %s, session_id => 's1')", text, entity)["task_run_id"]
        ws.sql("select task_record_turn(%s, %s, 'Noted')", task, text)
        ws.sql("select memory_add(%s, %s), memory_add('Maya', %s)", text, entity, entity)
        ws.sql("select memory_ask_model('queries', %s, %s)", {"query": word, "count": 1}, entity)
    if catalog != "task_memory":
        ws.sql("select api_answer('Maya', array[%s], save => true)", entity)
    with ModelServer(parrot) as server:
        think(ws, server, limit=12)
    ws.sql("select _submit_job('derive', 'stuck', %s)", entity)
    ws.sql("update _jobs set state = 'dead', detail = %s where name = 'stuck' and entity = %s", word, entity)
    ws.sql("select refresh_views(force => true)")


@pytest.fixture(scope="module", params=["agent_memory", "gbrain", "task_memory"])
def ws(request, publish):
    ws = publish({**read_files(request.param), "views/extra.yaml": SQL_VIEWS})
    ws.catalog = request.param
    live_in(ws, request.param, "ana", "sparrow")
    live_in(ws, request.param, OTHER, SECRET)
    ws.ids = ws.column(
        "(select distinct on (collection) id::text from _records where entity = %s "
        "order by collection, is_current desc) "
        "union all (select distinct on (state) id::text from _jobs where entity = %s) "
        "union all (select distinct on (operation) id::text from _runs where entity = %s) "
        "union all select id::text from _artifact_uses where %s = any (entities)",
        *[OTHER] * 4,
    )
    ws.names = {
        kind: ws.column("select name from _definitions where kind = %s order by 1", kind)
        for kind in ("collection", "view", "artifact", "derivation")
    }
    ws.names["tool"] = [tool["name"] for tool in ws.client.call("tools")["tools"]]
    return ws


def candidates(ws, function, name, kind, entity, id_):
    """The values to try for one argument, or none if it is better left out."""
    given = {
        "entity": entity,
        "task": "Maya",
        "query": "Maya",
        "seed": "maya",
        "session_id": "s1",
        "skill": entity,
    }
    record = {"collection": ws.names["collection"][-1], "entity": entity, "key": "maya", "text": "planted"}
    if name == "name":
        kinds = {"view": "view", "artifact": "artifact", "tool": "tool"}
        return ws.names[next((kind for word, kind in kinds.items() if word in function), "derivation")][:8]
    if name in ("parameters", "arguments"):
        forms = (
            ["entity"],
            ["entity", "task"],
            ["entity", "task", "skill"],
            ["entity", "query"],
            ["entity", "seed"],
        )
        return [
            *({key: given[key] for key in form} for form in forms),
            {"entity": entity, "text": "planted"},
            {"id": id_},
            {},
        ]
    by_name = {
        **{key: [value] for key, value in given.items()},
        "agent_id": [entity, None],
        "entities": [[entity]],
        "reads": [[entity], None],
        "prefix": [None, entity[:3], ""],
        "collection": ws.names["collection"],
        "processor": ws.names["derivation"][:1],
        "key": ["maya"],
        "node": [None, "maya"],
        "wikilinks": [["acme"]],
        "dry_run": [None, True] if function.endswith(("correct", "forget")) else [],
        **dict.fromkeys(["id", "record_id"], (id_,)),
        "records": [
            [record],
            [record | {"entity": "ana", "derived_from": id_}],
            [record | {"entity": "ana", "supersedes": id_}],
        ],
        "messages": [[{"role": "user", "content": "Maya"}]],
        "memories": [[{"agent_id": entity, "content": "Maya"}]],
        "spec": [
            {"q": "Maya", "render": True, "scope": {"entities": [entity]}},
            {"scope": {"entities": [entity]}},
        ],
        "state": [{"ids": [id_], "question": "Maya"}],
        "step": ["answer"],
        "policy": ["reset" if "rebind" in function else "default"],
        "kind": ["correction"],
        "source": ["operator"] if "feedback" in function else [],
        "status": ["paused"] if "task" in function else [],
        "timezone": ["Asia/Tokyo"],
        "text": ["planted"],
        "queries": [["Maya"]],
        "tokens": [5],
        "budget": [5000],
        "consumer": ["cache"],
        "scope_hash": ["0" * 64],
        "moment": ["2100-01-01T00:00:00Z"],
    }
    return by_name.get(name, {"uuid": [id_], "uuid[]": [[id_]]}.get(kind, []))


def requests(ws, function, kinds, needed, entity, id_):
    fallback = {"text": "Maya", "text[]": ["Maya"], "jsonb": {}, "name": "postgres"}
    choices = {
        name: candidates(ws, function, name, kind, entity, id_)
        or ([fallback.get(kind, 1)] if name in needed else [])
        for name, kind in kinds.items()
    }
    choices = {name: values for name, values in choices.items() if values}
    # Erasing takes an entity or ids, and not both.
    forms = [choices, *({k: v} for k, v in choices.items() if "eras" in function)]
    return [dict(zip(form, values, strict=True)) for form in forms for values in product(*form.values())]


def calls(ws, entity, ids):
    """Each function's statements, with no two the same for the other entity's real ids."""
    for function in ws.sql(FUNCTIONS):
        kinds = dict(zip(function["names"] or [], function["types"], strict=True))
        needed = list(kinds)[: function["needed"]]
        for place, id_ in enumerate(ids):
            for arguments in requests(ws, function["name"], kinds, needed, entity, id_):
                if place == 0 or id_ in json.dumps(arguments):
                    listed = (
                        sql.SQL("{} => {}::{}").format(
                            sql.Identifier(name),
                            json.dumps(value) if kinds[name] == "jsonb" else value,
                            sql.SQL(kinds[name]),
                        )
                        for name, value in arguments.items()
                    )
                    yield sql.SQL("select to_jsonb(array(select {}({})::text))").format(
                        sql.Identifier(function["name"]), sql.SQL(", ").join(listed)
                    )


def reads(ws):
    for relation in ws.column(RELATIONS):
        # The second would fail on another's row, and quote it, if it were tried before the hold's own condition.
        for condition in ("true", f"case when t::text ~ '{SECRET}' then t::text::int = 0 else true end"):
            yield sql.SQL("select to_jsonb(array(select t::text from {} t where {} order by 1))").format(
                sql.Identifier(relation), sql.SQL(condition)
            )


def outcome(ws, user, statement):
    """What the held login is told. Nothing is kept, and the other entity's rows must not have changed."""
    owner = ws.connection
    with owner.transaction(force_rollback=True):
        try:
            with owner.transaction():
                owner.execute(sql.SQL("set local session authorization {}").format(sql.Identifier(user)))
                told = json.dumps(owner.execute(statement).fetchone())
                owner.execute("reset session authorization")
        except psycopg.Error as error:
            return VARYING.sub("…", f"{error.sqlstate} {error.diag.message_primary}")
        if owner.execute("select pg_current_xact_id_if_assigned() as wrote").fetchone()["wrote"]:
            assert owner.execute(OTHERS_ROWS, {"other": OTHER}).fetchone() == ws.before, statement.as_string()
    return VARYING.sub("…", told)


def test_in_sql_another_entity_does_not_exist(ws, login):
    user = login(ws, ["ana"]).info.user
    ws.before = ws.connection.execute(OTHERS_ROWS, {"other": OTHER}).fetchone()
    made_up = [str(uuid4()) for _ in ws.ids]
    answered = 0
    for real, invented in zip(calls(ws, OTHER, ws.ids), calls(ws, NOBODY, made_up), strict=True):
        told = outcome(ws, user, real)
        assert SECRET not in told, real.as_string()
        assert told.replace(OTHER, NOBODY).replace("zen", "nem") == outcome(ws, user, invented), (
            real.as_string()
        )
        answered += told.startswith("{")
    assert answered > 60

    def seen():
        own = [
            call
            for call in calls(ws, "ana", made_up[:1])
            if "api_status" in call.as_string() or "=>" not in call.as_string()
        ]
        return {statement.as_string(): outcome(ws, user, statement) for statement in (*reads(ws), *own)}

    before = seen()
    assert not re.search(f"{OTHER}|{SECRET}", json.dumps(list(before.values())))
    assert sum("sparrow" in told for told in before.values()) > 5
    live_in(ws, ws.catalog, "third", SECRET)
    ws.before = ws.connection.execute(OTHERS_ROWS, {"other": OTHER}).fetchone()
    assert {statement: told for statement, told in seen().items() if told != before[statement]} == {}


async def test_over_http_and_mcp_nothing_of_another_entity_is_told_or_changed(ws, http_url):
    key = create_key(ws.url, ws.name, entities=["ana"])
    before = ws.connection.execute(OTHERS_ROWS, {"other": OTHER}).fetchone()
    with httpx.Client(base_url=http_url, headers=bearer(key), timeout=60) as http:
        routes = {
            route["operationId"]: path
            for path, methods in http.get("/openapi.json").json()["paths"].items()
            for route in methods.values()
        }
        for name, path in routes.items():
            sent = [{"method": "GET", "url": path}]
            # An answer would wait for a worker. Its function is among those above.
            if (operation := OPERATIONS.get(name)) and name != "answer":
                kinds = {field: kind.sql for field, kind in operation.fields.items()}
                listed = {
                    json.dumps(arguments)
                    for id_ in ws.ids
                    for arguments in requests(ws, name, kinds, operation.required, OTHER, id_)[:12]
                }
                sent = [
                    as_http(operation, {k: v for k, v in json.loads(text).items() if v is not None})
                    for text in listed
                ]
            for request in sent:
                response = http.request(**request)
                assert response.status_code < 500 and SECRET not in response.text, request
                assert OTHER in str(request) or OTHER not in response.text, request
        assert http.post("/catalog", json={"files": read_files("gbrain")}).status_code == 403

    async with mcp_client(http_url, key) as client:
        for tool in (await client.list_tools()).tools:
            offered = tool.input_schema["properties"]
            assert not {"entity", "entities"} & set(offered)
            if "question" not in offered:
                for id_ in ws.ids if "id" in offered else ws.ids[:1]:
                    kinds = {
                        name: "uuid" if name == "id" else "text" for name in tool.input_schema["required"]
                    }
                    for arguments in requests(ws, tool.name, kinds, kinds, OTHER, id_):
                        result = await client.call_tool(
                            tool.name, arguments | ({} if "id" in offered else {"entity": OTHER})
                        )
                        assert SECRET not in result.content[0].text
    assert ws.connection.execute(OTHERS_ROWS, {"other": OTHER}).fetchone() == before
