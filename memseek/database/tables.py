"""Looking up the tables that a catalog follows, and taking the rows that they already hold."""

import json
from collections.abc import Callable

from memseek.catalog import Catalog, parse_catalog
from memseek.catalog.checks.tables import check_shape
from memseek.catalog.errors import nearest, shown
from memseek.catalog.models.tables import SHAPES_FILE, Column, TableShape
from memseek.database.connections import Connection, connect, explained_errors, function_rows
from memseek.database.objects import ask
from memseek.database.schemas import giving_way
from memseek.errors import MemseekError

# Called with the rows compared so far, and about how many there are.
Progress = Callable[[int, int | None], None]


def find_table(connection: Connection, schema: str, name: str) -> TableShape:
    """Raises LookupError, with a message, if the application has no such table."""
    tables = {(row[0], row[1]): row[2:] for row in ask(connection, "tables")}
    if (schema, name) not in tables:
        known = {written.lower(): written for written, *_ in tables.values()}
        meant = nearest(f"{schema}.{name}", known, cutoff=0.75)
        hint = f"; did you mean {known[meant]}?" if meant else ""
        raise LookupError(f"the database has no table {shown(f'{schema}.{name}')}{hint}")
    rows = ask(connection, "columns", table=tables[schema, name][1])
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


@giving_way
def _catch_up(connection: Connection, workspace: str) -> bool:
    with connection.transaction():
        connection.execute("set transaction isolation level read committed")
        [(more,)] = function_rows(connection, workspace, "_catch_up")
    return bool(more)
