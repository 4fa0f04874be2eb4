"""An application with a table of tickets, and the collection that follows it."""

from psycopg.rows import tuple_row

COLUMNS = """
    id bigint not null, customer_id integer, subject text, body text, status text default 'open', priority integer,
    created_at timestamptz not null default '2026-01-01Z', internal_note text
"""
TICKETS = f"create table tickets ({COLUMNS}, primary key (id))"
PARTITIONED = f"""
    create table tickets ({COLUMNS}, primary key (id)) partition by range (id);
    create table low partition of tickets for values from (0) to (20);
    create table high partition of tickets for values from (20) to (40) partition by hash (id);
    create table high_even partition of high for values with (modulus 2, remainder 0);
    create table high_odd partition of high for values with (modulus 2, remainder 1)
"""
URGENT = "views:\n  urgent:\n    query: {mode: structured, where: {priority: {gte: 2}}, order_by: [{field: key}]}\n"
DERIVED = """\
  notes: {}
derivations:
  gist:
    sources: {changed: {kind: changes, collections: [TICKETS]}}
    tasks: [{id: out, use: llm, with: {prompt: "Sum up:\\n{{changed.rendered}}"}}]
    trigger: {write: {collections: [TICKETS]}}
    emit: {from: "{{out.records}}", collection: notes}
"""
SOURCE = "entity: customer_id, occurred_at: created_at, columns: [status, priority]"
PROJECTION = r'"{{subject}}\n\n{{body}}"'


class Application:
    """Its tables are in a schema of its own, which also names the collection."""

    def __init__(self, workspace, name):
        self.workspace = workspace
        self.name = name
        self._connections = []
        self.connection = self.connect()

    def connect(self):
        connection = self.workspace.connect()
        connection.row_factory = tuple_row
        connection.execute(f"set search_path = {self.name}, public")
        # Whatever would wait for a lock of ours fails the test instead.
        connection.execute("set lock_timeout = '5s'")
        self._connections.append(connection)
        return connection

    def create(self, definition):
        self.sql(f"create schema {self.name}; {definition}")

    def catalog(self, table="tickets", source=SOURCE, text=PROJECTION, more=""):
        return (
            f"collections:\n  {self.name}:\n    source: {{table: '{self.name}.{table}', {source}}}\n"
            f"    text_projection: {text}\n{more.replace('TICKETS', self.name)}"
        )

    def publish(self, **options):
        return self.workspace.publish(self.catalog(**options))

    def sql(self, query, *parameters):
        """MEMORY stands for the collection's view."""
        cursor = self.connection.execute(
            query.replace("MEMORY", f"{self.workspace.name}.{self.name}"), parameters or None
        )
        return cursor.fetchall() if cursor.description else []

    def add(self, *ids, customer=1, into="tickets", on=None):
        (on or self.connection).execute(
            f"insert into {into} (id, customer_id, subject) "
            "select id, %s, 'Ticket ' || id from unnest(%s::int[]) as id",
            [customer, list(ids)],
        )

    def keys(self):
        return sorted(int(key) for (key,) in self.sql("select key from MEMORY"))

    def differences(self):
        table = r"""
            select id::text, customer_id::text, btrim(concat(subject, E'\n\n', body), E' \n'),
                status, priority, created_at
            from tickets where customer_id is not null and btrim(concat(subject, body)) <> ''
        """
        memory = "select key, entity, text, status, priority, occurred_at from MEMORY"
        return self.sql(
            f"select 'missing', * from ({table} except all {memory}) a "
            f"union all select 'extra', * from ({memory} except all {table}) b"
        )

    def untaken(self):
        rows = self.workspace.sql("select key, state from untaken_rows where collection = %s", self.name)
        return {row["key"]: row["state"] for row in rows}

    def status(self):
        return [
            (row["state"], row["detail"])
            for row in self.workspace.sql("select * from status where topic like 'table %' order by state")
        ]

    def catch_up(self):
        while self.workspace.value("select catch_up()"):
            pass

    def triggers(self):
        return self.sql(
            "select count(*) from pg_trigger t join pg_class c on c.oid = tgrelid "
            "where relnamespace = %s::regnamespace and starts_with(tgname, 'memseek')",
            self.name,
        )[0][0]

    def close(self):
        for connection in self._connections:
            connection.close()
