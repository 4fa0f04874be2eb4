"""Makes the database and the exports that a release leaves behind, with that release's own code.

    git worktree add ../released 6ff549e
    MEMSEEK_TEST_DATABASE_URL=postgresql://... PYTHONPATH=../released \\
        python -P tests/upgrades/make_fixture.py tests/upgrades/0.1.0

The server, and the pg_dump on PATH, are those of PostgreSQL 17, whose English stems differ from those of 18.
"""

import lzma
import subprocess
import sys
from pathlib import Path

from memseek.server.keys import key_hash
from tests.support.chat import rows, said, think
from tests.support.databases import Workspace, throwaway_database
from tests.support.model_server import ModelServer
from tests.support.worker import drain

KEY = "msk_opens_only_the_fixture"
# Its author could not know which names the engine would take later.
EDITED_CATALOG = """
models:
  providers: {none: {adapter: fake}}
  embedding: {provider: none, model: none, dimensions: 8}
collections:
  orders: {mode: keyed, schema: {properties: {total: number}}}
  entities: {mode: event}
views:
  forget: {kind: sql, parameters: {entity: string}, sql: "select key from orders where entity = {{entity}}"}
  correct: {kind: sql, sql: "select count(*) as orders from orders"}
  totals: {kind: sql, materialized: true, sql: "select entity, sum(total) as total from orders group by entity"}
"""
USERS_OBJECTS = """
create view public.rules as select id, entity, text from main.memories where memory_kind = 'instruction';
create view public.about_bees as select * from main.search('bees', entity => 'ana');
create view public.best_about_bees as select text from public.about_bees order by score desc limit 1;
create view main.my_jobs as select * from main.jobs;
create materialized view public.degrees as select node, degree from brain.graph_nodes;
create function public.latest(wanted text) returns text language sql stable
    return (select text from main.records where entity = wanted order by seq desc limit 1);
"""


def model(request):
    if "<new_messages" not in request.prompt:
        return {"records": []}
    content = {"memory_kind": "instruction", "priority": 90}
    shown = rows(request, "new_messages")
    if any("garbled" in row for row in shown.values()):
        return "not JSON"
    return {
        "records": [{"text": said(row), "content": content, "citations": [id_]} for id_, row in shown.items()]
    }


def fill_agent_memory(w, server):
    def say(entity, text):
        w.sql(
            "insert into messages (entity, text, role, session_id) values (%s, %s, 'user', 's1')",
            entity,
            text,
        )

    w.publish("agent_memory")
    for text in ("I keep bees in Graz", "Never deploy on Fridays", "I added a second hive", "Call me Annie"):
        say("ana", text)
    say("bo", "A garbled line")
    for _ in range(8):
        drain(w, model="openai/scripted", model_api_base=server.url)
        w.sql("update _jobs set not_before = null")
    w.sql("insert into persona (entity, key, text) values ('ana', 'city', 'Lives in Linz')")
    w.sql("update persona set text = 'Lives in Graz'")
    retracted = w.value("select id::text from memories where text = 'Call me Annie'")
    w.ingest({"collection": "memories", "entity": "ana", "tombstone": True, "supersedes": [retracted]})
    think(w, server)
    say("cy", "I row on Sundays")
    assert {"dead", "waiting"} <= set(
        w.column("select state from _jobs union select 'waiting' from _job_requests")
    )


def fill_gbrain(w, _):
    w.publish("gbrain")
    for key, body in [
        ("people/maya", "Maya bakes."),
        ("companies/mill", "A mill by the river.\n\n## Facts\n- It grinds rye\n"),
        ("people/maya", "Maya founded [[companies/mill]] with [[people/omar]]."),
    ]:
        w.sql("insert into pages (entity, key, body) values ('me', %s, %s)", key, body)
    drain(w)


def fill_task_memory(w, _):
    w.publish("task_memory")
    w.sql("select memory_add('The kiln is fired on Mondays', 'potter')")
    w.sql("select memory_add('My manager is Ines', 'potter')")
    w.sql("select memory_add('My manager is Teo', 'potter')")
    drain(w)


def fill_edited(w, _):
    w.publish(EDITED_CATALOG)
    w.sql(
        "insert into orders (entity, key, text, total) values ('shop', 'a', 'An anvil', 12345678901234567.89)"
    )
    w.ingest({"collection": "entities", "entity": "shop", "text": "A forge", "embedding": [1] * 8})
    nested = '{"in":' * 1500 + "1" + "}" * 1500
    w.sql("insert into entities (entity, text, content) values ('deep', 'A nested doll', %s)", nested)


def main(folder):
    fillers = {"main": fill_agent_memory, "brain": fill_gbrain, "tasks": fill_task_memory, "own": fill_edited}
    with throwaway_database() as url, ModelServer(chat=model) as server:
        for name, fill in fillers.items():
            w = Workspace(url, name)
            fill(w, server)
            w.sql("select refresh_views()")
            w.cli("export", folder / f"{name}.jsonl.gz", "--overwrite", check=True)
        for entity in ("shop", "deep"):
            w.cli("export", folder / f"own-{entity}.jsonl.gz", "--entity", entity, "--overwrite", check=True)
        w.sql(USERS_OBJECTS)
        w.sql("select memseek._add_key(%s, %s, 'main', false, 'fixture')", KEY[:16], key_hash(KEY))
        dump = subprocess.run(["pg_dump", "--no-owner", "--no-acl", url], check=True, capture_output=True)
        # The one line that PostgreSQL 16 would not understand.
        portable = dump.stdout.replace(b"SET transaction_timeout = 0;\n", b"")
        (folder / "database.sql.xz").write_bytes(lzma.compress(portable))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
