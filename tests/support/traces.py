"""Looking for words wherever a workspace could keep them."""

from psycopg import sql


def relations(ws):
    return ws.column(
        "select relname from pg_class where relnamespace = %s::regnamespace and relkind in ('r', 'm')",
        ws.name,
    )


def holders(ws, pattern):
    """Every table, materialized view and statistic of the workspace in which the pattern occurs."""
    scans = [
        sql.SQL("select {} from {} t where t::text ~* {}").format(name, sql.Identifier(name), pattern)
        for name in relations(ws)
    ]
    scans.append(
        sql.SQL(
            "select 'pg_stats.' || tablename from pg_stats s where schemaname = {} and s::text ~* {}"
        ).format(ws.name, pattern)
    )
    return set(ws.column(sql.SQL(" union ").join(scans)))
