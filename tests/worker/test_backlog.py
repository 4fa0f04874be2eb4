from tests.support.chat import restate, think
from tests.support.model_server import ModelServer

CATALOG = """
collections: {events: {mode: event}, echoes: {mode: event}}
derivations:
  echo:
    trigger: {write: {collections: [events]}}
    sources: {new: {collections: [events], max_records: 2}}
    tasks: [{id: reply, use: llm, with: {prompt: "{{new.rendered}}"}}]
    emit: {collection: echoes}
"""


def test_a_write_that_arrives_during_a_backlog_is_derived(publish):
    w = publish(CATALOG)
    w.sql("insert into events (entity, text) select 'ana', 'early ' || n from generate_series(1, 4) n")
    with ModelServer(chat=restate) as model:
        think(w, model, limit=1)
        w.sql("insert into events (entity, text) values ('ana', 'late')")
        think(w, model)
    assert w.value("select count(*) from pending_inputs") == 0
    assert w.value("select count(*) from echoes") == 5
