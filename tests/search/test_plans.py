"""A connection keeps its plans. Those made while the workspace was tiny must still be right when it is not."""

import json
from itertools import count

import pytest

VECTOR = str([1, *[0] * 383])
SPEC = json.dumps({"q": "bees", "render": True, "scope": {"entities": ["ana"]}})
WORK = {
    "append": """select ingest(jsonb_build_object('collection', 'messages', 'entity', 'bo', 'text', 'bees {n}'))""",
    "append with a key and a vector": f"""select api_ingest(jsonb_build_array(jsonb_build_object(
        'collection', 'messages', 'entity', 'bo', 'text', 'bees', 'dedupe_key', 'd{{n}}', 'embedding', '{VECTOR}')))""",
    "new version with a citation": """select ingest(jsonb_build_object(
        'collection', 'persona', 'entity', 'bo', 'key', 'k{half}', 'text', 'bees {n}', 'derived_from', '{cited}'))""",
    "insert into a view": "insert into messages (entity, text, dedupe_key) values ('bo', 'bees', 'v{n}')",
    "search": f"select search('bees beekeepnig in 2024', 'ana', embedding => '{VECTOR}')",
    "search as the SDK does": "select api_search('{spec}')",
}


def pages_read(workspace, statement):
    (explained,) = workspace.value(f"explain (analyze, buffers, format json) {statement}")
    return explained["Plan"]["Shared Hit Blocks"] + explained["Plan"]["Shared Read Blocks"]


@pytest.mark.parametrize("analysed_at", [None, 0, 1])
def test_work_does_not_grow_with_the_workspace(publish, analysed_at):
    workspace, numbers = publish("agent_memory"), count()
    tables = workspace.column("select tablename from pg_tables where schemaname = current_schema()")
    for table in tables:
        workspace.sql(f"alter table {table} set (autovacuum_enabled = off)")
    analyse = f"vacuum analyze {', '.join(tables)}"
    if analysed_at == 0:
        workspace.sql(analyse)
    (cited,) = workspace.ingest(
        {"collection": "messages", "entity": "ana", "text": "bees", "embedding": VECTOR}
    )
    if analysed_at == 1:
        workspace.sql(analyse)

    def measure():
        def once(statement, n):
            return pages_read(workspace, statement.format(n=n, half=n // 2, cited=cited, spec=SPEC))

        return {name: min(once(work, next(numbers)) for _ in range(8)) for name, work in WORK.items()}

    before = measure()
    workspace.sql(
        "select count(*) from ingest((select jsonb_agg(jsonb_build_object("
        "'collection', case when n %% 4 = 0 then 'persona' else 'messages' end, 'entity', 'bo',"
        "'key', case when n %% 4 = 0 then 'p' || n end, 'dedupe_key', 'b' || n, 'embedding', %s::text,"
        "'text', repeat('word' || n || ' ', 30))) from generate_series(1, 4000) as n))",
        VECTOR,
    )
    after = measure()
    # Indexes gain a level.
    assert {name: pages for name, pages in after.items() if pages > 2 * before[name] + 20} == {}
