"""Each row of docs/reference/limits.md has a probe here, which tries a given size. One that is not refused returns
False if anything was cut."""

import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import psycopg
import pytest

from memseek.catalog import parse_catalog
from memseek.database.schemas import check_workspace_name
from memseek.errors import MemseekError
from memseek.server.keys import create_key
from tests.support.server import bearer, running_server

CATALOG = """
models:
  providers: {none: {adapter: fake}}
  embedding: {provider: none, model: none, dimensions: 8}
collections:
  notes: {answerable: true, schema: {properties: {rating: integer}}}
  files: {mode: keyed, searchable: false, schema: {properties: {body: string}}}
  links: {mode: event, schema: {properties: {subject: string, predicate: string, object: string}}}
  learning_signals: {mode: event}
views:
  walk: {kind: graph, graph: {edges: links}}
  numbers: {kind: sql, parameters: {most: integer}, sql: "select generate_series(1, {{most}}) as number"}
artifacts:
  brief:
    parameters: {entity: string}
    blocks: {found: {view: numbers, args: {most: 1}}}
    template: "{{entity}} {{found}}"
"""
SMALLEST = "collections: {notes: {}}\n"
ROW = re.compile(r"^\| ([^|]+) \| ([^|]+) \| (([\d,]+) ?(\w*)) \|", re.MULTILINE)
UNITS = {"": 1, "KiB": 2**10, "MiB": 2**20}
LIMITS = {
    f"{subject}: {what}": (int(number.replace(",", "")) * UNITS[unit], stated)
    for subject, what, stated, number, unit in ROW.findall(
        (Path(__file__).parents[2] / "docs/reference/limits.md").read_text()
    )
}


def write(w, **fields):
    return w.ingest({"collection": "notes", "entity": "ana", "text": "A note", **fields})


def write_large(w, field, size):
    record = {"collection": "files", "entity": "large", "key": field, "content": {"text": "t"}}
    filled = "jsonb_set(%s, array['content', %s], to_jsonb(repeat('x', %s)))"
    return w.sql(f"select ingest({filled})", record, field, size)


def write_content(w, size):
    return write_large(
        w, "body", size - w.value("""select pg_column_size('{"text": "t", "body": ""}'::jsonb)""")
    )


def search(w, query="note", k=10, where=None):
    return w.sql("select * from search(%s, entity => 'ana', k => %s, filter => %s)", query, k, where)


def spec(w, **fields):
    return w.client.call("search", spec={"q": "note", "scope": {"entities": ["ana"]}, **fields})


def sources(w, count):
    listed = [{"name": f"s{n}", "scope": {"entities": ["ana"]}} for n in range(count)]
    return w.client.call("search", spec={"q": "note", "sources": listed})


def walk(w, **parameters):
    return w.client.call("query_view", name="walk", parameters={"entity": "ana", "seed": "a", **parameters})


def document(w, count):
    stored = w.value("select count(*) from files where entity = 'many'")
    w.sql(
        "insert into files (entity, key, text) select 'many', n, 't' from generate_series(%s + 1, %s) n",
        stored,
        count,
    )
    return w.client.call("document", entity="many")


def feedback(w, count):
    use = w.client.call("use_artifact", name="brief", parameters={"entity": "ana"})["id"]
    references = [{"system": "ci", "id": str(n)} for n in range(count)]
    return w.client.call("feedback", id=use, kind="correction", source="operator", execution_refs=references)


def post(w, size):
    body = json.dumps({"q": "note", "scope": {"entities": ["ana"]}}).ljust(size)
    with running_server(w.url) as url:
        response = httpx.post(
            f"{url}/search", content=body, headers=bearer(create_key(w.url, w.name)), timeout=60
        )
    assert response.status_code in (200, 413)
    return response.status_code == 200


def import_file(w, size):
    with TemporaryDirectory() as folder:
        Path(folder, "small.md").write_text("Small")
        Path(folder, f"{size}.md").write_text("x" * size)
        w.cli("import", folder, "--entity", "imported", "--collection", "files")
    return w.value("select exists (select from files where entity = 'imported' and key = %s)", str(size))


def catalog(text=SMALLEST, **files):
    return parse_catalog(
        {"catalog.yaml": text, **{f"{name}.yaml": text for name, text in files.items()}}, trusted=True
    )


def padding(size):
    return "#" * size


def catalog_of_bytes(size):
    whole, rest = divmod(size - len(SMALLEST), 2**19)
    return catalog(rest=padding(rest), **{f"f{n}": padding(2**19) for n in range(whole)})


def named(count, value):
    return json.dumps({f"n{n}": value for n in range(count)})


def view_with(parameters):
    return catalog(SMALLEST + f"views: {{v: {{kind: sql, sql: select 1 as one, parameters: {parameters}}}}}")


def kept(w, table, columns, values, time_column, count=1, days=0):
    """Whether so many finished rows, the oldest so many days old but for a minute, all outlast a tick."""
    w.sql(f"delete from {table}")
    w.sql(
        f"insert into {table} ({columns}, {time_column}) select {values}, "
        "now() - make_interval(days => %s, mins => -1, secs => (%s - n) / 1000.0) from generate_series(1, %s) n",
        *(days, count, count),
    )
    w.sql("select tick()")
    return w.value(f"select count(*) from {table} where name = 'old'") == count


def jobs_kept(w, **size):
    values = "gen_random_uuid(), 'derive', 'old', '', '{}', 'done', now()"
    return kept(w, "_jobs", "id, kind, name, entity, reasons, state, run_after", values, "ended_at", **size)


def runs_kept(w, **size):
    values = "'derive', 'old', 'ok', now()"
    return kept(w, "_runs", "operation, name, status, completed_at", values, "created_at", **size)


def memory(w):
    return w.value("select memory_id from memory_add('Keeps bees', 'a')")


def task(w):
    return w.value("select task_start('Read a page', 'a') ->> 'task_run_id'")


# fmt: off
PROBES = {
    "a record: text": lambda w, n: write_large(w, "text", n),
    "a record: content, text included": write_content,
    "a record: levels of nesting in `content`":
        lambda w, n: write(w, content=json.loads('{"in":' * n + "1" + "}" * n)),
    "a record: characters of `entity`": lambda w, n: write(w, entity="語" * n),
    "a record: characters of `type`": lambda w, n: write(w, type="t" * n),
    "a record: bytes of `key`": lambda w, n: write(w, key="é" * 500 + "k" * (n - 1000)),
    "a record: characters of `dedupe_key`": lambda w, n: write(w, dedupe_key="語" * n),
    "`search()`: characters of the query": lambda w, n: search(w, ("a note " * n)[:n]),
    "`search()`: `k`": lambda w, n: search(w, k=n),
    "a filter: conditions": lambda w, n: search(w, where={f"content.n{i}": {"exists": True} for i in range(n)}),
    "a filter: values of `in`": lambda w, n: search(w, where={"rating": {"in": list(range(n))}}),
    "a search spec: characters of `q`": lambda w, n: spec(w, q=("a note " * n)[:n]),
    "a search spec: `k`": lambda w, n: spec(w, k=n),
    "a search spec: entities": lambda w, n: spec(w, scope={"entities": [f"e{i}" for i in range(n)]}),
    "a search spec: sources": sources,
    "a search spec: `params.candidates`": lambda w, n: spec(w, params={"candidates": n}),
    "a search spec: depth of a rank expression": lambda w, n: spec(
        w, rank=json.loads('["normalize", ' * (n - 1) + '["relevance"]' + "]" * (n - 1))
    ),
    "a search spec: nodes of a rank expression": lambda w, n: spec(w, rank=["sum", [["const", 1]] * (n - 1)]),
    "a graph walk: `depth`": lambda w, n: walk(w, depth=n),
    "a graph walk: `limit`": lambda w, n: walk(w, limit=n),
    "a list: `limit` of one page": lambda w, n: w.client.call("timeline", entity="ana", limit=n),
    "a document: records": document,
    "a SQL view: rows, except in SQL":
        lambda w, n: not w.client.call("query_view", name="numbers", parameters={"most": n})["truncated"],
    "an answer: characters of the question": lambda w, n: w.sql("select api_answer(%s, '{ana}')", "q" * n),
    "feedback: `execution_refs`": feedback,
    "`Memory`: `limit` of a search": lambda w, n: w.sql("""select memory_search('bees', 'a', "limit" => %s)""", n),
    "`Memory`: `limit` of `get_memories`": lambda w, n: w.sql("""select memory_list('a', "limit" => %s)""", n),
    "`Memory`: `max_depth` of `traverse`":
        lambda w, n: w.sql("select memory_traverse(%s, %s)", memory(w), n),
    "`Memory`: `max_facts_per_chunk`":
        lambda w, n: w.sql("select task_record_long_input(%s, 'A page', max_facts_per_chunk => %s)", task(w), n),
    "`Memory`: `source_chunk_limit`":
        lambda w, n: w.sql("select task_long_input_context(%s, source_chunk_limit => %s)", task(w), n),
    "HTTP: a request's body": post,
    "an import: a markdown, text or HTML file, or the XML in an Office file": import_file,
    "a workspace: characters of its name": lambda w, n: check_workspace_name("w" * n),
    "a catalog: files": lambda w, n: catalog(**{f"f{i}": "#" for i in range(n - 1)}),
    "a catalog: one file": lambda w, n: catalog(other=padding(n)),
    "a catalog: all files": lambda w, n: catalog_of_bytes(n),
    "a catalog: parts in a section": lambda w, n: catalog(f"collections: {named(n, {})}"),
    "a catalog: characters of a collection's, view's or artifact's name":
        lambda w, n: catalog(SMALLEST.replace("notes", "c" * n)),
    "a catalog: characters of a derivation's, processor's or parameter's name":
        lambda w, n: view_with(f"{{{'p' * n}: string}}"),
    "a catalog: parameters of a view or artifact": lambda w, n: view_with(named(n, "string")),
    "a catalog: dimensions of the embedding":
        lambda w, n: catalog(SMALLEST + f"models: {{embedding: {{provider: openai, model: m, dimensions: {n}}}}}"),
    "history: finished jobs": lambda w, n: jobs_kept(w, count=n),
    "history: days of finished jobs": lambda w, n: jobs_kept(w, days=n),
    "history: runs": lambda w, n: runs_kept(w, count=n),
    "history: days of runs": lambda w, n: runs_kept(w, days=n),
}
# fmt: on


@pytest.fixture(scope="module")
def w(publish):
    workspace = publish(CATALOG)
    write(workspace)
    return workspace


@pytest.fixture(scope="module")
def task_memory(publish):
    return publish("task_memory")


@pytest.mark.parametrize("name", sorted(LIMITS | PROBES))
def test_at_the_limit_and_just_over(request, name):
    w = request.getfixturevalue("task_memory" if name.startswith("`Memory`") else "w")
    limit, stated = LIMITS[name]
    assert PROBES[name](w, limit) is not False
    try:
        assert PROBES[name](w, limit + 1) is False
    except (MemseekError, psycopg.Error) as refusal:
        assert stated.replace(",", "") in str(refusal).replace(",", "")
