"""What holding callers to entities costs a search, and what many entities with keys cost.

python -m benchmarks.holds [--entities N]

A hundred entities have 200 notes each, with no vectors, and every search is of one of them. The callers take turns
with the same queries. One has the hold's rule replaced by nothing, in a transaction that is rolled back. A second
database has N entities, the others with one note each, and a key for every one. Each is searched over HTTP.
"""

import argparse
import random
from contextlib import ExitStack
from uuid import uuid4

import httpx
import psycopg

from benchmarks.harness import benchmark_database, p50, published, report, seconds
from benchmarks.serving import sentence, server_process
from tests.support.databases import database_on

SEARCHED, NOTES = 100, 200
WITHOUT_THE_RULE = """
    create or replace function _listed_entities(entities text[]) returns text[] language sql immutable return $1;
    create or replace function _held_to() returns text[] language sql immutable return null::text[];
    create or replace function memseek.among(entity text, patterns text[]) returns boolean
    language sql immutable return true
"""
KEYS = """
    insert into memseek.api_keys (id, key_hash, workspace, read_only, name, entities)
    select 'msk_' || n, sha256(('msk_' || n)::bytea), current_schema(), false, '', array['team/' || n]
    from generate_series(0, %s - 1) as n
"""


def fill(workspace, entities):
    chance = random.Random(1)
    owners = [*(n for n in range(SEARCHED) for _ in range(NOTES)), *range(SEARCHED, entities)]
    for start in range(0, len(owners), 1000):
        workspace.ingest(
            *(
                {"collection": "notes", "entity": f"team/{n}", "text": sentence(chance, 20)}
                for n in owners[start : start + 1000]
            )
        )
    workspace.sql(KEYS, entities)
    workspace.sql("select tick()")
    workspace.sql("vacuum analyze")


def medians(searches, rounds):
    """Milliseconds, by the name of each search(entity number, query)."""
    chance, times = random.Random(2), {name: [] for name in searches}
    for _ in range(rounds):
        asked = chance.randrange(SEARCHED), sentence(chance, 5)
        for name in chance.sample(list(searches), len(searches)):
            times[name].append(1000 * seconds(lambda n=name, given=asked: searches[n](*given)))
    return {name: p50(taken[rounds // 10 :]) for name, taken in times.items()}


def in_sql(workspace):
    login = f"held_{uuid4().hex[:8]}"
    workspace.sql(f"create user {login}")
    workspace.sql("select allow(%s, '{team/}')", login)
    openings = {
        "unheld": "select",
        "held key": "select set_config('memseek.entities', '{team/}', true)",
        "held login": f"set local session authorization {login}",
        "no rule": WITHOUT_THE_RULE,
    }
    with ExitStack() as stack:

        def caller(opening):
            connection = stack.enter_context(psycopg.connect(workspace.url))
            stack.callback(connection.rollback)
            connection.execute(f"set search_path = {workspace.name}, public")
            connection.execute(opening)
            return lambda n, query: connection.execute(
                "select * from search(%s, %s)", (query, f"team/{n}")
            ).fetchall()

        times = medians({name: caller(opening) for name, opening in openings.items()}, 4000)
    workspace.sql("select disallow(%s)", login)
    workspace.sql(f"drop user {login}")
    report("unheld search in SQL", times["unheld"], "ms p50")
    report("  over one without the rule", times["unheld"] / times["no rule"], "x", at_most=1.03)
    for name in ("held key", "held login"):
        report(f"  a {name} over it", times[name] / times["unheld"], "x", at_most=1.15)


def over_http(workspaces):
    with ExitStack() as stack:

        def caller(workspace):
            address, _ = stack.enter_context(server_process(workspace.url))
            http = stack.enter_context(httpx.Client(base_url=address))
            return lambda n, query: http.get(
                "/search", params={"q": query}, headers={"Authorization": f"Bearer msk_{n}"}
            ).raise_for_status()

        times = medians({size: caller(workspace) for size, workspace in workspaces.items()}, 1000)
    few, many = workspaces
    report(f"search over HTTP, {few:,} entities with keys", times[few], "ms p50")
    report(f"  with {many:,}", times[many] / times[few], "x", at_most=1.3)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entities", type=int, default=100_000)
    with benchmark_database() as server, ExitStack() as stack:
        workspaces = {}
        for size in (SEARCHED, parser.parse_args().entities):
            url = stack.enter_context(database_on(server))
            workspace = workspaces[size] = stack.enter_context(published(url, "collections: {notes: {}}"))
            report(f"loading {size:,} entities", seconds(lambda w=workspace, n=size: fill(w, n)), "s")
        in_sql(workspaces[SEARCHED])
        over_http(workspaces)


if __name__ == "__main__":
    main()
