"""A workspace that has been used: versions, citations, vectors, a graph, and SQL views of each kind."""

from tests.support.chat import restate
from tests.support.model_server import ModelServer
from tests.support.worker import drain

PLAIN_CATALOG = """
models:
  providers: {mock: {base_url: "URL"}}
  aliases: {default: {targets: ["mock:chat"]}}
  embedding: {provider: mock, model: small, dimensions: 16}
collections:
  notes: {mode: event, answerable: true}
  echoes: {mode: event}
  pages: {mode: keyed}
  edges: {mode: event, searchable: false, schema: {properties: {subject: string, predicate: string, object: string,
          link_source: string, context: string, confidence: number}}, text_projection: "{{subject}} {{object}}"}
derivations:
  links:
    sources: {changed: {collections: [pages]}}
    tasks: [{id: links, use: extract_relations}]
    emit: {collection: edges}
  echo:
    trigger: {write: {collections: [notes]}}
    sources: {new: {collections: [notes]}}
    tasks: [{id: reply, use: llm, with: {prompt: "{{new.rendered}}"}}]
    emit: {collection: echoes}
views:
  walk: {kind: graph, graph: {edges: edges}}
"""
CATALOG = (
    PLAIN_CATALOG
    + """
  tally: {kind: sql, materialized: true, sql: "select entity, count(*) as notes from notes group by entity"}
  runs_as: {kind: sql, sql: "select current_user::text as role_name, count(*) as notes from notes"}
"""
)
READS = [
    "select id, text, score from search('bees in Graz', entity => 'ana')",
    "select id, score from search('honey', entity => 'ana', mode => 'vector')",
    "select id, text from history(entity => 'ana', collection => 'pages', key => 'hive')",
    "select e.id from echoes, explain(echoes.id) e order by 1",
    "select nodes from walk(entity => 'ana', seed => 'hive', depth => 2)",
    "select * from graph_edges order by 1, 2, 3, 4",
    "select * from run_costs order by day, operation, processor, model, entity",
]


def scripted_model():
    return ModelServer(chat=restate)


def move_in(w, model, catalog=CATALOG):
    w.publish(catalog.replace("URL", model.url))
    w.client.records.ingest_many(
        [
            {"collection": "notes", "entity": "ana", "text": "I keep bees in Graz"},
            {"collection": "notes", "entity": "ana", "text": "The honey was late this year"},
            {"collection": "pages", "entity": "ana", "key": "hive", "text": "Two hives"},
            {"collection": "pages", "entity": "ana", "key": "hive", "text": "Three hives in the [[garden]]"},
            {"collection": "pages", "entity": "ana", "key": "garden", "text": "Behind the house"},
        ]
    )
    drain(w)
    return w


def readings(w, role=None):
    with w.connect(role) as connection:
        found = [connection.execute(query).fetchall() for query in READS]
    assert all(found)
    return found


def problems(w):
    return w.column("select fix from status where state = 'problem'")


def goes_on_working(w):
    """A new write is derived and embedded, and can be erased."""
    w.client.records.ingest(collection="notes", entity="bo", text="I row on Sundays")
    drain(w)
    assert w.column("select text from echoes where entity = 'bo'") == ["noted: I row on Sundays"]
    assert w.value("select count(*) from _unembedded") == 0
    w.client.erase(entity="bo")
    assert w.value("select count(*) from records where entity = 'bo'") == 0
