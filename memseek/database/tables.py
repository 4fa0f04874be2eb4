"""Looking up the tables that a catalog follows, and taking the rows that they already hold."""

import json
from collections.abc import Callable

from psycopg import errors
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_fixed

from memseek.catalog import Catalog, parse_catalog
from memseek.catalog.checks.tables import check_shape
from memseek.catalog.errors import nearest, shown
from memseek.catalog.models.tables import SHAPES_FILE, Column, TableShape
from memseek.database.connections import Connection, connect, explained_errors, function_rows
from memseek.errors import MemseekError

# Called with the rows compared so far, and about how many there are.
Progress = Callable[[int, int | None], None]

_TABLES = """
    select n.nspname, c.relname, format('%I.%I', n.nspname, c.relname), c.oid, c.relkind = 'p'
    from pg_class c join pg_namespace n on n.oid = c.relnamespace
    where c.relkind in ('r', 'p', 'v', 'm', 'f') and n.nspname !~ '^(pg_|information_schema$|memseek$)'
        and not exists (select from pg_class ours where ours.relname = '_records' and ours.relnamespace = n.oid)
"""
_COLUMNS = """
    with recursive unwrapped (number, name, declared, type, is_array, depth) as (
        select attnum, attname, atttypid, atttypid, false, 0 from pg_attribute
        where attrelid = %(table)s::oid and attnum > 0 and not attisdropped
        union all
        select number, name, declared, case t.typtype when 'd' then t.typbasetype else t.typelem end,
            is_array or t.typtype <> 'd', depth + 1
        from unwrapped join pg_type t on t.oid = type where t.typtype = 'd' or t.typcategory = 'A'
    )
    select distinct on (number) name,
        (select typnamespace::regnamespace || '.' || typname from pg_type where oid = declared),
        -- After a dot, a keyword needs no quotes.
        (select typnamespace::regnamespace || '.'
                || case when typname ~ '^[a-z]+$' then typname else quote_ident(typname) end
            from pg_type where oid = type), is_array,
        (select array_position(conkey, number) from pg_constraint where conrelid = %(table)s::oid and contype = 'p')
    from unwrapped order by number, depth desc
"""


def find_table(connection: Connection, schema: str, name: str) -> TableShape:
    """Raises LookupError, with a message, if the application has no such table."""
    tables = {(row[0], row[1]): row[2:] for row in connection.execute(_TABLES)}
    if (schema, name) not in tables:
        known = {written.lower(): written for written, *_ in tables.values()}
        meant = nearest(f"{schema}.{name}", known, cutoff=0.75)
        hint = f"; did you mean {known[meant]}?" if meant else ""
        raise LookupError(f"the database has no table {shown(f'{schema}.{name}')}{hint}")
    rows = connection.execute(_COLUMNS, {"table": tables[schema, name][1]}).fetchall()
    return TableShape(
        key=[row[0] for row in sorted((row for row in rows if row[4]), key=lambda row: row[4])],
        columns={row[0]: Column(declared=row[1], base=row[2], is_array=row[3]) for row in rows},
        is_partitioned=tables[schema, name][2],
    )


def with_live_tables(url: str, catalog: Catalog) -> Catalog:
    """The catalog with the keys and the column types that its tables have now."""
    if not catalog.followed:
        return catalog
    shapes = {}
    with explained_errors(), connect(url) as connection:
        for collection, source in catalog.followed:
            try:
                shape = find_table(connection, *source.schema_and_name)
            except LookupError as error:
                source.fail("reference", str(error), "table")
            check_shape(collection, source, shape)
            named = [*shape["key"], *collection.named_columns]
            shapes[collection.reference] = shape | {
                "columns": {name: shape["columns"][name] for name in named}
            }
    files = catalog.files | {SHAPES_FILE: json.dumps(shapes)}
    return parse_catalog(files, trusted=True, vetted=catalog.vetted, package=catalog.package.reference)


def take_existing_rows(url: str, workspace: str, progress: Progress | None = None) -> None:
    """Each step is a transaction, and whoever comes next goes on from the last."""
    with explained_errors(), connect(url) as connection:
        if faults := function_rows(connection, workspace, "_table_faults")[0][0]:
            raise MemseekError("catalog_incompatible", "\n".join(faults), 409)
        while _catch_up(connection, workspace):
            [(done, total)] = function_rows(connection, workspace, "_comparison_progress")
            if progress and done:
                progress(done, total and max(done, total))


@retry(
    retry=retry_if_exception_type(errors.LockNotAvailable),
    wait=wait_fixed(0.2),
    stop=stop_after_delay(60),
    reraise=True,
)
def _catch_up(connection: Connection, workspace: str) -> bool:
    with connection.transaction():
        connection.execute("set transaction isolation level read committed")
        [(more,)] = function_rows(connection, workspace, "_catch_up")
    return bool(more)
