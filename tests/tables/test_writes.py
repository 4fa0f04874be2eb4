"""What the application's statements do to the collection."""

import psycopg
import pytest

from tests.support.tickets import COLUMNS, PARTITIONED, URGENT


def test_rows_are_searched_filtered_and_joined_back(follow):
    app = follow(more=URGENT)
    with app.connection.cursor().copy(
        "copy tickets (id, customer_id, subject, body, priority, internal_note) from stdin"
    ) as copy:
        copy.write_row([1, 7, "Printer on fire", "Smoke everywhere", 3, "classified"])
        copy.write_row([2, 7, "Wrong invoice", None, 1, "classified"])
    found = f"select t.priority from {app.workspace.name}.search('smoke', entity => '7') s"
    assert app.sql(f"{found} join tickets t on t.id = s.key::bigint") == [(3,)]
    assert app.sql("select text, priority, pg_typeof(priority)::text from MEMORY order by key") == [
        ("Printer on fire\n\nSmoke everywhere", 3, "bigint"),
        ("Wrong invoice", 1, "bigint"),
    ]
    assert app.workspace.column("select key from urgent(entity => '7')") == ["1"]
    assert app.workspace.value("select count(*) from records r where r::text like '%classified%'") == 0


def test_only_a_change_of_a_named_column_writes_anything(follow):
    app = follow()
    app.add(1)
    entry = "select xmin::text from _followed_rows"
    before = app.workspace.value(entry)
    app.sql("update tickets set internal_note = 'seen', subject = subject")
    assert app.workspace.value(entry) == before


def test_a_new_version_is_found_by_its_own_words_whether_or_not_they_changed(follow):
    app = follow()
    app.add(1, 2)
    app.sql("update tickets set status = 'closed', subject = case id when 1 then subject else 'Invoice' end")
    found = "select key from search(%s, entity => '1')"
    assert [app.workspace.column(found, word) for word in ("ticket", "invoice")] == [["1"], ["2"]]


def test_history_keeps_each_version_from_when_it_was_written(follow):
    app = follow()
    app.add(1)
    [(between,)] = app.sql("select clock_timestamp()")
    app.sql("update tickets set status = 'closed'; delete from tickets")
    app.add(1)
    history = app.workspace.sql(
        "select content ->> 'status' as status, tombstone from history('1', %s, '1')", app.name
    )
    assert [tuple(row.values()) for row in history] == [
        ("open", False),
        (None, True),
        ("closed", False),
        ("open", False),
    ]
    assert app.workspace.column("select revision from as_of(%s, '1')", between) == [1]


def test_a_row_that_cannot_be_taken_is_listed_until_it_is_mended(follow):
    app = follow(more="    schema: {properties: {priority: {maximum: 5}}}\n")
    app.add(1, 2, 3, 4, 5)
    app.sql(
        "update tickets set customer_id = null where id = 1; update tickets set subject = ' ' where id = 2"
    )
    app.sql(
        "update tickets set priority = 9 where id = 3; update tickets set created_at = 'infinity' where id = 4"
    )
    assert app.keys() == [5]
    problems = " ".join(detail for state, detail in app.status() if state == "problem")
    for told in (
        "entity: is required",
        "text: is required",
        "priority: must be at most 5",
        "occurred_at",
        'Keys: "3"',
    ):
        assert told in problems
    app.sql(
        "delete from tickets where id = 4; update tickets set customer_id = 1, subject = 'x', priority = 1"
    )
    assert (app.keys(), [state for state, _ in app.status()]) == ([1, 2, 3, 5], ["ok"])


def test_a_row_that_breaks_a_derivation_does_not_take_its_neighbours_along(follow):
    app = follow(
        more="  notes: {}\nderivations:\n  share:\n    sources: {changed: {kind: changes, collections: [TICKETS]}}\n"
        "    tasks: [{id: out, use: sql, with: {query: "
        '"select (6 / (key::int - 2))::text as text, id as citations from changed"}}]\n'
        "    emit: {from: '{{out}}', collection: notes}\n"
    )
    # Nor does it matter that the session is held to another entity, as it still is afterwards.
    app.sql("begin; set local memseek.entities = '{other}'")
    app.add(1, 2, 3, 4)
    assert app.keys() == []
    app.sql("commit")
    assert (app.keys(), app.untaken()) == ([1, 3, 4], {"2": "refused"})


def test_the_last_word_of_the_applications_own_triggers_counts(follow):
    app = follow()
    app.sql("""
        create function triage() returns trigger language plpgsql as
        $$ begin update tickets set priority = 5 where id = new.id; return null; end $$;
        create trigger triage after insert on tickets for each row execute function triage()""")
    app.add(1)
    assert app.sql("select priority from MEMORY") == [(5,)]


def test_keys_can_be_swapped_under_a_deferred_primary_key(follow):
    app = follow(f"create table tickets ({COLUMNS}, primary key (id) deferrable initially deferred)")
    app.add(1, 2)
    app.sql(
        "begin; update tickets set id = 2 where id = 1; update tickets set id = 1 where subject = 'Ticket 2'; commit"
    )
    assert (app.differences(), app.untaken()) == ([], {})


def test_composite_keys_quoted_names_and_every_kind_of_column(follow):
    app = follow(
        """
        create type mood as enum ('glad', 'sad');
        create domain stars as smallint not null;
        create table "Odd ""Table" (
            "Region" text, at timestamptz, "Who's" uuid, "Full Name" varchar(20), text text, mood mood, stars stars,
            price numeric, ratio real, done boolean, day date, seen timestamp, tags text[], meta jsonb,
            key text, keys int, primary key ("Region", at));
        insert into "Odd ""Table" select 'a,"b" \\ (c)' || repeat(' ', n % 2),
            '2026-01-01Z'::timestamptz + n * interval '1 h',
            '00000000-0000-0000-0000-000000000001', 'Ana', 'keeps bees', 'glad', 4, 1.50, 0.1, true, '2026-02-03',
            '2026-02-03 04:05', '{x,NULL}', '{"town": "Graz", "zip": null}', 'k', 1
        from generate_series(0, 600) n""",
        table='"Odd ""Table"',
        source='entity: "Who\'s", columns: [mood, stars, price, ratio, done, day, seen, tags, keys]',
        text="'{{Full Name}} of {{meta.town}} {{text}} {{key}}'",
    )
    assert app.sql("select count(*) from MEMORY") == [(601,)]
    app.sql("set timezone = 'Asia/Tokyo'; set datestyle = 'German'; set extra_float_digits = -3")
    app.sql(
        """delete from "Odd ""Table" where at > '2026-01-01Z'; update "Odd ""Table" set "Region" = '', stars = 5"""
    )
    app.sql("reset datestyle; set timezone = 'UTC'")
    [row] = app.workspace.sql(f"select * from {app.name}")
    assert row["record_key"] == '("","2026-01-01 00:00:00+00")'
    assert app.sql(
        'select count(*) from MEMORY m join "Odd ""Table" t on m.record_key = (t."Region", t.at)::text'
    ) == [(1,)]
    assert row["text"] == "Ana of Graz keeps bees k"
    assert (row["mood"], row["stars"], str(row["price"]), str(row["ratio"]), row["done"]) == (
        "glad",
        5,
        "1.50",
        "0.1",
        True,
    )
    assert (row["day"], row["seen"].hour, row["tags"]) == ("2026-02-03", 4, ["x", None])
    assert row["meta"] == {"town": "Graz", "zip": None}


@pytest.mark.parametrize("kind", ["citext", "text", 'varchar(9) collate "und-x-icu"'])
def test_a_key_with_an_order_of_its_own_is_looked_up_in_its_index(follow, kind):
    app = follow(
        f"create extension citext; create table tickets (name {kind} primary key, text text);"
        "insert into tickets select chr(65 + n % 2 * 32) || n, 'Hello' from generate_series(1, 1100) n",
        source="columns: []",
        text="null",
    )
    app.sql("update tickets set name = 'A1' where name = 'a1'")
    joined = app.sql(
        'select count(*), min(entity) from MEMORY full join tickets on key = name::text collate "C"'
    )
    assert (joined, app.sql("select count(*) from MEMORY")) == ([(1100, app.name)], [(1100,)])
    with app.workspace.connection.transaction():
        app.workspace.sql("select catch_up(compare_all => true)")
        read = "select pg_stat_get_xact_tuples_returned(%s::regclass) + pg_stat_get_xact_tuples_returned(%s::regclass)"
        assert 0 < app.workspace.value(read, f"{app.name}.tickets", f"{app.name}.tickets_pkey") < 10_000
    app.sql("drop extension citext cascade")


def test_partitions_that_come_and_go(follow):
    app = follow(PARTITIONED)
    app.add(1, 21)
    app.sql("create table later partition of tickets for values from (40) to (60)")
    app.add(41, into="later")
    app.add(42, 43)
    app.sql("update later set id = 44 where id = 42; delete from later where id = 43")
    assert app.keys() == [1, 21, 41, 44]

    app.sql("truncate later; create table full_one (like tickets including all)")
    app.add(61, into="full_one")
    app.sql("alter table tickets attach partition full_one for values from (60) to (80)")
    app.sql("alter table tickets detach partition low; drop table high")
    assert [state for state, _ in app.status()] == ["waiting"]
    app.catch_up()
    assert (app.keys(), [state for state, _ in app.status()]) == ([61], ["ok"])
    assert app.sql("select count(*) from pg_trigger where tgrelid = 'low'::regclass") == [(0,)]

    app.sql("create table empty partition of tickets for values from (80) to (90)")
    compared = app.workspace.value("select asked_at from _followed_tables")
    app.catch_up()
    assert app.workspace.value("select asked_at from _followed_tables") == compared


def test_rows_written_with_the_triggers_off_are_found(follow):
    app = follow()
    app.sql("alter table tickets disable trigger all")
    app.add(1)
    assert "are disabled" in app.status()[0][1]
    app.sql("alter table tickets enable trigger all")
    app.workspace.sql("select tick()")
    assert app.keys() == [1]
    app.sql("set session_replication_role = replica; delete from tickets")
    app.workspace.sql("select catch_up(compare_all => true)")
    assert app.keys() == []


@pytest.mark.parametrize(
    "statement",
    [
        "insert into TICKETS (entity, key, text) values ('1', '2', 'By hand')",
        "update TICKETS set status = 'closed'",
        "delete from TICKETS",
        "select correct(id, 'Other words') from TICKETS",
        "select forget(id) from TICKETS",
        "select ingest(jsonb_build_object('collection', 'notes', 'entity', '1', 'text', 'x', "
        "'supersedes', id)) from TICKETS",
    ],
)
def test_nothing_else_writes_to_the_collection(follow, statement):
    app = follow(more="  notes: {}\n")
    app.add(1)
    with pytest.raises(psycopg.Error, match=rf"follows the table {app.name}.tickets; change the row there"):
        app.workspace.sql(statement.replace("TICKETS", app.name))


def test_an_erased_row_stays_out_until_its_text_changes(follow):
    app = follow()
    app.add(1, 2, 3)
    app.add(4, customer=2)
    app.sql("begin isolation level serializable")
    app.add(5)
    app.sql("commit")
    app.workspace.sql("select erase(entity => '1')")
    app.add(6)
    app.sql(
        "update tickets set status = 'closed' where id < 5; update tickets set customer_id = 2 where id = 2"
    )
    app.sql("update tickets set subject = 'Written anew' where id = 3")
    app.workspace.sql("select catch_up(compare_all => true)")
    app.workspace.sql("select catch_up(compare_all => true)")
    assert (app.keys(), app.untaken()) == ([3, 4, 6], {})
    assert app.workspace.column("select key from _followed_rows order by key") == ["3", "4", "6"]
    app.workspace.sql("select allow_reimport('1'), catch_up(compare_all => true)")
    assert app.differences() == []


def test_retention_erases_deleted_rows_with_their_history(follow):
    app = follow(more="retentions: [{name: purge, collection: TICKETS, after_days: 30}]\n")
    app.add(*range(200))
    app.sql("update tickets set status = 'closed'; delete from tickets where id > 0")
    assert app.workspace.value("select apply_retention('purge')") == 0
    app.workspace.sql("update _records set created_at = created_at - interval '31 days'")
    assert app.workspace.value("select apply_retention('purge')") == 199 * 3
    app.add(1)
    assert app.keys() == [0, 1]
