"""The collection equals the table, whatever the application does to it."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from psycopg import errors

from tests.support.tickets import COLUMNS, PARTITIONED, TICKETS

LINKS = """\
  notes: {}
derivations:
  copy:
    sources: {changed: {kind: changes, collections: [TICKETS]}}
    tasks: [{id: out, use: sql, with: {query: "select 'About ' || text as text, array[id] as citations from changed"}}]
    emit: {from: "{{out}}", collection: notes}
"""
CUSTOMERS = """;
    create table customers (id integer primary key);
    insert into customers select generate_series(1, 4);
    alter table tickets add foreign key (customer_id) references customers on delete cascade
"""


def random_statement(chance, tables):
    low, step = chance.randrange(40), chance.randint(1, 6)
    some = f"id between {low} and {low + step}"
    customer = chance.choice([1, 2, 3, 4, 1, 2, "null"])
    words = chance.choice(["'Printer on fire'", "'Invoice is wrong'", "'Öl \"leaks\"'", "''", "' '", "null"])
    rows = f"select id, {customer}::int as customer, {words}::text as words "
    rows += f"from generate_series({low}, {min(low + step, 39)}) id"
    insert = f"insert into tickets (id, customer_id, subject) {rows}"
    table = chance.choice(tables)
    return chance.choice(
        [
            f"{insert} on conflict do nothing",
            f"{insert} on conflict (id) do update set body = excluded.subject, priority = {step}",
            f"insert into {table} (id, customer_id, subject) values ({low}, {customer}, {words})",
            f"update {table} set subject = {words} where {some}",
            f"update {table} set customer_id = {customer} where {some}",
            f"update {table} set status = nullif('s{step}', 's1'), internal_note = 'x' where {some}",
            f"update {table} set created_at = created_at + interval '{step - 3} years' where {some}",
            f"update tickets set id = (id + {chance.randrange(40)}) % 40 where {some}",
            f"delete from {table} where {some}",
            f"with gone as (delete from tickets where {some} returning *) "
            f"insert into tickets (id, customer_id, subject) select id, customer_id, {words} from gone",
            f"merge into tickets t using ({rows}) s on t.id = s.id when matched and t.id % 2 = 0 then delete "
            "when matched then update set body = words "
            "when not matched then insert (id, customer_id, subject) values (s.id, customer, words)",
            f"delete from customers where id = {customer}; "
            "insert into customers select generate_series(1, 4) on conflict do nothing",
            f"savepoint s; delete from tickets where {some}; rollback to s",
            f"truncate {table}" if step < 3 else f"{insert} on conflict do nothing",
        ]
    )


@pytest.mark.parametrize(
    ("definition", "tables"),
    [(TICKETS, ["tickets"]), (PARTITIONED, ["tickets", "tickets", "low", "high", "high_odd"])],
    ids=["plain", "partitioned"],
)
def test_the_collection_equals_the_table_inside_each_transaction(follow, definition, tables):
    app = follow(definition + CUSTOMERS)
    chance = random.Random(13)
    done = 0
    for _ in range(250):
        statement = random_statement(chance, tables)
        app.sql(f"begin isolation level {chance.choice(['read committed', 'repeatable read'])}")
        try:
            app.sql(statement)
        except (errors.UniqueViolation, errors.CheckViolation) as error:
            assert error.diag.schema_name == app.name
        else:
            done += 1
            assert app.differences() == [], statement
        app.sql(chance.choice(["commit"] * 5 + ["rollback"]))
    assert done > 180
    assert app.differences() == []
    left_out = app.sql("select id::text from tickets except select key from MEMORY")
    assert app.untaken() == {key: "refused" for (key,) in left_out}


@pytest.mark.parametrize("more", ["", LINKS], ids=["alone", "with a derivation"])
def test_writers_racing_each_other_and_a_comparison_never_fail(follow, more):
    app = follow(f"create table tickets ({COLUMNS}, primary key (id))", more=more)

    def write(number):
        # Each has rows of its own, so without us none could fail. They share customers.
        chance, connection = random.Random(number), app.connect()
        for _ in range(60):
            level = chance.choice(["read committed", "repeatable read", *["serializable"] * (number == 0)])
            connection.execute(f"begin isolation level {level}")
            for _ in range(3):
                row = [number * 10 + chance.randrange(10), chance.randrange(5), f"Word {chance.randrange(3)}"]
                if chance.random() < 0.25:
                    connection.execute("delete from tickets where id = %s", row[:1])
                else:
                    connection.execute(
                        "insert into tickets (id, customer_id, subject) values (%s, %s, %s) on conflict (id) "
                        "do update set customer_id = excluded.customer_id, subject = excluded.subject",
                        row,
                    )
            connection.execute(chance.choice(["commit"] * 5 + ["rollback"]))

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, number) for number in range(4)]
        while not all(writer.done() for writer in writers[1:]):
            app.workspace.sql("select catch_up(compare_all => true)")
        for writer in writers:
            writer.result()
    app.catch_up()
    assert (app.differences(), app.untaken()) == ([], {})
    if more:
        assert app.workspace.value("select count(*) from notes") == len(app.keys())
