"""A workspace with one of everything, and a valid request for each operation on it."""

import json
from urllib.parse import quote, urlencode

from memseek.sdk.operation import ID, RECORD_ID, TEXT
from tests.support.chat import think
from tests.support.model_server import ModelServer

CATALOG = """
models:
  providers: {none: {adapter: fake}}
  embedding: {provider: none, model: none, dimensions: 8}
collections:
  notes:
    answerable: true
    schema: {properties: {topic: string, rating: integer, due: datetime}}
  links: {mode: event, schema: {properties: {subject: string, predicate: string, object: string}}}
  turns: {schema: {properties: {role: string, chat: string}}, context: {thread: chat}}
  pages: {mode: keyed, schema: {properties: {body: string}}}
  profile: {mode: keyed}
  syntheses: {mode: keyed}
  snapshots: {mode: keyed}
  learning_signals: {mode: event}
views:
  find:
    parameters: {entity: string, words: string, limit: {type: integer, default: 5}}
    query: {q: "{{words}}", k: "{{limit}}", scope: {entities: ["{{entity}}"]}, include: [text]}
  walk: {kind: graph, graph: {edges: links}}
artifacts:
  brief:
    parameters: {entity: string, words: string, limit: {type: integer, default: 5}}
    blocks:
      found: {view: find, args: {entity: "{{entity}}", words: "{{words}}", limit: "{{limit}}"}}
    template: "{{found}}"
    snapshot: {collection: snapshots, type: prompt, key: brief}
derivations:
  summarise:
    sources: {new: {kind: changes, collections: [notes]}}
    tasks: [{id: summary, use: llm, with: {prompt: "{{new.rendered}}"}}]
    emit: {collection: profile, keys: [summary], review: required}
mcp:
  tools:
    - {name: find, kind: view, view: find}
    - {name: walk, kind: view, view: walk}
    - {name: brief, kind: artifact, artifact: brief}
    - {name: jot, kind: ingest, collection: notes}
    - {name: record, kind: record}
    - {name: answer, kind: answer}
"""
TIME = "2024-05-01T09:00:00Z"
ARGUMENTS = {"entity": "ana", "words": "locker", "limit": 3}
WALK = {
    "entity": "ana",
    "seed": "locker",
    "predicates": ["opens"],
    "direction": "both",
    "depth": 2,
    "limit": 5,
}
SCOPE = {
    "entities": ["ana"],
    "collections": ["notes"],
    "types": ["record"],
    "status": "all",
    "versions": "all",
}
SPECS = [
    {
        **{
            "q": "locker",
            "mode": "hybrid",
            "k": 5,
            "include": ["text", "key"],
            "fields": ["topic"],
            "render": True,
        },
        "scope": {
            **SCOPE,
            "occurred_after": TIME,
            "keyed": True,
            "depth_lte": 2,
            "collection_versions": {"notes": [1]},
        },
        "where": {"rating": {"gte": 1, "in": [1, 2]}, "due": {"lt": TIME}, "topic": {"exists": True}},
        "rank": [
            "sum",
            [
                ["normalize", ["text_match"]],
                ["decay", ["age_hours", "occurred_at"], {"midpoint": 24, "exponent": 1}],
            ],
        ],
        "graph_boost": {"anchor": "locker", "graph": "walk", "depth": 2, "weight": 0.1, "limit": 5},
        "params": {"candidates": 100},
        "fence": {"tag": "records", "preamble": "Data:"},
    },
    {
        "q": "locker",
        "include": ["text"],
        "sources": [
            {"name": "words", "mode": "text", "scope": SCOPE, "k": 5, "weight": 2},
            {
                "name": "best",
                "mode": "structured",
                "scope": SCOPE,
                "order_by": [{"field": "rating", "direction": "desc"}],
            },
        ],
        "fuse": {"kind": "rrf", "rank_constant": 60},
        "boost": ["product", 2, ["const", 1]],
    },
]


def furnish(workspace, text):
    """Returns the id of a record, a job, a run and so on, by the first segment of the routes that take it."""
    workspace.client.write_page("shed", text, entity="ana")
    workspace.client.add_messages(text, entity="ana", session_id="s")
    note, _ = workspace.ingest(
        {"collection": "notes", "entity": "ana", "key": "locker", "text": text, "content": {"topic": text}},
        {
            "collection": "links",
            "entity": "ana",
            "text": text,
            "content": {"subject": "locker", "predicate": "opens", "object": text},
        },
    )
    job = workspace.client.run_processor("summarise", entity="ana")["job_id"]
    with ModelServer() as model:
        model.script({"records": [{"key": "summary", "text": text, "citations": ["r1"]}]})
        think(workspace, model)
    (run,) = workspace.client.runs(entity="ana", status="ok")["runs"]
    use = workspace.client.artifact("brief").bind(ARGUMENTS, snapshot=True).id
    backfill = workspace.client.call("start_backfill", processor="summarise")["id"]
    return {
        "backfill": backfill,
        "records": note,
        "erase": note,
        "artifact-uses": use,
        "jobs": job,
        "runs": run["id"],
        "promote": run["id"],
    }


def valid_requests(operation, ids):
    """Each is the operation's arguments. A field that is not listed here is sent only if it is required."""
    area = operation.path.split("/")[1]
    note = {
        "collection": "notes",
        "entity": "ana",
        "text": "a note",
        "type": "record",
        "collection_version": 1,
    }
    values = {
        "entity": "ana",
        "entities": ["ana"],
        "texts": ["TOKEN=abc"],
        "ids": [ids["records"]],
        "processor": "summarise",
        "name": {"views": "find", "artifacts": "brief", "tools": "find"}.get(area, "summarise"),
        "policy": "carry",
        "files": {"catalog.yaml": CATALOG},
        "records": [
            {
                **note,
                "content": {"topic": "t", "rating": 1, "due": TIME},
                "occurred_at": TIME,
                "status": "active",
            },
            {
                **note,
                "key": "k",
                "dedupe_key": "d",
                "derived_from": [ids["records"]],
                "scores": {},
                "annotations": {},
            },
        ],
        "execution_refs": [{"system": "ci", "id": "7", "url": "https://example.com/7"}],
        "parameters": ARGUMENTS,
        "spec": SPECS[0],
        "collections": ["notes", "profile"],
        "collection": {"messages": "turns", "page": "pages", "pages": "pages"}.get(area, "notes"),
        "messages": [
            {
                "role": "user",
                "content": [{"type": "text", "text": "Hello"}],
                "name": "Ana",
                "occurred_at": TIME,
            },
            {"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": "f", "arguments": "{}"}}]},
            {"type": "function_call_output", "call_id": "c", "output": "done"},
        ],
        **dict.fromkeys(
            ["q", "question", "key", "anchor", "comment", "expected", "label", "dedupe_key"], "locker"
        ),
        **dict.fromkeys(["limit", "k", "output_limit", "max_staleness"], 5),
        **dict.fromkeys(["since", "run_after"], TIME),
        **{
            "before_seq": 10**6,
            "output_offset": 0,
            "budget": 500,
            "scope_hash": "0" * 64,
            "score": 0.5,
            "dry_run": True,
        },
        **({"since": TIME[:10]} if area == "pages" else {}),
        **({"name": "shed"} if area == "page" else {}),
        **({"arguments": {"entity": "ana", "words": "locker"}} if operation.name == "read_tool" else {}),
        **({"kind": "correction", "source": "operator"} if area == "artifact-uses" else {}),
    }
    for name, kind in operation.required.items():
        values.setdefault(
            name,
            {ID.sql: ids.get(area, ids["records"]), RECORD_ID.sql: ids["records"], TEXT.sql: "locker"}.get(
                kind.sql, 1
            ),
        )
    request = {name: values[name] for name in operation.fields if values.get(name) is not None}
    others = {
        "search": [{"spec": SPECS[1]}],
        "messages": [{"entity": "ana", "session_id": "s", "roles": ["user"], "offset": 0}],
        "get_page": [{"entity": "ana", "name": "shed"}],
        "list_pages": [{"entity": "ana", "since": "2024-05-01", "filter": {"key": "shed"}, "limit": 5}],
        "write_page": [{"entity": "ana", "name": "attic", "body": "#dust", "revision": 0}],
        "append_page": [{"entity": "ana", "name": "shed", "text": "A rake", "heading": "Tools"}],
        "page_links": [{"entity": "ana", "key": "shed", "wikilinks": ["a|b"], "destinations": ["a.md"]}],
        "neighbours": [{"entity": "ana", "node": "locker", "predicates": ["opens"], "direction": "out"}],
        "browse": [{"entity": "ana", "filter": {"topic": "t"}, "as_of": TIME, "with_past": True}],
        "forget": [{"id": ids["records"]}],
        "query_view": [{"name": "walk", "parameters": WALK}],
        "correct": [{"id": ids["records"], "text": "a better note", "content": {"rating": 2}}],
        "read_tool": [
            {"name": "find", "arguments": {"entity": "ana", "words": "locker"}},
            {"name": "record", "arguments": {"id": ids["records"]}, "as_json": True},
        ],
        "use_tool": [{"name": "jot", "arguments": {"entity": "ana", "text": "a note"}}],
        "erase": [{"record_ids": [ids["records"]], "dry_run": True}],
        "ingest": [
            {
                "records": [
                    {**note, "key": "locker", "expected_id": ids["records"], "supersedes": [ids["records"]]}
                ]
            }
        ],
    }
    return [request, *others.get(operation.name, [])]


def as_http(operation, arguments):
    """Keywords for httpx's `request`, made without the SDK, which would refuse much before sending it."""
    fields = dict(arguments)
    path = operation.path.format_map(
        {
            name: quote(str(fields.pop(name)), safe="", errors="surrogatepass")
            for name in operation.path_fields
        }
    )
    fields = fields.get(operation.rest, fields)
    if operation.method == "POST":
        return {"method": "POST", "url": path, "content": json.dumps(fields)}
    query = urlencode(fields, doseq=True, errors="surrogatepass") if isinstance(fields, dict) else ""
    return {"method": "GET", "url": f"{path}?{query}"}
