"""How reads by a field grow with the records, and a structured view beside a hand-written query.

python -m benchmarks.fields [--records N]

Two workspaces hold one entity's tickets: N in one, and 50 times as many in the other. Each customer has 20 in both, so
a selective read returns the same rows. The hand-written query returns the view's columns from an ordinary table with
the same tickets and an index made for it. The reads take turns on prepared statements, each with other arguments.
"""

import argparse
import random
from contextlib import ExitStack

from benchmarks.harness import benchmark_database, latencies, p50, published, report, seconds

CATALOG = """
collections:
  tickets:
    schema:
      properties: {customer: string, status: string, priority: integer, amount: number, tags: [string]}
views:
  of_customer:
    parameters: {entity: string, customer: string}
    query:
      scope: {entities: ["{{entity}}"], collections: [tickets]}
      where: {customer: "{{customer}}"}
      order_by: [{field: priority, direction: desc}]
      fields: [priority]
  largest:
    parameters: {entity: string, at_least: number}
    query:
      scope: {entities: ["{{entity}}"], collections: [tickets]}
      where: {amount: {gte: "{{at_least}}"}, status: open}
      order_by: [{field: occurred_at, direction: desc}]
  tagged:
    parameters: {entity: string, tags: string_array}
    query:
      scope: {entities: ["{{entity}}"], collections: [tickets]}
      where: {tags: {contains_any: "{{tags}}"}}
"""
GROWTH = 50
TICKETS_A_CUSTOMER = 20
WORDS = [
    f"{a}{b}{c}" for a in ("ka", "lo", "mi", "su", "te") for b in "bdgklmnprstv" for c in ("an", "or", "ix")
]
READS = {
    "typed column": "select * from tickets where customer = %(customer)s",
    "typed column, with the entity": "select * from tickets where entity = 'shop' and customer = %(customer)s",
    "structured view": "select * from of_customer('shop', %(customer)s)",
    "structured view of a range": "select * from largest('shop', %(amount)s)",
    "structured view of tags": "select * from tagged('shop', array[%(customer)s])",
    "structured view as JSON": """
        select api_query_view('of_customer', jsonb_build_object('entity', 'shop', 'customer', %(customer)s::text))
    """,
    "filtered search": """
        select * from search(%(query)s, 'shop', filter => jsonb_build_object('customer', %(customer)s::text))
    """,
}
HAND_WRITTEN = """
    select id, collection, key, text, content, occurred_at, null::float8, priority from plain
    where entity = 'shop' and customer = %(customer)s order by priority desc limit 20
"""


def fill(workspace, size, chance):
    def ticket(n):
        customer = f"c{n % (size // TICKETS_A_CUSTOMER)}"
        content = {
            "customer": customer,
            "status": "open",
            "priority": chance.randrange(100),
            "amount": n,
            "tags": [customer],
        }
        return {
            "collection": "tickets",
            "entity": "shop",
            "text": " ".join(chance.choices(WORDS, k=20)),
            "content": content,
        }

    for start in range(0, size, 1000):
        workspace.ingest(*map(ticket, range(start, min(start + 1000, size))))
    workspace.sql("select tick()")
    workspace.sql("create table plain as select *, 'tickets' as collection from tickets")
    workspace.sql("create index on plain (entity, customer, priority desc)")
    workspace.sql("vacuum analyze")


def measure(workspaces, chance):
    """The median milliseconds of each read, by its name and the workspace's size."""
    reads = READS | {"hand-written": HAND_WRITTEN}
    times = {(name, size): [] for name in reads for size in workspaces}
    for _ in range(200):
        for (name, size), taken in times.items():
            arguments = {
                "customer": f"c{chance.randrange(size // TICKETS_A_CUSTOMER)}",
                "amount": size - chance.randint(15, 25),
                "query": " ".join(chance.choices(WORDS, k=4)),
            }
            connection = workspaces[size].connection
            taken += latencies(
                lambda given, c=connection, q=reads[name]: c.execute(q, given).fetchall(), [arguments], 0
            )
    return {key: p50(taken[20:]) for key, taken in times.items()}


def print_figures(times, small, large):
    for name in READS:
        report(f"{name}, {small:,} records", times[name, small], "ms p50")
        report(f"  with {GROWTH} times the records", times[name, large] / times[name, small], "x", at_most=3)
    for size in (small, large):
        report(f"hand-written query, {size:,} records", times["hand-written", size], "ms p50")
        report(
            "  the structured view over it",
            times["structured view", size] / times["hand-written", size],
            "x",
            at_most=2,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=2000, help="in the smaller workspace")
    small = parser.parse_args().records
    chance = random.Random(1)
    with benchmark_database() as url, ExitStack() as stack:
        workspaces = {size: stack.enter_context(published(url, CATALOG)) for size in (small, GROWTH * small)}
        for size, workspace in workspaces.items():
            report(f"loading {size:,} records", seconds(lambda w=workspace, n=size: fill(w, n, chance)), "s")
        print_figures(measure(workspaces, chance), *workspaces)


if __name__ == "__main__":
    main()
